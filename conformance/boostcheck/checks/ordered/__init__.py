"""Cases of the `ordered` clauses."""
