"""A few cases, so that the harness can be tested without running the whole suite."""
