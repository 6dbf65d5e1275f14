"""The data on which the referee can verify a combination of parameters."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from typing import Any

from boostcheck.contract import get_parameters
from boostcheck.contract.algorithms import ORDERED, REPLAYABLE
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import Estimator
from boostcheck.referee.config import fill_disabled_values, skip_unsupported_parameters
from boostcheck.referee.ordered_modes import MAX_ORDERED_ROWS, MAX_SHUFFLED_ROWS
from boostcheck.referee.row_sampling import MAX_BOOTSTRAP_ROWS
from boostcheck.referee.target_statistics import MAX_SHUFFLED_STATISTIC_ROWS, MAX_STATISTIC_ROWS


@dataclass(frozen=True)
class DataLimits:
    """Upper bounds within which a fit is verified quickly from predictions. None is no bound.

    `max_distinct_values` applies to each numeric column, and `max_categories` to each categorical
    column, where NaN counts as a category. `max_zero_weight_rows` is 0 or None.
    """

    max_rows: int | None = None
    max_features: int | None = None
    max_distinct_values: int | None = None
    max_categories: int | None = None
    max_rounds: int | None = None
    max_depth: int | None = None
    max_classes: int | None = None
    max_zero_weight_rows: int | None = None


def get_data_limits(estimator: Estimator, params: Mapping[str, Any]) -> DataLimits:
    """Return the limits for a fit with `params`, or raise Unsupported if no data would do."""
    algorithm = estimator.algorithm
    if algorithm not in (*REPLAYABLE, "random_forest"):
        raise Unsupported(f"the verifier does not support {algorithm}")
    defaults = {name: value.disabled_value for name, value in get_parameters(algorithm).items()}
    params = fill_disabled_values(defaults | dict(params))
    skip_unsupported_parameters(algorithm, params)
    bounds = zip(*map(astuple, [DataLimits(), *_iterate_limits(algorithm, params)]))
    return DataLimits(
        *(min((bound for bound in field if bound is not None), default=None) for field in bounds)
    )


def _iterate_limits(algorithm: str, params: Mapping[str, Any]) -> Iterator[DataLimits]:
    if algorithm == "random_forest":
        yield DataLimits(max_rounds=1)
    if params["bootstrap"]:
        yield DataLimits(max_rows=MAX_BOOTSTRAP_ROWS, max_zero_weight_rows=0)
    if params["subsample"] < 1:
        yield DataLimits(max_rows=10)
    if params["top_rate"] < 1:
        yield DataLimits(max_rows=10, max_zero_weight_rows=0)
    if min(params["colsample_bytree"], params["colsample_bylevel"]) < 1:
        yield DataLimits(max_features=6, max_depth=3)
    if params["max_bins"] is not None and params["max_bins"] < 16:
        yield DataLimits(max_rows=100, max_features=8, max_distinct_values=16)
    else:
        yield DataLimits(max_distinct_values=params["max_bins"])
    if algorithm in ORDERED:
        yield from _iterate_ordered_limits(params)
    elif len(params["categorical"]):
        yield DataLimits(max_categories=6)


def _iterate_ordered_limits(params: Mapping[str, Any]) -> Iterator[DataLimits]:
    is_plain = params["mode"] == "plain"
    is_noisy = params["bagging_temperature"] or params["random_strength"]
    if is_noisy or (not is_plain and params["subsample"] < 1):
        yield DataLimits(max_features=3, max_distinct_values=8, max_depth=2)
    elif not is_plain:
        row_count = MAX_SHUFFLED_ROWS if params["shuffle"] else MAX_ORDERED_ROWS[params["mode"]]
        yield DataLimits(max_rows=row_count, max_zero_weight_rows=0)
    if not len(params["categorical"]):
        return
    if params["max_one_hot"] > 2 or not is_plain or params["subsample"] < 1:
        yield DataLimits(max_categories=params["max_one_hot"])
        return
    yield DataLimits(max_categories=4, max_depth=1, max_classes=2, max_zero_weight_rows=0)
    if params["shuffle"]:
        yield DataLimits(max_rows=MAX_SHUFFLED_STATISTIC_ROWS, max_rounds=1)
    else:
        yield DataLimits(max_rows=MAX_STATISTIC_ROWS)
