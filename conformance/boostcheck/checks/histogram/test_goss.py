"""Gradient-based one-side sampling (GOSS), through predictions and through `goss_sample`.

All small-gradient rows are in one leaf, so the number sampled into that leaf is constant, and the
leaf value is linear in their targets. An implementation may use every row for its first
1 / learning_rate rounds, so each case runs more rounds. False positive rates assume that different
seeds are independent.
"""

import math
from typing import Any

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from boostcheck.assertions.outputs import assert_output, compute_float32_tolerance
from boostcheck.contract import Array, tolerances
from boostcheck.contract.algorithms import HISTOGRAM
from boostcheck.contract.cases import define_case
from boostcheck.datasets.limits import get_least_restrictive_params
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_candidate_options, detect_convention

GOSS_SAMPLE = ("goss_sample",)
FALSE_POSITIVE_RATE = 1e-6

# Of 256 rows, the top 64 are kept. Of the other 192, 32 are sampled and scaled by 192 / 32 = 6.
RATES = {"top_rate": 0.25, "other_rate": 0.125}
OTHER_COUNT, SAMPLED_COUNT = 192, 32
IS_TOP = np.arange(256) % 4 == 1

# 32 top rows are at x = 1. The other 32 are at x = 2, with all small-gradient rows.
TOP_X = np.repeat([1.0, 2.0], 32)
TOP_Y = np.repeat([120.0, -80.0, 100.0, -60.0], [8, 24, 20, 12])


def make_goss_dataset(other_targets: Array | float) -> tuple[Array, Array]:
    """Return x and y, in which the small-gradient rows have `other_targets`."""
    x, y = np.full(256, 2.0), np.empty(256)
    x[IS_TOP], y[IS_TOP], y[~IS_TOP] = TOP_X, TOP_Y, other_targets
    return x, y


def assert_matches_unsampled_model(
    estimator: Estimator, top_weight: float, other_weight: float
) -> None:
    """Fit equal small gradients, for which every sample has the sums of the full data set."""
    x, y = make_goss_dataset(-2.0)
    weights = np.where(IS_TOP, top_weight, other_weight)
    params = get_least_restrictive_params(estimator) | {
        "sample_weight": None if top_weight == other_weight == 1 else weights,
        "n_estimators": 4,
        "learning_rate": 0.5,
        "max_depth": 1,
        "reg_lambda": estimator.get_nearest_value("reg_lambda", 16.0),
    }
    expected = estimator.fit(x, y, **params).predict_raw([1, 2])
    assert_output(
        estimator.fit(x, y, **params, **RATES),
        [1, 2],
        expected,
        "top_rate=0.25 and other_rate=0.125 change the scores, but all small gradients are equal",
        lines=["expected factor 1 for the 64 largest gradients, and 6 for 32 of the other 192"],
    )


@define_case(
    "histogram.goss-scaling/equal-rest", algorithms=HISTOGRAM, clauses=["histogram.goss-sample"]
)
def test_scaling_preserves_derivative_sums(estimator: Estimator) -> None:
    """Sampled derivatives are not scaled by (1 - a) / b, or rows are ranked by signed gradient."""
    assert_matches_unsampled_model(estimator, top_weight=1, other_weight=1)


@define_case("histogram.goss-scaling/with-weights", algorithms=HISTOGRAM, clauses=["data.weights"])
def test_scale_factor_multiplies_sample_weight(estimator: Estimator) -> None:
    """The scale factor replaces `sample_weight` instead of multiplying it."""
    assert_matches_unsampled_model(estimator, top_weight=3, other_weight=2)


@define_case(
    "histogram.goss-scaling/rates-that-sum-to-one", algorithms=HISTOGRAM, allows_rejection=True
)
def test_scale_factor_is_one_when_rates_sum_to_one(estimator: Estimator) -> None:
    """Small-gradient rows are scaled although all of them are sampled."""
    x, y = make_goss_dataset(-2.0)
    model = estimator.fit(x, y, n_estimators=2, max_depth=1, top_rate=0.25, other_rate=0.75)
    means = [y[x == value].mean() for value in (1, 2)]
    summary = "with top_rate=0.25 and other_rate=0.75, expected every row to have factor 1"
    assert_output(model, [1, 2], means, summary)


@define_case("histogram.goss-sample/ranked-by-gradient", algorithms=HISTOGRAM)
def test_top_rows_are_ranked_by_gradient(estimator: Estimator) -> None:
    """The top rows are selected by absolute target or absolute score."""
    if detect_convention(estimator, "start") != "best_constant":
        estimator.raise_unsupported_error(
            "with base score 0, gradients and targets have the same ranks"
        )
    x = np.where(np.arange(256) % 8 == 1, 1.0, 2.0)
    y = np.full(256, 200.0)
    y[IS_TOP] = np.tile([20, 0, 120, 90], 16)
    model = estimator.fit(x, y, n_estimators=2, max_depth=1, **RATES)
    means = [y[x == value].mean() for value in (1, 2)]
    summary = "top_rate=0.25 does not keep the 64 rows with the largest absolute gradients"
    assert_output(model, [1, 2], means, summary)


@define_case("histogram.goss-sample/ranked-by-every-class", algorithms=HISTOGRAM)
def test_multiclass_ranking_uses_all_class_gradients(estimator: Estimator) -> None:
    """With several classes, the top rows are selected by the gradient of only one class.

    The small-gradient rows all have the majority class. The rows of the two minority classes rank
    highest whether gradients are summed, squared or multiplied by hessians, and the updates are
    small enough to preserve that ranking.
    """
    params = get_least_restrictive_params(estimator) | {
        "loss": "log_loss",
        "n_estimators": 4,
        "max_depth": 1,
    }
    if estimator.supports_value("reg_lambda", 256.0):
        params |= {"reg_lambda": 256.0, "learning_rate": 0.5}
    else:
        params |= {"learning_rate": 1 / 32}
    x, _ = make_goss_dataset(0.0)
    for majority_class in (0, 1):
        y = np.full(256, majority_class)
        y[IS_TOP] = (majority_class + np.repeat([1, 2, 1, 2], [12, 20, 20, 12])) % 3
        model = estimator.fit(x, y, **params, **RATES)
        if detect_candidate_options(estimator, "start_multiclass") != ("best_constant",):
            estimator.raise_unsupported_error(
                "with base score 0, all rows have equal gradient norms"
            )
        summary = f"GOSS changes the scores, but all small-gradient rows are class {majority_class}"
        assert_output(model, [1, 2], estimator.fit(x, y, **params).predict_raw([1, 2]), summary)


def infer_sample_mean(
    estimator: Estimator, high_target: float, round_count: int, seed: int
) -> float:
    """Return the mean target of the small-gradient rows that the last round sampled.

    Half of those rows have target 0 and half have `high_target`. With learning rate 1, the score at
    x = 2 is the weighted mean target of the last sample in that leaf.
    """
    x, y = make_goss_dataset(np.repeat([0.0, high_target], OTHER_COUNT // 2))
    model = estimator.fit(x, y, n_estimators=round_count, max_depth=1, random_state=seed, **RATES)
    target_sum = model.predict_raw([2])[0] * (32 + OTHER_COUNT)
    return float((target_sum - TOP_Y[32:].sum()) / OTHER_COUNT)


def compute_hoeffding_bound(sample_size: int, false_positive_rate: float) -> float:
    """Bound the error of a mean of values in [0, 1], sampled with or without replacement."""
    return math.sqrt(math.log(2 / false_positive_rate) / (2 * sample_size))


@define_case(
    "histogram.goss-sample/fair-draws", algorithms=HISTOGRAM, clauses=["histogram.goss-scaling"]
)
def test_small_gradient_rows_are_sampled_uniformly(estimator: Estimator) -> None:
    """Sampling is biased toward low row indices or large gradients, or is disabled.

    Uniform samples exceed Hoeffding's bound with probability below 9e-7. No count of rows with
    y = 1 has a probability above 0.16, so 12 equal counts have a probability below 2e-9.
    """
    fractions = [infer_sample_mean(estimator, 1.0, 2, seed) for seed in range(12)]
    formatted_fractions = " ".join(f"{fraction:.2f}" for fraction in fractions)
    lines = [f"fraction of sampled rows with y = 1, by seed: {formatted_fractions}"]
    if np.ptp(fractions) < 0.5 / SAMPLED_COUNT:
        raise MismatchError("random_state=0 to 11 all give the same model", lines=lines)
    bound = compute_hoeffding_bound(12 * SAMPLED_COUNT, 0.9 * FALSE_POSITIVE_RATE)
    if abs(np.mean(fractions) - 0.5) > bound:
        raise MismatchError(
            f"the fraction of sampled rows with y = 1 is {np.mean(fractions):.3f}; "
            f"expected 0.5 within {bound:.3f}",
            lines=lines,
        )


@define_case("histogram.goss-sample/number-drawn", algorithms=HISTOGRAM)
def test_other_rate_is_fraction_of_all_rows(estimator: Estimator) -> None:
    """`other_rate` is applied to the small-gradient row count instead of the total row count."""
    means = np.array([infer_sample_mean(estimator, 8.0, 2, seed) for seed in range(6)])
    counts = means * SAMPLED_COUNT / 8
    if np.abs(counts - counts.round()).max() > 0.1:  # The float32 rounding error is below 0.02.
        raise MismatchError(
            f"with other_rate=0.125, the leaf value does not match {SAMPLED_COUNT} sampled rows",
            lines=[f"implied counts of y = 8 are not integers: {counts.round(2).tolist()}"],
        )


@define_case("histogram.goss-sample/afresh-in-each-round", algorithms=HISTOGRAM)
def test_rows_are_resampled_per_round(estimator: Estimator) -> None:
    """Every round samples the same rows.

    No count of sampled rows with y = 1 has a probability above 0.16, and 0.16**8 < 5e-7.
    """
    fractions = [
        infer_sample_mean(estimator, 1.0, round_count, seed=1) for round_count in range(2, 11)
    ]
    if np.ptp(fractions) < 0.5 / SAMPLED_COUNT:
        raise MismatchError("rounds 2 to 10 all use the same GOSS sample")


def request_valid_factors(estimator: Estimator, gradients: Array, seed: int) -> Array:
    """Call `goss_sample`, and verify and return its scale factor for each row.

    `gradients` must have distinct absolute values, and a length that is a multiple of 8.
    """
    actual: Any = estimator.call_component(gradients=gradients, random_state=seed, **RATES)
    row_count = len(gradients)
    top_count, sampled_count = row_count // 4, row_count // 8
    expected = np.repeat(
        [1.0, 6.0, 0.0], [top_count, sampled_count, row_count - top_count - sampled_count]
    )
    is_numeric = isinstance(actual, list) and all(type(factor) in (int, float) for factor in actual)
    if is_numeric and len(actual) == row_count:
        by_rank = np.array(actual)[np.argsort(-np.abs(gradients))]
        sorted_factors = [*by_rank[:top_count], *sorted(by_rank[top_count:], reverse=True)]
        if tolerances.is_close(sorted_factors, expected, compute_float32_tolerance(6)):
            return np.array(actual, dtype=np.float64)
    raise MismatchError(
        f"expected factor 1 for the {top_count} largest absolute gradients, "
        f"6 for {sampled_count} other rows, and 0 for the remaining rows",
        method="call",
        actual=actual,
    )


@define_case(
    "histogram.goss-scaling/unbiased-sums",
    algorithms=GOSS_SAMPLE,
    clauses=["histogram.goss-sample"],
)
def test_mean_scale_factor_is_one(estimator: Estimator) -> None:
    """The sample size or the scale factors are incorrect, or sampling is not uniform.

    By Hoeffding's bound for each of the 12 rows, uniform samples fail with probability below 1e-6.
    """
    gradients = np.array([3, -16, 7, 1, -5, 14, -9, 2, 11, -4, 15, -8, 6, -13, 10, -12.0])
    seed_count = 400
    samples = [request_valid_factors(estimator, gradients, seed) for seed in range(seed_count)]
    mean_factors = np.mean(samples, axis=0)
    bound = 6 * compute_hoeffding_bound(seed_count, FALSE_POSITIVE_RATE / 12)
    if np.abs(mean_factors - 1).max() > bound:
        summary = f"over {seed_count} seeds, a row's mean factor is not within {bound:.2f} of 1"
        raise MismatchError(summary, method="call", expected=np.ones(16), actual=mean_factors)


@define_case("histogram.goss-sample/number-drawn", algorithms=GOSS_SAMPLE)
def test_component_other_rate_is_fraction_of_all_rows(estimator: Estimator) -> None:
    """`other_rate` is applied to the small-gradient row count instead of the total row count."""
    request_valid_factors(estimator, np.arange(1.0, 65) * np.tile([1, -1], 32), seed=0)


@define_case("histogram.goss-sample/a-single-draw", algorithms=GOSS_SAMPLE)
def test_sample_size_can_be_one(estimator: Estimator) -> None:
    """A sample size of 1 is increased, or is rounded to 0."""
    request_valid_factors(estimator, np.array([3.0, -8, 1, 5, -2, 7, -4, 6]), seed=0)


@define_case(
    "histogram.goss-sample/both-counts-round-up", algorithms=HISTOGRAM, allows_rejection=True
)
def test_rounded_counts_do_not_exceed_row_count(estimator: Estimator) -> None:
    """After rounding, the sample size exceeds the number of small-gradient rows."""
    x = np.arange(63) % 2
    model = estimator.fit(x, 8 * x - 4, n_estimators=2, max_depth=1, top_rate=0.5, other_rate=0.5)
    summary = "with 63 rows and top_rate=other_rate=0.5, the scores are not the targets -4 and 4"
    assert_output(model, [0, 1], [-4, 4], summary)


@define_case("histogram.goss-sample/explore", algorithms=GOSS_SAMPLE, explore=True)
def test_sample_is_valid_on_generated_gradients(estimator: Estimator) -> None:
    """For some gradients, the sampled rows or their scale factors are incorrect."""
    gradient_strategy = st.lists(st.integers(-999, 999), min_size=8, max_size=40, unique_by=abs)

    @settings(deadline=None, database=None)
    @given(gradient_strategy, st.integers(0, 2**31 - 1))
    def run_example(values: list[int], seed: int) -> None:
        gradients = np.array(values[: len(values) // 8 * 8], dtype=np.float64)
        request_valid_factors(estimator, gradients, seed)

    run_example()
