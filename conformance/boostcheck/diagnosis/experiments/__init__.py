"""Experiments: fits of the implementation itself, each of which isolates one mechanism.

An experiment does not compare models with the reference's. So it needs no convention or random
stream in common with it, and usually tolerates faults in the other mechanisms.
"""
