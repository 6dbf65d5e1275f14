"""Two kinds of randomness that keep a split search from overfitting: row weights, score noise."""

import math
from collections.abc import Sequence

from boostref.algorithms.catboost.split_scoring import ModelGradients, SplitScore
from boostref.core.random import Generator
from boostref.core.types import Column


def draw_bayesian_weights(row_count: int, temperature: float, rng: Generator) -> Column:
    """Draw the Bayesian bootstrap: Prokhorenkova et al. (2018), 5, "Other important details".

    Clause ordered.bayesian-bootstrap: for each tree, every row draws the factor (-ln u) ** t, with
    u uniform on (0, 1) and t the `bagging_temperature`. It multiplies the row's weight when splits
    are scored, and not when leaves are fitted. At t = 0 every factor is 1.

    The temperature is the library's. The paper's bootstrap has temperature 1.
    """
    return [(-math.log(1 - rng.draw_uniform())) ** temperature for _ in range(row_count)]


def add_score_noise(scores: Column, standard_deviation: float, rng: Generator) -> Column:
    """Add Gaussian noise, so that splits of nearly equal score are all selected at times.

    Clause ordered.score-noise: with `random_strength` above 0, the candidates' scores get
    independent noise of mean zero, whose scale is proportional to that parameter. It changes which
    splits are selected, and never the leaf values that belong to those splits.

    Score noise is the library's, and is not in Algorithm 2.
    """
    return [score + standard_deviation * rng.draw_normal() for score in scores]


def compute_noise_scale(
    model_gradients: Sequence[ModelGradients], split_score: SplitScore
) -> float:
    """Return the unit of the noise: the mean score of a row in a leaf of its own."""
    row_scores = []
    for model in model_gradients:
        for _, gradient, weight in model.select_rows(model.tail):
            if weight > 0:
                row_scores.append(gradient * gradient / weight)
    mean_score = math.fsum(row_scores) / max(1, len(row_scores))
    return mean_score if split_score == "l2" else math.sqrt(mean_score)
