"""Bootstrap sampling and aggregation in bagging and random forests, inferred from predictions.

Without a `learner` parameter, the base estimators are assumed to be trees. A fully grown tree
predicts a row's target exactly if and only if its sample contains that row, so predictions identify
the samples. Each case's false positive rate is below 1e-6.
"""

import math

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.typing import ArrayLike

from boostcheck.assertions.binomial import compute_acceptance_range
from boostcheck.assertions.ensembles import (
    FALSE_POSITIVE_RATE,
    assert_binomial_count,
    compute_distinct_count_pmf,
    count_positive_votes,
    has_depth_limited_estimators,
    list_seeds,
    parametrize_tasks,
    skip_if_depth_is_limited,
    skip_unless_declared,
)
from boostcheck.assertions.outputs import assert_output, compute_float32_tolerance
from boostcheck.contract.algorithms import BAGGED, FOREST
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError


@parametrize_tasks(
    "bagging.combine/agreeing-members", "Base predictions are summed or scaled, not averaged."
)
def test_unanimous_prediction_is_preserved(estimator: Estimator, task: str) -> None:
    # A sample omits one of the three groups with a probability below 3 * (2/3)**90 = 4e-16.
    groups = np.arange(2 if has_depth_limited_estimators(estimator) else 3)
    targets = np.array([1, 0, 1] if task == "classification" else [10, -4, 7])[groups]
    estimator_count = estimator.get_nearest_value("n_estimators", 7)
    model = estimator.fit(
        np.repeat(groups, 30), np.repeat(targets, 30), task=task, n_estimators=estimator_count
    )
    summary = f"the prediction differs from that of all {estimator_count} base estimators"
    assert_output(model, groups, targets, summary)


@parametrize_tasks(
    "bagging.bootstrap/chance-of-being-drawn",
    "Sampling is without replacement or non-uniform, or all base estimators use one sample.",
    clauses=["bagging.members", "bagging.combine"],
)
def test_inclusion_probability_matches_bootstrap(estimator: Estimator, task: str) -> None:
    def count_inclusions(x: ArrayLike, y: ArrayLike, value: int) -> tuple[int, int]:
        probability = compute_inclusion_probability(np.size(x))
        return count_positive_votes(estimator, x, y, [value], 223, probability, task=task)

    for row in (0, 2):
        row_count = 3
        count, trial_count = count_inclusions([0, 1, 2], np.arange(row_count) == row, row)
        is_always_sampled = task == "classification" and count == trial_count
        if is_always_sampled and not has_depth_limited_estimators(estimator):
            # R's randomForest redraws a sample that it cannot split. With 20 more rows of each
            # class, such a sample has a probability below 1e-11.
            row, row_count = 20 * row, 41
            x = np.insert([1, 2] * 20, row, 0)
            count, trial_count = count_inclusions(x, x != 1, 0)
        assert_binomial_count(
            count,
            trial_count,
            compute_inclusion_probability(row_count),
            f"an incorrect fraction of the bootstrap samples contains row {row}",
            f"a base estimator predicts 1 at row {row} if and only if it sampled that row",
            f"{row_count} draws with replacement include a given row with probability "
            f"1 - ({row_count - 1}/{row_count})^{row_count}",
        )


def compute_inclusion_probability(row_count: int) -> float:
    return 1 - (1 - 1 / row_count) ** row_count


def assert_distinct_count(distinct_count: int, row_count: int) -> None:
    """Assert that `distinct_count` is plausible for a bootstrap sample of `row_count` rows."""
    low, high = compute_acceptance_range(compute_distinct_count_pmf(row_count), FALSE_POSITIVE_RATE)
    if not low <= distinct_count <= high:
        raise MismatchError(
            f"a bootstrap sample of {row_count} rows has {distinct_count} distinct rows",
            lines=[
                f"expected {low} to {high} for {row_count} draws with replacement, "
                f"at a false positive rate of {FALSE_POSITIVE_RATE:g}"
            ],
        )


@define_case("bagging.bootstrap/distinct-rows", algorithms=BAGGED)
def test_distinct_row_count_matches_bootstrap(estimator: Estimator) -> None:
    """Rows are sampled without replacement, or the sample size is incorrect."""
    skip_if_depth_is_limited(estimator)
    x = np.arange(500.0)
    is_sampled = abs(estimator.fit(x, x).predict_raw(x) - x) < 0.25
    assert_distinct_count(int(is_sampled.sum()), len(x))


@define_case("bagging.bootstrap/some-labels-unknown", algorithms=BAGGED)
def test_classifier_sample_omits_rows(estimator: Estimator) -> None:
    """A base classifier is fitted to every row, as with n draws without replacement."""
    # In each of 200 triples, only the middle row is omitted with probability 0.147, and is then
    # misclassified. The probability that this occurs in no triple is below 1e-11.
    x = np.arange(600)
    if np.array_equal(estimator.fit(x, x % 2, task="classification").predict_labels(x), x % 2):
        raise MismatchError(
            "one base estimator predicts all 600 alternating labels correctly; "
            "expected its sample to omit about 220 rows"
        )


@define_case("bagging.members/repeats-count", algorithms=BAGGED, clauses=["bagging.bootstrap"])
def test_duplicate_draws_count_in_leaf_mean(estimator: Estimator) -> None:
    """Duplicate draws are removed, or the sample size differs from the row count."""
    y = np.arange(31.0) ** 2 % 11
    for seed in range(5) if estimator.supports_value("random_state", 4) else [0]:
        target_sum = 31 * estimator.fit(np.zeros(31), y, random_state=seed).predict_raw([0])[0]
        if abs(target_sum - round(target_sum)) > compute_float32_tolerance(target_sum):
            raise MismatchError(
                f"the base prediction {target_sum / 31:g} is not the mean of 31 sampled targets",
                lines=[f"31 * prediction is {target_sum:g}; expected a sum of integer targets"],
            )


@define_case("bagging.bootstrap/rows-repeat", algorithms=BAGGED, clauses=["bagging.members"])
def test_row_multiplicities_are_multinomial(estimator: Estimator) -> None:
    """Samples contain the correct rows, but with incorrect multiplicities."""
    # The base-5 digits of the target sum are the multiplicities of the rows.
    patterns = []
    for seed in list_seeds(estimator, 60):
        model = estimator.fit([0] * 4, [1, 5, 25, 125], random_state=seed)
        target_sum = round(4 * model.predict_raw([0])[0])
        counts = [target_sum % 5, target_sum // 5 % 5, target_sum // 25 % 5, target_sum // 125]
        if sum(counts) != 4:
            raise MismatchError(
                f"the base prediction {target_sum / 4:g} is not the mean of 4 sampled targets",
                lines=[f"{target_sum} is not a sum of 4 draws from the targets 1, 5, 25 and 125"],
            )
        patterns.append(sorted(counts))
    summary = "an incorrect fraction of the 4-row samples has exactly 3 distinct rows"
    assert_binomial_count(patterns.count([0, 1, 1, 2]), len(patterns), 144 / 256, summary)


@define_case("bagging.combine/clear-plurality", algorithms=BAGGED, clauses=["bagging.members"])
def test_classifier_predicts_plurality_label(estimator: Estimator) -> None:
    """Labels are averaged as numeric values, or only one base estimator is used."""
    skip_if_depth_is_limited(estimator)
    # A row is in a sample with probability 0.65, and in under half of 341 with probability 1e-8.
    x, y = np.arange(10), [0, 2, 0, 2, 1] * 2
    model = estimator.fit(x, y, task="classification", n_estimators=341)
    summary = "with n_estimators=341, a training row's label does not win the plurality vote"
    assert_output(model, x, y, summary)


@define_case("ensemble.absent-class/rare-class", algorithms=BAGGED)
def test_outputs_are_aligned_by_class_label(estimator: Estimator) -> None:
    """If a sample omits a class, the base estimator's outputs are aligned by index, not label."""
    skip_if_depth_is_limited(estimator)
    x = [0] + [1] * 30 + [2] * 30
    model = estimator.fit(x, x, task="classification", n_estimators=30)
    summary = "expected probability 1 for classes 1 and 2, whether or not a sample contains class 0"
    assert_output(model, [1, 2], [1, 2], summary)
    if model.has_output("proba"):
        assert_output(model, [1, 2], [[0, 1, 0], [0, 0, 1]], summary, method="proba")
    for seed in range(12) if estimator.supports_value("random_state", 11) else []:
        model = estimator.fit(x, x, task="classification", random_state=seed)
        assert_output(model, [1, 2], [1, 2], summary)


@define_case("bagging.combine/given-samples", algorithms=BAGGED, clauses=["bagging.members"])
def test_prediction_is_mean_over_explicit_samples(estimator: Estimator) -> None:
    """Base estimators are not fitted to exactly the rows in `samples`, or are not averaged."""
    samples = [[0, 0, 1, 2], [1, 2, 3, 3], [0, 3, 3, 3]]
    model = estimator.fit([0, 0, 1, 1], [0, 9, 30, 12], n_estimators=3, samples=samples)
    summary = "the prediction is not the mean of the 3 base predictions"
    lines = ["at x = 0: (3 + 9 + 0) / 3 = 4", "at x = 1: (30 + 18 + 12) / 3 = 20"]
    assert_output(model, [0, 1], [4, 20], summary, lines=lines)


@define_case("bagging.combine/within-the-targets", algorithms=BAGGED, explore=True)
@settings(
    deadline=None,
    database=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
@given(y=st.lists(st.integers(-50, 50), min_size=4, max_size=20), estimator_count=st.integers(1, 5))
def test_predictions_are_within_target_range(
    estimator: Estimator, y: list[int], estimator_count: int
) -> None:
    """A mean of base predictions is outside the range of the targets."""
    x = np.arange(len(y)) // 2
    estimator_count = estimator.get_nearest_value("n_estimators", estimator_count)
    actual = estimator.fit(x, y, n_estimators=estimator_count).predict_raw([-9, *x, 99])
    tolerance = compute_float32_tolerance(y)
    if actual.min() < min(y) - tolerance or actual.max() > max(y) + tolerance:
        raise MismatchError(
            f"the predictions range from {actual.min():g} to {actual.max():g}; "
            f"the targets range from {min(y)} to {max(y)}"
        )


@define_case("bagging.members/given-learner", algorithms=["bagging"])
def test_base_estimators_use_learner(estimator: Estimator) -> None:
    """`learner` is ignored, or a sample's features and targets have different row indices."""
    X = np.array([[row, row * row % 7] for row in range(40)])
    model = estimator.fit(X, 1 + X @ [2, -3], learner="least_squares", n_estimators=5)
    summary = 'with learner="least_squares", the model does not recover y = 1 + 2 * x0 - 3 * x1'
    assert_output(model, [[-10, 0], [50, 9]], [-19, 74], summary)


@pytest.mark.parametrize(
    "task",
    [
        define_case_param(
            f"bagging.weights/{name}",
            task,
            algorithms=algorithms,
            description="Weights that are ignored, or that set the draws and are also passed on.",
        )
        for name, task, algorithms in [
            ("heavy-rows", "regression", BAGGED),
            ("heavy-class", "classification", FOREST),
        ]
    ],
)
def test_prediction_applies_sample_weight_once(estimator: Estimator, task: str) -> None:
    y, estimator_count = np.arange(400) % 2, 40
    params = {"task": task, "n_estimators": estimator_count, "sample_weight": 1 + 2 * y}
    model = estimator.fit(np.zeros(len(y)), y, **params)
    actual = model.predict_proba([0])[0, 1] if model.is_classifier else model.predict_raw([0])[0]
    # McDiarmid's bound: one draw changes its base estimator's prediction by at most 3 / 400.
    # A ratio of sums also has a bias, of less than 0.001.
    squared_changes = len(y) * (3 / len(y)) ** 2 / estimator_count
    margin = math.sqrt(-math.log(FALSE_POSITIVE_RATE / 2) * squared_changes / 2) + 0.001
    is_unanimous_vote = model.is_classifier and actual == 1
    if abs(actual - 0.75) > margin and not is_unanimous_vote:
        raise MismatchError(
            f"the prediction {actual:.4g} is not the mean target weighted by sample_weight",
            lines=[
                f"targets 0 and 1 have weights 1 and 3: expected {0.75 - margin:.2f} to "
                f"{0.75 + margin:.2f}; no weights give 0.5, and weights applied twice 0.9"
            ],
        )


@define_case("bagging.weights/zero-weight", algorithms=BAGGED)
def test_zero_weight_row_is_ignored(estimator: Estimator) -> None:
    """A row with weight 0 affects a base estimator."""
    y = np.array([5.0] * 30 + [1000.0])
    model = estimator.fit(np.arange(31), y, n_estimators=20, sample_weight=y < 10)
    summary = "expected 5, the target of every row with positive sample_weight"
    assert_output(model, [0, 30], [5, 5], summary)


@parametrize_tasks(
    "bagging.seed/seeds", "`random_state` is ignored, or does not determine the samples."
)
def test_seed_determines_samples(estimator: Estimator, task: str) -> None:
    x = np.arange(200)
    # In R, the seeds 0 and 1 give one random stream, shifted by a single draw.
    first, same_seed, other_seed = (
        estimator.fit(x, x % 2, task=task, random_state=seed).predict_labels(x)
        for seed in (0, 0, 2)
    )
    if not np.array_equal(first, same_seed):
        raise MismatchError("two fits with random_state=0 give different predictions")
    if np.array_equal(first, other_seed):
        raise MismatchError("random_state=0 and 2 give the same predictions for all 200 rows")


@define_case("bagging.seed/repeatable", algorithms=BAGGED)
def test_seeded_fit_is_deterministic(estimator: Estimator) -> None:
    """Row or feature sampling depends on state other than the seed, such as a global generator."""
    skip_unless_declared(estimator, "random_state")
    X = np.array([[row * step % 41 for step in (1, 7, 18)] for row in range(40)])
    is_forest = estimator.algorithm == "random_forest"
    params = {
        "task": estimator.get_nearest_value("task", "regression"),
        "n_estimators": estimator.get_nearest_value("n_estimators", 3),
        "max_features": estimator.get_nearest_value("max_features", 1) if is_forest else None,
        "random_state": estimator.get_nearest_value("random_state", 7),
    }
    first, second = (estimator.fit(X, X[:, 0] % 2, **params) for _ in range(2))
    rows = np.roll(X, 1, axis=1)
    summary = f"two fits with random_state={params['random_state']} give different predictions"
    assert_output(second, rows, first.predict_labels(rows), summary)


@define_case("bagging.bootstrap/step", algorithms=["bootstrap_sample"])
def test_bootstrap_sample_is_uniform_with_replacement(estimator: Estimator) -> None:
    """The sample has an incorrect size or no duplicates, or some row is never sampled."""

    def request_sample(row_count: int, seed: int) -> list[int]:
        rows = estimator.call_component(n_rows=row_count, random_state=seed)
        has_expected_length = isinstance(rows, list) and len(rows) == row_count
        if not has_expected_length or not all(row in range(row_count) for row in rows):
            raise MismatchError(
                f"with n_rows={row_count}, expected {row_count} row indices below {row_count}; "
                f"actual {rows!r:.60}"
            )
        return list(rows)

    assert_distinct_count(len(set(request_sample(1000, 0))), 1000)
    if estimator.supports_value("random_state", 100):
        if request_sample(50, 0) != request_sample(50, 0):
            summary = "two calls with random_state=0 return different samples"
            raise MismatchError(summary, clause="bagging.seed")
        draws = [row for seed in list_seeds(estimator, 100) for row in request_sample(4, seed)]
        for row in range(4):
            summary = f"with n_rows=4, row {row} is not sampled with probability 1/4"
            assert_binomial_count(draws.count(row), 400, 1 / 4, summary)
