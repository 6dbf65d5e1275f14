"""What each library computes where it departs from its paper, and only that."""

from boostref.dialects import catboost, lightgbm, xgboost

__all__ = ["catboost", "lightgbm", "xgboost"]
