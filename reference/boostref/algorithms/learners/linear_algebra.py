"""The linear algebra of the linear learners: Gram-Schmidt and Cholesky, on lists."""

import itertools
import math
from collections.abc import Sequence

from boostref.core.numerics import MIN_REORTHOGONALIZED_FRACTION, RANK_TOLERANCE
from boostref.core.types import Column

type Matrix = list[Column]


def compute_dot_product(first: Sequence[float], second: Sequence[float]) -> float:
    """Return the inner product of `first` and `second`, over the length of the shorter."""
    total = 0.0
    for first_value, second_value in zip(first, second):
        total += first_value * second_value
    return total


def sum_other_values(values: Column) -> Column:
    """Return, for each of `values`, the sum of the others. Subtracting from the total would cancel.

    >>> sum_other_values([1.0, 1e-20])
    [1e-20, 1.0]
    """
    prefix_sums = list(itertools.accumulate(values, initial=0.0))
    suffix_sums = list(itertools.accumulate(reversed(values), initial=0.0))[::-1]
    return [prefix + suffix for prefix, suffix in zip(prefix_sums, suffix_sums[1:])]


def add_scaled_vector(vector: Column, scale: float, direction: Sequence[float]) -> Column:
    """Return `vector` + `scale` * `direction`."""
    return [value + scale * change for value, change in zip(vector, direction)]


def orthogonalize_vector(
    vector: Column, basis: Matrix, squared_norms: Column
) -> tuple[Column, Column]:
    """Subtract from `vector` its projection on each vector of `basis`: modified Gram-Schmidt.

    The vectors of `basis` are orthogonal and have the given `squared_norms`. Returns the
    remainder, and the multiple of each basis vector that was subtracted.

    >>> orthogonalize_vector([3.0, 1.0], [[1.0, 1.0]], [2.0])
    ([1.0, -1.0], [2.0])
    """
    coordinates = []
    for basis_vector, squared_norm in zip(basis, squared_norms):
        coordinates.append(compute_dot_product(vector, basis_vector) / squared_norm)
        vector = add_scaled_vector(vector, -coordinates[-1], basis_vector)
    return vector, coordinates


def compute_orthonormal_basis(vectors: Matrix) -> Matrix:
    """Return an orthonormal basis of the span of `vectors`.

    Each vector is orthogonalized twice, because cancellation leaves rounding errors in the first
    remainder. If the second pass halves the norm, the remainder was only rounding error.
    """
    basis: Matrix = []
    for vector in vectors:
        unit_norms = [1.0] * len(basis)
        first_remainder, _ = orthogonalize_vector(vector, basis, unit_norms)
        remainder, _ = orthogonalize_vector(first_remainder, basis, unit_norms)
        norm = math.hypot(*remainder)
        if norm > MIN_REORTHOGONALIZED_FRACTION * math.hypot(*first_remainder):
            basis.append([value / norm for value in remainder])
    return basis


def factorize_cholesky(lower_triangle: Matrix) -> Matrix:
    """Return L with L * L' equal to the symmetric matrix that has the given `lower_triangle`.

    A row that depends linearly on earlier rows gets an infinite pivot, so its unknown is 0.

    >>> factorize_cholesky([[4.0], [2.0, 2.0]])
    [[2.0], [1.0, 1.0]]
    """
    factor: Matrix = []
    for entries in lower_triangle:
        row: Column = []
        for entry, earlier_row in zip(entries, factor):
            row.append((entry - compute_dot_product(row, earlier_row)) / earlier_row[-1])
        pivot = entries[-1] - compute_dot_product(row, row)
        is_independent = pivot > RANK_TOLERANCE * entries[-1]
        factor.append([*row, math.sqrt(pivot) if is_independent else math.inf])
    return factor


def solve_cholesky(factor: Matrix, right_side: Column) -> Column:
    """Solve L * L' * x = `right_side`, where L is `factor`.

    >>> solve_cholesky([[2.0], [1.0, 1.0]], [8.0, 6.0])
    [1.0, 2.0]
    """
    intermediate: Column = []
    for row, value in zip(factor, right_side):
        intermediate.append((value - compute_dot_product(row, intermediate)) / row[-1])
    return solve_upper_triangular(factor, intermediate)


def solve_upper_triangular(lower_triangle: Matrix, right_side: Column) -> Column:
    """Solve L' * x = `right_side`, where L is `lower_triangle`."""
    solution = list(right_side)
    for index, row in reversed(list(enumerate(lower_triangle))):
        solution[index] /= row[-1]
        for earlier_index in range(index):
            solution[earlier_index] -= row[earlier_index] * solution[index]
    return solution
