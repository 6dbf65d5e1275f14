"""Gradient-based one-side sampling (GOSS): Ke et al. (2017), section 3.

Rows with small gradients are already well fitted and have little effect on the next split, so most
of them can be skipped. Those that are drawn are weighted to represent the skipped ones, or the sums
would be biased towards the badly fitted rows.
"""

from collections.abc import Sequence

from boostref.core.losses.base import Derivatives
from boostref.core.random import Generator, compute_sample_size
from boostref.core.types import Column, RowIndices


def sample_one_side(
    rows: RowIndices,
    derivatives: Sequence[Derivatives],
    top_rate: float,
    other_rate: float,
    rng: Generator,
) -> tuple[list[int], Column]:
    """Return one round's rows and each row's weight: Ke et al. (2017), Algorithm 2, GOSS.

    Clause histogram.goss-sample: with a = `top_rate` below 1 and b = `other_rate`, a round keeps
    the a * n rows whose gradients are largest in absolute value. From the rest it draws b * n rows
    anew, without replacement and each with the same probability. Each count is rounded down
    or up. The round's trees are fitted to these rows alone, and then update the score of every row.

    This is the body of the paper's loop, up to the call of the weak learner. The loop itself is in
    `histogram_boosting`. The paper's section 3.2 draws b * (1 - a) * n rows; the clause follows
    its Algorithm 2.

    Here both counts are the nearest integer, and at least 1. A row is ranked by its absolute
    weighted gradient, summed over the classes, and the lower row index is first on a tie.

    >>> gradients = Derivatives([1.0, -9.0, 2.0, 1.0, 0.0], [1.0] * 5)
    >>> sample_one_side(range(5), [gradients], 0.2, 0.4, Generator(0))
    ([0, 1, 4], [2.0, 1.0, 1.0, 1.0, 2.0])
    """
    top_count = compute_sample_size(len(rows), top_rate)  # topN
    random_count = compute_sample_size(len(rows), other_rate)  # randN
    magnitudes = sum_absolute_gradients(derivatives)  # abs(g)
    weights = [1.0] * len(magnitudes)  # w
    sorted_rows = sorted(rows, key=magnitudes.__getitem__, reverse=True)
    top_rows, other_rows = sorted_rows[:top_count], sorted_rows[top_count:]  # topSet, and the rest
    # If a + b covers every row, fact is 1 and there is nothing to draw.
    if random_count >= len(other_rows):
        return list(rows), weights
    random_rows = rng.draw_sample(other_rows, random_count)  # randSet
    used_rows = sorted(top_rows + random_rows)  # usedSet
    factor = len(other_rows) / random_count  # fact = (1 - a) / b, from the rounded counts
    for row in random_rows:
        weights[row] *= factor
    return used_rows, weights


def sum_absolute_gradients(derivatives: Sequence[Derivatives]) -> Column:
    magnitudes = [0.0] * len(derivatives[0].gradients)
    for class_derivatives in derivatives:
        for row, gradient in enumerate(class_derivatives.gradients):
            magnitudes[row] += abs(gradient)
    return magnitudes


def scale_derivatives(derivatives: Sequence[Derivatives], weights: Column) -> list[Derivatives]:
    """Apply the weights w, so that sums over the sample estimate the sums over all the rows.

    Clause histogram.goss-scaling: the gradient and the hessian of each drawn row are
    multiplied by (1 - a) / b, the number of rows outside the top over the number drawn, both
    for splits and for leaves. The top rows are not scaled. So every sum over the sample is an
    unbiased estimate of the sum over all the rows.

    Departure from the paper: its equation 1 has no hessians, and divides by row counts.
    """
    scaled = []
    for class_derivatives in derivatives:
        gradients = [value * weight for value, weight in zip(class_derivatives.gradients, weights)]
        hessians = [value * weight for value, weight in zip(class_derivatives.hessians, weights)]
        scaled.append(Derivatives(gradients, hessians))
    return scaled
