"""Patches that several mutants share. None of the constants is an error on its own."""

from collections.abc import Sequence

from boostcheck.diagnosis.patching import SourcePatch, make_patch
from boostref.algorithms.cart.classification import find_gini_split, scan_gini_thresholds
from boostref.algorithms.cart.regression import (
    find_regression_split,
    make_regression_leaf,
    scan_thresholds,
)
from boostref.algorithms.xgboost.split_finding import (
    Proposals,
    find_sparsity_aware_split,
    find_split,
)
from boostref.core.dataset import SortedColumns
from boostref.core.growth import Split
from boostref.core.losses.squared_error import SquaredError
from boostref.core.numerics import is_greater
from boostref.core.tree import compute_threshold
from boostref.models.booster import Booster

CART_SCANS = (scan_thresholds, scan_gini_thresholds)


def list_all_thresholds(node: SortedColumns, features: Sequence[int]) -> Proposals:
    """Return the threshold between every two adjacent distinct values of each feature."""
    return {
        feature: [
            compute_threshold(value, next_value)
            for _, value, next_value in node.iterate_sorted(feature)
            if value < next_value
        ]
        for feature in features
    }


def select_default_direction(right_split: Split | None, left_split: Split | None) -> Split | None:
    """Return the better of a feature's splits with missing values on the right and on the left."""
    if right_split is None or (left_split and is_greater(left_split.gain, right_split.gain)):
        return left_split
    return right_split


def patch_prediction_values(expression: str, *dependencies: object) -> SourcePatch:
    """Replace each input `value` of a booster's prediction. `expression` may also use `column`."""
    return make_patch(
        Booster.read_columns,
        "return columns +",
        f"return [[{expression} for value in column] for column in columns] +",
        *dependencies,
    )


EXACT_SEARCH_BY_HISTOGRAM = make_patch(
    find_split,
    'if parameters.split_search != "exact":',
    'if parameters.split_search == "exact":\n'
    "    global_proposals = list_all_thresholds(node, features)\n"
    "if features:",
    list_all_thresholds,
)
"""Runs Newton boosting's exact search through `scan_histogram`, with a bin for each value.

Both default directions are then scanned in ascending order, so a patch of that one function
means the same by "first", "last" and "left" in exact, approximate and histogram search.
"""

ONE_SPLIT_PER_FEATURE = (
    EXACT_SEARCH_BY_HISTOGRAM,
    *(
        make_patch(
            search,
            "splits.append(\n",
            "splits[-1] = select_default_direction(splits[-1],\n",
            select_default_direction,
        )
        for search in (find_regression_split, find_gini_split)
    ),
)
"""Makes every search call `select_best_split` with exactly one entry for each feature."""

ALLOW_EMPTY_LEAVES = (
    make_patch(make_regression_leaf, "/ weight_sum", "/ weight_sum if rows else 0.0"),
    make_patch(SquaredError.compute_leaf_values, "weights))", "weights) if rows else 0.0)"),
)
"""Prevents a division by zero when an incorrect threshold sends all rows to one child."""

ALLOW_UNSORTED_VALUES = (
    *ALLOW_EMPTY_LEAVES,
    make_patch(
        find_sparsity_aware_split,
        "not next_value < value",
        "value == next_value or math.isnan(next_value)",
    ),
)
"""Makes the descending scan, like the ascending ones, score any two adjacent distinct values."""
