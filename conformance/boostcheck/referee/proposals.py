"""What the clauses imply about thresholds where a feature has more than `max_bins` values.

The thresholds are implementation-defined. But one that the model uses is a candidate throughout its
scope, a scope has fewer than `max_bins` of them, and no bin may be much heavier than the others.
"""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from boostcheck.contract import Array
from boostcheck.errors import Unsupported
from boostcheck.trees.traversal import Node

type UsedThresholds = dict[int, list[float]]
"""For each feature, the thresholds that a model or one of its trees is known to use."""

MAX_QUERY_ROWS = 20_000


def collect_thresholds(nodes: Iterable[Node]) -> UsedThresholds:
    thresholds = defaultdict(list)
    for node in nodes:
        if "threshold" in node:
            thresholds[node["feature"]].append(node["threshold"])
    return dict(thresholds)


def list_distinct_values(column: Array) -> Array:
    return np.unique(column[~np.isnan(column)])


class ThresholdQuery:
    """Rows whose predictions show the used thresholds: each training row, at each feature value."""

    def __init__(self, X: Array, features: Iterable[int]) -> None:
        self.values = {feature: list_distinct_values(X[:, feature]) for feature in features}
        row_count = len(X) * sum(map(len, self.values.values()))
        if row_count > MAX_QUERY_ROWS:
            raise Unsupported(
                f"features {list(self.values)} have more unique values than max_bins, and reading "
                f"their thresholds takes {row_count} predictions; the limit is {MAX_QUERY_ROWS}",
                missing_capability="the model's export_trees",
            )
        blocks = [X[:0]]
        for feature, values in self.values.items():
            blocks.append(np.tile(X, (len(values), 1)))
            blocks[-1][:, feature] = np.repeat(values, len(X))
        self.rows, self.training_row_count = np.concatenate(blocks), len(X)

    def find_thresholds(self, scores: Array, tolerance: float) -> UsedThresholds:
        """Return the values after which the `scores` of some query row change."""
        thresholds, start = {}, 0
        for feature, values in self.values.items():
            stop = start + len(values) * self.training_row_count
            changes = np.diff(scores[start:stop].reshape(len(values), -1), axis=0)
            thresholds[feature] = values[:-1][np.abs(changes).max(axis=1) > tolerance].tolist()
            start = stop
        return thresholds


def list_heavy_ranges(value_weights: Array, max_bins: int) -> list[tuple[int, int]]:
    """Return the first and last index of each shortest range of values that cannot be one bin.

    Clause newton.proposal: without its lowest and highest value, a bin has at most 2 / `max_bins`
    of the weight. `value_weights` has a column for each weighting that an implementation may use,
    and a range must be too heavy under all of them.
    """
    cumulative = np.cumsum(value_weights, axis=0)
    limits = cumulative[-1] * 2 / max_bins * (1 + 1e-4)
    ranges = []
    for first in range(len(cumulative)):
        has_weight = (value_weights[first] > 0).all()
        is_heavy = (cumulative[first:-1] - cumulative[first] > limits).all(axis=1)
        if has_weight and is_heavy.any():
            later = first + int(is_heavy.argmax()) + 1
            is_occupied = (value_weights[later:] > 0).all(axis=1)
            if is_occupied.any():
                ranges.append((first, later + int(is_occupied.argmax())))
    return ranges
