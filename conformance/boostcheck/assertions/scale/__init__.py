"""Enlarge a small problem in one dimension, so that its correct outputs stay known."""
