"""Compatibility with a library's dialect, run only under --profile."""
