"""Mutants: known implementation errors, each a source patch of the reference.

They measure the suite's detection rate, and name the likely cause of a failure.
"""
