"""`boostcheck audit`: verify a library's model file against its training data.

Each library has a replay, which takes bins, derivatives and random draws from that library's
dialect. docs/audit.md describes the method and its limits.
"""
