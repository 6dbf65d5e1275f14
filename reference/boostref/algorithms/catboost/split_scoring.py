"""Score a split as the next level of an oblivious tree: Delta and cos(Delta, G) in Algorithm 2.

Each supporting model estimates a value Delta for every new leaf from its body, and the estimates
are compared with the gradients G of its tail. In plain mode, body and tail are the same rows. In
the ordered modes, the body comes before the tail.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from boostref.algorithms.xgboost.objective import Regularization, compute_leaf_weight
from boostref.core.dataset import BinnedColumn
from boostref.core.types import Column, RowIndices

type SplitScore = Literal["l2", "cosine"]

type LeafPath = tuple[bool, ...]
"""For each level so far, whether the path goes right."""

type LeafRows = dict[LeafPath, RowIndices]
"""The rows of every leaf that has any."""

type RowGradients = list[tuple[int, float, float]]
"""The index, weighted gradient and weight of some rows."""


@dataclass(frozen=True)
class ModelGradients:
    """One supporting model's gradients, for one column of its scores."""

    body: range
    tail: range
    gradients: Column
    weights: Column
    regularization: Regularization

    def select_rows(self, rows: RowIndices) -> RowGradients:
        return [(row, self.gradients[row], self.weights[row]) for row in rows]


@dataclass(frozen=True)
class LeafSample:
    """One supporting model's rows in one leaf."""

    body: RowGradients
    tail: RowGradients
    regularization: Regularization


@dataclass(frozen=True)
class BinSums:
    gradients: Column
    weights: Column
    occupied_bins: set[int]


def collect_leaf_samples(
    leaves: LeafRows, model_gradients: Sequence[ModelGradients]
) -> list[LeafSample]:
    """Return a sample for each supporting model and each leaf that holds rows of its tail."""
    samples = []
    for model in model_gradients:
        for rows in leaves.values():
            if tail := model.select_rows(select_rows_in_range(rows, model.tail)):
                body = tail
                if model.body != model.tail:
                    body = model.select_rows(select_rows_in_range(rows, model.body))
                samples.append(LeafSample(body, tail, model.regularization))
    return samples


def select_rows_in_range(rows: RowIndices, row_range: range) -> RowIndices:
    """Return those of some ascending rows that lie in a range."""
    return rows[bisect_left(rows, row_range.start) : bisect_left(rows, row_range.stop)]


def score_thresholds(
    column: BinnedColumn, samples: Sequence[LeafSample], split_score: SplitScore
) -> Column:
    """Return the score of the split after each bin of a column but the last.

    Clause ordered.l2-score: in each leaf that a split would make, the body rows estimate the value
    v = -S / (W + lambda) from their sums of gradients and of weights, or 0 if there are none. The
    L2 score adds up -v * S' over all leaves, where S' is the tail rows' gradient sum in that leaf.
    With `reg_alpha`, v is shrunk as a leaf value is, and each term loses alpha * |v|. In plain
    mode, all the rows are both body and tail.

    Clause ordered.cosine-score: the cosine score is the L2 score over the square root of the sum
    of v**2 * W', where W' is the tail rows' weight in that leaf. Up to a constant, it is the cosine
    of the angle between the estimated values and the negative gradients.

    In the paper's terms, v is -Delta (see `compute_child_terms`), the L2 score is the dot product
    of Delta and the gradient vector G, and the divisor is the norm of Delta. The norm of G is the
    same for every split, and is left out. Departure from the paper: `reg_lambda`, `reg_alpha` and
    the L2 score as a choice are not in Algorithm 2.

    >>> rows = [(0, -2.0, 1.0), (1, -2.0, 1.0), (2, 4.0, 1.0)]
    >>> sample = LeafSample(body=rows, tail=rows, regularization=Regularization())
    >>> score_thresholds(BinnedColumn([0, 1, 2], bin_count=3), [sample], "l2")
    [6.0, 24.0]
    """
    threshold_count = column.bin_count - 1
    dot_products, squared_norms = [0.0] * threshold_count, [0.0] * threshold_count
    for sample in samples:
        body = sum_by_bin(column, sample.body)
        tail = body if sample.tail is sample.body else sum_by_bin(column, sample.tail)
        bins = sorted(body.occupied_bins | tail.occupied_bins)
        left_terms = compute_child_terms(bins, body, tail, sample.regularization)
        right_terms = compute_child_terms(reversed(bins), body, tail, sample.regularization)
        # All the thresholds between two adjacent occupied bins partition this leaf in the same way.
        intervals = pairwise([0, *bins, threshold_count])
        for (start, stop), left, right in zip(intervals, left_terms, reversed(right_terms)):
            dot_product, squared_norm = left[0] + right[0], left[1] + right[1]
            for threshold_index in range(start, stop):
                dot_products[threshold_index] += dot_product
                squared_norms[threshold_index] += squared_norm
    if split_score == "l2":
        return dot_products
    return [
        dot_product / math.sqrt(squared_norm) if squared_norm > 0 else 0.0
        for dot_product, squared_norm in zip(dot_products, squared_norms)
    ]


def sum_by_bin(column: BinnedColumn, rows: RowGradients) -> BinSums:
    bins = column.bins
    gradients, weights, occupied_bins = [0.0] * column.bin_count, [0.0] * column.bin_count, set()
    for row, gradient, weight in rows:
        bin_index = bins[row]
        gradients[bin_index] += gradient
        weights[bin_index] += weight
        occupied_bins.add(bin_index)
    return BinSums(gradients, weights, occupied_bins)


def compute_child_terms(
    bins: Iterable[int], body: BinSums, tail: BinSums, regularization: Regularization
) -> list[tuple[float, float]]:
    """Return a child's terms of the dot product and the squared norm, with 0, 1, 2, ... bins."""
    body_gradient = body_weight = tail_gradient = tail_weight = 0.0
    terms = [(0.0, 0.0)]
    for bin_index in bins:
        body_gradient += body.gradients[bin_index]
        body_weight += body.weights[bin_index]
        tail_gradient += tail.gradients[bin_index]
        tail_weight += tail.weights[bin_index]
        # -Delta(i) = -avg(grad(p)), over the body rows p in the same child as the tail row i.
        value = compute_leaf_weight(body_gradient, body_weight, regularization)
        dot_product = -value * tail_gradient - regularization.reg_alpha * abs(value)
        terms.append((dot_product, value * value * tail_weight))
    return terms
