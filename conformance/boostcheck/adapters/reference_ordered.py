"""The component functions of ordered boosting, with the contract's signatures."""

from boostcheck.contract import Array
from boostref.algorithms.catboost.randomization import draw_bayesian_weights
from boostref.algorithms.catboost.target_statistics import Prior, compute_ordered_statistics
from boostref.core.random import Generator

__all__ = ["bayesian_weights", "ordered_statistics"]


def ordered_statistics(
    categories: Array, y: Array, prior: float, prior_weight: float
) -> list[float]:
    weights = [1.0] * len(y)
    return compute_ordered_statistics(
        categories.tolist(), y.tolist(), weights, Prior(prior, prior_weight)
    )


def bayesian_weights(n_rows: int, *, bagging_temperature: float, random_state: int) -> list[float]:
    return draw_bayesian_weights(n_rows, bagging_temperature, Generator(random_state))
