"""Cases of the `voting` clauses."""
