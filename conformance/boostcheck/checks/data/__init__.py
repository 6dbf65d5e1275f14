"""Cases of the `data` clauses."""
