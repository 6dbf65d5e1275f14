"""Patches that are not mutants: each selects another option of a common convention.

A mutant reproduces an implementation's output only under that implementation's own conventions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from boostcheck.contract.algorithms import (
    ADABOOST,
    BIN_EDGES,
    BOOSTERS,
    CART,
    FOREST,
    GRADIENT,
    HISTOGRAM,
    NEWTON,
    NODE_WISE,
    ORDERED,
    REGULARIZED,
    SECOND_ORDER,
)
from boostcheck.diagnosis.patching import SourcePatch, make_patch
from boostref import adaboost, decision_tree, gradient_boosting, grid_stump
from boostref.algorithms.cart.classification import scan_gini_thresholds
from boostref.algorithms.cart.regression import find_regression_split, scan_thresholds
from boostref.algorithms.lightgbm.binning import compute_bin_thresholds
from boostref.algorithms.stumps import select_stump
from boostref.algorithms.xgboost.histogram_scan import scan_histogram
from boostref.algorithms.xgboost.objective import GradientSums, Regularization, exceeds_min_gain
from boostref.algorithms.xgboost.split_finding import (
    Proposals,
    find_exact_split,
    find_sparsity_aware_split,
    find_split,
)
from boostref.core.dataset import SortedColumns
from boostref.core.growth import Split
from boostref.core.losses.base import Derivatives
from boostref.core.losses.log_link import GammaLoss, LogLinkLoss, PoissonLoss, TweedieLoss
from boostref.core.losses.log_loss import BinaryLogLoss, MulticlassLogLoss, compute_newton_step
from boostref.core.losses.robust import AbsoluteError, HuberLoss, QuantileLoss
from boostref.core.losses.squared_error import SquaredError
from boostref.core.numerics import compute_weighted_quantile, is_greater
from boostref.core.tree import compute_threshold
from boostref.core.types import Column
from boostref.models.adaboost_model import AdaBoostModel
from boostref.training.early_stopping import EarlyStoppingMonitor
from boostref.training.steps import compute_base_scores

# Clause adaboost.stump leaves the constant hypotheses optional, and no convention records them.
WITHOUT_CONSTANT_STUMP = (make_patch(select_stump, " or min(class_totals) < error_bound", ""),)


@dataclass(frozen=True)
class ConventionPatch:
    """The `patches` that select one option of a convention, in each of `algorithms`."""

    algorithms: tuple[str, ...]
    patches: tuple[SourcePatch, ...]


def make_convention_patch(algorithms: tuple[str, ...], *patches: SourcePatch) -> ConventionPatch:
    return ConventionPatch(algorithms, patches)


def patch_zero_base_score(*loss_types: type) -> ConventionPatch:
    """Set the base score to zero for each of `loss_types`."""
    loss_names = [loss_type.__name__ for loss_type in loss_types]
    new_text = (
        f'init = "zero" if type(loss).__name__ in {loss_names} else init\nreturn best_constant'
    )
    return make_convention_patch(
        BOOSTERS, make_patch(compute_base_scores, "return best_constant", new_text)
    )


def patch_threshold(threshold: str) -> ConventionPatch:
    """Replace the threshold by an expression in `lower`, `midpoint` and `upper`."""
    midpoint = "lower / 2 + upper / 2"
    return make_convention_patch(
        NODE_WISE + ORDERED + ADABOOST,
        make_patch(compute_threshold, midpoint, f"{midpoint}\nmidpoint = {threshold}"),
    )


def patch_column_neighbors() -> ConventionPatch:
    """Compute each threshold of exact search from adjacent values of the column, not the node."""
    return make_convention_patch(
        GRADIENT + NEWTON,
        *[
            make_patch(
                function,
                "compute_threshold(",
                f"compute_column_threshold(node.columns[feature], {weights}, ",
                compute_column_threshold,
            )
            for function, weights in (
                (scan_thresholds, "weights"),
                (find_exact_split, "hessians"),
                (find_sparsity_aware_split, "hessians"),
            )
        ],
        # Exact search reaches this statement only in mutants that use EXACT_SEARCH_BY_HISTOGRAM.
        make_patch(
            find_split,
            "return find_approximate_split(",
            'if parameters.split_search == "exact":\n'
            "    global_proposals = list_column_thresholds(node, features, derivatives.hessians)\n"
            "return find_approximate_split(",
            list_column_thresholds,
        ),
    )


def patch_tie_breaking() -> ConventionPatch:
    """Select the highest of a feature's tied thresholds. Ties between features are unchanged."""
    is_not_less, is_not_tied = "not is_greater(best_gain, gain)", "not is_close(gain, best_gain)"
    return make_convention_patch(
        NODE_WISE,
        *[
            make_patch(
                function,
                "gain > best_gain",
                f"gain > -math.inf and {is_not_less}",
                is_greater,
                math,
            )
            for function in (scan_thresholds, scan_histogram, find_exact_split)
        ],
        make_patch(scan_thresholds, is_not_tied, "True"),
        make_patch(scan_histogram, is_not_tied, "True"),
        make_patch(
            find_exact_split, is_not_tied, f"({is_not_tied} or best_candidate[0] == feature)"
        ),
        # This scan is in descending order, so the first of the tied thresholds is the highest.
        make_patch(find_sparsity_aware_split, is_not_less, "is_greater(gain, best_gain)"),
    )


def patch_softmax_hessian(factor: str) -> ConventionPatch:
    """Multiply the softmax hessian by the expression `factor`."""
    return make_convention_patch(
        REGULARIZED,
        make_patch(
            MulticlassLogLoss.compute_derivatives,
            "weight * hessian",
            f"weight * hessian * {factor}",
        ),
    )


def patch_vote_scale(factor: str) -> ConventionPatch:
    """Scale AdaBoost's scores by `factor`, an expression in the `alphas` of the rounds so far."""
    return make_convention_patch(
        ADABOOST,
        make_patch(
            AdaBoostModel.staged_predict_raw, "scores = [0.0]", "alphas = []\nscores = [0.0]"
        ),
        make_patch(
            AdaBoostModel.staged_predict_raw,
            "yield np.array(scores)",
            f"alphas.append(alpha)\nyield np.array(scores) * {factor}",
        ),
        make_patch(
            AdaBoostModel.iterate_rounds, "for estimator,", "alphas = self.alphas\nfor estimator,"
        ),
        make_patch(AdaBoostModel.iterate_rounds, "alpha * votes", f"{factor} * alpha * votes"),
    )


def patch_quantile(quantile: str) -> ConventionPatch:
    """Replace a quantile by an expression in `value` and `upper`, its extreme minimizers."""
    return make_convention_patch(
        GRADIENT,
        make_patch(
            compute_weighted_quantile,
            "return value",
            f"upper = find_highest_minimizer(values, weights, target_weight)\nreturn {quantile}",
            find_highest_minimizer,
        ),
    )


def find_highest_minimizer(values: Column, weights: Column, target_weight: float) -> float:
    """Return the lowest of `values` whose cumulative weight exceeds `target_weight`."""
    cumulative_weight = 0.0
    for value, weight in sorted(zip(values, weights)):
        cumulative_weight += weight
        if is_greater(cumulative_weight, target_weight):
            return value
    return max(values)


def compute_column_threshold(column: Column, weights: Column, lower: float, upper: float) -> float:
    """Return the threshold between `lower` and the next value of `column` with positive weight."""
    if not math.isnan(upper):
        upper = min(value for value, weight in zip(column, weights) if value > lower and weight > 0)
    return compute_threshold(lower, upper)


def list_column_thresholds(
    node: SortedColumns, features: Sequence[int], weights: Column
) -> Proposals:
    """Return `compute_column_threshold` of every two adjacent distinct values of each feature."""
    return {
        feature: [
            compute_column_threshold(node.columns[feature], weights, value, next_value)
            for _, value, next_value in node.iterate_sorted(feature)
            if value < next_value
        ]
        for feature in features
    }


def discard_zero_gain_split(split: Split | None, total: tuple[float, float]) -> Split | None:
    """Return `split` if its gain is positive. `total` is the node's target sum and weight sum."""
    target_sum, weight_sum = total
    parent = GradientSums(-target_sum, weight_sum, count=0)
    return split if split and exceeds_min_gain(split.gain, parent, Regularization()) else None


def compute_entropy_gain(left: Sequence[float], total: Sequence[float]) -> float:
    """Return the fall in weighted entropy, from the class weights of the left child and node."""
    right = [class_total - class_left for class_total, class_left in zip(total, left)]
    return compute_entropy(total) - compute_entropy(left) - compute_entropy(right)


def compute_entropy(weights: Sequence[float]) -> float:
    return -math.fsum(weight * math.log(weight / sum(weights)) for weight in weights if weight > 0)


USE_ENTROPY = make_patch(
    scan_gini_thresholds, "compute_gini_gain(", "compute_entropy_gain(", compute_entropy_gain
)
USE_TREE_STUMP = make_patch(
    adaboost,
    "estimator = learner(",
    'estimator = partial(decision_tree, task="classification", max_depth=1)(',
    partial,
    decision_tree,
)

CONVENTION_PATCHES = {
    ("start", "zero"): patch_zero_base_score(SquaredError),
    ("start_log_loss", "zero"): patch_zero_base_score(BinaryLogLoss),
    ("start_multiclass", "zero"): patch_zero_base_score(MulticlassLogLoss),
    ("start_quantile", "zero"): patch_zero_base_score(AbsoluteError, QuantileLoss),
    ("start_huber", "zero"): patch_zero_base_score(HuberLoss),
    ("start_log_link", "zero"): patch_zero_base_score(PoissonLoss, GammaLoss, TweedieLoss),
    ("start_offset", "zero"): make_convention_patch(
        BOOSTERS,
        make_patch(
            compute_base_scores,
            "return best_constant",
            'init = "zero" if dataset.offsets else init\nreturn best_constant',
        ),
    ),
    ("log_link_step", "newton"): make_convention_patch(
        GRADIENT,
        make_patch(
            LogLinkLoss.compute_leaf_values,
            "self.compute_best_step(dataset, scores[0], rows)",
            "compute_newton_step(derivatives, rows)",
            compute_newton_step,
        ),
    ),
    ("log_link_step", "blended"): make_convention_patch(
        SECOND_ORDER,
        make_patch(
            LogLinkLoss.compute_derivatives,
            "(2 - self.power) * mean_term + (self.power - 1) * target_term",
            "((3 - self.power) * mean_term + self.power * target_term) / 3",
        ),
    ),
    ("threshold", "below_midpoint"): patch_threshold("math.nextafter(midpoint, -math.inf)"),
    ("threshold", "below_upper"): patch_threshold("math.nextafter(upper, -math.inf)"),
    ("threshold", "at_most_lower"): patch_threshold("lower"),
    ("neighbours", "column"): patch_column_neighbors(),
    ("bin_balance", "rows"): make_convention_patch(
        HISTOGRAM + BIN_EDGES,
        make_patch(
            compute_bin_thresholds,
            "sum_weights_by_value(column, weights)",
            "sum_weights_by_value(column, [float(weight > 0) for weight in weights])",
        ),
    ),
    ("ties", "highest"): patch_tie_breaking(),
    ("zero_gain", "stops"): make_convention_patch(
        CART + GRADIENT,
        make_patch(
            find_regression_split,
            "select_best_split(splits)",
            "discard_zero_gain_split(select_best_split(splits), total)",
            discard_zero_gain_split,
        ),
    ),
    ("gain_scale", "whole"): make_convention_patch(
        SECOND_ORDER, make_patch(exceeds_min_gain, "is_greater(gain,", "is_greater(2 * gain,")
    ),
    ("leaf_step", "gradient_mean"): make_convention_patch(
        GRADIENT,
        make_patch(
            gradient_boosting,
            "loss_function.compute_leaf_values(dataset, scores, class_derivatives, leaf_rows)",
            "[compute_newton_step(Derivatives(class_derivatives.gradients, dataset.weights), rows) "
            "for rows in leaf_rows]",
            compute_newton_step,
            Derivatives,
        ),
    ),
    ("softmax_hessian", "doubled"): patch_softmax_hessian("2"),
    ("softmax_hessian", "absolute_residual"): make_convention_patch(
        REGULARIZED,
        make_patch(
            MulticlassLogLoss.compute_derivatives,
            "probability * (1 - probability)",
            "abs(gradient)",
        ),
    ),
    ("softmax_hessian", "friedman"): patch_softmax_hessian("len(scores) / (len(scores) - 1)"),
    ("softmax_hessian", "plain"): make_convention_patch(
        GRADIENT, make_patch(MulticlassLogLoss.compute_leaf_values, "[factor * ", "[")
    ),
    ("median", "midpoint"): patch_quantile("(value + upper) / 2 if alpha == 0.5 else value"),
    ("median", "upper"): patch_quantile("upper"),
    ("early_stopping", "last"): make_convention_patch(
        BOOSTERS,
        make_patch(
            EarlyStoppingMonitor.count_rounds_to_keep, "self.n_iter_no_change is None", "True"
        ),
    ),
    ("adaboost_score", "whole"): patch_vote_scale("2"),
    ("adaboost_score", "normalised"): patch_vote_scale("(1 / (sum(alphas) or 1))"),
    ("adaboost_score", "normalised_doubled"): patch_vote_scale("(2 / (sum(alphas) or 1))"),
    ("impurity", "entropy"): make_convention_patch(CART + FOREST, USE_ENTROPY),
    ("stump", "gini"): make_convention_patch(ADABOOST, USE_TREE_STUMP),
    ("stump", "entropy"): make_convention_patch(ADABOOST, USE_TREE_STUMP, USE_ENTROPY),
    ("stump", "grid"): make_convention_patch(
        ADABOOST,
        make_patch(adaboost, "estimator = learner(", "estimator = grid_stump(", grid_stump),
    ),
}
