"""The two ways in which tests inject a fault, and the functions that run cases on the result.

`patched_reference` applies source patches to the reference. `independent` is an implementation
that shares no code with the reference, with an option for each convention and fault.
"""
