"""Cases of the `loss` clauses."""
