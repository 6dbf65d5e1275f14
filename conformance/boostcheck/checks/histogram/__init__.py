"""Cases of the `histogram` clauses."""
