"""The component functions of histogram boosting, with the contract's signatures."""

from boostcheck.contract import Array
from boostref.algorithms.lightgbm.binning import bin_column, compute_bin_thresholds
from boostref.algorithms.lightgbm.efb import build_bundles
from boostref.algorithms.lightgbm.goss import sample_one_side, scale_derivatives
from boostref.algorithms.lightgbm.histogram import build_histograms, compute_node_histograms
from boostref.core.dataset import BinnedColumn
from boostref.core.growth import Node
from boostref.core.losses.base import Derivatives
from boostref.core.random import Generator

__all__ = ["bin_edges", "feature_bundles", "goss_sample", "sibling_histograms"]


def bin_edges(values: Array, max_bins: int, *, sample_weight: Array | None) -> list[float]:
    weights = [1.0] * len(values) if sample_weight is None else sample_weight.tolist()
    return compute_bin_thresholds(values.tolist(), weights, max_bins)


def sibling_histograms(
    bins: list[int], gradients: Array, hessians: Array, goes_left: list[bool]
) -> list[dict[str, object]]:
    columns = {0: BinnedColumn(bins, max(bins) + 1)}
    derivatives = Derivatives(gradients.tolist(), hessians.tolist())
    rows = range(len(bins))
    parent = build_histograms(columns, rows, derivatives)
    left = Node(1, 1, [row for row in rows if goes_left[row]], parent)
    right = Node(2, 1, [row for row in rows if not goes_left[row]], parent)
    children = [child[0] for child in compute_node_histograms(columns, [left, right], derivatives)]
    return [
        {"gradients": child.gradients, "hessians": child.hessians, "counts": child.counts}
        for child in children
    ]


def goss_sample(
    gradients: Array, *, top_rate: float, other_rate: float, random_state: int
) -> list[float]:
    rows, ones = range(len(gradients)), [1.0] * len(gradients)
    derivatives = Derivatives(gradients.tolist(), ones)
    used_rows, weights = sample_one_side(
        rows, [derivatives], top_rate, other_rate, Generator(random_state)
    )
    multipliers, sampled_rows = (
        scale_derivatives([derivatives], weights)[0].hessians,
        set(used_rows),
    )
    return [multipliers[row] if row in sampled_rows else 0.0 for row in rows]


def feature_bundles(X: Array) -> list[list[int]]:
    binned = [
        bin_column(column.tolist(), bin_edges(column, len(X), sample_weight=None)) for column in X.T
    ]
    bundles = build_bundles(binned, range(len(X)), max_conflict_count=0)
    return [[bundled.feature for bundled in bundle.features] for bundle in bundles]
