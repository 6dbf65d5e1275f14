"""Offsets beside the rows that training drops, and offsets far from the best scores."""

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.contract.algorithms import BOOSTERS
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import generate_problem, make_rng
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.referee import verify_model


@define_case("boosting.offset/rows-of-weight-zero", algorithms=BOOSTERS)
def test_offsets_stay_with_their_rows(estimator: Estimator) -> None:
    """The offsets are misaligned once rows of weight 0 are dropped."""
    problem = generate_problem(173, supported_by=estimator, row_count=32, level_count=8)
    is_dropped = np.arange(32) % 5 == 1
    offsets = make_rng(173).randint(-16, 17, 32) / 16 + 3 * is_dropped
    problem = problem.with_required_params(offset=offsets, sample_weight=1.0 - is_dropped)
    verify_model(
        problem.with_preferred_params(n_estimators=2, max_depth=1).fit_estimator(estimator)
    )


@define_case("boosting.offset/far-from-the-log-odds", algorithms=BOOSTERS)
def test_base_score_converges_with_large_offsets(estimator: Estimator) -> None:
    """The search for the best constant of log loss diverges or ends early at large offsets."""
    verify_model(fit_with_offsets(estimator, [0, 1, 0, 1], [-8, -8, -8, -6], repeat_count=16))


@define_case("boosting.offset/contradicting-the-labels", algorithms=BOOSTERS)
def test_base_score_converges_with_contradicting_offsets(estimator: Estimator) -> None:
    """That search fails where an offset predicts the other label, and Newton's step overshoots."""
    for offsets in ([8, -4, -4, -4], [12, -4, 1, 12], [10, -12, 11, 7]):
        for labels, sign in [([0, 0, 0, 1], 1), ([1, 1, 1, 0], -1)]:
            model = fit_with_offsets(estimator, labels, sign * np.array(offsets))
            # LightGBM may leave four rows unsplit, and gives such a tree the value 0.
            verify_model(model, exemptions=["drops-unsplit-trees"])


def fit_with_offsets(
    estimator: Estimator, labels: ArrayLike, row_offsets: ArrayLike, repeat_count: int = 1
) -> FittedModel:
    """Fit a stump to four rows, each repeated `repeat_count` times."""
    x, y, offsets = np.repeat(np.array([[0.0, 1, 0, 1], labels, row_offsets]), repeat_count, axis=1)
    problem = TrainingProblem(x[:, None], y, is_classification=True)
    problem = problem.with_required_params(offset=offsets)
    # From a base score of 0, a Newton step can be about 700.
    params = {"n_estimators": 1, "max_depth": 1, "learning_rate": 2.0**-8}
    return problem.with_preferred_params(**params).fit_estimator(estimator)
