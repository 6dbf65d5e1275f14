"""Approximate search on columns long enough for the sketch to merge and prune."""

import math

import numpy as np
import pytest

from boostref import newton_boosting
from boostref.algorithms.xgboost import quantile_sketch
from boostref.algorithms.xgboost.split_finding import propose_thresholds
from boostref.core.dataset import sort_columns
from boostref.core.losses.base import Derivatives


def propose_sketch_thresholds(values, hessians, max_bins):
    node = sort_columns([values.tolist()], range(len(values)))
    return propose_thresholds(node, [0], Derivatives([], hessians.tolist()), max_bins)[0]


@pytest.mark.parametrize("seed", range(24))
def test_bucket_weights_satisfy_specified_bound(seed):
    rng = np.random.default_rng(seed)
    row_count, max_bins = rng.integers(300, 4000), int(rng.choice([2, 3, 8, 32, 100]))
    values = rng.lognormal(size=row_count).round(rng.choice([1, 2, 9]))
    if seed % 3 == 0:
        values.sort()
    hessians = rng.lognormal(sigma=seed % 4, size=row_count)
    thresholds = propose_sketch_thresholds(values, hessians, max_bins)
    assert 1 <= len(thresholds) < max_bins
    buckets = np.searchsorted(thresholds, values)
    for bucket in range(len(thresholds) + 1):
        bucket_values = values[buckets == bucket]
        is_interior = (values > bucket_values.min()) & (values < bucket_values.max())
        assert hessians[is_interior].sum() <= 2 / max_bins * hessians.sum()


def test_low_cardinality_feature_has_one_bucket_per_value():
    values = np.array([row % 5 if row % 11 else math.nan for row in range(2000)])
    assert propose_sketch_thresholds(values, np.ones(2000), max_bins=5) == [0.5, 1.5, 2.5, 3.5]


@pytest.mark.parametrize("heavy_row", [0, 9])
def test_feature_with_dominant_endpoint_weight_has_threshold(heavy_row):
    hessians = np.ones(10)
    hessians[heavy_row] = 1000
    assert len(propose_sketch_thresholds(np.arange(10.0), hessians, max_bins=2)) == 1


@pytest.mark.parametrize("split_search", ["per_tree", "per_node"])
def test_approximate_search_merges_and_prunes_summaries(split_search, monkeypatch):
    merged_sizes = []
    merge_summaries = quantile_sketch.merge_summaries

    def record_merge(first, second):
        merged_sizes.append((len(first), len(second)))
        return merge_summaries(first, second)

    monkeypatch.setattr(quantile_sketch, "merge_summaries", record_merge)
    x = np.arange(4.0 * quantile_sketch.BLOCK_SIZE)
    newton_boosting(
        x[:, None], x, n_estimators=1, max_depth=1, split_search=split_search, max_bins=4
    )
    # Four blocks are merged in two levels, and pruned for 3 * max_bins bins in between.
    assert merged_sizes == [(quantile_sketch.BLOCK_SIZE,) * 2] * 2 + [(13, 13)]
