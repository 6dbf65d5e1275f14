"""Cases of the `stacking` and `blending` clauses."""
