"""Verify bagging and forests by refitting each base estimator to its given or reported sample.

A tree that a tie decides has unknown predictions, so every expected value is an interval.
"""

import contextlib
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

import boostref
from boostcheck.assertions.ensembles import (
    count_reported_draws,
    get_optional_attribute,
    skip_unless_declared,
)
from boostcheck.assertions.outputs import compute_float32_tolerance
from boostcheck.combinations.margins import compute_if_untied
from boostcheck.contract import Array
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.protocol.learners import make_probe_learner
from boostcheck.trees.formatting import format_numbers

type Bounds = Array
"""The lower and upper bounds, on the first axis. The last two axes are rows and outputs."""


def verify_bagged_model(model: FittedModel) -> None:
    """Assert that all outputs match under one of the readings that the clauses allow."""
    is_forest = "learner" not in model.params
    skip_unless_declared(model.estimator, "max_features" if is_forest else "learner")
    if is_forest:
        _skip_if_features_are_omitted(model)
        _skip_if_impurity_is_entropy(model)
    counts = _count_draws(model)
    weights = model.params["sample_weight"]
    ones = np.ones(len(model.y))
    # Weights that set the probabilities of the draws are not passed to the base estimators.
    is_drawn = model.params["samples"] is None and model.params.get("bootstrap", True)
    may_draw_by_weight = weights is not None and is_drawn
    weight_candidates = [ones if weights is None else weights, *[ones] * may_draw_by_weight]
    leaf_size_candidates = [True, *[False] * (model.params.get("min_samples_leaf", 1) > 1)]
    errors = []
    for row_weights, counts_draws in product(weight_candidates, leaf_size_candidates):
        bounds = _bound_members(model, counts, row_weights, counts_draws)
        for member_bounds in _list_votes(model, bounds):
            try:
                _assert_predictions(model, member_bounds.mean(axis=1))
                if model.params["oob_score"]:
                    _assert_out_of_bag(model, member_bounds, counts == 0, row_weights)
            except MismatchError as error:
                errors.append(error)
            else:
                return
    # The reading that explains the predictions identifies an out-of-bag error.
    raise min(errors, key=lambda error: error.details.clause == "bagging.combine")


def _skip_if_features_are_omitted(model: FittedModel) -> None:
    feature_count = model.X.shape[1]
    copy_count = np.unique(model.X, axis=1, return_counts=True)[1].min()
    if feature_count - (model.params["max_features"] or feature_count) >= copy_count:
        raise Unsupported("the case requires a max_features that samples a copy of every column")


def _skip_if_impurity_is_entropy(model: FittedModel) -> None:
    if model.is_classifier and "gini" not in detect_candidate_options(model.estimator, "impurity"):
        raise Unsupported("the expected trees use Gini impurity, and the forest uses entropy")


def _count_draws(model: FittedModel) -> Array:
    """Return how often each base estimator's sample contains each row."""
    if not model.params.get("bootstrap", True):
        return np.ones((model.params["n_estimators"], len(model.y)))
    return count_reported_draws(model, model.params["samples"])


def _encode_targets(model: FittedModel, targets: Any) -> Array:
    """Return a column of values, or a one-hot row for each label."""
    column = np.array(targets, dtype=np.float64)[:, None]
    return (column == np.unique(model.y)).astype(np.float64) if model.is_classifier else column


def _bound_members(model: FittedModel, counts: Array, weights: Array, counts_draws: bool) -> Bounds:
    outputs = [_predict_member(model, row_counts, weights, counts_draws) for row_counts in counts]
    if 2 * sum(output is None for output in outputs) > len(outputs):
        raise Unsupported("tied splits decide most of the trees")
    targets = _encode_targets(model, model.y)
    return np.array(
        [
            [np.full_like(targets, extreme) if output is None else output for output in outputs]
            for extreme in (targets.min(), targets.max())
        ]
    )


def _predict_member(
    model: FittedModel, counts: Array, weights: Array, counts_draws: bool
) -> Array | None:
    """Return one base estimator's outputs on the training rows, or None if a tie decides them."""
    rows = np.repeat(np.arange(len(counts)), counts.astype(int) if counts_draws else counts > 0)
    X, y, weights = (
        model.X[rows],
        model.y[rows],
        (weights if counts_draws else weights * counts)[rows],
    )
    if "learner" in model.params:
        member = make_probe_learner(model.params["learner"])(X, y, weights)
        return _encode_targets(model, member.predict(model.X))
    if np.ptp(y) == 0:
        return _encode_targets(model, np.full(len(counts), y[0]))
    names = ("task", "max_depth", "max_leaf_nodes", "min_samples_leaf")

    def predict_with_tree(tree_weights: Array, columns: slice) -> Array:
        params = {name: model.params[name] for name in names}
        tree = boostref.decision_tree(X[:, columns], y, sample_weight=tree_weights, **params)
        if model.is_classifier:
            probabilities = tree.predict_proba(model.X[:, columns])
            return np.asarray(probabilities @ _encode_targets(model, np.unique(y)))
        return _encode_targets(model, tree.predict(model.X[:, columns]))

    return compute_if_untied(predict_with_tree, weights)


def _find_winners(bounds: Bounds) -> Array:
    """Return 1 for each class that may have the highest probability, and otherwise 0."""
    threshold = bounds[0].max(axis=-1, keepdims=True) - compute_float32_tolerance(1.0)
    return np.array(bounds[1] >= threshold, dtype=np.float64)


def _bound_votes(bounds: Bounds) -> Bounds:
    winners = _find_winners(bounds)
    return np.array([winners * (winners.sum(axis=-1, keepdims=True) == 1), winners])


def _list_votes(model: FittedModel, bounds: Bounds) -> Iterator[Bounds]:
    """Yield the base estimators' outputs for an average or soft vote, and for a plurality vote."""
    yield bounds
    if model.is_classifier:
        yield _bound_votes(bounds)


def _assert_predictions(model: FittedModel, bounds: Bounds) -> None:
    outputs = {"predict": model.predict_labels(model.X)} if model.has_output("predict") else {}
    if model.is_classifier and model.has_output("proba"):
        outputs["predict_proba"] = model.predict_proba(model.X)
    if not outputs and model.is_classifier:
        raise Unsupported("the model has no method predict", "the model's predict")
    for name, actual in (outputs or {"predict_raw": model.predict_raw(model.X)}).items():
        _assert_rows_within_bounds(model, name, actual, bounds, "bagging.combine")


def _assert_rows_within_bounds(
    model: FittedModel, name: str, actual: Array, bounds: Bounds, clause: str
) -> None:
    """`actual` has values, labels or probabilities. A row whose bounds are NaN is not compared."""
    if actual.shape == model.y.shape:
        actual = _encode_targets(model, actual)
        bounds = (
            np.where(np.isnan(bounds), np.nan, _bound_votes(bounds))
            if model.is_classifier
            else bounds
        )
    if actual.shape != bounds[0].shape:
        raise MismatchError(f"{name} has shape {actual.shape}", model=model, clause=clause)
    tolerance = compute_float32_tolerance(bounds, 1.0)
    is_correct = (np.abs(np.clip(actual, *bounds) - actual) <= tolerance) | np.isnan(bounds[0])
    for row in np.flatnonzero(~is_correct.all(axis=1))[:1]:
        low, high = (format_numbers(bound[row]) for bound in bounds)
        raise MismatchError(
            f"{name} does not combine the base estimators that their samples determine",
            model=model,
            lines=[
                f"row {row}: expected {low if low == high else f'{low} to {high}'}, "
                f"actual {format_numbers(actual[row])}"
            ],
            clause=clause,
        )


def _assert_out_of_bag(
    model: FittedModel, members: Bounds, is_omitted: Any, weights: Array
) -> None:
    with np.errstate(invalid="ignore"):  # A row that is in every sample has the bounds NaN.
        bounds = (
            np.average(members * is_omitted[..., None], axis=1) / is_omitted.mean(axis=0)[:, None]
        )
    with contextlib.suppress(Unsupported):
        attribute = get_optional_attribute(model, "oob_prediction", "oob_decision_function")
        actual = _read_numbers(model, "oob_prediction_", attribute)
        if bounds.shape[-1] == 2 and actual.shape == model.y.shape and (actual % 1 > 0).any():
            actual = np.column_stack([1 - actual, actual])  # The probability of class 1.
        _assert_rows_within_bounds(model, "oob_prediction_", actual, bounds, "bagging.out-of-bag")
    if np.isnan(bounds).any():
        return
    with contextlib.suppress(Unsupported):
        score = _read_numbers(model, "oob_score_", get_optional_attribute(model, "oob_score"))
        candidates = [
            weights,
            *[model.params["sample_weight"]] * (model.params["sample_weight"] is not None),
        ]
        ranges = [_bound_score(model, bounds, score_weights) for score_weights in candidates]
        tolerance = compute_float32_tolerance(ranges, 1.0)
        if score.ndim or not any(
            low - tolerance <= score <= high + tolerance for low, high in ranges
        ):
            raise MismatchError(
                f"oob_score_ is {format_numbers(score)}; expected "
                + " to ".join(dict.fromkeys(map(format_numbers, ranges[0]))),
                model=model,
                clause="bagging.out-of-bag-score",
            )


def _read_numbers(model: FittedModel, name: str, value: Any) -> Array:
    try:
        return np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise MismatchError(f"{name} is not numeric: {value!r:.60}", model=model) from None


def _bound_score(model: FittedModel, bounds: Bounds, weights: Array) -> Array:
    """Return the lowest and the highest accuracy or R squared of predictions within `bounds`."""
    targets = _encode_targets(model, model.y)
    if model.is_classifier:
        row_scores = (_bound_votes(bounds) * targets).sum(axis=-1)
    else:
        errors = [np.abs(bounds - targets).max(axis=0), np.clip(targets, *bounds) - targets]
        row_scores = 1 - np.square(errors)[..., 0] / np.cov(model.y, aweights=weights, ddof=0)
    return np.asarray(np.average(row_scores, axis=1, weights=weights))
