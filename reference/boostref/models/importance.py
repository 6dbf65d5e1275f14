"""Feature importance: totals over the splits on each feature."""

from collections.abc import Iterable
from typing import Any, Literal

from boostref.core.tree import Branch, Tree

type ImportanceKind = Literal["gain", "count", "cover"]


def compute_importances(
    trees: Iterable[Tree[Any]], feature_count: int, kind: ImportanceKind
) -> list[float]:
    """Return each feature's importance.

    Clause newton.importance: a feature's importance by count is the number of splits on it in
    all trees, by gain the sum of their gains, and by cover the sum of the hessians of the rows
    that they partition. A feature that is never split on has importance zero.
    """
    totals = [0.0] * feature_count
    for tree in trees:
        for node, cover in zip(tree.nodes, tree.compute_covers()):
            if isinstance(node, Branch):
                amounts = {"count": 1.0, "gain": node.gain, "cover": cover}
                totals[node.condition.feature] += amounts[kind]
    return totals
