"""XGBoost's split finding: Chen and Guestrin (2016), section 3, Algorithms 1 to 3.

In each function, `node` is the paper's instance set I and `total` holds its sums G and H.

Four departures from the paper apply to all of them:

- The score is the gain of equation 7. The paper's listings leave out its factor 1/2.
- The best score starts at minus infinity, not 0. The caller tests it with `exceeds_min_gain`.
- A candidate needs H_L > 0 and H_R > 0, and must pass `satisfies_child_limits`.
- Ties go to the first feature, then to missing values on the right, then to the lowest threshold.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from boostref.algorithms.xgboost.histogram_scan import Histogram, find_histogram_split
from boostref.algorithms.xgboost.objective import (
    GradientSums,
    Regularization,
    compute_split_gain,
    satisfies_child_limits,
)
from boostref.algorithms.xgboost.quantile_sketch import build_sketch
from boostref.core.dataset import SortedColumns
from boostref.core.growth import Split, TreeLimits, select_best_split
from boostref.core.losses.base import Derivatives
from boostref.core.numerics import is_close, is_greater
from boostref.core.tree import ThresholdCondition, compute_threshold

type Proposals = dict[int, list[float]]
"""For each feature k, the ascending thresholds S_k."""

type SplitSearch = Literal["exact", "per_tree", "per_node"]


@dataclass(frozen=True)
class TreeParameters:
    limits: TreeLimits
    regularization: Regularization
    split_search: SplitSearch
    max_bins: int
    directions: Mapping[int, int] = field(default_factory=dict)
    """The direction, -1 or 1, of each feature that has a monotonic constraint."""


def find_split(
    node: SortedColumns,
    features: Sequence[int],
    derivatives: Derivatives,
    total: GradientSums,
    parameters: TreeParameters,
    global_proposals: Proposals | None = None,
) -> Split | None:
    """Select among the three split finding algorithms of section 3."""
    regularization, max_bins = parameters.regularization, parameters.max_bins
    if parameters.split_search != "exact":
        return find_approximate_split(
            node, features, derivatives, total, regularization, max_bins, global_proposals
        )
    if any(map(node.has_missing_values, features)):
        return find_sparsity_aware_split(node, features, derivatives, total, regularization)
    return find_exact_split(node, features, derivatives, total, regularization)


def find_constrained_split(
    node: SortedColumns,
    objectives: Mapping[int, Regularization],
    derivatives: Derivatives,
    total: GradientSums,
    parameters: TreeParameters,
    proposals: Proposals | None,
) -> Split | None:
    """Search each feature under its own objective, which includes its monotonic constraint."""
    splits = []
    for feature, regularization in objectives.items():
        restricted = replace(parameters, regularization=regularization)
        splits.append(find_split(node, [feature], derivatives, total, restricted, proposals))
    split = select_best_split(splits)
    return split if split is not None and split.gain > -math.inf else None


def find_exact_split(
    node: SortedColumns,
    features: Sequence[int],
    derivatives: Derivatives,
    total: GradientSums,
    regularization: Regularization,
) -> Split | None:
    """Try every threshold: Chen and Guestrin (2016), Algorithm 1, the exact greedy algorithm.

    The paper scores after every row. Here rows of equal value move together, since no threshold
    separates them. Rows whose value is missing are never visited, so they stay on the right.
    """
    gradients, hessians = derivatives.gradients, derivatives.hessians
    best_gain, best_candidate = -math.inf, None
    for feature in features:  # for k = 1 to m
        left_gradient, left_hessian, left_count = 0.0, 0.0, 0
        for row, value, next_value in node.iterate_sorted(feature):  # for j in sorted(I, by x_jk)
            left_gradient += gradients[row]
            left_hessian += hessians[row]
            left_count += 1
            right_gradient = total.gradient - left_gradient
            right_hessian = total.hessian - left_hessian
            if value == next_value or left_hessian <= 0 or right_hessian <= 0:
                continue
            gain = compute_split_gain(
                left_gradient, left_hessian, right_gradient, right_hessian, regularization
            )
            if (  # score = max(score, gain)
                gain > best_gain
                and not is_close(gain, best_gain)
                and satisfies_child_limits(left_count, left_hessian, total, regularization)
            ):
                best_gain, best_candidate = gain, (feature, value, next_value)
    if best_candidate is None:
        return None
    feature, value, next_value = best_candidate
    return Split(ThresholdCondition(feature, compute_threshold(value, next_value)), best_gain)


def find_approximate_split(
    node: SortedColumns,
    features: Sequence[int],
    derivatives: Derivatives,
    total: GradientSums,
    regularization: Regularization,
    max_bins: int,
    global_proposals: Proposals | None,
) -> Split | None:
    """Try the proposed thresholds: Chen and Guestrin (2016), Algorithm 2, approximate search.

    Clause newton.proposal-scope: with `split_search` "per_tree", the buckets are proposed once for
    each tree, from its rows and their current hessians, and all its nodes split between them. With
    "per_node", every node proposes anew from its own rows, so deeper nodes get finer buckets.
    """
    # Propose S_k for each feature k: per tree (global), or per split (local).
    proposals = global_proposals or propose_thresholds(node, features, derivatives, max_bins)
    splits = []
    for feature in features:
        thresholds = proposals[feature]
        # G_kv and H_kv: the sums over each bucket v.
        buckets = sum_buckets(node, feature, thresholds, derivatives, total)
        # Find the maximum score among the proposed splits.
        splits.append(find_histogram_split(feature, thresholds, buckets, total, regularization))
    return select_best_split(splits)


def propose_thresholds(
    node: SortedColumns, features: Sequence[int], derivatives: Derivatives, max_bins: int
) -> Proposals:
    """Propose quantiles weighted by the hessians: section 3.3, equations 8 and 9.

    Clause newton.proposal: an approximate search divides the present values of a feature into at
    most `max_bins` buckets, and takes the best split between buckets. With no more distinct values
    than that, each has a bucket of its own. Otherwise no bucket, leaving aside its lowest and its
    highest value, holds more than 2 / `max_bins` of the hessian of the present values.

    Departures from the paper: equation 9 asks for about 1 / `max_bins`, and the clause leaves as
    much again for the error of the sketch. A threshold is not the quantile itself but the midpoint
    above it, which partitions the node's rows in the same way.
    """
    proposals = {}
    for feature in features:
        column = node.columns[feature]
        rows = sorted(node.sorted_rows[feature])  # The present values, in row order.
        values = [column[row] for row in rows]
        hessians = [derivatives.hessians[row] for row in rows]
        quantiles = [entry.value for entry in build_sketch(values, hessians, max_bins)]
        # Nothing lies above the maximum. The minimum gets its own bucket only if one is spare.
        upper_bounds = set(quantiles[-max_bins:-1])
        proposals[feature] = [
            compute_threshold(value, next_value)
            for _, value, next_value in node.iterate_sorted(feature)
            if value in upper_bounds and value < next_value
        ]
    return proposals


def sum_buckets(
    node: SortedColumns,
    feature: int,
    thresholds: Sequence[float],
    derivatives: Derivatives,
    total: GradientSums,
) -> Histogram:
    """Sum the derivatives over each bucket v: the rows with thresholds[v - 1] < x <= thresholds[v].

    As in section 3.4, only present values are visited. The missing ones are the rest of `total`.
    """
    column, size = node.columns[feature], len(thresholds) + 2
    gradients, hessians, counts = [0.0] * size, [0.0] * size, [0] * size
    for row in node.sorted_rows[feature]:
        bucket = bisect_left(thresholds, column[row])
        gradients[bucket] += derivatives.gradients[row]
        hessians[bucket] += derivatives.hessians[row]
        counts[bucket] += 1
    buckets = Histogram(gradients, hessians, counts)
    if node.has_missing_values(feature):
        buckets.fill_from_total(size - 1, total)
    return buckets


def find_sparsity_aware_split(
    node: SortedColumns,
    features: Sequence[int],
    derivatives: Derivatives,
    total: GradientSums,
    regularization: Regularization,
) -> Split | None:
    """Learn the default direction: Chen and Guestrin (2016), Algorithm 3, sparsity-aware search.

    Clause newton.default-direction: the rows that miss a feature's value all go to one side.
    Each threshold is scored with them on the right and on the left, the better side is kept, and
    missing values take that side at prediction.

    `iterate_sorted` visits only I_k, the rows whose value is present.
    """
    gradients, hessians = derivatives.gradients, derivatives.hessians
    splits = []
    for feature in features:  # for k = 1 to m
        # Missing values go right. This enumeration is the inner loop of Algorithm 1, on I_k.
        splits.append(find_exact_split(node, [feature], derivatives, total, regularization))
        # With I_k = I, the second enumeration would score the same splits again.
        if not node.has_missing_values(feature):
            continue

        # Missing values go left.
        best_gain, best_threshold = -math.inf, None
        right_gradient, right_hessian, right_count = 0.0, 0.0, 0
        for row, value, next_value in node.iterate_sorted(feature, descending=True):
            right_gradient += gradients[row]
            right_hessian += hessians[row]
            right_count += 1
            left_gradient = total.gradient - right_gradient
            left_hessian = total.hessian - right_hessian
            # The last row would separate present from missing values, which was scored above.
            if not next_value < value or left_hessian <= 0 or right_hessian <= 0:
                continue
            gain = compute_split_gain(
                left_gradient, left_hessian, right_gradient, right_hessian, regularization
            )
            # In descending order, the later of two tied thresholds is the lower.
            if not is_greater(best_gain, gain) and satisfies_child_limits(
                right_count, right_hessian, total, regularization
            ):
                best_gain, best_threshold = gain, compute_threshold(next_value, value)
        if best_threshold is not None:
            condition = ThresholdCondition(feature, best_threshold, missing_left=True)
            splits.append(Split(condition, best_gain))
    return select_best_split(splits)
