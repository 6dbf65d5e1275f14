"""Read a model's scores after each round, and its base scores, from predictions alone."""

from typing import Any

import numpy as np

from boostcheck.contract import Array
from boostcheck.contract.algorithms import get_traits
from boostcheck.errors import Unsupported
from boostcheck.implementation.continuation import count_rounds, select_rounds
from boostcheck.implementation.estimator import FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.determinism import skip_if_sampling_is_unseeded, skip_if_ties_are_random
from boostcheck.probing.precision import compute_score_tolerance
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.leaves import compute_base_score_bounds
from boostcheck.trees.formatting import format_numbers
from boostref.core.dataset import Dataset


def predict_scores(model: FittedModel, rows: Array) -> Array:
    """Return the model's scores. Those of a classification tree are its class probabilities."""
    if model.is_classifier and not model.is_boosted_classifier:
        if model.has_output("proba"):
            return model.predict_proba(rows)
        probabilities = model.predict_raw(rows)
        if probabilities.ndim == 1:
            raise Unsupported(
                "the model has no predict_proba, and predict_raw returns shape "
                f"{probabilities.shape}; expected one column per class",
                missing_capability="the model's predict_proba",
            )
        return probabilities
    if model.traits.is_stump_vote and not model.has_output("raw"):
        return model.predict_labels(rows)
    return model.predict_raw(rows)


def predict_score_matrix(model: FittedModel, rows: Array) -> Array:
    """Return the model's scores with shape (rows, outputs)."""
    return predict_scores(model, rows).reshape(len(rows), -1)


def refit_model(model: FittedModel, **overrides: Any) -> FittedModel:
    """Repeat a fit with `overrides`, in which `n_estimators` includes the rounds of init_model."""
    if "n_estimators" in overrides:
        overrides |= select_rounds(model.params, overrides["n_estimators"])
    return model.estimator.fit(model.X, model.y, **model.params | overrides)


def predict_stages(model: FittedModel, rows: Array) -> list[Array]:
    """Return the scores of `rows` after each round: staged, or by fitting fewer rounds."""
    round_count = count_rounds(model.params)
    final_scores = predict_score_matrix(model, rows)
    if (
        model.has_output("staged")
        and model.has_output("raw")
        and len(stages := model.predict_staged(rows)) == round_count
    ):
        return [*(stage.reshape(len(rows), -1) for stage in stages[:-1]), final_scores]
    return [
        *(
            predict_score_matrix(refit_model(model, n_estimators=round_number), rows)
            for round_number in range(1, round_count)
        ),
        final_scores,
    ]


def infer_base_scores(
    model: FittedModel, first_scores: Array, dataset: Dataset, configs: list[VerifierConfig]
) -> Array:
    """Return the base scores: from the clause if it determines them, else by extrapolation.

    The first round at half the learning rate is the midpoint of the base scores and `first_scores`.
    """
    if get_traits(configs[0].algorithm).is_single_tree:
        return np.zeros_like(first_scores)
    candidate_bounds = [compute_base_score_bounds(dataset, config) for config in configs]
    endpoints = np.array(
        [endpoint for bounds in candidate_bounds for endpoint in (bounds.low, bounds.high)]
    )
    if model.params["learning_rate"] > 1 and model.estimator.supports_value("learning_rate", 1.0):
        # The rounding error of a large step would exceed the tolerance of the base scores.
        model = refit_model(model, n_estimators=1, learning_rate=1.0)
        first_scores = predict_score_matrix(model, model.X)
    half_rate = model.params["learning_rate"] / 2
    is_fixed = endpoints.shape[1] == 1 and np.ptp(endpoints) == 0
    if is_fixed and not model.estimator.supports_value("learning_rate", half_rate):
        return np.full_like(first_scores, endpoints[0])
    half_rate_model = refit_model(model, n_estimators=1, learning_rate=half_rate)
    base_scores = 2 * predict_score_matrix(half_rate_model, model.X) - first_scores
    if np.ptp(base_scores, axis=0).max() > compute_score_tolerance(model, first_scores):
        skip_if_fits_differ(model, configs[0])
        raise MismatchError(
            f"halving learning_rate to {half_rate:g} does not halve the first tree's leaf values",
            model=model,
            lines=[
                f"the implied base scores range from {format_numbers(base_scores.min(0))} "
                f"to {format_numbers(base_scores.max(0))}"
            ],
            clause="boosting.learning-rate",
        )
    # The rounding error of a row's estimate is proportional to its score.
    rows = np.abs(first_scores).argmin(axis=0, keepdims=True)
    return np.full_like(first_scores, np.take_along_axis(base_scores, rows, axis=0))


def skip_if_fits_differ(model: FittedModel, config: VerifierConfig) -> None:
    """Scores that are combined from several fits require the same ties and draws in each."""
    skip_if_ties_are_random(model, model.X)
    if config.is_randomized:
        skip_if_sampling_is_unseeded(model)
