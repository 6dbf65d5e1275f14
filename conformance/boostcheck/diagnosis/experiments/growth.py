"""Observe the order in which leaves are split, and the depth that a tree reaches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from boostcheck.contract import Array
from boostcheck.datasets.generator import generate_problem, make_rng
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.limits import fit_stump

ROW_COUNT = 24
MAX_LEAF_COUNT = 16
MIN_INVERSION_COUNT = 3
RELATIVE_TOLERANCE = 1e-3


@dataclass(frozen=True)
class ObservedSplit:
    """A leaf with the residuals `values`, which existed from `creation_step` to `split_step`."""

    values: Array
    gain: float
    depth: int
    creation_step: int
    split_step: int
    has_optimal_threshold: bool

    @property
    def score(self) -> float:
        return float(self.values.sum() ** 2 / len(self.values))


PRIORITIES: dict[str, Callable[[ObservedSplit], float]] = {
    "leaves are ranked by gain per row": lambda leaf: leaf.gain / len(leaf.values),
    "leaves are ranked by gain times row count": lambda leaf: leaf.gain * len(leaf.values),
    "leaves are ranked by their own score G^2 / H, not by gain": lambda leaf: leaf.score,
    "leaves are ranked by a gain that omits the parent's score": lambda leaf: (
        leaf.gain + leaf.score
    ),
    "leaves are ranked by their sum of squared errors, not by gain": lambda leaf: (
        leaf.values.var() * len(leaf.values)
    ),
    "leaves are ranked by their variance, not by gain": lambda leaf: leaf.values.var(),
    "leaves are ranked by their row count, not by gain": lambda leaf: len(leaf.values),
    "the leaf of minimum gain is split first": lambda leaf: -leaf.gain,
    "leaves are split in order of creation, not of gain": lambda leaf: -leaf.creation_step,
    "the deepest leaves are split first, regardless of the gain of the others": lambda leaf: (
        leaf.depth
    ),
}


def check_leaf_order(estimator: Estimator) -> Iterator[Finding]:
    """Compare each leaf that was split with those that waited, by the gains of the actual splits.

    An incorrect gain formula also changes that order, so every threshold must be optimal.
    """
    if estimator.get_nearest_value("reg_lambda", 0.0) > 0:
        return
    trees = [_observe_splits(estimator, seed) for seed in (92, 93, 94)]
    if not all(split.has_optimal_threshold for splits in trees for split in splits):
        return
    pairs = [
        (chosen, other)
        for splits in trees
        for chosen in splits
        for other in splits
        if other.creation_step < chosen.split_step < other.split_step
    ]

    def count_inversions(get_priority: Callable[[ObservedSplit], float]) -> int:
        return sum(
            get_priority(other) - get_priority(chosen)
            > RELATIVE_TOLERANCE * abs(get_priority(other))
            for chosen, other in pairs
        )

    inversion_count = count_inversions(lambda leaf: leaf.gain)
    if inversion_count < MIN_INVERSION_COUNT:
        return
    causes = [cause for cause, priority in PRIORITIES.items() if not count_inversions(priority)]
    evidence = f"the smaller gain is split first in {inversion_count} of {len(pairs)} pairs"
    if len(causes) == 1:
        evidence += "; this order explains all"
    yield Finding(
        causes[0] if len(causes) == 1 else "leaves are not ranked by the gain of their split",
        evidence,
        ("tree.leaf-wise",),
        enabled_parameter="max_leaf_nodes",
    )


def _observe_splits(estimator: Estimator, seed: int) -> list[ObservedSplit]:
    """Raise max_leaf_nodes by one at a time, for as long as that splits exactly one leaf."""
    X = generate_problem(seed, row_count=ROW_COUNT).X
    # On noise, a leaf's gain and its own score are of similar size, so the priorities disagree.
    y = make_rng(seed).standard_normal(ROW_COUNT)
    y -= y.mean()  # The residuals are y for either base score.
    leaves = {frozenset(range(len(y))): (0, 0)}  # The depth and the creation step of each.
    splits = []
    for step in range(1, MAX_LEAF_COUNT):
        model = fit_stump(estimator, X, y, n_estimators=1, max_leaf_nodes=step + 1)
        scores = model.predict_raw(X)
        partition = {
            frozenset(np.flatnonzero(scores == score).tolist()) for score in np.unique(scores)
        }
        parents, children = leaves.keys() - partition, partition - leaves.keys()
        if (len(parents), len(children)) != (1, 2):
            break
        parent = parents.pop()
        depth, creation_step = leaves.pop(parent)
        leaves |= dict.fromkeys(children, (depth + 1, step))
        values = y[list(parent)]
        gain = sum(len(rows) * (y[list(rows)].mean() - values.mean()) ** 2 for rows in children)
        min_size = model.params["min_samples_leaf"]
        best_gains = [_compute_best_gain(x, values, min_size) for x in X[list(parent)].T]
        is_optimal = bool(np.isclose(best_gains, gain, rtol=RELATIVE_TOLERANCE, atol=0).any())
        splits.append(ObservedSplit(values, gain, depth, creation_step, step, is_optimal))
    return splits


def _compute_best_gain(x: Array, values: Array, min_size: int) -> float:
    """Return the largest decrease of the squared error of `values` by a threshold on `x`."""
    left_masks = x <= np.unique(x)[:-1, None]
    left_sizes, left_sums = left_masks.sum(axis=1), left_masks @ (values - values.mean())
    right_sizes = len(x) - left_sizes
    gains = left_sums**2 * (1 / left_sizes + 1 / right_sizes)
    return float(gains[np.minimum(left_sizes, right_sizes) >= min_size].max(initial=0))


def check_depth_with_leaf_limit(estimator: Estimator) -> Iterator[Finding]:
    """With y = 4^x each split isolates the largest value, so depth d gives d + 1 leaves."""
    x = np.repeat(np.arange(8.0), 32)

    def count_levels(max_depth: int, max_leaf_nodes: int | None) -> int:
        limits = {"max_depth": max_depth, "max_leaf_nodes": max_leaf_nodes}
        model = fit_stump(estimator, x, 4**x, False, n_estimators=1, **limits)
        return len(np.unique(model.predict_raw(np.arange(8)))) - 1

    if all(
        count_levels(depth, 7) == depth + 1 and count_levels(depth, None) == depth
        for depth in (3, 4)
    ):
        yield Finding(
            "trees are one level too deep when max_leaf_nodes is also set",
            "max_depth=3 and 4 give 4 and 5 levels with max_leaf_nodes=7, and 3 and 4 without",
            ("tree.leaf-wise", "tree.max-depth"),
            enabled_parameter="max_leaf_nodes",
        )
