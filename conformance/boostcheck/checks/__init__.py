"""The cases: one package of test modules for each section of the specification."""
