"""Mutants of binning, histograms, categorical splits, feature bundling and GOSS."""

from boostcheck.contract.algorithms import HISTOGRAM, ORDERED
from boostcheck.diagnosis.mutant import make_mutant
from boostcheck.diagnosis.patching import make_patch
from boostref.algorithms.catboost.uniform_grid import compute_uniform_thresholds
from boostref.algorithms.lightgbm.binning import bin_dataset, compute_bin_thresholds
from boostref.algorithms.lightgbm.categorical_splits import find_categorical_split
from boostref.algorithms.lightgbm.efb import bundle_features_greedily, merge_exclusive_features
from boostref.algorithms.lightgbm.goss import (
    sample_one_side,
    scale_derivatives,
    sum_absolute_gradients,
)
from boostref.algorithms.lightgbm.histogram import (
    build_histograms,
    compute_node_histograms,
    subtract_histogram,
)
from boostref.algorithms.xgboost.histogram_scan import find_histogram_split
from boostref.validation.categories import encode_categories

BINNING = (*HISTOGRAM, "bin_edges")
SUBTRACTION = (*HISTOGRAM, "sibling_histograms")
GOSS = (*HISTOGRAM, "goss_sample")
GOSS_FACTOR = "len(other_rows) / random_count"

MUTANTS = (
    make_mutant(
        "histogram.bins",
        "the bin count is max_bins + 1",
        BINNING,
        make_patch(
            compute_bin_thresholds, "max_bins - len(thresholds)", "max_bins + 1 - len(thresholds)"
        ),
    ),
    make_mutant(
        "histogram.bins",
        "max_bins is ignored",
        BINNING,
        make_patch(
            compute_bin_thresholds, "max_bins - len(thresholds)", "len(values) - len(thresholds)"
        ),
    ),
    make_mutant(
        "histogram.bins",
        "rare values are merged into one bin although bins remain unused",
        BINNING,
        make_patch(compute_bin_thresholds, " or len(values) - index <= remaining_bins", ""),
        make_patch(
            compute_bin_thresholds,
            "remaining_weight / remaining_bins",
            "remaining_weight / min(remaining_bins, len(values) - index)",
        ),
    ),
    make_mutant(
        "histogram.equal-frequency",
        "bins are of equal width, not equal weight",
        BINNING,
        make_patch(
            compute_bin_thresholds,
            "values = sorted(weight_by_value)",
            "values = sorted(weight_by_value)\n"
            "if len(values) > max_bins:\n"
            "    return list(compute_uniform_thresholds(values, max_bins))",
            compute_uniform_thresholds,
        ),
    ),
    make_mutant(
        "histogram.split",
        "the threshold is that of the bin after the best one",
        HISTOGRAM,
        make_patch(
            find_histogram_split,
            "thresholds[split.last_left_bin]",
            "thresholds[min(split.last_left_bin + 1, len(thresholds) - 1)]",
        ),
    ),
    make_mutant(
        "histogram.split",
        "a histogram counts each row's hessian as 1",
        HISTOGRAM,
        make_patch(build_histograms, "+= hessian", "+= 1.0"),
    ),
    make_mutant(
        "histogram.split",
        "bin indices wrap around at 128",
        HISTOGRAM,
        make_patch(build_histograms, "= bins[row]", "= bins[row] % 128"),
    ),
    make_mutant(
        "histogram.subtraction",
        "a sibling's hessians are the parent's, not subtracted",
        SUBTRACTION,
        make_patch(subtract_histogram, "hessians[bin_index] -= child_hessians[bin_index]", "pass"),
    ),
    make_mutant(
        "histogram.subtraction",
        "a sibling's gradients are computed as child minus parent",
        SUBTRACTION,
        make_patch(
            subtract_histogram, "child.iterate_occupied_bins(len(counts))", "range(len(counts))"
        ),
        make_patch(
            subtract_histogram,
            "-= child_gradients[bin_index]",
            "= child_gradients[bin_index] - parent.gradients[bin_index]",
        ),
    ),
    make_mutant(
        "histogram.subtraction",
        "the children's histograms are swapped when the right is smaller",
        SUBTRACTION,
        make_patch(compute_node_histograms, " if is_left_smaller else [larger, smaller]", ""),
    ),
    make_mutant(
        "histogram.category-split",
        "categories are split in the order of their codes",
        HISTOGRAM,
        make_patch(bin_dataset, "feature in dataset.schema.categories", "False"),
    ),
    make_mutant(
        "histogram.category-split",
        "categories are sorted by G, not by G / H",
        HISTOGRAM,
        make_patch(find_categorical_split, " / hessian_sum", ""),
    ),
    make_mutant(
        "histogram.category-split",
        "only one category can be split from the rest",
        HISTOGRAM,
        make_patch(
            find_categorical_split, "sorted_codes[: split.last_left_bin + 1]", "sorted_codes[:1]"
        ),
    ),
    make_mutant(
        "tree.prediction",
        "category codes are reassigned for each input table",
        HISTOGRAM + ORDERED,
        make_patch(encode_categories, "enumerate(categories)", "enumerate(dict.fromkeys(values))"),
        make_patch(encode_categories, "float(code)", "float(code % len(categories))"),
    ),
    make_mutant(
        "histogram.unseen-category",
        "an unseen category code wraps around to a known one",
        HISTOGRAM,
        make_patch(encode_categories, "UNSEEN_CATEGORY", "value % len(categories)"),
    ),
    make_mutant(
        "histogram.bundling",
        "features are bundled although they conflict",
        (*HISTOGRAM, "feature_bundles"),
        make_patch(bundle_features_greedily, "<= max_conflict_count", "<= max_conflict_count + 2"),
    ),
    make_mutant(
        "histogram.bundling",
        "bundled features have overlapping bin ranges",
        HISTOGRAM,
        make_patch(
            merge_exclusive_features,
            "feature.column.bins[row] + bin_range.start",
            "1 + feature.column.bins[row] % features[0].column.bin_count",
        ),
    ),
    make_mutant(
        "histogram.goss-sample",
        "GOSS ranks gradients by signed value, not by absolute value",
        GOSS,
        make_patch(sum_absolute_gradients, "abs(gradient)", "gradient"),
    ),
    make_mutant(
        "histogram.goss-sample",
        "GOSS keeps the smallest gradients",
        GOSS,
        make_patch(sample_one_side, "reverse=True", "reverse=False"),
    ),
    make_mutant(
        "histogram.goss-sample",
        "GOSS selects the next largest gradients instead of a random sample",
        GOSS,
        make_patch(
            sample_one_side,
            "rng.draw_sample(other_rows, random_count)",
            "other_rows[:random_count]",
        ),
    ),
    make_mutant(
        "histogram.goss-sample",
        "other_rate is a fraction of the remaining rows, not of all",
        GOSS,
        make_patch(sample_one_side, "other_rate)", "other_rate * (1 - top_rate))"),
    ),
    make_mutant(
        "histogram.goss-scaling",
        "GOSS does not upweight the randomly sampled rows",
        GOSS,
        make_patch(sample_one_side, GOSS_FACTOR, "1.0"),
    ),
    make_mutant(
        "histogram.goss-scaling",
        "GOSS scales by 1 / b, not (1 - a) / b",
        GOSS,
        make_patch(sample_one_side, GOSS_FACTOR, "len(rows) / random_count"),
    ),
    make_mutant(
        "histogram.goss-scaling",
        "GOSS scales gradients, but not hessians",
        GOSS,
        make_patch(
            scale_derivatives,
            "Derivatives(gradients, hessians)",
            "Derivatives(gradients, class_derivatives.hessians)",
        ),
    ),
)
