"""Cases of the `sketch` clauses."""
