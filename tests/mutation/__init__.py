"""The suite's detection rate: incorrect implementations must fail, and correct ones must pass."""
