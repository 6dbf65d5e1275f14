"""Stacking and blending: the training rows of the base estimators and of the final estimator."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from boostcheck.assertions.ensembles import skip_unless_declared
from boostcheck.assertions.outputs import assert_output, assert_output_in
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.datasets.generator import make_rng
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError

MAIN_CLAUSES = {"stacking": "stacking.out-of-fold", "blending": "blending.held-out"}

# All pairwise distances between these points are distinct, so nearest neighbors have no ties.
POINTS = [0, 1, 4, 13, 28, 33, 47, 54, 64, 70, 72]
TARGETS = [3, 1, 4, 9, 5, 12, 2, 16, 15, 8, 20]
WEIGHTS = [1, 3, 1, 2, 5, 1, 1, 4, 2, 1, 3]
FOLDS = [0, 1, 2, 2, 0, 1, 0, 1, 2, 0, 1]
HOLDOUT_ROWS = [1, 3, 6, 7, 10]


def parametrize_algorithms(name: str, description: str) -> pytest.MarkDecorator:
    """Parametrize a check over `clause`, with one case for stacking and one for blending."""
    cases = [
        define_case_param(
            f"{clause}/{name}", clause, algorithms=[algorithm], description=description
        )
        for algorithm, clause in MAIN_CLAUSES.items()
    ]
    return pytest.mark.parametrize("clause", cases)


def get_split_params(estimator: Estimator) -> dict[str, Any]:
    """Return the parameter with which the implementation selects its folds or held-out rows."""
    name, value = ("cv", 4) if estimator.algorithm == "stacking" else ("validation_fraction", 0.4)
    return {name: estimator.get_nearest_value(name, value)}


def get_explicit_cv(estimator: Estimator, fold_count: int) -> int:
    """Return the `cv` that goes with explicit folds. If it is declared, it must be their count."""
    is_declared = estimator.capabilities.is_declared("cv")
    return fold_count if is_declared else int(estimator.get_nearest_value("cv", fold_count))


@parametrize_algorithms(
    "memorising-member", "The final estimator is fitted to in-sample predictions."
)
def test_final_regressor_uses_out_of_sample_predictions(estimator: Estimator, clause: str) -> None:
    skip_unless_declared(estimator, "learners")
    x = np.arange(40)
    model = estimator.fit(x, 1 + x * x % 11, learners=["memory"], **get_split_params(estimator))
    summary = 'expected a constant model, because the learner "memory" predicts 0 out of sample'
    assert_output(model, x, np.full(40, model.predict_raw([-1])[0]), summary)


@parametrize_algorithms(
    "noise-is-not-learned",
    "In-sample predictions give an overfitted base estimator a large weight.",
)
def test_random_targets_are_not_reproduced(estimator: Estimator, clause: str) -> None:
    # This case works with any learners. A linear model fitted to out-of-sample predictions of
    # random targets has slopes near 0. Reproducing the targets is about 9 standard errors from
    # that, so the false positive rate is far below 1e-6.
    task = estimator.get_nearest_value("task", "regression")
    if task == "classification" and estimator.capabilities.is_declared("final_learner"):
        estimator.raise_unsupported_error(
            'needs task="regression"', missing_capability='task="regression"'
        )
    x, y = np.arange(600), make_rng(0).randint(2, size=600)
    model = estimator.fit(x, y, task=task, **get_split_params(estimator))
    if task == "classification" and not model.has_output("proba"):
        estimator.raise_unsupported_error(
            "the model has no predict_proba", missing_capability="the model's predict_proba"
        )
    actual = model.predict_proba(x)[:, 1] if task == "classification" else model.predict_raw(x)
    slope = actual[y == 1].mean() - actual[y == 0].mean()
    if slope > 0.75:
        raise MismatchError(
            f"target leakage: the predictions have slope {slope:.3f} on random training targets",
            lines=[f"the mean predictions for y = 1 and y = 0 differ by {slope:.3f}; limit 0.75"],
        )


@parametrize_algorithms("labels-are-unseen", "The final classifier is fitted to in-sample labels.")
def test_final_classifier_uses_out_of_sample_labels(estimator: Estimator, clause: str) -> None:
    # The learner "memory" predicts the label of a training row, and 0 for any other row.
    skip_unless_declared(estimator, "learners", "final_learner")
    x = np.arange(40)
    params = {"learners": ["memory"], "final_learner": "memory", **get_split_params(estimator)}
    model = estimator.fit(x, x % 2, task="classification", **params)
    positive_count = model.predict_labels(x[1::2]).sum()
    if positive_count > 0 and model.predict_labels([-1])[0] == 0:
        raise MismatchError(
            f"target leakage: {positive_count:g} training rows are predicted as class 1",
            model=model,
            lines=['"memory" predicts 0 out of sample, so no second-level training feature is 1'],
        )


@define_case("stacking.out-of-fold/opposite-neighbours", algorithms=["stacking"])
def test_slope_is_negative_for_anticorrelated_out_of_fold_predictions(estimator: Estimator) -> None:
    """The final estimator is fitted to in-sample predictions, and has slope +1 instead of -1."""
    skip_unless_declared(estimator, "learners")
    x, y = [0, 10, 1, 11], [0, 1, 1, 0]
    model = estimator.fit(x, y, cv=get_explicit_cv(estimator, 2), folds=[0, 0, 1, 1])
    actual = model.predict_raw(x)
    if (slope := actual[[1, 2]].mean() - actual[[0, 3]].mean()) > 0.01:
        raise MismatchError(
            f"the final estimator has slope {slope:.3g} on the base prediction; expected -1",
            model=model,
            lines=["the out-of-fold predictions are [1, 0, 0, 1], which equals 1 - y"],
            query=np.reshape(x, (-1, 1)),
            expected=1 - np.array(y),
            actual=actual,
        )


@define_case("stacking.out-of-fold/any-folds", algorithms=["stacking"], explore=True)
@settings(
    deadline=None,
    database=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
@given(y=st.lists(st.integers(-50, 50), min_size=4, max_size=20), data=st.data())
def test_features_are_out_of_fold_on_generated_folds(
    estimator: Estimator, y: list[int], data: st.DataObject
) -> None:
    """For some folds, a row's second-level feature is not the mean target of the other folds."""
    skip_unless_declared(estimator, "learners", "final_learner")
    cv = estimator.get_nearest_value("cv", data.draw(st.integers(2, 4)))
    folds = np.array(data.draw(st.permutations([row % cv for row in range(len(y))])))
    params = {"learners": ["mean"], "final_learner": "centre"}
    model = estimator.fit(np.arange(len(y)), y, cv=cv, folds=folds.tolist(), **params)
    features = [np.mean(y, where=folds != fold) for fold in folds]
    summary = f"with cv={cv}, the prediction is not the mean of the out-of-fold target means"
    assert_output(model, [0], [np.mean(features)], summary)


def predict_nearest_target(x: float, training_rows: Sequence[int]) -> int:
    return TARGETS[min(training_rows, key=lambda row: abs(POINTS[row] - x))]


def solve_least_squares(
    features: dict[int, int], weights: Sequence[int]
) -> tuple[Fraction, Fraction]:
    """Return the exact weighted least-squares intercept and slope. `features` is keyed by row."""

    def compute_mean(values: dict[int, Any]) -> Fraction:
        total = sum(weights[row] * value for row, value in values.items())
        return Fraction(total) / sum(weights[row] for row in values)

    feature_mean = compute_mean(features)
    target_mean = compute_mean({row: TARGETS[row] for row in features})
    centered = {row: value - feature_mean for row, value in features.items()}
    covariance = compute_mean({row: value * TARGETS[row] for row, value in centered.items()})
    slope = covariance / compute_mean({row: value**2 for row, value in centered.items()})
    return target_mean - slope * feature_mean, slope


def assert_final_linear_model(
    estimator: Estimator, holdout_sets: list[list[int]], weights: list[int] | None, **params: Any
) -> None:
    """Assert a linear fit to the out-of-sample nearest-neighbor predictions of `holdout_sets`."""
    skip_unless_declared(estimator, "learners", "final_learner")
    model = estimator.fit(POINTS, TARGETS, sample_weight=weights, **params)
    all_rows = range(len(POINTS))
    training_sets = [[row for row in all_rows if row not in holdout] for holdout in holdout_sets]
    features = {
        row: predict_nearest_target(POINTS[row], training_rows)
        for holdout, training_rows in zip(holdout_sets, training_sets)
        for row in holdout
    }
    intercept, slope = solve_least_squares(features, weights or [1] * len(POINTS))

    def compute_predictions(row_sets: Sequence[Sequence[int]]) -> list[float]:
        means = [np.mean([predict_nearest_target(x, rows) for rows in row_sets]) for x in POINTS]
        return [float(intercept) + float(slope) * float(mean) for mean in means]

    assert_output_in(
        model,
        POINTS,
        {
            "with the base estimator refitted": compute_predictions([all_rows]),
            "without refitting": compute_predictions(training_sets),
        },
        "the final estimator is not the least-squares fit to the out-of-sample predictions",
        lines=[
            f"second-level feature of each row: {dict(sorted(features.items()))}",
            f"least squares gives {intercept} + {slope} * feature",
        ],
    )


def assert_fit_to_explicit_folds(estimator: Estimator, weights: list[int] | None) -> None:
    fold_rows = [[row for row in range(len(FOLDS)) if FOLDS[row] == fold] for fold in range(3)]
    cv = get_explicit_cv(estimator, 3)
    assert_final_linear_model(estimator, fold_rows, weights, cv=cv, folds=FOLDS)


@define_case(
    "stacking.prediction/given-folds", algorithms=["stacking"], clauses=["stacking.out-of-fold"]
)
def test_prediction_matches_explicit_folds(estimator: Estimator) -> None:
    """Out-of-fold predictions are misindexed, or prediction uses the models of only one fold."""
    assert_fit_to_explicit_folds(estimator, None)


@define_case("stacking.final/row-weights", algorithms=["stacking"])
def test_final_estimator_receives_sample_weight(estimator: Estimator) -> None:
    """`sample_weight` is not passed to the final estimator."""
    assert_fit_to_explicit_folds(estimator, WEIGHTS)


@define_case("blending.held-out/given-rows", algorithms=["blending"])
def test_prediction_matches_explicit_holdout(estimator: Estimator) -> None:
    """Base estimators are fitted to held-out rows, or the final estimator to the other rows."""
    assert_final_linear_model(estimator, [HOLDOUT_ROWS], None, holdout=HOLDOUT_ROWS)


@define_case("blending.held-out/row-weights", algorithms=["blending"], clauses=["stacking.final"])
def test_final_estimator_receives_holdout_weights(estimator: Estimator) -> None:
    """The weights of the held-out rows are not passed to the final estimator."""
    assert_final_linear_model(estimator, [HOLDOUT_ROWS], WEIGHTS, holdout=HOLDOUT_ROWS)


@define_case("stacking.final/rows-and-columns-line-up", algorithms=list(MAIN_CLAUSES))
def test_second_level_features_align_with_targets(estimator: Estimator) -> None:
    """Second-level rows or columns are permuted, or the base predictions are only averaged."""
    skip_unless_declared(estimator, "learners", "final_learner")
    X = np.array([[row, row * row % 37] for row in range(36)])
    learners = ["column_0", "column_1"]
    model = estimator.fit(X, 1 + X @ [2, -3], learners=learners, **get_split_params(estimator))
    summary = "with base predictions x0 and x1, the model does not recover y = 1 + 2 * x0 - 3 * x1"
    assert_output(model, [[0, 0], [10, 1], [1, 10]], [1, 18, -27], summary)


@define_case("stacking.final/classes-line-up", algorithms=list(MAIN_CLAUSES))
def test_second_level_features_align_with_labels(estimator: Estimator) -> None:
    """Second-level rows are misaligned with the labels, or the base classifiers only vote."""
    skip_unless_declared(estimator, "learners", "final_learner")
    x = np.arange(150) * 7 // 4 % 3
    params = {"learners": ["column_0"], "final_learner": "nearest", **get_split_params(estimator)}
    model = estimator.fit(x, (x + 1) % 3, task="classification", **params)
    summary = "the final estimator does not learn the label (base prediction + 1) % 3"
    assert_output(model, [0, 1, 2], [1, 2, 0], summary)


@define_case("stacking.final/member-weights", algorithms=list(MAIN_CLAUSES))
def test_base_estimators_receive_sample_weight(estimator: Estimator) -> None:
    """`sample_weight` is not passed to the base estimators."""
    skip_unless_declared(estimator, "learners", "final_learner")
    y = np.array([5.0] * 19 + [1000.0])
    params = {"learners": ["mean"], "final_learner": "column_0", **get_split_params(estimator)}
    model = estimator.fit(np.arange(20), y, sample_weight=np.where(y < 10, 1, 1e-12), **params)
    summary = "expected 5, because the only other target, 1000, has sample_weight 1e-12"
    assert_output(model, [0], [5], summary)


@define_case("stacking.out-of-fold/sizes", algorithms=["stacking"], clauses=["stacking.final"])
def test_training_row_counts_match_cv(estimator: Estimator) -> None:
    """Base estimators are fitted to only one fold, `cv` is ignored, or rows are dropped."""
    skip_unless_declared(estimator, "learners", "final_learner")
    x, params = np.arange(43), get_split_params(estimator)
    model = estimator.fit(x, x, learners=["mean"], final_learner="size", **params)
    summary = "the final estimator is not fitted to exactly 43 rows"
    assert_output(model, [0], [43], summary, clause="stacking.final")
    if estimator.capabilities.is_declared("cv"):
        x = np.arange(12 * params["cv"])
        model = estimator.fit(x, x, learners=["size"], final_learner="centre", **params)
        actual = model.predict_raw([0])[0]
        # Unequal folds reduce the mean slightly. Changing cv by 1 changes it by at least 2.
        if not len(x) - 13.5 <= actual <= len(x) - 11.999:
            raise MismatchError(
                f"with cv={params['cv']} and {len(x)} rows, base estimators are fitted to "
                f"{actual:g} rows on average; expected {len(x) - 12}"
            )


@define_case("blending.held-out/sizes", algorithms=["blending"])
def test_training_row_counts_match_validation_fraction(estimator: Estimator) -> None:
    """The training and held-out sets overlap, omit rows, or are swapped."""
    skip_unless_declared(estimator, "learners", "final_learner")
    x, params = np.arange(40), get_split_params(estimator)
    model = estimator.fit(x, x, learners=["mean"], final_learner="size", **params)
    holdout_count = model.predict_raw([0])[0]
    fraction = params["validation_fraction"]
    is_declared = estimator.capabilities.is_declared("validation_fraction")
    if is_declared and abs(holdout_count - 40 * fraction) > 1:
        raise MismatchError(
            f"with validation_fraction={fraction:g}, the final estimator is fitted to "
            f"{holdout_count:g} of 40 rows; expected {40 * fraction:g}"
        )
    model = estimator.fit(x, x, learners=["size"], final_learner="centre", **params)
    summary = f"base estimators are not fitted to the {40 - holdout_count:g} rows not held out"
    assert_output(model, [0], [40 - holdout_count], summary)


@define_case("stacking.out-of-fold/leave-one-out", algorithms=["stacking"])
def test_cv_can_equal_row_count(estimator: Estimator) -> None:
    """A `cv` equal to the row count is rejected, or produces an empty fold."""
    skip_unless_declared(estimator, "learners", "final_learner")
    model = estimator.fit(range(7), range(7), learners=["size"], final_learner="centre", cv=7)
    assert_output(model, [0], [6], "with cv=7 and 7 rows, base estimators are not fitted to 6 rows")


@define_case("blending.held-out/most-rows-or-one", algorithms=["blending"], allows_rejection=True)
def test_holdout_size_matches_extreme_fractions(estimator: Estimator) -> None:
    """A `validation_fraction` above 0.5 duplicates rows, or one held-out row is an error."""
    skip_unless_declared(estimator, "learners", "final_learner")
    x = np.arange(32)
    for holdout_count in (28, 1):
        params = {"final_learner": "size", "validation_fraction": holdout_count / 32}
        model = estimator.fit(x, x, learners=["mean"], **params)
        summary = f"the final estimator is not fitted to {holdout_count} of the 32 rows"
        assert_output(model, [0], [holdout_count], summary)
