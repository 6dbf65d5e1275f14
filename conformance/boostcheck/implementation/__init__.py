"""The implementation under test: its target, capabilities, estimators and models."""
