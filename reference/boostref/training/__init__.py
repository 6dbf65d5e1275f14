"""What the boosters' loops have in common: the shared steps, the history and early stopping."""
