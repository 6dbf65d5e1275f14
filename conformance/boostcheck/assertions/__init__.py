"""The assertions that checks share. Each raises MismatchError for an incorrect result."""
