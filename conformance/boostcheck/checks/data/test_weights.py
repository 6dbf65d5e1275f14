"""Integer weights must equal repeated rows, and zero weights must equal omitted rows."""

from dataclasses import replace

import numpy as np

from boostcheck.assertions import invariance
from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import (
    CART,
    REGULARIZED,
    REPLAYABLE,
    SECOND_ORDER,
)
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import generate_problem, make_rng
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.conventions import detect_candidate_options


@define_case("data.weights/equal-repeated-rows", algorithms=REPLAYABLE)
def test_integer_weights_equal_repeated_rows(estimator: Estimator) -> None:
    """Weights that are ignored, squared, or used in only some of the sums."""
    problem = generate_problem(40, supported_by=estimator, row_count=25)
    invariance.assert_weights_equal_repeated_rows(
        estimator, problem, make_rng(40).randint(1, 5, 25)
    )


@define_case("data.weights/equal-repeated-rows-with-a-penalty", algorithms=REGULARIZED)
def test_weights_are_not_normalized(estimator: Estimator) -> None:
    """Weights that are normalized to sum to 1, which increases the effect of reg_lambda."""
    problem = generate_problem(41, supported_by=estimator, row_count=25).with_required_params(
        reg_lambda=3.0
    )
    invariance.assert_weights_equal_repeated_rows(
        estimator, problem, make_rng(41).randint(1, 5, 25)
    )


@define_case("data.zero-weight/adds-to-no-sum", algorithms=REPLAYABLE)
def test_zero_weight_rows_do_not_affect_sums(estimator: Estimator) -> None:
    """Rows of weight zero that affect the base score, a gain or a leaf value."""
    problem = generate_problem(42, supported_by=estimator, weighted=True)
    duplicates = problem.select_rows(np.arange(0, 41, 3))
    zero_weight_rows = replace(
        duplicates, y=1 - duplicates.y if problem.is_classification else duplicates.y + 40
    )
    invariance.assert_zero_weight_invariance(
        estimator, problem.with_preferred_params(max_depth=2), zero_weight_rows
    )


@define_case("data.zero-weight/places-no-threshold", algorithms=REPLAYABLE)
def test_zero_weight_rows_between_values(estimator: Estimator) -> None:
    """A row of weight zero that changes a partition, or a threshold if `zero_weight` is absent."""
    problem = generate_problem(
        43, supported_by=estimator, row_count=21, feature_count=1, level_count=8, weighted=True
    )
    zero_weight_rows = replace(problem, X=problem.X + 1 / 16)
    query_rows = np.unique(problem.X + np.array([1, 3, 4.5, 7]) / 32)[:, None]
    is_absent = detect_candidate_options(estimator, "zero_weight") == ("absent",)
    invariance.assert_zero_weight_invariance(
        estimator, problem, zero_weight_rows, query_rows if is_absent else None
    )


@define_case(
    "data.weights/a-side-of-next-to-no-weight", algorithms=[*CART, *SECOND_ORDER], explore=True
)
def test_regression_split_ignores_negligible_weight(estimator: Estimator) -> None:
    """A child's weight or hessian sum, computed by subtraction, causes a division by zero.

    An explore case: a correct search need not support a weight ratio of 1e19 in a default run.
    """
    x, y, weights = [1, 1, 2, 2, 3], [-4, -4, 4, 4, 0], [1, 1, 1, 1, 2.0**-64]
    model = estimator.fit(x, y, max_depth=1, sample_weight=weights)
    summary = "with weight 2**-64 at x = 3, the stump does not split x = 1 from x = 2"
    assert_output(model, x[:4], y[:4], summary)
