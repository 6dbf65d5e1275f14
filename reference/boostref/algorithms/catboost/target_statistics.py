"""Target statistics (TS): Prokhorenkova et al. (2018), section 3.2. The library calls them CTRs.

A target statistic replaces a category by a number, the mean target of some of its rows. If a row's
own target is among them, a tree can read the target back in training and learns nothing about new
rows: target leakage. Ordered statistics avoid that. The two simpler alternatives do not, and are
here to show why.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from boostref.core.types import Column


@dataclass(frozen=True)
class Prior:
    """The statistic p of a category with no rows, and the weight a that it counts with."""

    value: float
    weight: float = 1.0


def compute_statistic(target_sum: float, weight_sum: float, prior: Prior) -> float:
    """Return the smoothed mean target of a set of rows D_k: equation 5."""
    return (target_sum + prior.weight * prior.value) / (weight_sum + prior.weight)


def compute_ordered_statistics(
    categories: Sequence[Hashable], targets: Column, weights: Column, prior: Prior
) -> Column:
    """Return each row's statistic from the rows before it: section 3.2, "Ordered TS".

    Clause ordered.statistic: in training, a row's category is replaced by (S + a * p) / (N + a). S
    is the sum of the targets and N the number of the earlier rows of that category, p is a constant
    prior and a its weight. So the first row of a category gets p. The implementation chooses p
    and a > 0, and with three classes or more, what number represents a row's target.

    Clause ordered.no-leak: a row's statistic depends on neither its own target nor that of any
    later row, except through the one prior that all rows share.

    Here a row counts in S and N by its weight.

    >>> compute_ordered_statistics("aaba", [1, 0, 1, 1], [1, 1, 1, 1], Prior(0.5))
    [0.5, 0.75, 0.5, 0.5]
    """
    target_sums: dict[Hashable, float] = defaultdict(float)
    weight_sums: dict[Hashable, float] = defaultdict(float)
    statistics = []
    for category, target, weight in zip(categories, targets, weights):
        statistics.append(compute_statistic(target_sums[category], weight_sums[category], prior))
        target_sums[category] += weight * target
        weight_sums[category] += weight
    return statistics


def compute_prediction_statistics[Category: Hashable](
    categories: Sequence[Category], targets: Column, weights: Column, prior: Prior
) -> dict[Category, float]:
    """Return each category's statistic for new rows, where D_k is the whole training set.

    Clause ordered.whole-data: at prediction every training row counts as earlier, so a category
    is replaced by one number, the statistic over all its training rows. A category that did not
    occur in training gets the prior. Neither depends on the names of the categories.

    A training row that is predicted may therefore reach another leaf than it did in training.
    """
    target_sums, weight_sums = sum_by_category(categories, targets, weights)
    return {
        category: compute_statistic(target_sums[category], weight_sums[category], prior)
        for category in target_sums
    }


def compute_greedy_statistics(
    categories: Sequence[Hashable], targets: Column, weights: Column, prior: Prior
) -> Column:
    """Return each row's statistic from all rows, itself included: equation 4. This leaks.

    Row numbers say nothing about new rows, yet here a threshold of 0.5 gives every target:

    >>> compute_greedy_statistics([1, 2, 3, 4], [0, 1, 0, 1], [1, 1, 1, 1], Prior(0.5))
    [0.25, 0.75, 0.25, 0.75]
    """
    statistics = compute_prediction_statistics(categories, targets, weights, prior)
    return [statistics[category] for category in categories]


def compute_leave_one_out_statistics(
    categories: Sequence[Hashable], targets: Column, weights: Column, prior: Prior
) -> Column:
    """Return each row's statistic from all the other rows: "Leave-one-out TS". This leaks too.

    A row's target is the total less the other rows' sum, so even a constant column reveals it:

    >>> compute_leave_one_out_statistics("aaaa", [0, 1, 0, 1], [1, 1, 1, 1], Prior(0.5))
    [0.625, 0.375, 0.625, 0.375]
    """
    target_sums, weight_sums = sum_by_category(categories, targets, weights)
    statistics = []
    for category, target, weight in zip(categories, targets, weights):
        target_sum = target_sums[category] - weight * target
        statistics.append(compute_statistic(target_sum, weight_sums[category] - weight, prior))
    return statistics


def sum_by_category[Category: Hashable](
    categories: Sequence[Category], targets: Column, weights: Column
) -> tuple[dict[Category, float], dict[Category, float]]:
    """Return each category's weighted target sum, and its weight sum."""
    target_sums: dict[Category, float] = defaultdict(float)
    weight_sums: dict[Category, float] = defaultdict(float)
    for category, target, weight in zip(categories, targets, weights):
        target_sums[category] += weight * target
        weight_sums[category] += weight
    return target_sums, weight_sums
