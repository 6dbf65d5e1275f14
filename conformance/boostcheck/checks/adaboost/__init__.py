"""Cases of the `adaboost` clauses."""
