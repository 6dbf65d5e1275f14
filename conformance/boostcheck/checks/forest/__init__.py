"""Cases of the `forest` clauses."""
