"""Newton's method for L2-regularized linear scores, with a backtracking line search.

It needs few steps however the features are scaled. With n rows, d features and K scores, the full
hessian would take (K * d)**3 operations to factorize. So only its K diagonal blocks are
factorized, in K * n * d**2 operations, and conjugate gradients account for the other blocks.
"""

import math
from dataclasses import dataclass
from typing import Protocol

from boostref.algorithms.learners.linear_algebra import (
    Matrix,
    add_scaled_vector,
    compute_dot_product,
    factorize_cholesky,
    solve_cholesky,
    sum_other_values,
)
from boostref.core.numerics import CONVERGENCE_TOLERANCE, MAX_RESIDUAL_FRACTION
from boostref.core.types import Column

MAX_NEWTON_STEPS = 1000
MAX_STEP_HALVINGS = 100
PRECONDITIONER_INTERVAL = 4
"""With several scores the blocks only precondition, so they are reused for this many steps."""


@dataclass(frozen=True)
class RowHessian:
    """The hessian of one row's loss in its K scores, stored in 2 * K numbers instead of K**2.

    Attributes:
        diagonal: The entries (k, k).
        factors: Any other entry (k, j) is -factors[k] * factors[j].
    """

    diagonal: Column
    factors: Column

    def multiply_vector(self, vector: Column) -> Column:
        """Return the hessian times `vector`."""
        other_sums = sum_other_values([factor * x for factor, x in zip(self.factors, vector)])
        return [
            entry * x - factor * other_sum
            for entry, x, factor, other_sum in zip(self.diagonal, vector, self.factors, other_sums)
        ]


class RowLoss(Protocol):
    """A twice differentiable loss of one row."""

    def evaluate_row(self, target: float, scores: Column) -> tuple[float, Column, RowHessian]:
        """Return the loss at `scores` for `target`, with its gradient and hessian in the scores."""


@dataclass(frozen=True)
class Objective:
    """The sum over the rows of cost * loss, plus half the sum of the squared slopes.

    Its argument is one list of coefficients: the intercept and slopes of each score in turn.

    Attributes:
        design: A column of ones for the intercept, and then the feature columns.
        targets: The target of each row.
        costs: The multiplier of each row's loss.
        loss: The loss of one row.
    """

    design: Matrix
    targets: Column
    costs: Column
    loss: RowLoss


def minimize_objective(objective: Objective, coefficients: Column) -> Column:
    """Return the coefficients that minimize `objective`, starting from `coefficients`."""
    value = evaluate_objective(objective, coefficients)
    score_count = len(coefficients) // len(objective.design)
    for step_index in range(MAX_NEWTON_STEPS):
        _, row_gradients, row_hessians = zip(*compute_row_losses(objective, coefficients))
        gradient = backpropagate_gradients(objective, list(row_gradients), coefficients)
        if score_count == 1 or step_index % PRECONDITIONER_INTERVAL == 0:
            factors = [
                factorize_cholesky(compute_hessian_block(objective, list(row_hessians), index))
                for index in range(score_count)
            ]
        step = solve_newton_system(objective, list(row_hessians), factors, gradient, value)
        # Twice the predicted decrease.
        squared_decrement = abs(compute_dot_product(step, gradient))
        if squared_decrement <= CONVERGENCE_TOLERANCE * value:
            return add_scaled_vector(coefficients, -1.0, step)
        for halving_count in range(MAX_STEP_HALVINGS):
            candidate = add_scaled_vector(coefficients, -(0.5**halving_count), step)
            candidate_value = evaluate_objective(objective, candidate)
            if candidate_value < value or candidate == coefficients:
                break
        if not candidate_value < value:
            return coefficients
        coefficients, value = candidate, candidate_value
    raise ValueError(
        f"Newton's method did not converge in {MAX_NEWTON_STEPS} steps; rescale X, or lower C"
    )


def evaluate_objective(objective: Objective, coefficients: Column) -> float:
    """Return the value of `objective` at `coefficients`."""
    losses = [loss for loss, _, _ in compute_row_losses(objective, coefficients)]
    squared_slopes = [
        compute_dot_product(part[1:], part[1:])
        for part in split_coefficients(objective, coefficients)
    ]
    return compute_dot_product(objective.costs, losses) + math.fsum(squared_slopes) / 2


def split_coefficients(objective: Objective, coefficients: Column) -> Matrix:
    """Return the part of `coefficients` that belongs to each score of `objective`."""
    size = len(objective.design)
    return [coefficients[start : start + size] for start in range(0, len(coefficients), size)]


def compute_scores(objective: Objective, coefficients: Column) -> Matrix:
    """Return the scores that `coefficients` give to each row of `objective`."""
    parts = split_coefficients(objective, coefficients)
    return [[compute_dot_product(part, row) for part in parts] for row in zip(*objective.design)]


def compute_row_losses(
    objective: Objective, coefficients: Column
) -> list[tuple[float, Column, RowHessian]]:
    """Return the loss, gradient and hessian of each row of `objective` at `coefficients`."""
    scores = compute_scores(objective, coefficients)
    return [objective.loss.evaluate_row(*pair) for pair in zip(objective.targets, scores)]


def backpropagate_gradients(
    objective: Objective, row_gradients: Matrix, coefficients: Column
) -> Column:
    """Return the gradient of `objective` at `coefficients`, from `row_gradients` in the scores."""
    gradient = []
    for part, score_gradients in zip(
        split_coefficients(objective, coefficients), zip(*row_gradients)
    ):
        weighted_gradients = [cost * value for cost, value in zip(objective.costs, score_gradients)]
        penalty_gradients = [0.0, *part[1:]]
        for column, penalty_gradient in zip(objective.design, penalty_gradients):
            gradient.append(compute_dot_product(column, weighted_gradients) + penalty_gradient)
    return gradient


def solve_newton_system(
    objective: Objective,
    row_hessians: list[RowHessian],
    factors: list[Matrix],
    gradient: Column,
    value: float,
) -> Column:
    """Solve hessian * step = `gradient` by preconditioned conjugate gradients.

    The hessian is that of `objective`, given by `row_hessians`, and `factors` are the Cholesky
    factors of its diagonal blocks. With a single score, the one block is the whole hessian and no
    iteration is needed. Otherwise, the smaller the predicted decrease relative to the objective's
    `value`, the more exactly the system is solved.
    """
    direction = solve_blocks(objective, factors, gradient)
    squared_residual = compute_dot_product(gradient, direction)
    # The softmax hessian is singular, so iterating on rounding error would amplify it.
    rounding_error = CONVERGENCE_TOLERANCE**2 * value
    if len(factors) == 1 or squared_residual <= rounding_error:
        return direction

    fraction = min(squared_residual / value, MAX_RESIDUAL_FRACTION)
    tolerance = max(fraction * squared_residual, rounding_error)
    step, residual = [0.0] * len(gradient), gradient
    for _ in range(2 * len(gradient)):  # Without rounding, len(gradient) iterations would suffice.
        product = multiply_by_hessian(objective, row_hessians, direction)
        curvature = compute_dot_product(direction, product)
        if curvature <= CONVERGENCE_TOLERANCE * squared_residual:
            break
        step_size = squared_residual / curvature
        step = add_scaled_vector(step, step_size, direction)
        residual = add_scaled_vector(residual, -step_size, product)
        preconditioned = solve_blocks(objective, factors, residual)
        previous_squared_residual = squared_residual
        squared_residual = compute_dot_product(residual, preconditioned)
        if squared_residual <= tolerance:
            break
        conjugation = squared_residual / previous_squared_residual
        direction = add_scaled_vector(preconditioned, conjugation, direction)
    return step


def compute_hessian_block(
    objective: Objective, row_hessians: list[RowHessian], score_index: int
) -> Matrix:
    """Return the lower triangle of the hessian of `objective` in the coefficients of one score.

    The score is at `score_index` in each of the `row_hessians`.
    """
    weights = [
        cost * hessian.diagonal[score_index] for cost, hessian in zip(objective.costs, row_hessians)
    ]
    block = []
    for index, column in enumerate(objective.design):
        weighted_column = [weight * value for weight, value in zip(weights, column)]
        entries = [
            compute_dot_product(weighted_column, other) for other in objective.design[: index + 1]
        ]
        if index > 0:  # The intercept is not penalized.
            entries[-1] += 1.0
        block.append(entries)
    return block


def solve_blocks(objective: Objective, factors: list[Matrix], right_side: Column) -> Column:
    """Solve for `right_side` with only the diagonal blocks, given by their Cholesky `factors`."""
    solution = []
    for factor, part in zip(factors, split_coefficients(objective, right_side)):
        solution += solve_cholesky(factor, part)
    return solution


def multiply_by_hessian(
    objective: Objective, row_hessians: list[RowHessian], direction: Column
) -> Column:
    """Return the hessian of `objective` times `direction`, from `row_hessians` in the scores."""
    gradient_changes = [
        hessian.multiply_vector(score_changes)
        for hessian, score_changes in zip(row_hessians, compute_scores(objective, direction))
    ]
    return backpropagate_gradients(objective, gradient_changes, direction)
