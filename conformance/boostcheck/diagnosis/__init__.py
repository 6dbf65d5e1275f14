"""Diagnosis: name the likely cause of a failure, by finding the mutant that reproduces it."""
