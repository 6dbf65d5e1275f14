"""Train probe models to detect an implementation's conventions and undeclared parameters."""
