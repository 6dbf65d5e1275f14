"""Logistic regression: class probabilities from linear scores, fitted by least log loss.

The objective is that of scikit-learn's `LogisticRegression`, and Newton's method minimizes it.
"""

import math
from dataclasses import dataclass

import numpy as np

from boostref.algorithms.learners.linear import (
    LinearModel,
    build_design_matrix,
    expand_coefficients,
    get_class_scores,
    reduce_design_matrix,
)
from boostref.algorithms.learners.linear_algebra import Matrix, add_scaled_vector, sum_other_values
from boostref.algorithms.learners.newton_method import (
    Objective,
    RowHessian,
    minimize_objective,
    split_coefficients,
)
from boostref.core.losses.log_loss import compute_softmax
from boostref.core.types import Array, Column, Table, Vector
from boostref.validation import validate_parameters
from boostref.validation.numeric import read_numeric_dataset


@validate_parameters
def logistic_regression(
    X: Table, y: Vector, *, C: float = 1.0, sample_weight: Vector | None = None
) -> "LogisticModel":
    """Fit L2-regularized logistic regression. The penalty keeps it finite on separable classes.

    Clause logistic.objective: the model minimizes C times the weighted sum of the rows' log
    losses, plus half the sum of the squared slopes. Intercepts are not penalized. Two classes
    have one linear score, the log odds of the second; K >= 3 classes have K, joined by softmax.

    Args:
        X: The numeric features, one row for each example.
        y: The label of each row.
        C: The multiplier of the loss, and so the inverse strength of the L2 penalty.
            scikit-learn `C`.
        sample_weight: The weight of each row; 1 by default. A weight of w counts as w rows,
            whatever the sum of the weights.

    >>> logistic_regression([[4], [6]], [0, 1], C=2 * math.log(3)).predict_proba([[6]])
    array([[0.25, 0.75]])
    """
    dataset = read_numeric_dataset(X, y, sample_weight, classify=True)
    class_count = len(dataset.classes or ())
    score_count = 1 if class_count == 2 else class_count
    medians, design = build_design_matrix(dataset)
    basis, design = reduce_design_matrix(design)
    costs = [C * weight for weight in dataset.weights]
    objective = Objective(design, dataset.targets, costs, RowLogLoss(class_count))
    coefficients = split_coefficients(
        objective, minimize_objective(objective, [0.0] * score_count * len(design))
    )
    if class_count > 2:
        coefficients = remove_common_shift(coefficients)
    expanded = tuple(expand_coefficients(part, basis, len(medians)) for part in coefficients)
    return LogisticModel(dataset.schema, dataset.classes, medians, expanded)


@dataclass(frozen=True)
class RowLogLoss:
    """The log loss of one row, over `class_count` classes."""

    class_count: int

    def evaluate_row(self, target: float, scores: Column) -> tuple[float, Column, RowHessian]:
        """Return -ln p[y], the gradient p[k] - [k = y], and the hessian p[k] * ([k = j] - p[j]).

        y is `target`, and p is the softmax of `scores`. 1 - p is computed as the sum of the other
        probabilities, which avoids cancellation near p = 1.
        """
        class_scores = get_class_scores(scores, self.class_count)
        p = compute_softmax(class_scores)
        complements = sum_other_values(p)
        max_index = class_scores.index(max(class_scores))
        log_max_probability = math.log1p(-complements[max_index])
        loss = class_scores[max_index] - class_scores[int(target)] - log_max_probability
        indices = range(self.class_count - len(scores), self.class_count)
        gradient = [-complements[k] if k == target else p[k] for k in indices]
        diagonal = [p[k] * complements[k] for k in indices]
        return loss, gradient, RowHessian(diagonal, factors=[p[k] for k in indices])


def remove_common_shift(coefficients: Matrix) -> Matrix:
    """Return the classes' `coefficients` with mean slopes of 0 and a last intercept of 0.

    Adding one function to every class's score changes no probability. Of all such shifts, these
    slopes have the least penalty, and the intercept is a convention.
    """
    shift = [math.fsum(values) / len(values) for values in zip(*coefficients)]
    shift[0] = coefficients[-1][0]
    return [add_scaled_vector(part, -1.0, shift) for part in coefficients]


class LogisticModel(LinearModel):
    """A linear classifier whose scores are log odds."""

    def predict_proba(self, X: Table) -> Array:
        """Return the probability of each class for each row of `X`."""
        class_count = len(self.classes or ())
        probabilities = [
            compute_softmax(get_class_scores(scores, class_count))
            for scores in self.compute_scores(X)
        ]
        return np.array(probabilities).reshape(-1, class_count)
