"""Logistic regression and the linear SVM, on inputs whose optimum has a closed form."""

import math
from typing import Any

import numpy as np
import pytest
from numpy.typing import ArrayLike

from boostcheck.contract import Array, tolerances
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.contract.tolerances import SOLVER_TOLERANCE
from boostcheck.datasets.grids import make_sign_grid
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError

LOGISTIC = ("logistic_regression",)
SVM = ("linear_svm",)


def predict_log_odds(model: FittedModel, rows: ArrayLike) -> Array:
    """Return the score of each class from 1, minus the score of class 0."""
    if model.has_output("proba"):
        scores = np.log(np.maximum(model.predict_proba(rows), 1e-300))
    elif model.y.max() == 1:
        return predict_decision_scores(model, rows)[:, None]
    else:
        model.estimator.raise_unsupported_error(
            "the model has no predict_proba", "the model's predict_proba"
        )
    return np.array(scores[:, 1:] - scores[:, :1])


def predict_decision_scores(model: FittedModel, rows: ArrayLike) -> Array:
    if not model.has_output("predict_raw"):
        model.estimator.raise_unsupported_error(
            "the model has no predict_raw", "the model's predict_raw"
        )
    return model.predict_raw(rows)


def assert_optimal_scores(actual: Array, expected: Any, explanation: str) -> None:
    if not tolerances.is_close(actual, expected, SOLVER_TOLERANCE):
        previews = [np.round(values, 4).tolist() for values in (expected, actual)]
        raise MismatchError(
            f"the scores differ from the objective's minimizer by more than {SOLVER_TOLERANCE}",
            lines=[explanation, "expected {}, actual {}".format(*previews)],
        )


def assert_decision_boundary(model: FittedModel, rows: list[Any], summary: str) -> None:
    """Assert that the labels of `rows`, pairs that bracket the boundary, are 0, 1, 0, 1, ..."""
    if model.has_output("predict"):
        labels = model.predict_labels(rows)
    else:
        labels = (predict_decision_scores(model, rows) > 0).astype(np.float64)
    expected = [0, 1] * (len(rows) // 2)
    if labels.tolist() != expected:
        lines = [f"at {rows}: expected labels {expected}, actual {labels.astype(int).tolist()}"]
        raise MismatchError(summary, lines=lines)


@define_case("logistic.objective/two-points", algorithms=LOGISTIC)
def test_logistic_scores_match_closed_form(estimator: Estimator) -> None:
    """The intercept is regularized or omitted, `C` is inverted, or the loss is averaged."""
    model = estimator.fit([1, 3], [0, 1], C=2 * math.log(3))
    assert_optimal_scores(
        predict_log_odds(model, [1, 2, 3]),
        math.log(3) * np.array([[-1], [0], [1]]),
        "the score is w * (x - 2) with w = 2 C / (1 + exp(w)), so C = 2 ln 3 gives w = ln 3",
    )


@pytest.mark.parametrize(
    "variant",
    [
        define_case_param(
            f"logistic.objective/{name}", variant, algorithms=LOGISTIC, description=description
        )
        for name, variant, description in [
            ("stationary", (2, None), "The solver does not converge, or the penalty is not L2."),
            ("row-weights", (2, [1, 3, 2] * 4), "`sample_weight` is ignored or rescaled."),
            ("three-classes", (3, None), "Classes are fitted one-vs-rest."),
        ]
    ],
)
def test_logistic_solution_is_stationary(estimator: Estimator, variant: Any) -> None:
    class_count, weights = variant
    X = np.array([[row / 4 - 1, row * row % 5 / 2] for row in range(12)])
    y = np.array([0, 0, 0, 1, 0, 0, 2, 1, 1, 2, 2, 1]).clip(max=class_count - 1)
    C = estimator.get_nearest_value("C", 0.5)
    model = estimator.fit(X, y, C=C, sample_weight=weights)
    odds = np.exp(np.column_stack([np.zeros(12), predict_log_odds(model, X)]))
    residuals = np.eye(class_count)[y] - odds / odds.sum(axis=1, keepdims=True)
    negative_gradients = C * np.column_stack([np.ones(12), X]).T * (weights or 1) @ residuals
    expected = negative_gradients[:, 1:] - (negative_gradients[:, :1] if class_count > 2 else 0)
    intercepts, *unit_scores = predict_log_odds(model, [[0, 0], [1, 0], [0, 1]])
    actual = np.array([np.zeros(class_count - 1), *(np.array(unit_scores) - intercepts)])
    explanation = "at the minimum, C * sum(weight * (y - p) * (1, x)) equals (0, coefficients)"
    assert_optimal_scores(actual, expected, explanation)


@pytest.mark.parametrize(
    "predict_scores",
    [
        define_case_param(
            f"{clause}/more-features-than-rows",
            predict_scores,
            algorithms=algorithms,
            description="The dual or reduced problem of wide data has another solution.",
        )
        for clause, algorithms, predict_scores in [
            ("logistic.objective", LOGISTIC, predict_log_odds),
            ("svm.objective", SVM, predict_decision_scores),
        ]
    ],
)
def test_scores_are_invariant_to_embedding(estimator: Estimator, predict_scores: Any) -> None:
    X = np.array([[0, 0, 1], [1, 2, 0], [2, 0, 0], [3, 1, 2], [2, 3, 3], [1, 1, 1.5]])
    y, C = [0, 0, 1, 1, 1, 0], estimator.get_nearest_value("C", 0.5)
    wide_X = X @ make_sign_grid(4).T[:3] / 4
    expected = predict_scores(estimator.fit(X, y, C=C), X)
    actual = predict_scores(estimator.fit(wide_X, y, C=C), wide_X)
    explanation = "an orthonormal map of 3 features into 16 changes neither scores nor penalty"
    assert_optimal_scores(actual, expected, explanation)


@define_case("logistic.objective/boundary-follows-c", algorithms=LOGISTIC)
def test_logistic_boundary_depends_on_c(estimator: Estimator) -> None:
    """`C` is ignored or inverted, or the loss is averaged. The case uses only labels."""
    model = estimator.fit([-1, -1, 1], [0, 0, 1], C=math.log(3) / 2)
    summary = "with C = ln(3) / 2, the decision boundary is not at x = 1"
    assert_decision_boundary(model, [0.9, 1.1], summary)


@define_case("logistic.objective/a-score-for-each-class", algorithms=LOGISTIC)
def test_multiclass_scores_are_in_class_order(estimator: Estimator) -> None:
    """The raw scores of three classes are flattened, or their columns are permuted."""
    centroids, expected = 4 * np.eye(3), [2, 0, 1, 0]
    model = estimator.fit(np.tile(centroids, (4, 1)), [0, 1, 2] * 4)
    scores = np.array(model.get_attribute("predict_raw", centroids[expected]), dtype=object)
    labels = scores.argmax(axis=1) if scores.ndim == 2 else scores
    if labels.tolist() != expected:
        raise MismatchError(
            f"the argmax of predict_raw at the class centroids is {labels.tolist()!r:.60}; "
            f"expected {expected}",
            lines=[f"scores at the centroids of classes {expected}: {scores.tolist()!r:.200}"],
        )


@pytest.mark.parametrize(
    "variant",
    [
        define_case_param(f"svm.objective/{name}", variant, algorithms=SVM, description=description)
        for name, variant, description in [
            (
                "widest-margin",
                (1.0, None, 1.0),
                "The intercept is regularized, or the hinge loss is squared.",
            ),
            (
                "soft-margin",
                (0.1, None, 0.5),
                "`C` is ignored or inverted, or the loss is averaged.",
            ),
            ("row-weights", (1.0, [0.1] * 4, 0.5), "`sample_weight` is ignored or rescaled."),
        ]
    ],
)
def test_svm_scores_match_closed_form(estimator: Estimator, variant: Any) -> None:
    C, weights, slope = variant
    model = estimator.fit([0, 1, 3, 4], [0, 0, 1, 1], C=C, sample_weight=weights)
    assert_optimal_scores(
        predict_decision_scores(model, [0, 2, 4]),
        [-2 * slope, 0, 2 * slope],
        "the margin is at x = 1 and 3 if C * weight >= 0.5, and at x = 0 and 4 if it is 0.1",
    )


@define_case("svm.objective/far-rows-have-no-say", algorithms=SVM)
def test_svm_boundary_depends_only_on_support_vectors(estimator: Estimator) -> None:
    """Rows outside the margin affect the boundary, as with log loss or squared error."""
    X = [[0, 0], [2, 2], [3, 2], [2, 5], [6, 6], [9, 4]]
    model = estimator.fit(X, [0, 1, 1, 1, 1, 1])
    rows = [[0.95, 0.95], [1.05, 1.05], [2.9, -1.1], [3.1, -0.9]]
    summary = "with support vectors (0, 0) and (2, 2), the decision boundary is not x0 + x1 = 2"
    assert_decision_boundary(model, rows, summary)


@define_case("svm.objective/boundary-follows-c", algorithms=SVM)
def test_svm_boundary_depends_on_c(estimator: Estimator) -> None:
    """`C` is ignored or inverted. The case uses only labels."""
    model = estimator.fit([0, 0, 2], [0, 0, 1], C=0.375)
    summary = "with C=0.375, expected the score 2 * C * x - 1 and the boundary at x = 4/3"
    assert_decision_boundary(model, [1.28, 1.39], summary)


@define_case("svm.objective/boundary-follows-weights", algorithms=SVM)
def test_svm_boundary_depends_on_sample_weight(estimator: Estimator) -> None:
    """`sample_weight` is ignored or rescaled. The case uses only labels."""
    model = estimator.fit([0, 2], [0, 1], sample_weight=[0.75, 0.375])
    summary = "with sample_weight=[0.75, 0.375], expected the decision boundary at x = 4/3"
    assert_decision_boundary(model, [1.28, 1.39], summary)
