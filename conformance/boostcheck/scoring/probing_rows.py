"""Rows that reach each split of an imported model with the values at which routing can differ."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from boostcheck.contract import Array
from boostref.core.tree import Branch, CategoryCondition, SplitCondition, ThresholdCondition
from boostref.dialects.float32 import get_adjacent_float32, to_float32
from boostref.dialects.lightgbm.bins import LIBRARY_ZERO_THRESHOLD
from boostref.formats.catboost.counters import CounterFeature
from boostref.formats.model import ImportedBooster
from boostref.formats.trees import ImportedTree

MAX_ORDINARY_MAGNITUDE = 1e15
MAX_PROBED_CATEGORIES = 6
UNSEEN_CATEGORY_ID = 1000.0
NEAR_ZERO_VALUES = (
    -0.0,
    -1e-40,
    LIBRARY_ZERO_THRESHOLD,
    math.nextafter(LIBRARY_ZERO_THRESHOLD, 1),
    -LIBRARY_ZERO_THRESHOLD,
    math.nextafter(-LIBRARY_ZERO_THRESHOLD, -1),
)


class RowGroup(StrEnum):
    ORDINARY = "ordinary"
    BOUNDARY = "boundary"
    """Thresholds, zero, NaN, and category ids that are in a set, beside it, or unseen."""
    ADJACENT = "adjacent"
    """The floats on either side of a threshold and of zero, in both precisions."""
    EXTREME = "extreme"
    """Infinities, huge values, and negative, fractional and huge category ids."""


@dataclass(frozen=True)
class ProbingRow:
    """`target` is the tree index and node id in the file of the split that the row probes."""

    values: tuple[float, ...]
    group: RowGroup
    target: tuple[int, int] | None = None


def build_probing_rows(model: ImportedBooster, ordinary_rows: Array) -> list[ProbingRow]:
    """Return `ordinary_rows`, and variations of them that probe each distinct split once.

    A variation changes one value of a row that reaches the split. Its other values are float32.
    """
    base_rows = [tuple(row) for row in ordinary_rows.tolist()]
    probes = {repr(row): ProbingRow(row, RowGroup.ORDINARY) for row in base_rows}
    probed_conditions: set[SplitCondition] = set()
    probed_features: set[int] = set()
    for tree in (tree for trees in model.rounds for tree in trees):
        reaching_rows = {0: base_rows}
        for node_index, node in enumerate(tree.nodes):
            if not isinstance(node, Branch) or not (rows := reaching_rows.get(node_index)):
                continue
            if node.condition not in probed_conditions:
                probed_conditions.add(node.condition)
                base_row = next(row for row in rows if is_float32(row).all())
                rows = list(rows)
                for feature in get_probed_features(model, node.condition):
                    values = _list_split_values(model, tree, node_index, feature)
                    if feature not in probed_features:
                        probed_features.add(feature)
                        values += _list_feature_values(model, feature, ordinary_rows[:, feature])
                    for value, group in values:
                        row = (*base_row[:feature], value, *base_row[feature + 1 :])
                        target = tree.file_index, tree.node_ids[node_index]
                        probes.setdefault(repr(row), ProbingRow(row, group, target))
                        rows += [row] if is_float32(row).all() else []
            columns = model.read_columns(np.array(rows))
            sides = node.condition.partition_rows(columns, range(len(rows)))
            for child_index, side in zip((node.left, node.right), sides):
                reaching_rows[child_index] = [rows[index] for index in side]
    return list(probes.values())


def is_float32(values: Array | Sequence[float]) -> np.typing.NDArray[np.bool_]:
    """Return for each value whether float32 represents it exactly."""
    array = np.asarray(values)
    with np.errstate(over="ignore"):
        return np.asarray((array.astype(np.float32) == array) | np.isnan(array))


def get_probed_features(model: ImportedBooster, condition: SplitCondition) -> Sequence[int]:
    """Return the input features whose values a condition depends on most directly."""
    if condition.feature < model.schema.feature_count:
        return [condition.feature]
    derived = model.derived_features[condition.feature - model.schema.feature_count]
    if isinstance(derived, CounterFeature):
        return derived.combination.features
    return derived.source_features


def _list_split_values(
    model: ImportedBooster, tree: ImportedTree, node_index: int, feature: int
) -> list[tuple[float, RowGroup]]:
    node = tree.nodes[node_index]
    assert isinstance(node, Branch)
    if feature not in model.category_ids:
        assert isinstance(node.condition, ThresholdCondition)
        threshold = tree.file_thresholds[tree.node_ids[node_index]]
        return list(_iterate_threshold_values(threshold, node.condition.threshold))
    if model.format == "catboost_json":  # The file has only hashes, so try the usual ids.
        ids = [*map(float, range(MAX_PROBED_CATEGORIES)), UNSEEN_CATEGORY_ID]
        return [(value, RowGroup.BOUNDARY) for value in ids]
    assert isinstance(node.condition, CategoryCondition)
    ids = sorted(
        float(model.category_ids[feature][int(code)]) for code in node.condition.categories
    )
    return list(_iterate_category_values(ids[: MAX_PROBED_CATEGORIES - 1] + ids[-1:]))


def _iterate_threshold_values(
    threshold: float, last_left_value: float
) -> Iterator[tuple[float, RowGroup]]:
    """`last_left_value` is the largest float64 that goes left, after any rounding of the input."""
    is_huge = abs(threshold) > MAX_ORDINARY_MAGNITUDE
    yield threshold, RowGroup.EXTREME if is_huge else RowGroup.BOUNDARY
    yield 0.0, RowGroup.BOUNDARY
    yield math.nan, RowGroup.BOUNDARY
    rounded = to_float32(threshold)
    values = [rounded, last_left_value, math.nextafter(last_left_value, math.inf)]
    for direction in (-math.inf, math.inf):
        values += [math.nextafter(threshold, direction), get_adjacent_float32(rounded, direction)]
    for value in values:
        yield value, RowGroup.EXTREME if is_huge else RowGroup.ADJACENT


def _iterate_category_values(ids: Sequence[float]) -> Iterator[tuple[float, RowGroup]]:
    yield math.nan, RowGroup.BOUNDARY
    for value in (0.0, UNSEEN_CATEGORY_ID, *ids):
        yield value, RowGroup.BOUNDARY
    for value in (-1.0, -0.5):
        yield value, RowGroup.EXTREME
    for category_id in ids[-1:]:
        for offset in (1.0, 32.0, 64.0, 256.0):
            yield category_id + offset, RowGroup.BOUNDARY
        for offset in (0.5, 0.75, -0.25, -1e-9, -64, 2**16, 2**32):
            yield category_id + offset, RowGroup.EXTREME
        yield -category_id, RowGroup.EXTREME


def _list_feature_values(
    model: ImportedBooster, feature: int, ordinary_values: Array
) -> list[tuple[float, RowGroup]]:
    """Return the values that do not depend on a split, and so are tried once for each feature."""
    if feature not in model.category_ids:
        return [(value, RowGroup.ADJACENT) for value in NEAR_ZERO_VALUES] + [
            (value, RowGroup.EXTREME) for value in (math.inf, -math.inf, 1e300, -1e300)
        ]
    extreme_values = [-1.0, 2.0**24, 2.0**31, 2.0**40]
    if model.format != "catboost_json":
        extreme_values += [math.inf, -math.inf]
    return [(value, RowGroup.BOUNDARY) for value in np.unique(ordinary_values).tolist()] + [
        (value, RowGroup.EXTREME) for value in extreme_values
    ]
