"""The linear soft-margin support vector machine (Cortes and Vapnik, 1995).

Newton's method needs a differentiable loss, so the hinge loss is smoothed. The smoothing width is
then repeatedly divided by 10, and each fit starts from the previous solution.
"""

import math
from dataclasses import dataclass

from boostref.algorithms.learners.linear import (
    LinearModel,
    build_design_matrix,
    expand_coefficients,
    reduce_design_matrix,
)
from boostref.algorithms.learners.linear_algebra import Matrix
from boostref.algorithms.learners.newton_method import Objective, RowHessian, minimize_objective
from boostref.core.numerics import HINGE_SMOOTHING_DIGITS, MAX_HINGE_SMOOTHING_DIGITS
from boostref.core.types import Column, Table, Vector
from boostref.validation import validate_parameters
from boostref.validation.numeric import read_numeric_dataset

MAX_FEATURE_SCALE = 1e10
"""The largest sqrt(cost) * feature magnitude at which float64 resolves the margin."""


@validate_parameters
def linear_svm(
    X: Table, y: Vector, *, C: float = 1.0, sample_weight: Vector | None = None
) -> LinearModel:
    """Fit a soft-margin SVM; for three classes or more, one for each against all the rest.

    Clause svm.objective: with the two classes called -1 and +1, the linear score f minimizes C
    times the weighted sum of max(0, 1 - y * f(x)), plus half the sum of the squared slopes. The
    intercept is not penalized. The predicted label is the sign of the score.

    Args:
        X: The numeric features, one row for each example.
        y: The label of each row.
        C: The multiplier of the loss, and so the inverse strength of the L2 penalty.
            scikit-learn `C`.
        sample_weight: The weight of each row; 1 by default. A weight of w counts as w rows,
            whatever the sum of the weights.

    >>> linear_svm([[0], [1], [3], [4]], [0, 0, 1, 1]).predict_raw([[1], [4]]).round(6)
    array([-1.,  2.])
    """
    dataset = read_numeric_dataset(X, y, sample_weight, classify=True)
    class_count = len(dataset.classes or ())
    medians, design = build_design_matrix(dataset)
    costs = [C * weight for weight in dataset.weights]
    widths = get_smoothing_widths(design, costs) if class_count > 1 else []
    basis, design = reduce_design_matrix(design)
    expanded = []
    for class_index in [1] if class_count == 2 else range(class_count):
        signs = [1.0 if target == class_index else -1.0 for target in dataset.targets]
        coefficients = [0.0] * len(design)
        for width in widths:
            objective = Objective(design, signs, costs, SmoothedHingeLoss(width))
            coefficients = minimize_objective(objective, coefficients)
        expanded.append(expand_coefficients(coefficients, basis, len(medians)))
    return LinearModel(dataset.schema, dataset.classes, medians, tuple(expanded))


def get_smoothing_widths(design: Matrix, costs: Column) -> Column:
    """Return the decreasing smoothing widths for `design` and the rows' `costs`, starting at 1.

    A width shifts the margin by about width * sqrt(cost) * feature magnitude. The last width keeps
    that shift near 10**-HINGE_SMOOTHING_DIGITS.
    """
    max_magnitude = max(abs(value) for column in design[1:] for value in column)
    feature_scale = math.sqrt(max(costs)) * max_magnitude
    if feature_scale > MAX_FEATURE_SCALE:
        raise ValueError(
            f"sqrt(C * sample_weight) times the spread of X is {feature_scale:.3g}, above the "
            f"limit of {MAX_FEATURE_SCALE:g}; rescale X, or lower C"
        )
    scale_digits = round(math.log10(max(feature_scale, 1)))
    max_exponent = min(MAX_HINGE_SMOOTHING_DIGITS, HINGE_SMOOTHING_DIGITS + scale_digits)
    return [0.1**exponent for exponent in range(max_exponent + 1)]


@dataclass(frozen=True)
class SmoothedHingeLoss:
    """The hinge loss of one row, smoothed over `width`."""

    width: float

    def evaluate_row(self, target: float, scores: Column) -> tuple[float, Column, RowHessian]:
        """Return the loss (z + sqrt(z**2 + `width`**2)) / 2, with its gradient and hessian.

        z is 1 - `target` * `scores`[0]. At width 0 the loss is the hinge max(0, z). For negative z
        it is written as a quotient, which avoids cancellation.
        """
        slack = 1 - target * scores[0]
        norm = math.hypot(slack, self.width)
        loss = (slack + norm) / 2 if slack > 0 else self.width**2 / (norm - slack) / 2
        hessian = RowHessian(diagonal=[(self.width / norm) ** 2 / norm / 2], factors=[0.0])
        return loss, [-target * loss / norm], hessian
