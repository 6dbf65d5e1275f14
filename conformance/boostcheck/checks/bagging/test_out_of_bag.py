"""Out-of-bag (OOB) results, for a model that has `oob_score_`, `oob_prediction_` or both.

With 45 base estimators, the probability that some row is in every sample is below 2e-7, so the
handling of such a row does not affect these cases. Each case's false positive rate is below 1e-6.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.assertions.ensembles import (
    count_reported_draws,
    get_optional_attribute,
    parametrize_tasks,
)
from boostcheck.assertions.outputs import assert_output, compute_float32_tolerance
from boostcheck.contract import Array, tolerances
from boostcheck.contract.algorithms import BAGGED
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError

ESTIMATOR_COUNT = 45


def fit_with_oob_score(
    estimator: Estimator, x: ArrayLike, y: ArrayLike, **params: Any
) -> FittedModel:
    params.setdefault("n_estimators", ESTIMATOR_COUNT)
    return estimator.fit(x, y, oob_score=estimator.get_nearest_value("oob_score", True), **params)


def get_oob_score(model: FittedModel) -> float:
    score = get_optional_attribute(model, "oob_score")
    if not isinstance(score, int | float):
        raise MismatchError(f"oob_score_ is not a number: {score!r:.60}", model=model)
    return score


def get_oob_predictions(model: FittedModel) -> Array:
    """Return each row's predicted value, label, or probability of class 1."""
    attribute = get_optional_attribute(model, "oob_prediction", "oob_decision_function")
    try:
        values = np.array(attribute, dtype=np.float64)
    except (TypeError, ValueError):
        values = np.zeros(0)
    if model.is_classifier and values.shape[1:] == (2,):
        values = values[:, 1]
    if values.shape != model.y.shape or not np.isfinite(values).all():
        summary = f"oob_prediction_ does not have a finite value for each of {len(model.y)} rows"
        raise MismatchError(summary, model=model)
    return values


def compute_r_squared(y: Any, predictions: Any) -> float:
    return float(1 - ((y - predictions) ** 2).sum() / ((y - y.mean()) ** 2).sum())


def assert_values_close(actual: Any, expected: Any, summary: str, *lines: str) -> None:
    if not tolerances.is_close(actual, expected, compute_float32_tolerance(expected, 1.0)):
        previews = [np.round(np.ravel(values)[:12], 6).tolist() for values in (expected, actual)]
        raise MismatchError(summary, lines=[*lines, "expected {}, actual {}".format(*previews)])


@parametrize_tasks(
    "bagging.out-of-bag-score/alternating-targets",
    "The out-of-bag score uses base estimators that were fitted to the row.",
    clauses=["bagging.out-of-bag"],
)
def test_oob_score_is_below_baseline_on_alternating_targets(
    estimator: Estimator, task: str
) -> None:
    # For any thresholds, a base estimator predicts an omitted row correctly with probability at
    # most 0.27. Reaching the baseline requires about 20 rows at which half of about 16 such
    # estimators are correct, which has a probability below 1e-12.
    x = np.arange(40)
    score = get_oob_score(fit_with_oob_score(estimator, x, x % 2, task=task))
    baseline = 0.5 if task == "classification" else 0.0
    if not score < baseline:
        raise MismatchError(
            f"oob_score_ is {score:.4g}; expected a value below {baseline}",
            lines=[
                "an out-of-bag row is predicted from adjacent rows, which have the other target"
            ],
        )


@parametrize_tasks(
    "bagging.out-of-bag-score/easy-targets",
    "The score is an error rate, or compares predictions with the targets of other rows.",
)
def test_oob_score_is_one_on_separable_targets(estimator: Estimator, task: str) -> None:
    x = np.arange(80) * 7 // 3 % 2
    score = get_oob_score(fit_with_oob_score(estimator, x, x, task=task))
    assert_values_close(score, 1.0, "oob_score_ is not 1, although every base prediction is exact")


@parametrize_tasks(
    "bagging.out-of-bag-score/one-outlier", "The score uses in-bag rows, or an incorrect metric."
)
def test_oob_score_counts_outlier_as_error(estimator: Estimator, task: str) -> None:
    # Only the last row is at x = 2, so it affects only the base estimators that sampled it.
    x, y = [0] * 30 + [1] * 29 + [2], np.array([0] * 30 + [1] * 29 + [0])
    assert_values_close(
        get_oob_score(fit_with_oob_score(estimator, x, y, task=task)),
        59 / 60 if task == "classification" else compute_r_squared(y, np.minimum(x, 1)),
        "oob_score_ does not match exact predictions for rows 0 to 58, and 1 for row 59",
    )


@parametrize_tasks(
    "bagging.out-of-bag/own-target-unseen", "A row's target leaks into its out-of-bag prediction."
)
def test_oob_prediction_excludes_target_of_predicted_row(estimator: Estimator, task: str) -> None:
    # One end predicts the other only from a sample of that row alone, with probability 1e-13.
    x, end_rows = np.arange(12), [0, 11]
    actual = get_oob_predictions(fit_with_oob_score(estimator, x, np.isin(x, end_rows), task=task))
    for row in end_rows:
        summary = f"oob_prediction_[{row}] is not 0, although the 10 nearest rows have target 0"
        assert_values_close(actual[row], 0.0, summary)


@parametrize_tasks(
    "bagging.out-of-bag/easy-rows",
    "Predictions are stored at incorrect row indices, or divided by `n_estimators`.",
)
def test_oob_predictions_equal_separable_targets(estimator: Estimator, task: str) -> None:
    x = np.arange(80) * 7 // 3 % 2
    actual = get_oob_predictions(fit_with_oob_score(estimator, x, x, task=task))
    summary = "oob_prediction_ differs from y, although every base prediction is exact"
    assert_values_close(actual, x, summary)


@define_case("bagging.out-of-bag-score/of-the-predictions", algorithms=BAGGED)
def test_oob_score_is_r_squared_of_oob_predictions(estimator: Estimator) -> None:
    """The score is the mean of the base estimators' scores, not the score of their mean."""
    x = np.arange(30)
    model = fit_with_oob_score(estimator, x, x + x * x % 7)
    expected = compute_r_squared(model.y, get_oob_predictions(model))
    summary = "oob_score_ is not R squared of oob_prediction_"
    assert_values_close(get_oob_score(model), expected, summary)


@define_case(
    "bagging.out-of-bag/given-samples", algorithms=BAGGED, clauses=["bagging.out-of-bag-score"]
)
def test_oob_score_matches_explicit_samples(estimator: Estimator) -> None:
    """A row's prediction omits an out-of-bag base estimator, or includes an in-bag one."""
    samples = [[0, 0, 1, 2], [1, 2, 3, 3], [0, 3, 3, 3], [1, 1, 2, 2]]
    model = fit_with_oob_score(
        estimator, [0, 0, 1, 1], [0, 9, 30, 12], n_estimators=4, samples=samples
    )
    assert_values_close(
        get_oob_score(model),
        compute_r_squared(model.y, np.array([9.0, 0.0, 12.0, 30.0])),
        "oob_score_ is not R squared of the out-of-bag predictions [9, 0, 12, 30]",
        "rows 0 to 3 are out of bag for the samples [1, 3], [2], [2] and [0, 3]",
    )


@define_case("bagging.out-of-bag/own-samples", algorithms=BAGGED, clauses=["bagging.combine"])
def test_predictions_match_reported_samples(estimator: Estimator) -> None:
    """`estimators_samples_` differs from the samples used for fitting or out-of-bag prediction."""
    x, y = np.arange(60) % 2, np.arange(60.0) ** 2 % 17
    model = fit_with_oob_score(estimator, x, y)
    counts = count_reported_draws(model)
    means = np.array([(counts * (x == value)) @ y / (counts @ (x == value)) for value in (0, 1)]).T
    explanation = "each base estimator predicts the mean target of its sampled rows at that x"
    assert_output(
        model,
        [0, 1],
        means.mean(axis=0),
        "the predictions do not match estimators_samples_",
        lines=[explanation],
        clause="bagging.combine",
    )
    expected = [means[counts[:, row] == 0, x[row]].mean() for row in range(60)]
    summary = "oob_prediction_ does not match estimators_samples_"
    assert_values_close(get_oob_predictions(model), expected, summary, explanation)
