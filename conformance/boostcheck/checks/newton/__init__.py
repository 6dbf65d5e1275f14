"""Cases of the `newton` clauses."""
