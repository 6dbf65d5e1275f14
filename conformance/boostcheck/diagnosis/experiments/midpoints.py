"""Recognize the threshold (a + b) / 2 by the pairs of values that it fails to separate."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from boostcheck.contract import Array
from boostcheck.datasets.problems import supports_regression
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import Call, MismatchError
from boostcheck.probing.limits import fit_stump, predict_outputs

GROUP_SIZE = 32
FLOAT_TYPES = (np.finfo(np.float32), np.finfo(np.float64))


def check_infinite_midpoint(estimator: Estimator, calls: Sequence[Call]) -> Iterator[Finding]:
    """If an infinite value is not separated, test whether its rows count in the other splits."""
    affected_calls = _select_calls(calls, lambda values: np.isinf(values).any())
    if not affected_calls or not _can_separate_values(estimator, 1, 2):
        return
    for sign in (1, -1):
        if _can_separate_values(estimator, *sorted([sign, sign * np.inf])):
            continue
        actual, if_finite, if_absent = (
            _locate_graded_split(estimator, sign * np.array([1, 2, 3, *last_value]))
            for last_value in ([np.inf], [4], [])
        )
        if actual == if_finite != if_absent:
            cause = "the midpoint with an infinite value is infinite, and separates no rows"
            evidence = "its rows count in the other splits, but no stump separates them"
        elif actual == if_absent != if_finite:
            cause = "rows with an infinite value are omitted from the split search"
            evidence = "a stump takes the split that is best without them"
        else:
            continue
        yield Finding(cause, evidence, calls=affected_calls)
        return


def check_midpoint_overflow(estimator: Estimator, calls: Sequence[Call]) -> Iterator[Finding]:
    """The negative value keeps the mean out of the pair: ydf adds a bin threshold at the mean."""
    for float_type in FLOAT_TYPES:
        limit = float(float_type.max)
        affected_calls = _select_calls(calls, _has_overflowing_sum, limit)
        if (
            affected_calls
            and _can_separate_values(estimator, -0.9 * limit, 0.05 * limit, 0.9 * limit)
            and not _can_separate_values(estimator, -0.9 * limit, 0.2 * limit, 0.9 * limit)
        ):
            yield Finding(
                f"the midpoint overflows {float_type.dtype}",
                "two large values are separated only if their sum is finite",
                calls=affected_calls,
            )
            return


def check_midpoint_rounding(estimator: Estimator, calls: Sequence[Call]) -> Iterator[Finding]:
    """The midpoint of adjacent floats rounds to the even one, so every second pair fails."""
    for float_type in FLOAT_TYPES:
        affected_calls = _select_calls(calls, _has_adjacent_values, float(float_type.eps))
        if not affected_calls:
            continue
        values = 1 + float(float_type.eps) * np.arange(5)
        pattern = [_can_separate_values(estimator, *values[[i, i + 1]]) for i in range(4)]
        for direction, expected_pattern in (
            ("up to the higher", [True, False] * 2),
            ("down to the lower", [False, True] * 2),
        ):
            if pattern == expected_pattern:
                yield Finding(
                    f"the midpoint of adjacent floats rounds {direction} one",
                    f"every second pair of adjacent {float_type.dtype} values is not separated",
                    calls=affected_calls,
                )
                return


def _select_calls(
    calls: Sequence[Call], is_affected: Callable[..., object], *arguments: float
) -> tuple[Call, ...]:
    """Return the calls with a feature whose sorted distinct values satisfy `is_affected`."""
    return tuple(
        call
        for call in calls
        if any(is_affected(np.unique(column), *arguments) for column in call.arguments["X"].T)
    )


def _has_overflowing_sum(values: Array, limit: float) -> bool:
    halves = values[np.abs(values) <= limit] / 2
    return bool((np.abs(halves[:-1] + halves[1:]) > limit / 2).any())


def _has_adjacent_values(values: Array, epsilon: float) -> bool:
    relative_gaps = np.diff(values) / np.abs(values[:-1])
    return bool(((epsilon / 2 <= relative_gaps) & (relative_gaps <= epsilon)).any())


def _can_separate_values(estimator: Estimator, *values: float) -> bool:
    """Return whether a stump orders the last two ascending `values`, between which y steps."""
    x = np.repeat(values, GROUP_SIZE)
    try:
        model = fit_stump(estimator, x, x == values[-1], not supports_regression(estimator))
        low_output, high_output = predict_outputs(model, values[-2:])
    except MismatchError:  # The value of an empty leaf may be NaN.
        return False
    return bool(low_output < high_output)


def _locate_graded_split(estimator: Estimator, values: Array) -> list[int]:
    """Return the index of each step in a stump's outputs at the first three `values`.

    The mean targets rise so that the best step is 0 for three values, and 1 with a fourth.
    """
    positive_counts = np.array([0, 14, 23, GROUP_SIZE])[: len(values), None]
    x, y = np.repeat(values, GROUP_SIZE), (np.arange(GROUP_SIZE) < positive_counts).ravel()
    model = fit_stump(estimator, x, y, not supports_regression(estimator))
    return list(np.flatnonzero(np.diff(predict_outputs(model, values[:3]))))
