"""Cases of the `tree` clauses."""
