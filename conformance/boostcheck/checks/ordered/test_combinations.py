"""Combinations of categorical features."""

from itertools import product

import numpy as np

from boostcheck.assertions.ensembles import skip_unless_declared
from boostcheck.assertions.ordered import (
    assert_constant_scores,
    assert_scores_near_targets,
    fit_shuffled_model,
)
from boostcheck.contract import Array
from boostcheck.contract.algorithms import ORDERED
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError

PARITY_EXPLANATION = "within each feature, all categories have the same target statistic"


def make_parity_dataset() -> tuple[Array, Array]:
    """Return two individually uninformative features, and the parity of their sum as -1 or +1."""
    X = np.array(list(product(range(4), repeat=2)) * 30, dtype=np.float64)
    return X, 2 * (X.sum(axis=1) % 2) - 1


@define_case("ordered.combinations/first-level-is-single", algorithms=ORDERED)
def test_first_level_uses_no_combination(estimator: Estimator) -> None:
    """The first level splits on a feature combination."""
    model = fit_shuffled_model(
        estimator, *make_parity_dataset(), categorical=[0, 1], max_combination=2
    )
    summary = "with max_depth=1, the model fits the parity of 2 categorical features"
    assert_constant_scores(model, summary, PARITY_EXPLANATION)


@define_case("ordered.combinations/second-level-joins", algorithms=ORDERED)
def test_second_level_extends_first_level_feature(estimator: Estimator) -> None:
    """The second level does not combine the first level's feature with another feature."""
    X, y = make_parity_dataset()
    model = fit_shuffled_model(estimator, X, y, categorical=[0, 1], max_depth=2, max_combination=2)
    summary = "max_depth=2 and max_combination=2 do not fit the parity of 2 categorical features"
    assert_scores_near_targets(model, X[:16], y[:16], summary)


@define_case("ordered.combinations/third-level-joins-the-second", algorithms=ORDERED)
def test_third_level_extends_second_level_feature(estimator: Estimator) -> None:
    """Only the feature of the model's first split is combined with other features."""
    X = np.array(list(product(range(4), repeat=3)) * 16, dtype=np.float64)
    is_high, parity = X[:, 1] >= 2, X[:, 1:].sum(axis=1) % 2
    y = 8 * (X[:, 0] >= 2) + is_high * (3 + 6 * parity) - 7
    model = fit_shuffled_model(
        estimator, X, y, categorical=[0, 1, 2], max_depth=3, max_combination=2
    )
    scores = model.predict_raw(X)
    difference = scores[is_high & (parity == 1)].mean() - scores[is_high & (parity == 0)].mean()
    if difference < 3:
        raise MismatchError(
            f"the parity of x1 + x2 changes the mean score by {difference:.3g}; expected about 6",
            model=model,
            lines=["after x0 (effect 8) and x1 (effect 6), only the combination (x1, x2) has gain"],
        )


@define_case("ordered.combinations/no-more-parts-than-allowed", algorithms=ORDERED)
def test_combination_size_is_at_most_max_combination(estimator: Estimator) -> None:
    """A combination has more than `max_combination` features."""
    skip_unless_declared(estimator, "max_combination")
    model = fit_shuffled_model(
        estimator, *make_parity_dataset(), categorical=[0, 1], max_depth=2, max_combination=1
    )
    summary = "with max_combination=1, the model fits the parity of 2 categorical features"
    assert_constant_scores(model, summary, PARITY_EXPLANATION)
