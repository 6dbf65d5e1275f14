"""Training data sets and parameters for the checks."""
