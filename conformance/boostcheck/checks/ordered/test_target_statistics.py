"""Ordered target statistics, through predictions and through `ordered_statistics`.

The implementation's prior, bins and permutation are unknown. The target leakage cases therefore
use categories of identical rows, for which every permutation gives the same statistics. The other
cases require an effect above ten standard errors, so their false positive rate is below 1e-6.
Targets are balanced, so an uninformative leaf has the value 0.
"""

from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from boostcheck.assertions.ordered import (
    assert_constant_scores,
    assert_scores_near_targets,
    fit_categorical_model,
    fit_shuffled_model,
)
from boostcheck.assertions.outputs import assert_output, compute_float32_tolerance
from boostcheck.contract import Array, tolerances
from boostcheck.contract.algorithms import ORDERED
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.probing.precision import compute_score_tolerance, compute_tolerance

ORDERED_STATISTICS = ("ordered_statistics",)


def fit_in_supported_mode(
    estimator: Estimator, X: ArrayLike, y: ArrayLike, **params: Any
) -> FittedModel:
    """Call `fit_shuffled_model` for a case whose expected result does not depend on `mode`."""
    mode = estimator.get_nearest_value("mode", "plain")
    return fit_shuffled_model(estimator, X, y, mode=mode, **params)


def make_alternating_signs(count: int) -> Array:
    return np.resize([-1.0, 1.0], count)


@pytest.mark.parametrize(
    "targets",
    [
        define_case_param(
            f"ordered.no-leak/{name}",
            targets,
            algorithms=ORDERED,
            description="A row's target statistic includes its own target.",
        )
        for name, targets in {
            "unique-ids": (-1, 1),
            "unique-ids-two-classes": (0, 1),
            "unique-ids-classes": (0, 1, 2),
        }.items()
    ],
)
def test_unique_ids_do_not_leak_targets(estimator: Estimator, targets: tuple[int, ...]) -> None:
    loss = "squared_error" if min(targets) < 0 else "log_loss"
    model = fit_in_supported_mode(estimator, np.arange(24), np.resize(targets, 24), loss=loss)
    explanation = "each id occurs once, so every row's statistic equals the prior"
    assert_constant_scores(model, "target leakage: the scores depend on unique ids", explanation)


@define_case("ordered.no-leak/unique-ids-in-depth", algorithms=ORDERED)
def test_unique_ids_do_not_leak_targets_in_deep_models(estimator: Estimator) -> None:
    """A row's own target leaks only in a later feature, level or round, or in a combination."""
    ids = np.arange(24)
    X = np.column_stack([ids // 2 % 2, ids, ids[::-1]])
    model = fit_in_supported_mode(
        estimator,
        X,
        make_alternating_signs(24),
        categorical=[1, 2],
        max_depth=3,
        n_estimators=3,
        max_combination=estimator.get_nearest_value("max_combination", 2),
    )
    explanation = "x0 is independent of the target, and each id in x1 and x2 occurs once"
    assert_constant_scores(model, "target leakage: the scores depend on unique ids", explanation)


@pytest.mark.parametrize(
    "loss",
    [
        define_case_param(
            f"ordered.no-leak/{name}",
            loss,
            algorithms=ORDERED,
            description="A row's target statistic includes later rows, "
            "as a leave-one-out or greedy statistic does.",
        )
        for name, loss in {"pairs": "squared_error", "pairs-two-classes": "log_loss"}.items()
    ],
)
def test_statistic_excludes_later_rows(estimator: Estimator, loss: str) -> None:
    # From probability 1/2, the Newton step for a row of either class has absolute value 2.
    y, step_size = (
        (make_alternating_signs(120), 1) if loss == "squared_error" else (np.arange(120) % 2, 2)
    )
    model = fit_in_supported_mode(estimator, np.arange(120) % 60, y, loss=loss)
    scores = model.predict_raw([0, 1])
    pure_value, mixed_value = float(step_size), step_size / 3
    if loss == "log_loss" and "several" in detect_candidate_options(estimator, "newton_steps"):
        # A pure leaf grows with every step, and the mixed leaf converges to its log odds.
        mixed_value = np.log(2)
        pure_value = max(mixed_value, np.abs(scores).max())
    difference, max_difference = scores[1] - scores[0], pure_value + mixed_value
    if difference > max_difference + compute_score_tolerance(model, scores):
        raise MismatchError(
            f"target leakage: the scores of categories 0 and 1 differ by {difference:.4g}; "
            f"expected at most {max_difference:.4g}",
            query=[[0], [1]],
            actual=scores,
            lines=[
                "each category has 2 rows of equal target; the first row's statistic is the prior",
                f"so the absolute leaf values are at most {pure_value:.4g} (pure leaf) "
                f"and {mixed_value:.4g} (mixed leaf)",
            ],
        )


@define_case(
    "ordered.no-leak/only-the-future-tells", algorithms=ORDERED, clauses=["ordered.permutations"]
)
def test_disabled_shuffle_uses_input_order(estimator: Estimator) -> None:
    """With `shuffle=False`, the rows are processed in reverse or in another order."""
    triples = [(a, b, c if a == b else a) for a, b, c in product([-1, 1], repeat=3)] * 5
    y = np.transpose(triples).ravel()
    model = fit_categorical_model(estimator, np.tile(np.arange(40), 3), y, shuffle=False)
    summary = "with shuffle=False, the scores depend on the targets of later rows"
    lines = ["given the count and sum of the preceding targets, a row's target has mean 0"]
    assert_output(model, np.arange(40), np.zeros(40), summary, lines=lines)


@define_case(
    "ordered.statistic/codes-are-not-numbers", algorithms=ORDERED, clauses=["ordered.whole-data"]
)
def test_categories_are_split_by_statistic(estimator: Estimator) -> None:
    """Category codes are split as numeric values, or the last categorical feature is skipped."""
    indices = np.arange(600)
    X = np.column_stack([indices // 30 % 2, indices // 30 % 5, indices % 30])
    y = make_alternating_signs(600)
    model = fit_in_supported_mode(estimator, X, y, categorical=[1, 2])
    summary = "the stump does not separate the categories of x2 with targets -1 and +1"
    assert_scores_near_targets(model, X[:30], y[:30], summary)


@define_case("ordered.statistic/mean-and-not-count", algorithms=ORDERED)
def test_statistic_is_target_mean(estimator: Estimator) -> None:
    """The statistic is a category's target sum or row count instead of its target mean."""
    codes = np.concatenate([np.arange(200) % 20, 20 + np.arange(600) % 4])
    y = np.concatenate([np.ones(200), np.resize([0.0, 1.0, 0.0], 600)])
    scores = fit_shuffled_model(estimator, codes, y).predict_raw([0, 20])
    if (difference := scores[0] - scores[1]) < 0.4:
        raise MismatchError(
            f"score(category 0) - score(category 20) is {difference:.3g}; expected at least 0.4",
            query=[[0], [20]],
            actual=scores,
            lines=["the target mean is 10 / 10 for category 0, and 50 / 150 for category 20"],
        )


@define_case("ordered.whole-data/one-category-at-a-time", algorithms=ORDERED)
def test_statistics_are_batch_invariant(estimator: Estimator) -> None:
    """Category codes or their statistics are recomputed from the prediction batch."""
    codes = 3 * np.arange(30)[::-1] + 2
    model = fit_in_supported_mode(estimator, np.tile(codes, 20), make_alternating_signs(600))
    full_batch_scores = model.predict_raw(codes)
    for indices in ([1], [28], [5, 5, 5, 2]):
        summary = "a category's score depends on the other rows in the prediction batch"
        assert_output(model, codes[indices], full_batch_scores[indices], summary)


@define_case("ordered.whole-data/last-row-counts", algorithms=ORDERED)
def test_prediction_statistic_includes_last_row(estimator: Estimator) -> None:
    """Prediction reuses a training statistic, which excludes the category's last row."""
    model = fit_shuffled_model(
        estimator, [*np.arange(120) % 60, 60, 61], make_alternating_signs(122)
    )
    summary = "the scores of single-row categories 60 and 61 differ from those of 0 and 1"
    lines = ["their statistics equal the training statistics of the second rows of 0 and 1"]
    assert_output(model, [60, 61], model.predict_raw([0, 1]), summary, lines=lines)


@define_case("ordered.whole-data/unseen-gets-the-prior", algorithms=ORDERED)
def test_unseen_category_statistic_is_prior(estimator: Estimator) -> None:
    """An unseen category is an error, has the statistic 0, or is mapped to an adjacent code."""
    codes = np.concatenate([np.arange(400) % 20, 20 + np.arange(400)])
    y = np.concatenate([15 + 5 * make_alternating_signs(400), np.full(400, 15.0)])
    model = fit_shuffled_model(estimator, 2 * codes + 2, y, max_depth=2)
    assert_output(
        model,
        [0, 3, 5, 2001],
        [15.0] * 4,
        "an unseen category is not routed to the leaf of the rows whose statistic is the prior",
        tolerance=2.5,
        lines=[
            "400 of 800 rows have target 15 and a unique category, whose statistic is the prior",
            "their leaf value is within 5/3 of 15, even if it includes all rows of target 10 or 20",
        ],
    )


@define_case("ordered.permutations/seed-draws-the-order", algorithms=ORDERED)
def test_seed_determines_permutation(estimator: Estimator) -> None:
    """The rows are not shuffled, or are shuffled although `shuffle` is False.

    The leaf values depend on which of its five distinct targets is first in each of 40 categories.
    Four seeds agree with a probability far below 1e-6.
    """
    codes = np.arange(200) % 40
    y = 4 * make_alternating_signs(200) + np.sin(np.arange(200))

    def compute_scores(seed: int, *, shuffle: bool) -> Array:
        model = fit_shuffled_model(estimator, codes, y, shuffle=shuffle, random_state=seed)
        return model.predict_raw(codes[:40])

    unshuffled_scores = compute_scores(1, shuffle=False)
    tolerance = compute_tolerance(estimator, y)
    if not tolerances.is_close(compute_scores(2, shuffle=False), unshuffled_scores, tolerance):
        raise MismatchError("with shuffle=False, random_state=1 and 2 give different scores")
    shuffled_scores = compute_scores(1, shuffle=True)
    if all(
        tolerances.is_close(compute_scores(seed, shuffle=True), shuffled_scores, tolerance)
        for seed in (2, 3, 4)
    ):
        raise MismatchError("with shuffle=True, random_state=1 to 4 all give the same scores")


def assert_ordered_statistics(
    estimator: Estimator, rows: list[tuple[int, int]], prior: float, prior_weight: float
) -> None:
    """Compare `ordered_statistics` on (category, target) `rows` with exact arithmetic."""
    expected = []
    for index, (category, _) in enumerate(rows):
        preceding_targets = [target for code, target in rows[:index] if code == category]
        numerator = sum(preceding_targets) + Fraction(prior_weight) * Fraction(prior)
        expected.append(float(numerator / (len(preceding_targets) + Fraction(prior_weight))))
    categories, y = np.array(rows, dtype=np.float64).T
    actual = estimator.call_component(
        categories=categories, y=y, prior=prior, prior_weight=prior_weight
    )
    tolerance = compute_float32_tolerance(y, prior)
    if not tolerances.is_close(actual, expected, tolerance):
        raise MismatchError(
            "the statistics are not (target sum + prior_weight * prior) / (count + prior_weight) "
            "over the preceding rows",
            method="call",
            expected=expected,
            actual=actual,
            tolerance=tolerance,
        )


@define_case(
    "ordered.statistic/running-mean", algorithms=ORDERED_STATISTICS, clauses=["ordered.no-leak"]
)
def test_statistic_is_smoothed_running_mean(estimator: Estimator) -> None:
    """`prior` or `prior_weight` is misapplied, or a statistic includes a current or later row."""
    rows = [(7, 1), (7, 0), (2, 1), (7, 1), (2, 1), (0, 0), (7, 0), (2, 0)]
    assert_ordered_statistics(estimator, rows, prior=0.5, prior_weight=1.0)
    regression_rows = [(code, 5 * target - code) for code, target in rows]
    assert_ordered_statistics(estimator, regression_rows, prior=-2.0, prior_weight=3.0)


@define_case(
    "ordered.no-leak/any-rows",
    algorithms=ORDERED_STATISTICS,
    clauses=["ordered.statistic"],
    explore=True,
)
def test_statistic_is_running_mean_on_generated_rows(estimator: Estimator) -> None:
    """For some rows, a statistic is not computed from only the preceding rows."""
    row = st.tuples(st.integers(0, 4), st.integers(-9, 9))

    @settings(deadline=None, database=None)
    @given(
        st.lists(row, min_size=1, max_size=30),
        st.sampled_from([0.0, 0.5, -3.0]),
        st.sampled_from([0.25, 1.0, 10.0]),
    )
    def run_example(rows: list[tuple[int, int]], prior: float, prior_weight: float) -> None:
        assert_ordered_statistics(estimator, rows, prior, prior_weight)

    run_example()
