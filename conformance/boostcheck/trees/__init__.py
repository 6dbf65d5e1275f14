"""The tree JSON format: validation, traversal, comparison and formatting."""
