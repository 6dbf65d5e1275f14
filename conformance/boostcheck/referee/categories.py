"""List the split candidates of a categorical feature, as sets of a node's occupied bins."""

import numpy as np

from boostcheck.contract import Array
from boostcheck.errors import Unsupported
from boostcheck.referee.gradient_statistics import (
    COUNT,
    GRADIENT,
    GRADIENT_ERROR,
    HESSIAN,
    HESSIAN_ERROR,
)
from boostcheck.referee.subsets import list_subsets
from boostcheck.trees.traversal import Mask, RowIndices

# Without exported trees, every partition of a node's categories is a candidate.
MAX_ENUMERATED_CATEGORIES = 10


def list_category_partitions(sums: Array, is_rare: Mask, enumerates_all: bool) -> tuple[Mask, Mask]:
    """Return the left bins of each candidate, and whether every implementation must try it.

    Clause histogram.category-split requires the splits of the categories sorted by G / H. An
    implementation may merge the rare categories, so a candidate is required if it is sorted both
    with and without that.
    """
    if len(sums) < 2:
        return np.zeros((0, len(sums)), dtype=bool), np.zeros(0, dtype=bool)
    if not enumerates_all:
        order = np.argsort(_compute_ratio_bounds(sums)[0], kind="stable")
        left_bins = np.argsort(order) <= np.arange(len(order) - 1)[:, None]
    elif len(sums) <= MAX_ENUMERATED_CATEGORIES:
        left_bins = list_subsets(len(sums))[1 : 1 << (len(sums) - 1)]
    else:
        raise Unsupported(
            f"a node has {len(sums)} categories; the limit without exported trees is "
            f"{MAX_ENUMERATED_CATEGORIES}",
            missing_capability="the model's export_trees",
        )
    required = _is_sorted_split(left_bins, sums)
    is_rare = is_rare & (sums[:, COUNT] > 0)
    if is_rare.sum() > 1:
        # The merged ratio lies between those of its parts, so the split is still sorted.
        required &= left_bins[:, is_rare].all(axis=1) | ~left_bins[:, is_rare].any(axis=1)
    return left_bins, required


def add_missing_bin(left_bins: Mask, required: Mask) -> tuple[Mask, Mask, RowIndices]:
    """Return the partitions with a last bin of missing values, and their alternatives' offsets.

    No clause selects that bin's side: LightGBM fixes it, and scikit-learn sorts it as a category.
    So each partition is listed with both sides, as alternatives. The last split isolates the bin.
    """
    count, bin_count = left_bins.shape
    rows = [np.column_stack([left_bins, np.full(count, side)]) for side in (False, True)]
    rows.append(np.eye(bin_count + 1, dtype=bool)[-1:] if bin_count else rows[0])
    offsets = np.repeat([count, -count, 0], [count, count, len(rows[2])])
    return np.concatenate(rows), np.pad(np.tile(required, 2), (0, len(rows[2]))), offsets


def _is_sorted_split(left_bins: Mask, sums: Array) -> Mask:
    """Return whether every sampled bin of one side has a lower G / H than those of the other."""
    is_sampled = sums[:, COUNT] > 0
    low, high = (bounds[is_sampled] for bounds in _compute_ratio_bounds(sums))
    is_sorted = np.zeros(len(left_bins), dtype=bool)
    for side in (left_bins[:, is_sampled], ~left_bins[:, is_sampled]):
        side_max = np.where(side, high, -np.inf).max(axis=1, initial=-np.inf)
        is_sorted |= side_max < np.where(side, np.inf, low).min(axis=1, initial=np.inf)
    return is_sorted


def _compute_ratio_bounds(sums: Array) -> tuple[Array, Array]:
    hessians = np.maximum(sums[:, HESSIAN] - sums[:, HESSIAN_ERROR], 1e-100)
    ratios = sums[:, GRADIENT] / np.maximum(sums[:, HESSIAN], hessians)
    errors = (sums[:, GRADIENT_ERROR] + np.abs(ratios) * sums[:, HESSIAN_ERROR]) / hessians
    return ratios - errors, ratios + errors
