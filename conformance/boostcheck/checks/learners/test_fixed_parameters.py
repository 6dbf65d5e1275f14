"""The base learners' scores or labels, at whatever parameter values the adapter supports."""

import numpy as np

from boostcheck.assertions.ensembles import parametrize_tasks
from boostcheck.assertions.evidence import (
    Expectation,
    assert_predictions,
    compute_group_size,
    get_supported_params,
)
from boostcheck.assertions.outputs import compute_float32_tolerance
from boostcheck.contract import Array
from boostcheck.contract.cases import define_case
from boostcheck.contract.tolerances import SOLVER_TOLERANCE
from boostcheck.datasets.generator import make_rng
from boostcheck.implementation.estimator import Estimator

# Distances from the decision boundary, in an order that has no pattern.
OFFSETS = make_rng(0).permutation(np.outer([-1, 1], 1 + np.arange(24) / 8).ravel())


@parametrize_tasks(
    "neighbours.answer/evidence-brute-force",
    "The predictions differ from those of an exhaustive search.",
    ["k_nearest_neighbours"],
)
def test_neighbors_match_exhaustive_search(estimator: Estimator, task: str) -> None:
    params = get_supported_params(estimator, n_neighbors=3)
    neighbor_count, rng = params["n_neighbors"], make_rng(0)
    row_count = compute_group_size(max(60, 4 * neighbor_count))
    X = rng.randint(1024, size=(row_count, 2))
    y = X @ [1, -2] + rng.randint(512, size=row_count)
    y = y > np.median(y) if task == "classification" else y
    distances = ((X[:, None] - X) ** 2).sum(axis=2)
    means = y[distances.argsort(axis=1)[:, :neighbor_count]].mean(axis=1)
    last, following = np.sort(distances, axis=1)[:, [neighbor_count - 1, neighbor_count]].T
    is_tied = last == following
    if task == "classification":
        means, is_tied = means.round(), is_tied | (means == 0.5)
    assert_predictions(
        estimator.fit(X, y, task=task, **params),
        [Expectation(means[~is_tied], compute_float32_tolerance(y))],
        f"the predictions do not combine the targets of the {neighbor_count} nearest rows",
        rows=X[~is_tied],
    )


@define_case("bayes.posterior/evidence-two-classes", algorithms=["naive_bayes"])
def test_posterior_matches_bayes_rule(estimator: Estimator) -> None:
    """Probabilities or labels that ignore the targets."""
    params = get_supported_params(estimator, "var_smoothing")
    # The classes have equal priors and variances, and opposite means.
    distances = np.abs(OFFSETS)
    variance = distances.var() + params["var_smoothing"] * OFFSETS.var()
    for offsets in (OFFSETS, -OFFSETS):
        model = estimator.fit(OFFSETS, offsets > 0, **params)
        if not model.has_output("proba"):
            assert_labels_follow_offsets(estimator, OFFSETS, params)
            return
        probabilities = 1 / (1 + np.exp(-2 * distances.mean() * offsets / variance))
        posterior = np.column_stack([1 - probabilities, probabilities])
        expected = Expectation(posterior, compute_float32_tolerance(1.0))
        summary = "predict_proba differs from the Gaussian posterior"
        assert_predictions(model, [expected], summary, method="proba")


def assert_labels_follow_offsets(estimator: Estimator, x: Array, params: dict[str, float]) -> None:
    """Assert the boundary of symmetric classes. A model that guesses its side passes each fit
    with probability 1/2, hence 20 fits."""
    rng = make_rng(0)
    for sign in rng.choice([-1, 1], size=20):
        order, center = rng.permutation(len(x)), x[0] * rng.randint(3)
        y = 1.0 * (sign * OFFSETS[order] > 0)
        summary = f"the classes are symmetric about x = {center:g}, but the boundary is elsewhere"
        assert_predictions(estimator.fit(center + x[order], y, **params), [Expectation(y)], summary)


def assert_linear_scores(estimator: Estimator, slope: float) -> None:
    """Assert the scores `slope * OFFSETS`. Dividing x by sqrt(C) makes them independent of C."""
    params = get_supported_params(estimator, "C")
    x = OFFSETS / np.sqrt(params["C"])
    for offsets in (OFFSETS, -OFFSETS):
        model = estimator.fit(x, offsets > 0, **params)
        if not model.has_output("predict_raw"):
            assert_labels_follow_offsets(estimator, x, params)
            return
        expected = Expectation(slope * offsets, SOLVER_TOLERANCE * np.abs(offsets))
        summary = "the scores differ from those of the objective's minimizer"
        assert_predictions(model, [expected], summary, method="raw")


@define_case("logistic.objective/evidence-symmetric-classes", algorithms=["logistic_regression"])
def test_logistic_scores_match_minimizer(estimator: Estimator) -> None:
    """Scores or labels that ignore the targets."""
    margins, low, high = np.abs(OFFSETS), 0.0, 16.0
    for _ in range(40):  # Bisect for the zero of the objective's derivative.
        slope = (low + high) / 2
        is_below = slope < (margins / (1 + np.exp(slope * margins))).sum()
        low, high = (slope, high) if is_below else (low, slope)
    assert_linear_scores(estimator, low)


@define_case("svm.objective/evidence-symmetric-classes", algorithms=["linear_svm"])
def test_svm_scores_match_widest_margin(estimator: Estimator) -> None:
    """Scores or labels that ignore the targets."""
    assert_linear_scores(estimator, 1.0)
