"""Measure the limits and penalties that a model applies, whatever its adapter declares.

Several limits can prevent the same split. So each measurement is repeated on inputs that
distinguish them, and returns None unless one value explains every fit.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any

import numpy as np

from boostcheck.contract import Array, get_parameters
from boostcheck.contract.fixed_limits import FIXED_LIMITS
from boostcheck.datasets.problems import TrainingProblem, supports_regression
from boostcheck.implementation.estimator import Estimator, FittedModel

GROUP_SIZES = np.array([32, 64, 128])
MAX_LEAF_SIZE = 32
MIN_DETECTED_HESSIAN = 1e-5
"""A smaller hessian floor only guards a division, and is not reported."""
MIN_DETECTED_CHILD_WEIGHT = 2e-3
"""scikit-learn's histogram boosting has the constant limit 1e-3, which changes no verdict."""

# Float32 scores give the penalty to about 1e-5, and a division epsilon is smaller.
DETECTION_TOLERANCE = 1e-3


def fit_stump(
    estimator: Estimator, X: Any, y: Any, is_classification: bool = False, **params: Any
) -> FittedModel:
    """Fit `params`, and otherwise the supported model nearest to one unregularized stump."""
    preferred_params = {"n_estimators": 1, "learning_rate": 1.0, "bootstrap": False}
    if "max_depth" in get_parameters(estimator.algorithm) and "max_leaf_nodes" not in params:
        params = {"max_depth": 1} | params
    problem = TrainingProblem(
        np.array(X, dtype=np.float64),
        np.array(y, dtype=np.float64),
        is_classification,
        params,
        preferred_params | {"max_depth": None, "max_leaf_nodes": None},
    )
    return problem.fit_estimator(estimator)


def predict_outputs(model: FittedModel, rows: Any) -> Array:
    """Return one number for each row: a score, else a probability, else a label."""
    is_additive = model.is_boosted_classifier or not model.is_classifier
    if is_additive and model.has_output("raw"):
        return model.predict_raw(rows)
    if model.has_output("proba"):
        return model.predict_proba(rows)[:, 1]
    return model.predict_labels(rows)


def can_split_groups(
    estimator: Estimator,
    sizes: tuple[int, ...],
    left_group_count: int = 1,
    *,
    target: float = 1.0,
    weight: float | None = None,
    is_classification: bool = False,
    is_descending: bool = False,
    **params: Any,
) -> bool:
    """Return whether a stump splits at a step of y, after `left_group_count` feature values.

    Value i + 1 of the feature has `sizes[i]` rows. In a regression, y is -`target` or `target`.
    """
    x = np.repeat(np.arange(1.0, len(sizes) + 1), sizes)
    x = x[::-1] if is_descending else x
    is_classification = is_classification or not supports_regression(estimator)
    is_right = x > left_group_count
    if weight is not None:
        params["sample_weight"] = np.full(len(x), weight)
    y = is_right if is_classification else np.where(is_right, target, -target)
    model = fit_stump(estimator, x, y, is_classification, **params)
    low, high = predict_outputs(model, [left_group_count, left_group_count + 1])
    return bool(low != high)


def find_min_count(is_sufficient: Callable[[int], bool], max_count: int) -> int | None:
    """Return the smallest count from 1 to `max_count` that `is_sufficient`, which is monotonic."""
    if is_sufficient(1):
        return 1
    count = bisect_left(range(max_count + 1), True, lo=2, key=is_sufficient)
    return count if count <= max_count else None


def measure_child_sizes(estimator: Estimator, **options: Any) -> tuple[int, int] | None:
    """Return the sizes of the smallest left child and the smallest right child of a stump."""
    other_size = 2 * MAX_LEAF_SIZE
    left_size = find_min_count(
        lambda size: can_split_groups(estimator, (size, other_size), **options), MAX_LEAF_SIZE
    )
    right_size = find_min_count(
        lambda size: can_split_groups(estimator, (other_size, size), **options), MAX_LEAF_SIZE
    )
    return (left_size, right_size) if left_size and right_size else None


def measure_min_samples_leaf(estimator: Estimator) -> int | None:
    """A limit on the gain, on the hessian sum or on the rows of a bin is not a leaf size."""
    sizes = measure_child_sizes(estimator)
    if sizes is None or min(sizes) == 1:
        return 1 if sizes == (1, 1) else None
    controls: list[dict[str, Any]] = [{"target": 1024.0}, {"is_descending": True}]
    if estimator.capabilities.is_declared("sample_weight"):
        controls.append({"weight": 4.0})
    if estimator.supports_value("loss", "log_loss"):
        controls.append({"is_classification": True})
    if any(measure_child_sizes(estimator, **control) != sizes for control in controls):
        return None
    if not _can_isolate_value(estimator, min(sizes) - 1, 2 * MAX_LEAF_SIZE):
        return None
    # AdaBoost's rows are repeated until both children are large enough.
    return max(sizes) if estimator.traits.is_stump_vote else min(sizes)


def measure_min_samples_bin(estimator: Estimator) -> int | None:
    """Unlike the size of an equal-frequency bin, this limit is the same for any row count."""
    max_count = int(FIXED_LIMITS["min_samples_bin"].max_value)

    def measure_bin_size(neighbor_size: int) -> int | None:
        return find_min_count(
            lambda size: _can_isolate_value(estimator, size, neighbor_size), max_count
        )

    size = measure_bin_size(24)
    return size if size == 1 or size == measure_bin_size(56) else None


def _can_isolate_value(estimator: Estimator, size: int, neighbor_size: int) -> bool:
    """Return whether stumps split on each side of a value that has `size` rows."""
    sizes = (neighbor_size, size, neighbor_size)
    return all(can_split_groups(estimator, sizes, count) for count in (1, 2))


def measure_min_child_weight(estimator: Estimator) -> float | None:
    """Return the smallest weight of a child, to 3 digits, if it is the same for two row counts."""
    if not estimator.capabilities.is_declared("sample_weight"):
        return None

    def can_split(weight_sum: float, size: int) -> bool:
        return can_split_groups(estimator, (size, size), target=size**2, weight=weight_sum / size)

    low, high = MIN_DETECTED_CHILD_WEIGHT, 16.0
    if can_split(low, 32):
        return 0.0
    for _ in range(16):
        middle = np.sqrt(low * high)
        low, high = (low, middle) if can_split(middle, 32) else (middle, high)
    is_confirmed = can_split(1.01 * high, 128) and not can_split(0.99 * low, 128)
    return float(f"{high:.3g}") if is_confirmed else None


def measure_hessian_floor(estimator: Estimator) -> float | None:
    """Return the constant that replaces a small H in -G / H, to 2 digits."""
    if estimator.get_nearest_value("reg_lambda", 0.0) > MIN_DETECTED_HESSIAN / 100:
        return None
    if estimator.capabilities.is_declared("sample_weight") and supports_regression(estimator):
        pairs = [_measure_weighted_divisor(estimator, 2.0**exponent) for exponent in (-18, -17)]
        if not np.isclose(*_measure_weighted_divisor(estimator, 0.125), rtol=1e-5, atol=0):
            return None  # An L2 penalty changes the divisor of a large H too.
    else:
        pairs = _measure_saturated_divisors(estimator)
    hessian_sums, divisors = np.array(pairs).T
    if np.allclose(divisors, hessian_sums, rtol=0.05, atol=0):
        return 0.0
    is_floor = np.isfinite(divisors).all() and np.allclose(divisors, divisors[0], 0.02, 0)
    max_floor = FIXED_LIMITS["hessian_floor"].max_value
    floor = float(f"{divisors[0]:.2g}")
    is_in_range = max(MIN_DETECTED_HESSIAN, hessian_sums.max()) <= floor <= max_floor
    return floor if is_floor and is_in_range else None


def _measure_weighted_divisor(estimator: Estimator, weight_sum: float) -> tuple[float, float]:
    """Return H and the actual divisor of a leaf whose rows have the total weight `weight_sum`."""
    x = np.repeat([1.0, 2.0], 32)
    model = fit_stump(estimator, x, 4096 * (x - 1.5), sample_weight=np.full(64, weight_sum / 32))
    difference = np.ptp(model.predict_raw([1, 2])) / model.params["learning_rate"]
    return weight_sum, 4096 * weight_sum / difference if difference else np.inf


def _measure_saturated_divisors(estimator: Estimator) -> list[tuple[float, float]]:
    """Return H and the actual divisor in two late rounds of log loss on separable classes."""
    size = max(4, estimator.get_nearest_value("min_samples_leaf", 1))
    x = np.repeat([1.0, 2.0], size)
    margins = [
        np.ptp(
            fit_stump(
                estimator, x, x - 1, True, n_estimators=round_count, learning_rate=1.0
            ).predict_raw([1, 2])
        )
        / 2
        for round_count in (12, 13, 14)
    ]
    errors = np.exp(-np.logaddexp(0, margins[:-1]))
    return [
        (size * error * (1 - error), size * error / step if step else np.inf)
        for error, step in zip(errors, np.diff(margins))
    ]


def measure_reg_lambda(estimator: Estimator) -> float | None:
    """Return None if the learning rate is not the requested one, which is a different defect."""
    shrinkage = _measure_shrinkage(estimator)
    if not shrinkage or shrinkage[1] < -DETECTION_TOLERANCE:
        return None
    has_expected_rate = np.isclose(
        shrinkage[0], estimator.get_nearest_value("learning_rate", 1.0), rtol=DETECTION_TOLERANCE
    )
    if not has_expected_rate and estimator.capabilities.is_declared("learning_rate"):
        return None
    return shrinkage[1] if shrinkage[1] > DETECTION_TOLERANCE else 0.0


def measure_learning_rate(estimator: Estimator) -> float | None:
    """Return None without `n_estimators`: extra rounds would resemble another learning rate."""
    if not estimator.capabilities.is_declared("n_estimators"):
        return None
    shrinkage = _measure_shrinkage(estimator)
    return shrinkage[0] if shrinkage and 0 < shrinkage[0] < 1 else None


def _measure_shrinkage(estimator: Estimator) -> tuple[float, float] | None:
    """Return (learning_rate, reg_lambda), or None if no such pair explains the scores.

    The scores of two groups of m rows differ by learning_rate * m / (m + reg_lambda). Two group
    sizes determine both values, and a third verifies them.
    """
    columns = [np.repeat([1.0, 2.0], size) for size in GROUP_SIZES]
    differences = np.array(
        [
            np.diff(fit_stump(estimator, x, x - 1.5, n_estimators=1).predict_raw([1, 2]))[0]
            for x in columns
        ]
    )
    if not (differences > 0).all():
        return None
    slope, intercept = np.polyfit(1 / GROUP_SIZES, 1 / differences, 1)
    if intercept <= 0 or not np.allclose(
        differences * (slope / GROUP_SIZES + intercept), 1, rtol=1e-6
    ):
        return None
    return 1 / intercept, slope / intercept
