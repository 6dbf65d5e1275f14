"""The groups of algorithms, and the traits that distinguish how each is checked."""

from dataclasses import dataclass

CART = ("decision_tree",)
ADABOOST = ("adaboost",)
GRADIENT = ("gradient_boosting",)
NEWTON = ("newton_boosting",)
HISTOGRAM = ("histogram_boosting",)
ORDERED = ("ordered_boosting",)
BIN_EDGES = ("bin_edges",)
ENGINE = ("import_model",)

SECOND_ORDER = (*NEWTON, *HISTOGRAM)
"""Boosters that score splits with gradients and hessians."""
BINNED = (*HISTOGRAM, *ORDERED)
"""Boosters that bin every feature before training."""
REGULARIZED = (*SECOND_ORDER, *ORDERED)
"""Boosters that take `reg_lambda`."""
BOOSTERS = (*GRADIENT, *REGULARIZED)
"""Boosters that fit trees to the gradients of a loss."""
NODE_WISE_BOOSTERS = (*GRADIENT, *SECOND_ORDER)
NODE_WISE = (*CART, *NODE_WISE_BOOSTERS)
"""Algorithms that choose a split for each node, not for each level."""
EXACT = (*CART, *GRADIENT, *NEWTON)
"""Algorithms that by default evaluate every threshold of every feature."""
TREES = (*CART, *BOOSTERS)
"""Algorithms that take tree size limits."""
TREES_AND_STUMPS = (*TREES, *ADABOOST)
REPLAYABLE = (*CART, *ADABOOST, *BOOSTERS)
"""Algorithms whose training the referee can replay."""
FOREST = ("random_forest",)
BAGGED = ("bagging", *FOREST)


@dataclass(frozen=True)
class AlgorithmTraits:
    """How an algorithm differs from a gradient booster with node-wise trees.

    Attributes:
        is_classifier_only: It classifies without a `task` or `loss` parameter.
        has_signed_labels: It takes exactly two classes, labelled -1 and +1.
        is_stump_vote: Its model is a weighted vote of stumps, each fitted to reweighted rows.
        is_single_tree: Its model is one tree, with no base score and no learning rate.
        has_symmetric_trees: All nodes of one level have the same split.
        takes_library_params: Its parameters, which determine the loss, are a library's own.
    """

    is_classifier_only: bool = False
    has_signed_labels: bool = False
    is_stump_vote: bool = False
    is_single_tree: bool = False
    has_symmetric_trees: bool = False
    takes_library_params: bool = False


TRAITS = {
    "decision_tree": AlgorithmTraits(is_single_tree=True),
    "adaboost": AlgorithmTraits(
        is_classifier_only=True, has_signed_labels=True, is_stump_vote=True
    ),
    "ordered_boosting": AlgorithmTraits(has_symmetric_trees=True),
    "naive_bayes": AlgorithmTraits(is_classifier_only=True),
    "train": AlgorithmTraits(takes_library_params=True),
}


def get_traits(function_name: str) -> AlgorithmTraits:
    """Return the traits of a function of the contract. Most have none."""
    return TRAITS.get(function_name, AlgorithmTraits())
