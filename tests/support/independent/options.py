"""The conventions and the fault of the independent implementation."""

from dataclasses import dataclass, field


class FaultSet(frozenset):
    """Several faults at once. It equals the name of each, so a test for one fault finds it."""

    def __eq__(self, name):
        return name in self

    def __ne__(self, name):
        return name not in self

    __hash__ = frozenset.__hash__


@dataclass(frozen=True)
class Options:
    """Every field but `fault` selects among correct behaviors, and its comment lists the others.

    `fault` is empty, or a name that the code compares it with at the point where it is injected.
    A FaultSet injects several, except those that the code looks up in a dictionary.
    """

    fault: str = ""

    # These have the names and the options of the suite's conventions.
    precision: str = "float64"  # float32
    start: str = "best_constant"  # zero
    threshold: str = "at_most_midpoint"  # below_midpoint, below_upper, at_most_lower
    neighbours: str = "node"  # column
    ties: str = "lowest"  # highest
    split_score: str = "newton"  # variance, cosine
    penalty_scale: str = "absolute"  # mean_weight
    gamma: str = "stops"  # prunes
    gain_scale: str = "half"  # whole
    leaf_rows: str = "counted"  # estimated
    leaf_step: str = "line_search"  # gradient_mean
    missing: str = "learned"  # lowest, zero, refused
    missing_split: str = "tried"  # not_tried
    softmax_hessian: str = "plain"  # doubled, friedman
    median: str = "lower"  # upper, midpoint (which also interpolates other quantiles)
    early_stopping: str = "best"  # last
    stump: str = "error"  # grid
    adaboost_score: str = "half"  # whole, normalised
    perfect_vote: str = "continues"  # stops

    # The limits that an adapter declares in FIXED.
    min_samples_leaf: int = 1  # Of AdaBoost's stump.
    min_samples_bin: int = 1
    hessian_floor: float = 0.0

    # What the adapter supports.
    fixed_params: dict = field(default_factory=dict)
    requires_finite_input: bool = False
    predicts_labels_only: bool = False
    has_optional_outputs: bool = True

    # What the ensembles' clauses leave open.
    uses_hard_votes: bool = False
    uses_weighted_bootstrap: bool = False
    rejection_value: float | None = None  # NaN
    averages_fold_estimators: bool = False
    refits_after_blending: bool = False
