"""Linear regression by QR factorization: the default final learner of a stacked regression.

Modified Gram-Schmidt avoids the normal equations, which would square the condition number.
"""

import math

from boostref.algorithms.learners.linear import LinearModel, build_design_matrix
from boostref.algorithms.learners.linear_algebra import (
    Matrix,
    add_scaled_vector,
    compute_dot_product,
    orthogonalize_vector,
    solve_upper_triangular,
)
from boostref.core.numerics import RANK_TOLERANCE
from boostref.core.types import Column, Table, Vector
from boostref.validation import validate_parameters
from boostref.validation.numeric import read_numeric_dataset


@validate_parameters
def linear_regression(X: Table, y: Vector, *, sample_weight: Vector | None = None) -> LinearModel:
    """Fit the linear function of least weighted squared error.

    A column that depends linearly on the intercept and the earlier columns gets slope 0.

    Args:
        X: The numeric features, one row for each example.
        y: The target of each row.
        sample_weight: The weight of each row; 1 by default.

    >>> linear_regression([[0], [1], [2]], [1, 3, 5]).predict([[10]]).round(9)
    array([21.])
    """
    dataset = read_numeric_dataset(X, y, sample_weight, classify=False)
    medians, design = build_design_matrix(dataset)
    scales = [math.sqrt(weight) for weight in dataset.weights]
    offset = dataset.targets[0]  # Subtracted so that a large offset causes no cancellation.
    coefficients = solve_least_squares(
        [[scale * value for scale, value in zip(scales, column)] for column in design],
        [scale * (target - offset) for scale, target in zip(scales, dataset.targets)],
    )
    coefficients[0] += offset
    return LinearModel(dataset.schema, None, medians, (tuple(coefficients),))


def solve_least_squares(columns: Matrix, targets: Column) -> Column:
    """Return the coefficients of the combination of `columns` that is closest to `targets`.

    The independent columns are factorized as Q * R, with orthogonal columns in Q and a unit
    diagonal in R. That takes rows * columns * rank operations.
    """
    independent_indices: list[int] = []
    basis: Matrix = []
    squared_norms: Column = []
    r_columns: Matrix = []
    for index, column in enumerate(columns):
        if len(basis) == len(targets):  # The basis spans every further column.
            break
        remainder, coordinates = orthogonalize_vector(column, basis, squared_norms)
        squared_norm = compute_dot_product(remainder, remainder)
        if squared_norm > RANK_TOLERANCE * compute_dot_product(column, column):
            independent_indices.append(index)
            basis.append(remainder)
            squared_norms.append(squared_norm)
            r_columns.append([*coordinates, 1.0])

    # A second pass, over the residuals, corrects the rounding error of the first.
    residuals, target_coordinates = orthogonalize_vector(targets, basis, squared_norms)
    _, corrections = orthogonalize_vector(residuals, basis, squared_norms)
    target_coordinates = add_scaled_vector(target_coordinates, 1.0, corrections)
    solution = dict(zip(independent_indices, solve_upper_triangular(r_columns, target_coordinates)))
    return [solution.get(index, 0.0) for index in range(len(columns))]
