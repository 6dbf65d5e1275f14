"""The shipped adapters.

All except the reference's run under Python 3.9 and later, where boostref and the rest of
boostcheck cannot be imported. Within an adapter's directory, imports are relative, so that a copy
of the directory uses its own files.
"""
