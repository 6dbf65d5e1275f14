"""Preconditions, model queries and statistical assertions for the checks of ensembles."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pytest
from numpy.typing import ArrayLike

from boostcheck.assertions.binomial import compute_binomial_range
from boostcheck.assertions.outputs import compute_float32_tolerance
from boostcheck.contract import Array
from boostcheck.contract.algorithms import BAGGED
from boostcheck.contract.cases import define_case_param
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError

FALSE_POSITIVE_RATE = 1e-7
"""The probability that one statistical test rejects a correct implementation.

No case runs more than nine tests, or fails on a degenerate sample with a probability above 1e-7,
so the rate of each case is at most 1e-6.
"""

MIN_SEED_COUNT = 113


def parametrize_tasks(
    id: str, description: str, algorithms: Sequence[str] = BAGGED, **options: Any
) -> pytest.MarkDecorator:
    """Parametrize a check over `task`, with one regression and one classification case."""
    tasks = [
        define_case_param(
            f"{id}-{task}", task, algorithms=algorithms, description=description, **options
        )
        for task in ("regression", "classification")
    ]
    return pytest.mark.parametrize("task", tasks)


def skip_unless_declared(estimator: Estimator, *names: str) -> None:
    """Raise Unsupported unless the adapter takes or fixes each of the parameters `names`."""
    for parameter in names:
        if not estimator.capabilities.is_declared(parameter):
            estimator.raise_unsupported_error(f"needs {parameter}", missing_capability=parameter)


def has_depth_limited_estimators(estimator: Estimator) -> bool:
    """Return whether bagging without a `learner` parameter uses trees of limited depth.

    On a linear target, the leaf count of such a tree is a power of two, and its leaves average
    several rows. On alternating labels its prediction changes a few times, where that of an
    unlimited tree changes about 200 times.
    """
    if estimator.algorithm != "bagging" or estimator.capabilities.is_declared("learner"):
        return False
    x = np.arange(500.0)
    if not estimator.supports_value("task", "regression"):
        labels = estimator.fit(x, x % 2, task="classification").predict_labels(x)
        return bool(np.count_nonzero(np.diff(labels)) < 64)
    values = np.unique(estimator.fit(x, x).predict_raw(x))
    return len(values) > 1 and len(values).bit_count() == 1 and not np.isin(values, x).all()


def skip_if_depth_is_limited(estimator: Estimator) -> None:
    """Raise Unsupported if the base estimators are trees of limited depth."""
    if has_depth_limited_estimators(estimator):
        estimator.raise_unsupported_error(
            "needs base estimators that fit their training rows exactly",
            missing_capability="learner",
        )


def get_optional_attribute(model: FittedModel, *names: str) -> Any:
    """Return the first of these attributes that the model has, with or without a final `_`."""
    for name in names:
        for spelling in (name + "_", name):
            try:
                value = model.get_attribute(spelling)
            except Unsupported:
                continue
            if not isinstance(value, bool):  # `oob_score` may be the stored parameter.
                return value
    raise Unsupported(
        f"the model has no attribute {names[0]}_", missing_capability=f"the model's {names[0]}_"
    )


def count_reported_draws(model: FittedModel, samples: Any = None) -> Array:
    """Return how often each of `samples`, by default the model's own, contains each row."""
    shape = model.params["n_estimators"], len(model.y)
    samples = samples or get_optional_attribute(model, "estimators_samples", "samples")
    try:
        counts = [np.bincount(rows, minlength=shape[1]) for rows in samples]
        return np.array(counts, dtype=np.float64).reshape(shape)
    except (TypeError, ValueError):
        summary = "estimators_samples_ is not {} lists of row indices below {}".format(*shape)
        raise MismatchError(summary, model=model, clause="bagging.members") from None


def list_seeds(estimator: Estimator, count: int) -> range:
    """Return `count` seeds for independent fits. Raise Unsupported without `random_state`."""
    if not estimator.supports_value("random_state", count):
        estimator.raise_unsupported_error("needs random_state", missing_capability="random_state")
    return range(1, count + 1)


def count_positive_votes(
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    row: Sequence[float],
    estimator_count: int,
    probability: float,
    **params: Any,
) -> tuple[int, int]:
    """Return how many base estimators predict 1 and not 0 for `row`, and their total number.

    A pilot sample of a quarter of `estimator_count` suffices if its count is within one standard
    deviation of that expected under `probability`. This adds no false positive, and costs a few
    percent of power at most.
    """
    for divisor in (4, 1):
        count, trial_count = _count_votes(estimator, X, y, row, estimator_count, divisor, params)
        expected_count = trial_count * probability
        if (count - expected_count) ** 2 <= expected_count * (1 - probability):
            break
    return count, trial_count


def _count_votes(
    estimator: Estimator,
    X: ArrayLike,
    y: ArrayLike,
    row: Sequence[float],
    full_count: int,
    divisor: int,
    params: dict[str, Any],
) -> tuple[int, int]:
    """A mean or a vote fraction gives the count from one fit. With labels only, each base estimator
    requires a separate fit.
    """
    estimator_count = estimator.get_nearest_value("n_estimators", full_count // divisor)
    model = estimator.fit(X, y, n_estimators=estimator_count, **params)
    if estimator_count > 1 and (not model.is_classifier or model.has_output("proba")):
        fraction = (
            model.predict_proba([row])[0, 1] if model.is_classifier else model.predict_raw([row])[0]
        )
        votes = fraction * estimator_count
        tolerance = estimator_count * compute_float32_tolerance(1.0)
        if not np.isfinite(votes) or abs(votes - round(votes)) > tolerance:
            raise MismatchError(
                f"the prediction {fraction:.7g} is not the mean of {estimator_count} "
                "base predictions of 0 or 1",
                model=model,
                lines=[
                    f"at {list(row)}, {estimator_count} * {fraction:.7g} = "
                    f"{votes:.4f} is not an integer",
                    "either the base predictions are not averaged, or a base estimator does not "
                    "separate its training rows",
                ],
                clause="bagging.combine",
            )
        return round(votes), estimator_count
    labels = [
        estimator.fit(X, y, random_state=seed, **params).predict_labels([row])[0]
        for seed in list_seeds(estimator, max(estimator_count, MIN_SEED_COUNT // divisor))
    ]
    return labels.count(1.0), len(labels)


def assert_binomial_count(
    count: int, trial_count: int, probability: float, summary: str, *lines: str
) -> None:
    """Assert that `count` is in the acceptance range of Binomial(`trial_count`, `probability`)."""
    low, high = compute_binomial_range(trial_count, probability, FALSE_POSITIVE_RATE)
    if not low <= count <= high:
        range_line = (
            f"{count} of {trial_count}; expected {low} to {high} for probability "
            f"{probability:.4g}, at a false positive rate of {FALSE_POSITIVE_RATE:g}"
        )
        raise MismatchError(summary, lines=[*lines, range_line])


def compute_distinct_count_pmf(n: int) -> list[float]:
    """Return the probability of each number of distinct rows in a bootstrap sample of size `n`."""
    pmf: Array = np.zeros(n + 1)
    pmf[0] = 1.0
    repeat_probabilities = np.arange(n + 1) / n
    for _ in range(n):
        pmf = pmf * repeat_probabilities + np.roll(pmf * (1 - repeat_probabilities), 1)
    return list(pmf)
