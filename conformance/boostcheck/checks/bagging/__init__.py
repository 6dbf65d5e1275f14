"""Cases of the `bagging` clauses."""
