"""Training must continue while a round still changes the scores, however little is left to gain."""

import math

import numpy as np

from boostcheck.assertions.outputs import assert_output
from boostcheck.assertions.scale.separable import detect_alpha_multiplier
from boostcheck.contract.algorithms import ADABOOST, BOOSTERS
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator


@define_case("boosting.rounds/small-training-loss", algorithms=BOOSTERS)
def test_training_continues_at_small_loss(estimator: Estimator) -> None:
    """Training that ends once the mean squared error is below about 1e-6.

    The rows are many, so that each gain exceeds an absolute minimum such as XGBoost's 1e-6.
    """
    x = np.repeat([0.0, 1.0], 128)
    target = 2.0**-10
    model = estimator.fit(x, target * (2 * x - 1), n_estimators=2, learning_rate=0.5, max_depth=1)
    summary = "the scores are not those of two rounds"
    assert_output(model, [0, 1], [-0.75 * target, 0.75 * target], summary, tolerance=target / 16)


@define_case("adaboost.chance/error-just-below-half", algorithms=ADABOOST)
def test_adaboost_continues_below_error_of_half(estimator: Estimator) -> None:
    """Training that ends at a weighted error slightly below 1/2.

    Each round halves the distance to the limit, so the error of round 7 is 0.4957.
    """
    multiplier = detect_alpha_multiplier(estimator)
    x, y = np.repeat([0.0, 1.0], 4), [-1, -1, -1, 1, -1, 1, 1, 1]
    score = multiplier * math.log(3) * (1 - 0.5**7)
    model = estimator.fit(x, y, n_estimators=7, learning_rate=0.5)
    assert_output(model, [0, 1], [-score, score], "the scores are not those of 7 rounds")


@define_case("adaboost.error/weight-below-one-millionth", algorithms=ADABOOST)
def test_adaboost_weights_have_no_large_floor(estimator: Estimator) -> None:
    """Row weights that are raised to 1e-6 or more.

    The tolerance allows for a floor of float32's epsilon. There are enough light rows to keep the
    error above 1e-5, to which OpenCV raises it.
    """
    multiplier = detect_alpha_multiplier(estimator)
    x, y, weights = np.repeat([[0, 1, 1], [-1, 1, -1], [1, 1, 2.0**-21]], [1, 1, 512], axis=1)
    model = estimator.fit(x, y, sample_weight=weights)
    score = multiplier * math.log(2.0**13)
    summary = "the score is not that of a weighted error of 1.2e-4"
    assert_output(model, [0, 1], [-score, score], summary, tolerance=0.8 * multiplier)


@define_case("boosting.rounds/sample-without-a-split", algorithms=BOOSTERS)
def test_training_continues_after_sample_without_split(estimator: Estimator) -> None:
    """Training that ends at a tree without a split, although the next row sample may allow one.

    The last row must be in 12 of 100 samples, which fails with a probability below 1e-14.
    """
    x = np.repeat([0.0, 1.0], [63, 1])
    params = {"n_estimators": 100, "learning_rate": 0.25, "max_depth": 1, "subsample": 0.5}
    summary = "after 100 rounds, a row that half of the samples contain is not fitted"
    assert_output(estimator.fit(x, 16 * x, **params), [0, 1], [0, 16], summary, tolerance=1.0)
