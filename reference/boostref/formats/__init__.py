"""Readers of the libraries' model files, and the rules by which those files predict.

A reader translates each split into a condition of `core.tree` that routes every float64 as the
library does, so an imported model is an ordinary booster. docs/model-files.md lists what is read.
"""

from boostref.formats.files import import_model

__all__ = ["import_model"]
