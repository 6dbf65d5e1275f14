"""The manual, and the generators of its pages."""
