"""Mutants that are incorrect only when several parameters or data traits occur together."""

import math
from dataclasses import replace

from boostcheck.contract.algorithms import GRADIENT, HISTOGRAM, NEWTON
from boostcheck.diagnosis.catalogue.loop_patches import COMPUTE_DERIVATIVES, patch_loops
from boostcheck.diagnosis.mutant import make_mutant
from boostcheck.diagnosis.patching import make_patch
from boostref import gradient_boosting, histogram_boosting, newton_boosting
from boostref.algorithms.ensembles.bagging import compute_oob_score
from boostref.core.dataset import Dataset
from boostref.core.losses.log_loss import compute_softmax
from boostref.validation.labels import find_classes

SECOND_ORDER_LOOPS = (newton_boosting, histogram_boosting)
CREATE_RNG = "rng = Generator(random_state)"


def remove_weights(dataset: Dataset) -> Dataset:
    return replace(dataset, weights=[float(weight > 0) for weight in dataset.weights])


def drop_incomplete_rows(dataset: Dataset) -> Dataset:
    rows = zip(dataset.weights, *dataset.columns)
    weights = [0.0 if any(map(math.isnan, values)) else weight for weight, *values in rows]
    return replace(dataset, weights=weights) if any(weights) else dataset


def fill_single_valued_columns(dataset: Dataset) -> Dataset:
    columns = [
        [0.0] * len(column) if len({x for x in column if not math.isnan(x)}) == 1 else column
        for column in dataset.columns
    ]
    return replace(dataset, columns=columns)


MUTANTS = (
    make_mutant(
        "newton.gain",
        "a classifier drops the rows that have a missing value",
        NEWTON + HISTOGRAM,
        *patch_loops(
            COMPUTE_DERIVATIVES,
            "loss_function.compute_derivatives("
            'drop_incomplete_rows(dataset) if loss == "log_loss" else dataset, scores)',
            drop_incomplete_rows,
            loops=SECOND_ORDER_LOOPS,
        ),
    ),
    make_mutant(
        "newton.gain",
        "a feature with one value and NaN is treated as constant",
        NEWTON + HISTOGRAM,
        *patch_loops(
            CREATE_RNG,
            f"dataset = fill_single_valued_columns(dataset)\n{CREATE_RNG}",
            fill_single_valued_columns,
            loops=SECOND_ORDER_LOOPS,
        ),
    ),
    make_mutant(
        "boosting.link",
        "class labels are sorted as text",
        GRADIENT + HISTOGRAM,
        make_patch(find_classes, "sorted(classes)", "sorted(classes, key=str)"),
    ),
    make_mutant(
        "boosting.link",
        "the softmax overflows, since the maximum score is not subtracted",
        GRADIENT + HISTOGRAM,
        make_patch(
            compute_softmax,
            "math.exp(score - max_score)",
            "math.inf if score > 709 else math.exp(score - min(max_score, 0))",
        ),
        shown_by="predict_proba",
    ),
    make_mutant(
        "bagging.out-of-bag-score",
        "the out-of-bag score ignores the weights that the base estimators receive",
        ("random_forest",),
        make_patch(compute_oob_score, "dataset.weights[row] for", "1.0 for"),
        shown_by="oob_score_",
    ),
    make_mutant(
        "boosting.early-stopping",
        "leaf values ignore sample_weight when a validation set is given",
        GRADIENT,
        make_patch(
            gradient_boosting,
            "compute_leaf_values(dataset,",
            "compute_leaf_values(remove_weights(dataset) if validation_set else dataset,",
            remove_weights,
        ),
    ),
    make_mutant(
        "newton.leaf-value",
        "reg_lambda is ignored when a feature is categorical",
        HISTOGRAM,
        make_patch(
            histogram_boosting,
            "reg_lambda, reg_alpha, max_delta_step,",
            "0.0 if dataset.schema.categories else reg_lambda, reg_alpha, max_delta_step,",
        ),
    ),
)
