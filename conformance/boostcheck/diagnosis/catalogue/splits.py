"""Mutants of split selection and of threshold computation."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from boostcheck.contract.algorithms import (
    ADABOOST,
    BOOSTERS,
    CART,
    EXACT,
    GRADIENT,
    NEWTON,
    NODE_WISE,
)
from boostcheck.diagnosis.catalogue.shared_patches import (
    ALLOW_EMPTY_LEAVES,
    ALLOW_UNSORTED_VALUES,
    CART_SCANS,
    EXACT_SEARCH_BY_HISTOGRAM,
    ONE_SPLIT_PER_FEATURE,
)
from boostcheck.diagnosis.mutant import make_mutant
from boostcheck.diagnosis.patching import SourcePatch, make_patch
from boostref.algorithms.cart.classification import compute_gini_gain, scan_gini_thresholds
from boostref.algorithms.cart.regression import compute_regression_gain, scan_thresholds
from boostref.algorithms.lightgbm.binning import sum_weights_by_value
from boostref.algorithms.xgboost.histogram_scan import scan_histogram
from boostref.algorithms.xgboost.objective import compute_split_gain
from boostref.algorithms.xgboost.split_finding import find_exact_split, find_sparsity_aware_split
from boostref.core.dataset import SortedColumns, sort_columns
from boostref.core.growth import select_best_split
from boostref.core.tree import ThresholdCondition, compute_threshold
from boostref.core.types import Column, RowIndices

GUARDED_MIDPOINT = "midpoint if lower <= midpoint < upper else lower"
ROW_LOOP = "for row, value, next_value in"


def patch_feature_selection(old_text: str, new_text: str) -> tuple[SourcePatch, ...]:
    """Patch the loop that selects among the best splits of the features."""
    return (*ONE_SPLIT_PER_FEATURE, make_patch(select_best_split, old_text, new_text))


def patch_threshold(old_text: str, new_text: str) -> tuple[SourcePatch, ...]:
    """Patch `compute_threshold`, whose result may then leave a child empty."""
    return (*ALLOW_EMPTY_LEAVES, make_patch(compute_threshold, old_text, new_text))


def skip_thresholds(condition: str) -> tuple[SourcePatch, ...]:
    """Skip the threshold above a value or bin if `condition` holds for its {index} of {count}."""
    value_condition = condition.format(index="value_indices[value]", count="len(value_indices)")
    bin_condition = condition.format(index="bin_index", count="(len(counts) - 1)")
    indexed_loop = f"value_indices = index_distinct_values(node, feature)\n{ROW_LOOP}"
    return (
        *(make_patch(scan, ROW_LOOP, indexed_loop, index_distinct_values) for scan in CART_SCANS),
        *(
            make_patch(scan, "if value != ", f"if not ({value_condition}) and value != ")
            for scan in CART_SCANS
        ),
        EXACT_SEARCH_BY_HISTOGRAM,
        make_patch(scan_histogram, "if left_hessian", f"if ({bin_condition}) or left_hessian"),
    )


def index_distinct_values(node: SortedColumns, feature: int) -> dict[float, int]:
    """Return the index of each distinct value of a feature, in ascending order."""
    values = dict.fromkeys(value for _, value, _ in node.iterate_sorted(feature))
    return {value: index for index, value in enumerate(values)}


def merge_values(condition: str) -> tuple[SourcePatch, ...]:
    """Make exact search read `value` as the preceding `group_value` if `condition` holds."""
    return tuple(
        make_patch(
            scan,
            "node.iterate_sorted(",
            f"iterate_merged_values(node, lambda group_value, value: {condition}, ",
            iterate_merged_values,
        )
        for scan in (*CART_SCANS, find_exact_split, find_sparsity_aware_split)
    )


def iterate_merged_values(
    node: SortedColumns,
    is_equal: Callable[[float, float], bool],
    feature: int,
    descending: bool = False,
) -> Iterator[tuple[int, float, float]]:
    """Iterate like `iterate_sorted`, with each group of equal values replaced by its minimum."""
    rows = node.sorted_rows[feature]
    values: list[float] = []
    for _, value, _ in node.iterate_sorted(feature):
        values.append(values[-1] if values and is_equal(values[-1], value) else value)
    if descending:
        rows, values = rows[::-1], values[::-1]
    return zip(rows, values, [*values[1:], math.nan])


def compute_unweighted_variance_gain(
    rows: RowIndices, left_rows: RowIndices, targets: Column
) -> float:
    """Return the node's target variance less the unweighted sum of its children's."""
    node_variance, left_variance, right_variance = (
        np.var([targets[row] for row in subset])
        for subset in (rows, left_rows, set(rows).difference(left_rows))
    )
    return float(node_variance - left_variance - right_variance)


MUTANTS = (
    make_mutant(
        "tree.best-split",
        "the last feature is never searched",
        NODE_WISE,
        *patch_feature_selection("in splits:", "in list(splits)[:-1] or splits:"),
    ),
    make_mutant(
        "tree.best-split",
        "the first feature is never searched",
        NODE_WISE,
        *patch_feature_selection("in splits:", "in list(splits)[1:] or splits:"),
    ),
    make_mutant(
        "tree.best-split",
        "only the first 8 features are searched",
        NODE_WISE,
        *patch_feature_selection("in splits:", "in list(splits)[:8]:"),
    ),
    make_mutant(
        "tree.best-split",
        "the best gain is reset for each feature, so the last feature is selected",
        NODE_WISE,
        *patch_feature_selection("is_greater(split.gain, best_split.gain)", "True"),
    ),
    make_mutant(
        "tree.best-split",
        "a feature with no valid split ends the loop over features",
        NODE_WISE,
        *patch_feature_selection("if split is not None and", "if split is None:\n    break\nif"),
    ),
    make_mutant(
        "tree.best-split",
        "the last threshold of a feature is never evaluated",
        NODE_WISE,
        *skip_thresholds("{index} >= {count} - 2 > 0"),
    ),
    make_mutant(
        "tree.best-split",
        "the first threshold of a feature is never evaluated",
        NODE_WISE,
        *skip_thresholds("{index} == 0 and {count} > 2"),
    ),
    make_mutant(
        "tree.best-split",
        "above 256 distinct values, only every second threshold is evaluated",
        EXACT,
        *skip_thresholds("{count} > 256 and {index} % 2"),
    ),
    make_mutant(
        "tree.best-split",
        "the scan stops at the first threshold at which the gain decreases",
        NODE_WISE,
        make_patch(scan_gini_thresholds, "if gain >", "if gain < best_gain:\n    break\nif gain >"),
        make_patch(
            scan_thresholds,
            "if (",
            "if min_samples_leaf <= left_count <= max_left_count and gain < best_gain:\n"
            "    break\nif (",
        ),
        EXACT_SEARCH_BY_HISTOGRAM,
        make_patch(
            scan_histogram,
            "if (",
            "is_allowed = satisfies_child_limits(left_count, left_hessian, total, regularization)\n"
            "if is_allowed and gain < max(best_gain, 0.0):\n    break\nif (",
        ),
    ),
    make_mutant(
        "tree.best-split",
        "a split is scored by the difference of the child means, ignoring the child weights",
        NODE_WISE,
        make_patch(
            compute_regression_gain,
            " * left_weight * right_weight / (left_weight + right_weight)",
            "",
        ),
        make_patch(compute_split_gain, " * left_hessian * right_hessian) / hessian", ")"),
    ),
    make_mutant(
        "tree.best-split",
        "the children's variances are added without weighting them by size",
        CART + GRADIENT,
        make_patch(
            scan_thresholds,
            "gain = compute_regression_gain(left_sum, left_weight, right_sum, right_weight)",
            "left_rows = [*missing_rows_on_left, *node.sorted_rows[feature]][:left_count]\n"
            "gain = compute_unweighted_variance_gain(node.rows, left_rows, targets)",
            compute_unweighted_variance_gain,
        ),
    ),
    make_mutant(
        "tree.best-split",
        "gains are compared as integers",
        NODE_WISE,
        EXACT_SEARCH_BY_HISTOGRAM,
        *(
            make_patch(
                scan,
                "not is_close(gain, best_gain)",
                "(best_gain == -math.inf or int(gain) > int(best_gain))",
            )
            for scan in (*CART_SCANS, scan_histogram)
        ),
    ),
    make_mutant(
        "tree.best-split",
        "a threshold of exactly 0 is treated as no split",
        NODE_WISE,
        *patch_feature_selection(
            "split is not None", 'split and getattr(split.condition, "threshold", 1)'
        ),
    ),
    make_mutant(
        "tree.best-split",
        "feature values are sorted by absolute value",
        GRADIENT + NEWTON,
        *ALLOW_UNSORTED_VALUES,
        make_patch(sort_columns, "column.__getitem__", "lambda row: abs(column[row])"),
    ),
    make_mutant(
        "tree.best-split",
        "feature values are sorted as strings, so 10 precedes 9",
        GRADIENT + NEWTON,
        *ALLOW_UNSORTED_VALUES,
        make_patch(sort_columns, "column.__getitem__", "lambda row: str(column[row])"),
    ),
    make_mutant(
        "tree.best-split",
        "rows with equal feature values count only once in the search",
        EXACT,
        *(
            patch
            for scan, total in ((scan_thresholds, "left_sum"), (find_exact_split, "left_gradient"))
            for patch in (
                make_patch(scan, ROW_LOOP, f"previous_value = math.nan\n{ROW_LOOP}"),
                make_patch(scan, f"{total} +=", f"{total} += (value != previous_value) *"),
                make_patch(scan, "left_count += 1", "left_count += 1\nprevious_value = value"),
            )
        ),
        make_patch(
            find_sparsity_aware_split,
            "right_gradient +=",
            "right_gradient += (value != next_value) *",
        ),
    ),
    make_mutant(
        "tree.threshold",
        "a split is scored between equal feature values",
        GRADIENT + NEWTON,
        *ALLOW_EMPTY_LEAVES,
        make_patch(scan_thresholds, "value != next_value and ", ""),
        make_patch(find_exact_split, "value == next_value or ", ""),
        make_patch(find_sparsity_aware_split, "next_value < value", "next_value <= value"),
    ),
    make_mutant(
        "tree.threshold",
        "the threshold is the upper of two adjacent values, so both go left",
        GRADIENT + NEWTON,
        *patch_threshold(GUARDED_MIDPOINT, "upper"),
    ),
    make_mutant(
        "tree.threshold",
        "integer features are split by equality",
        GRADIENT + NEWTON,
        *ALLOW_EMPTY_LEAVES,
        make_patch(
            ThresholdCondition.partition_rows,
            "value <= threshold",
            "(value <= threshold if value % 1 else value == threshold // 1)",
        ),
    ),
    make_mutant(
        "tree.threshold",
        "thresholds are truncated to integers",
        BOOSTERS,
        *patch_threshold(GUARDED_MIDPOINT, "math.modf(midpoint)[1]"),
    ),
    make_mutant(
        "tree.threshold",
        "thresholds are rounded to 3 decimals",
        BOOSTERS + ADABOOST,
        *patch_threshold(GUARDED_MIDPOINT, "round(midpoint, 3) if midpoint < math.inf else lower"),
    ),
    make_mutant(
        "tree.threshold",
        "the midpoint overflows float32",
        BOOSTERS + ADABOOST,
        *patch_threshold(
            "return midpoint", "return math.inf if 3.4e38 < lower + upper < math.inf else midpoint"
        ),
    ),
    make_mutant(
        "tree.threshold",
        "the midpoint of adjacent floats rounds up to the higher one",
        GRADIENT + NEWTON,
        *patch_threshold("lower <= midpoint < upper", "math.isfinite(midpoint)"),
    ),
    make_mutant(
        "tree.threshold",
        "the midpoint with an infinite value is infinite, and separates no rows",
        GRADIENT + NEWTON,
        *patch_threshold("midpoint < upper", "midpoint < upper or math.isinf(midpoint)"),
        make_patch(
            ThresholdCondition.partition_rows,
            "value <= threshold",
            "value <= threshold > -math.inf",
        ),
    ),
    make_mutant(
        "tree.threshold",
        "an infinite feature value cannot be separated from the finite ones",
        NODE_WISE,
        *merge_values("value == math.inf"),
        make_patch(sum_weights_by_value, "not math.isnan(value)", "math.isfinite(value)"),
    ),
    make_mutant(
        "tree.threshold",
        "feature values within 0.1% of each other count as equal",
        EXACT,
        *merge_values("math.isclose(value, group_value, rel_tol=1e-3)"),
    ),
    make_mutant(
        "tree.gini",
        "the children's impurities are not weighted by size",
        CART,
        make_patch(
            compute_gini_gain,
            "difference * difference",
            "(class_left / left_weight) ** 2 + ((class_total - class_left) / right_weight) ** 2",
        ),
        make_patch(compute_gini_gain, " * left_weight * right_weight / total_weight", ""),
    ),
    make_mutant(
        "tree.gini",
        "Gini impurity counts only the first two classes",
        CART,
        make_patch(compute_gini_gain, "zip(left, total)", "zip(left[:2], total)"),
    ),
)
