"""Problems of any size on which every correct tree separates all rows with different targets."""

import math

import numpy as np

from boostcheck.assertions import prediction
from boostcheck.assertions.outputs import assert_output, resolve_output_method
from boostcheck.assertions.scale.problems import (
    Variant,
    assert_all_outputs,
    compute_sum_tolerance,
    fit_deterministic_model,
    supports_classification,
)
from boostcheck.contract import Array
from boostcheck.contract.algorithms import BAGGED, BOOSTERS, ORDERED, TREES
from boostcheck.datasets.generator import make_rng
from boostcheck.datasets.grids import make_sign_grid
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_convention
from boostcheck.referee.estimators import convert_to_mismatch_error
from boostcheck.referee.exports import verify_exported_scores
from boostcheck.referee.predictions import predict_scores

MAX_BINARY_GRID_SIZE = 512
GROUP_SIZE = 64
"""A sample of at least half the rows omits a group with a probability below 1e-13."""


def assert_leaves_fit_targets(estimator: Estimator, size: int, variant: Variant) -> None:
    """An additive target on a full grid needs one leaf for each of its `size` or more rows."""
    if size <= MAX_BINARY_GRID_SIZE:
        depth = math.ceil(math.log2(size))
        X = make_sign_grid(depth)
    else:  # Three features cost less. A linear target is split in the middle of a range.
        value_count = math.ceil(size ** (1 / 3))
        depth = 3 * math.ceil(math.log2(value_count))
        X = np.indices([value_count] * 3).reshape(3, -1).T - (value_count - 1) / 2
    y = X @ (1 + np.arange(X.shape[1]) / 8)
    problem = TrainingProblem(X, y).with_required_params(max_depth=depth)
    round_count = 2 if size <= MAX_BINARY_GRID_SIZE else 1
    model = _assert_fits_targets(estimator, problem, f"{len(y)} leaves", round_count)
    if size == MAX_BINARY_GRID_SIZE and estimator.algorithm in TREES and model.has_output("trees"):
        precision = detect_convention(estimator, "precision")
        scores = predict_scores(model, X)
        if violation := verify_exported_scores(model.export_trees(), X, scores, precision):
            raise convert_to_mismatch_error(violation, model)


def assert_deep_tree_fits_targets(estimator: Estimator, size: int, variant: Variant) -> None:
    """On alternating targets, the best split separates one row, so the depth reaches `size`."""
    row_count = size + 2 - size % 2
    X = np.arange(row_count, dtype=np.float64)[:, None]
    problem = TrainingProblem(X, 2 * (X[:, 0] % 2) - 1).with_required_params(
        max_depth=row_count - 1
    )
    _assert_fits_targets(estimator, problem, f"depth {row_count - 1}", 1)


def assert_categories_fit_targets(estimator: Estimator, size: int, variant: Variant) -> None:
    """Half of `size` categories have the target -1 and half +1, so one split separates them."""
    category_count = size + size % 2
    signs = make_rng(0).permutation(np.resize([-1.0, 1.0], category_count))
    repeat_count = 2 if estimator.algorithm in ORDERED else 1
    X = np.tile(np.arange(category_count, dtype=np.float64), repeat_count)[:, None]
    problem = TrainingProblem(X, np.tile(signs, repeat_count))
    problem = problem.with_required_params(categorical=[0], max_depth=1)
    if estimator.algorithm not in ORDERED:
        _assert_fits_targets(estimator, problem, f"{category_count} categories", 2)
        return
    # Categories with equal targets and row counts have equal target statistics.
    model = fit_deterministic_model(estimator, problem)
    scores = model.predict_raw(X[:category_count])
    expected = np.where(signs > 0, scores[signs > 0].max(), scores[signs < 0].min())
    summary = f"among {category_count} categories, some with equal targets have different scores"
    assert_output(model, X[:category_count], expected, summary)


def assert_sample_covers_rows(estimator: Estimator, size: int, variant: Variant) -> None:
    """Each of four groups of consecutive rows has one target, and is in every sample."""
    X = np.repeat(make_sign_grid(2), max(GROUP_SIZE, size // 4), axis=0)
    sampling = {"bootstrap": True} if estimator.algorithm in BAGGED else {"subsample": 0.5}
    problem = TrainingProblem(X, X @ [4.0, 1.0]).with_required_params(max_depth=2, **sampling)
    _assert_fits_targets(estimator, problem, f"a sample of {len(X)} rows", 1)


def _assert_fits_targets(
    estimator: Estimator, problem: TrainingProblem, description: str, round_count: int
) -> FittedModel:
    """The targets have mean 0, so each round removes `learning_rate` of every residual."""
    if estimator.algorithm not in BOOSTERS:
        round_count = 1
    model = fit_deterministic_model(
        estimator, problem.with_preferred_params(n_estimators=round_count)
    )
    fitted_fraction = 1.0
    if estimator.algorithm in BOOSTERS:
        _skip_if_rounds_are_undeclared(estimator)
        fitted_fraction -= (1 - model.params["learning_rate"]) ** model.params["n_estimators"]
    _, indices = np.unique(problem.X, axis=0, return_index=True)
    summary = f"with {description}, the predictions are not {fitted_fraction:g} times the targets"
    expected = {"raw": fitted_fraction * problem.y[indices]}
    assert_all_outputs(model, problem.X[indices], expected, summary, len(problem.y))
    return model


def _skip_if_rounds_are_undeclared(estimator: Estimator) -> None:
    for name in ("n_estimators", "learning_rate"):
        if not estimator.capabilities.is_declared(name):
            raise Unsupported(f"the expected scores depend on {name}", name)


def assert_classes_are_separated(estimator: Estimator, size: int, variant: Variant) -> None:
    """Each of `size` classes has one row, whose features are the bits of a permuted index."""
    depth = math.ceil(math.log2(size))
    X, y = make_sign_grid(depth)[:size], make_rng(0).permutation(np.arange(float(size)))
    problem = TrainingProblem(X, y, is_classification=True)
    # A Newton step is about `size`, and exp overflows float32 at 89.
    problem = problem.with_preferred_params(n_estimators=1, learning_rate=2.0 ** (2 - depth))
    if estimator.algorithm in BOOSTERS or estimator.supports_value("max_depth", depth):
        problem = problem.with_required_params(max_depth=depth)
    else:
        problem = problem.with_required_params(max_depth=None)
    model = fit_deterministic_model(estimator, problem)
    assert_output(model, X, y, f"with {size} classes, a label is incorrect", method="labels")
    is_own_class = y[:, None] == np.arange(size)
    methods = ["raw"] if model.is_boosted_classifier else []
    for method in [*methods, "proba"]:
        if model.has_output(method):
            _assert_own_class_is_highest(model, is_own_class, method)
    if model.is_boosted_classifier and model.has_output("proba") and model.has_output("raw"):
        prediction.assert_probabilities_match_scores(model, X[-4:])


def _assert_own_class_is_highest(model: FittedModel, is_own_class: Array, method: str) -> None:
    """All classes are symmetric, so the output has one value for a row's class, and one else."""
    class_count = len(model.y)
    # The first and the last classes suffice; the labels cover the others.
    indices = np.flatnonzero((model.y < 16) | (model.y >= class_count - 16))
    rows, is_own_class = model.X[indices], is_own_class[indices]
    outputs = model.compute_output(method, rows)
    expected = np.where(is_own_class, outputs.max(), np.median(outputs))
    tolerance = compute_sum_tolerance(model, 8 * class_count, expected)
    if method == "proba":  # Every probability may be near 1 / class_count.
        tolerance *= expected.max()
    if np.ptp(expected) == 0 or (np.abs(outputs - expected) > tolerance).any():
        raise MismatchError(
            f"with {class_count} classes of one row each, {model.get_method_name(method)} is not "
            "highest in the row's own class and equal in all others",
            model=model,
            method=method,
            query=rows,
            expected=expected,
            actual=outputs,
            tolerance=tolerance,
        )


def assert_every_round_counts(estimator: Estimator, size: int, variant: Variant) -> None:
    """Each of `size` rounds moves the scores `learning_rate` of the way to a known limit."""
    learning_rate = 2.0 ** -math.ceil(math.log2(size))
    X, y, limit = np.repeat([[0.0], [1.0]], 4, axis=0), np.repeat([-1.0, 1.0], 4), 1.0
    is_stump_vote = estimator.traits.is_stump_vote
    if is_stump_vote:  # One row in four is misclassified.
        y = np.array([0.0, 0, 0, 1, 0, 1, 1, 1])
        limit = detect_alpha_multiplier(estimator) * math.log(3)
    problem = TrainingProblem(X, y, is_stump_vote).with_required_params(
        n_estimators=size, learning_rate=learning_rate
    )
    model = fit_deterministic_model(estimator, problem.with_preferred_params(max_depth=1))
    fractions = 1 - (1 - learning_rate) ** np.arange(1, size + 1)
    stages = np.outer(fractions, [-limit, limit])
    expected = {"raw": stages[-1]} | ({"staged": stages} if model.has_output("staged") else {})
    summary = f"the scores are not those of {size} rounds"
    assert_all_outputs(model, X[[0, -1]], expected, summary, size)


def detect_alpha_multiplier(estimator: Estimator) -> float:
    """Return the factor of ln((1 - e) / e) in AdaBoost's score."""
    multipliers = {"half": 0.5, "whole": 1.0}
    option = detect_convention(estimator, "adaboost_score")
    if option not in multipliers:
        raise Unsupported("a normalized score does not show the sum of the alphas")
    return multipliers[option]


def assert_every_estimator_votes(estimator: Estimator, size: int, variant: Variant) -> None:
    """All of `size` base estimators agree, since every sample has rows of both classes."""
    labels = np.array([0.0, 1.0])
    y = np.repeat(labels, GROUP_SIZE // 2)
    problem = TrainingProblem(y[:, None], y, supports_classification(estimator))
    model = problem.with_required_params(n_estimators=size).fit_estimator(estimator)
    expected: dict[str, Array] = {resolve_output_method(model, None): labels}
    if model.is_classifier and model.has_output("proba"):
        expected["proba"] = np.eye(2)
    summary = f"{size} base estimators that agree give a different prediction"
    assert_all_outputs(model, labels[:, None], expected, summary, size)
