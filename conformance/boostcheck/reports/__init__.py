"""Render a run for the terminal, and as JSON, JUnit XML and HTML."""
