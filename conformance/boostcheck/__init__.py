"""The conformance suite: point it at a boosting implementation and get a verdict."""
