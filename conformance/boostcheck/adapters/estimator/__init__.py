"""Build an adapter for a scikit-learn-style estimator class. `adapter.py` is the entry point."""
