"""CatBoost 1.2.10 on the CPU: the same oblivious trees from the same seed.

Start at training.py. The other modules implement the library's departures from its paper, and each
names the clause that it departs from. Numeric constants here are the library's.
"""

from boostref.dialects.catboost.training import train

__all__ = ["train"]
