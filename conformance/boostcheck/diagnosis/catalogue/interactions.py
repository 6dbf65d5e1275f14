"""Mutants that are correct for each parameter alone, and incorrect for a combination."""

from dataclasses import replace

from boostcheck.contract.algorithms import BOOSTERS, GRADIENT, HISTOGRAM, NEWTON, ORDERED
from boostcheck.diagnosis.catalogue.loop_patches import patch_loops
from boostcheck.diagnosis.mutant import make_mutant
from boostcheck.diagnosis.patching import make_patch
from boostref import gradient_boosting, histogram_boosting, newton_boosting, ordered_boosting
from boostref.algorithms.lightgbm.categorical_splits import find_categorical_split
from boostref.algorithms.lightgbm.goss import scale_derivatives
from boostref.algorithms.xgboost.boosting import grow_tree
from boostref.core.dataset import Dataset
from boostref.validation.dataset import read_validation_set


def append_validation_rows(dataset: Dataset, validation_set: Dataset | None) -> Dataset:
    if validation_set is None:
        return dataset
    return replace(
        dataset,
        columns=[[*first, *last] for first, last in zip(dataset.columns, validation_set.columns)],
        targets=[*dataset.targets, *validation_set.targets],
        weights=[*dataset.weights, *validation_set.weights],
    )


MUTANTS = (
    make_mutant(
        "boosting.subsample",
        "sample_weight is ignored when subsample is below 1",
        BOOSTERS,
        *patch_loops(
            "sample_weight,",
            "sample_weight if subsample == 1 else None,",
        ),
    ),
    make_mutant(
        "boosting.subsample",
        "the root's sums include the rows outside the sample",
        NEWTON,
        make_patch(
            grow_tree,
            "sum_derivatives(node.rows,",
            "sum_derivatives(node.rows if node.depth else range(len(derivatives.gradients)),",
        ),
    ),
    make_mutant(
        "boosting.subsample",
        "subsample is ignored with three or more classes",
        (*GRADIENT, *NEWTON),
        *patch_loops(
            "rows, subsample, rng)",
            "rows, subsample if len(base_scores) == 1 else 1.0, rng)",
            loops=(gradient_boosting, newton_boosting),
        ),
    ),
    make_mutant(
        "histogram.goss-scaling",
        "GOSS scales the derivatives of the first class only",
        HISTOGRAM,
        make_patch(scale_derivatives, "return scaled", "return [scaled[0], *derivatives[1:]]"),
    ),
    make_mutant(
        "boosting.early-stopping",
        "the validation rows move the bin thresholds",
        HISTOGRAM,
        make_patch(
            histogram_boosting,
            "dataset, max_bins,",
            "append_validation_rows(dataset, validation_set), max_bins,",
            append_validation_rows,
        ),
    ),
    make_mutant(
        "boosting.early-stopping",
        "validation weights are ignored under log loss",
        BOOSTERS,
        make_patch(
            read_validation_set,
            "read_weights(sample_weight_val,",
            "read_weights(None if training.classes else sample_weight_val,",
        ),
    ),
    make_mutant(
        "histogram.category-split",
        "the gain of a categorical split omits reg_lambda",
        HISTOGRAM,
        make_patch(
            find_categorical_split,
            "sorted_histogram, total, regularization)",
            "sorted_histogram, total, replace(regularization, reg_lambda=0.0))",
            replace,
        ),
    ),
    make_mutant(
        "newton.column-sampling",
        "colsample_bytree is drawn for each node under log loss",
        NEWTON,
        make_patch(
            newton_boosting,
            "ColumnFractions(colsample_bytree, colsample_bylevel, colsample_bynode)",
            "ColumnFractions(1.0, colsample_bylevel, colsample_bytree * colsample_bynode) "
            'if loss == "log_loss" '
            "else ColumnFractions(colsample_bytree, colsample_bylevel, colsample_bynode)",
        ),
    ),
    *(
        make_mutant(
            "ordered.doubling",
            f"the mode is plain if {description}",
            ORDERED,
            make_patch(
                ordered_boosting,
                "list_prefixes(mode,",
                f'list_prefixes("plain" if {condition} else mode,',
            ),
        )
        for description, condition in {
            "subsample is below 1": "subsample < 1",
            "a feature has target statistics": "candidates.statistic_features",
        }.items()
    ),
    make_mutant(
        "ordered.final-leaves",
        "in an ordered mode with target statistics, the leaves omit the first row",
        ORDERED,
        make_patch(
            ordered_boosting,
            "permutations.columns, rows)",
            "permutations.columns, "
            'rows[1:] if mode != "plain" and candidates.statistic_features else rows)',
        ),
    ),
    make_mutant(
        "ordered.final-leaves",
        "in an ordered mode, the leaves of a sample are scaled by 1 / subsample",
        ORDERED,
        make_patch(
            ordered_boosting,
            "apply_shrinkage(tree, learning_rate)",
            'apply_shrinkage(tree, learning_rate / (1 if mode == "plain" else subsample))',
        ),
    ),
)
