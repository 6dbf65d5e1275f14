"""Ensembles of independently fitted base estimators: bagging, forests, voting and stacking."""
