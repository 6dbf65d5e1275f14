"""Support for the cases that verify predictions at whatever parameters an adapter supports."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.assertions.ensembles import FALSE_POSITIVE_RATE
from boostcheck.assertions.outputs import assert_output, resolve_output_method
from boostcheck.contract import get_parameters, tolerances
from boostcheck.datasets.generator import make_rng
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.evidence import is_informative, record_evidence

MAX_GROUP_SIZE = 4000
BOOTSTRAP_FRACTION = 1 - 1 / math.e
"""A lower bound on the probability that a bootstrap sample contains a given row."""


class Expectation(NamedTuple):
    """Expected outputs, and an absolute tolerance for all or for each."""

    values: ArrayLike
    tolerance: Any = 0.0


def get_supported_params(estimator: Estimator, *names: str, **preferred: Any) -> dict[str, Any]:
    """Return the supported values nearest to `preferred`, and to the disabled values of `names`.

    Parameters that the algorithm lacks have their disabled values.
    """
    capabilities = estimator.capabilities
    disabled = {name: capabilities.get_parameter(name).disabled_value for name in names}
    return {
        name: estimator.get_nearest_value(name, value)
        if name in get_parameters(estimator.algorithm)
        else capabilities.get_parameter(name).disabled_value
        for name, value in (disabled | preferred).items()
    }


def compute_group_size(min_count: float, sample_fraction: float = 1, sample_count: int = 1) -> int:
    """Return a group size at which each of `sample_count` samples has `min_count` of its rows.

    By Chernoff's bound, a count of mean m is below m - sqrt(2 m L) with probability at most
    exp(-L), with or without replacement. L makes the total probability FALSE_POSITIVE_RATE.
    """
    size = min_count
    if sample_fraction < 1:
        half_log = math.log(sample_count / FALSE_POSITIVE_RATE) / 2
        mean = (math.sqrt(min_count + half_log) + math.sqrt(half_log)) ** 2
        size = mean / sample_fraction if sample_fraction > 0 else math.inf
    if size > MAX_GROUP_SIZE:
        raise Unsupported(
            f"the declared leaf size and sampling require more than {MAX_GROUP_SIZE} equal rows",
            missing_capability="smaller leaves or larger samples",
        )
    return math.ceil(size)


def make_group_indices(group_sizes: ArrayLike) -> Any:
    """Return the group index of each row, in a fixed pseudorandom order."""
    sizes = np.asarray(group_sizes)
    return make_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


def assert_predictions(
    model: FittedModel,
    expectations: Sequence[Expectation],
    summary: str,
    *,
    rows: ArrayLike | None = None,
    method: str | None = None,
    assumption: str = "",
) -> None:
    """Assert that the output meets one of `expectations`, and record the evidence.

    `rows` default to the training rows.
    `assumption` names an undeclared choice on which `expectations` depend. If it is given, a
    correct implementation may differ, so a difference makes the case unsupported.
    """
    method = resolve_output_method(model, method)
    rows = model.X if rows is None else rows
    actual = model.compute_output(method, rows)
    matches = [item for item in expectations if tolerances.is_close(actual, *item)]
    if not matches and assumption:
        raise Unsupported(f"{summary}, which is incorrect unless {assumption}")
    values, tolerance = (matches or expectations)[0]
    if not matches:
        assert_output(model, rows, values, summary, method=method, tolerance=tolerance)
    elif is_informative(values, tolerance):
        record_evidence(model, values, tolerance)
    else:
        raise Unsupported(
            "at the declared parameters, the expected predictions are nearly constant or undefined",
            missing_capability="other parameter values",
        )
