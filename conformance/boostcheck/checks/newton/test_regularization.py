"""The L1 penalty in the gain, and `min_child_weight` at the root."""

from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import (
    NEWTON,
    SECOND_ORDER,
)
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.conventions import detect_candidate_options


@define_case(
    "newton.l1/with-a-cap-that-never-binds", algorithms=SECOND_ORDER, clauses=["newton.max-step"]
)
def test_gain_includes_l1_with_nonbinding_max_delta_step(estimator: Estimator) -> None:
    """An L1 penalty that is omitted from the gain when max_delta_step is set."""
    if "least_squares" in detect_candidate_options(estimator, "split_score"):
        estimator.raise_unsupported_error(
            "with split_score = least_squares, reg_alpha does not affect the gain"
        )
    x, y = range(10), [7.5] + [0.625] * 4 + [-2.0] * 5
    assert_output(
        estimator.fit(x, y, max_depth=1, reg_alpha=4.0, max_delta_step=100.0),
        x,
        [1.2] * 5 + [-1.2] * 5,
        "the stump does not have the highest gain under reg_alpha",
        lines=[
            "gain of the split after 5 rows: (10 - 4)**2 * (1/5 + 1/5) / 2 = 7.2; leaves +-6 / 5",
            "gain of the split after 1 row: (7.5 - 4)**2 * (1/1 + 1/9) / 2 = 6.8",
        ],
    )


@define_case("newton.l1/a-penalty-below-one", algorithms=SECOND_ORDER)
def test_gain_includes_small_l1_penalty(estimator: Estimator) -> None:
    """An L1 penalty below 1 that is omitted from the gain."""
    if "least_squares" in detect_candidate_options(estimator, "split_score"):
        estimator.raise_unsupported_error(
            "with split_score = least_squares, reg_alpha does not affect the gain"
        )
    x, y = range(10), [0.9375] + [0.078125] * 4 + [-0.25] * 5
    assert_output(
        estimator.fit(x, y, max_depth=1, reg_alpha=0.5),
        x,
        [0.15] * 5 + [-0.15] * 5,
        "the stump does not have the highest gain under reg_alpha",
        lines=[
            "gain of the split after 5 rows: (1.25 - 0.5)**2 * (1/5 + 1/5) / 2 = 0.1125",
            "gain of the split after 1 row: (0.9375 - 0.5)**2 * (1/1 + 1/9) / 2 = 0.1063",
        ],
    )


@define_case(
    "newton.min-child-weight/a-light-root-still-steps",
    algorithms=NEWTON,
    clauses=["newton.leaf-value"],
)
def test_min_child_weight_does_not_apply_to_root(estimator: Estimator) -> None:
    """A root that gets the value 0 when its hessian sum is below min_child_weight."""
    assert_output(
        estimator.fit([0, 1], [4, 6], init="zero", min_child_weight=3.0),
        [0, 1],
        [5, 5],
        "min_child_weight=3 allows no split, but the score is not the leaf value of the root",
        lines=["expected leaf value: 10 / 2 = 5"],
    )
