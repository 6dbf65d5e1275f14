"""Cases of the `boosting` clauses."""
