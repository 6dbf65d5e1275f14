"""Column subsampling: Chen and Guestrin (2016), section 2.3."""

from dataclasses import dataclass

from boostref.core.random import Generator


@dataclass(frozen=True)
class ColumnFractions:
    by_tree: float
    by_level: float
    by_node: float


class ColumnSampler:
    """Draws the features of one tree, of its levels and of its nodes.

    Clause newton.column-sampling: each tree draws the fraction `colsample_bytree` of the
    features, each level of it the fraction `colsample_bylevel` of the tree's, and each node the
    fraction `colsample_bynode` of its level's. Every draw is new, without replacement and
    uniform, and its size is rounded down or up to an integer, at least 1. A node takes the
    best split among its own features.

    Departure from the paper: sampling by level and by node are library parameters, not in it.
    """

    def __init__(self, feature_count: int, fractions: ColumnFractions, rng: Generator) -> None:
        self.fractions = fractions
        self.rng = rng
        self.tree_features = rng.sample_fraction(range(feature_count), fractions.by_tree)
        self.level_features: dict[int, list[int]] = {}

    def draw_node_features(self, depth: int) -> list[int]:
        if depth not in self.level_features:
            self.level_features[depth] = self.rng.sample_fraction(
                self.tree_features, self.fractions.by_level
            )
        return self.rng.sample_fraction(self.level_features[depth], self.fractions.by_node)
