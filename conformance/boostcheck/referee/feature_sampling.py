"""Verify that some permitted feature samples explain the decisions of a tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from boostcheck.errors import Unsupported
from boostcheck.referee.config import VerifierConfig
from boostcheck.referee.subsets import list_sample_sizes

MAX_SAMPLED_FEATURES = 10


@dataclass(frozen=True)
class NodeFeatures:
    """What one node's decision implies about its feature sample.

    The sample is a subset of `permitted`: the features with no better split than the node's. Unless
    the node is a leaf, it has one of the `sources`, the features that could have made the split.
    """

    depth: int
    permitted: frozenset[int]
    sources: frozenset[int] | None


def get_min_node_feature_count(config: VerifierConfig, feature_count: int) -> int:
    """Return the smallest sample that a node may search."""
    count = min(config.params["max_features"] or feature_count, feature_count)
    for name in ("colsample_bytree", "colsample_bylevel", "colsample_bynode"):
        count = list_sample_sizes(count, config.params[name])[0]
    return int(count)


def shares_feature_samples(config: VerifierConfig) -> bool:
    """Return whether one draw constrains several nodes."""
    return bool(min(config.params["colsample_bytree"], config.params["colsample_bylevel"]) < 1)


def has_consistent_samples(
    nodes: Sequence[NodeFeatures], config: VerifierConfig, feature_count: int
) -> bool:
    """Clause newton.column-sampling: search for the samples of the tree and of each level."""
    if feature_count > MAX_SAMPLED_FEATURES:
        raise Unsupported(
            "the verifier supports colsample_bytree and colsample_bylevel on at most "
            f"{MAX_SAMPLED_FEATURES} features; actual {feature_count}"
        )
    depths = {node.depth for node in nodes}
    levels = [[node for node in nodes if node.depth == depth] for depth in sorted(depths)]
    all_features = frozenset(range(feature_count))
    return any(
        all(_has_level_sample(level, tree_features, config) for level in levels)
        for tree_features in _iterate_samples(all_features, config.params["colsample_bytree"])
    )


def _has_level_sample(
    level: Sequence[NodeFeatures], tree_features: frozenset[int], config: VerifierConfig
) -> bool:
    for features in _iterate_samples(tree_features, config.params["colsample_bylevel"]):
        min_count = list_sample_sizes(len(features), config.params["colsample_bynode"])[0]
        if all(
            len(features & node.permitted) >= min_count
            and (node.sources is None or features & node.sources)
            for node in level
        ):
            return True
    return False


def _iterate_samples(features: frozenset[int], fraction: float) -> Iterator[frozenset[int]]:
    for size in list_sample_sizes(len(features), fraction):
        yield from map(frozenset, combinations(sorted(features), size))
