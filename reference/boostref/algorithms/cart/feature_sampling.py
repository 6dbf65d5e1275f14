"""Random feature selection at each node, which turns bagged trees into a random forest."""

from dataclasses import dataclass

from boostref.core.dataset import SortedColumns
from boostref.core.random import Generator


@dataclass(frozen=True)
class FeatureSampler:
    max_features: int
    rng: Generator

    def draw_features(self, node: SortedColumns) -> list[int]:
        """Draw `max_features` features for a node, and more while all those drawn are constant.

        Clause forest.features-per-node: every node draws `max_features` distinct features anew,
        each set of them with the same probability and independently of other nodes, and takes the
        best split on those. If none of them can split the node, it may draw more or stay a leaf.
        """
        features: list[int] = []
        can_split = False
        for feature in self.rng.draw_permutation(range(len(node.columns))):
            if len(features) >= self.max_features and can_split:
                break
            features.append(feature)
            can_split = can_split or not is_constant_feature(node, feature)
        return features


def is_constant_feature(node: SortedColumns, feature: int) -> bool:
    """Return whether a feature has one value throughout a node. Missing counts as a value."""
    column, rows = node.columns[feature], node.sorted_rows[feature]
    if not rows:
        return True
    return column[rows[0]] == column[rows[-1]] and not node.has_missing_values(feature)
