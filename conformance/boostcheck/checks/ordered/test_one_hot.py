"""One-hot splits of categorical features with at most `max_one_hot` categories."""

import math

import numpy as np

from boostcheck.assertions.ordered import fit_shuffled_model
from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import ORDERED
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator


@define_case("ordered.one-hot/at-the-limit", algorithms=ORDERED)
def test_max_one_hot_is_inclusive(estimator: Estimator) -> None:
    """Exactly `max_one_hot` categories get target statistics, or an unseen one matches a split."""
    model = fit_shuffled_model(
        estimator, [0, 1, 2, 3, 4] * 2, [-1, -2, 6, 0, -3] * 2, max_one_hot=5
    )
    reg_lambda = model.params["reg_lambda"]
    expected = np.full(6, -12 / (8 + reg_lambda))
    expected[2] = 12 / (2 + reg_lambda)
    assert_output(
        model,
        [0, 1, 2, 3, 4, 9],
        expected,
        "with max_one_hot=5 and 5 categories, the stump does not split category 2 from the others",
        lines=[f"the leaf values are 12 / (2 + {reg_lambda:g}) and -12 / (8 + {reg_lambda:g})"],
    )


def assert_one_hot_split(estimator: Estimator, column: list[float], category: int) -> None:
    """Assert that a stump isolates `category` when only its rows have a different target."""
    codes = np.tile(column, 4)
    y = np.where(codes == category, len(column) - 1, -1.0)
    model = fit_shuffled_model(estimator, codes, y, max_one_hot=6)
    leaf_sizes = np.where(codes == category, 4, len(codes) - 4)
    expected = y * leaf_sizes / (leaf_sizes + model.params["reg_lambda"])
    summary = f"with max_one_hot=6, the stump does not split category {category} from the others"
    assert_output(model, codes, expected, summary)


@define_case("ordered.one-hot/every-value", algorithms=ORDERED)
def test_every_category_is_split_candidate(estimator: Estimator) -> None:
    """The first category, the last, or one with a reserved code is not a split candidate."""
    for category in range(5):
        assert_one_hot_split(estimator, [0, 1, 2, 3, 4], category)


@define_case("ordered.one-hot/missing-is-of-the-rest", algorithms=ORDERED, allows_rejection=True)
def test_missing_category_does_not_match_one_hot_split(estimator: Estimator) -> None:
    """A row with a missing category is routed to the leaf of the selected category."""
    # Category 3 is not the minimum, maximum, mean, median or mode, so imputation cannot produce it.
    assert_one_hot_split(estimator, [0, 0, 1, 2, 3, 4, math.nan], category=3)
