"""Acceptance ranges of discrete distributions, for checks with a stated false positive rate."""

import math
from collections.abc import Sequence
from itertools import accumulate


def compute_binomial_range(
    trial_count: int, probability: float, false_positive_rate: float
) -> tuple[int, int]:
    """Return the acceptance range of the success count of a binomial distribution.

    >>> compute_binomial_range(10, 0.5, 0.01)
    (1, 9)
    """
    pmf = compute_binomial_pmf(trial_count, probability)
    return compute_acceptance_range(pmf, false_positive_rate)


def compute_acceptance_range(pmf: Sequence[float], false_positive_rate: float) -> tuple[int, int]:
    """Return inclusive bounds that exclude at most `false_positive_rate` / 2 in each tail."""

    def count_tail_values(probabilities: Sequence[float]) -> int:
        return sum(tail <= false_positive_rate / 2 for tail in accumulate(probabilities))

    return count_tail_values(pmf), len(pmf) - 1 - count_tail_values(pmf[::-1])


def compute_binomial_pmf(trial_count: int, probability: float) -> list[float]:
    """Return the probability of each success count from 0 to `trial_count`."""
    log_factorials = [math.lgamma(count + 1) for count in range(trial_count + 1)]
    pmf = []
    for successes in range(trial_count + 1):
        failures = trial_count - successes
        log_coefficient = (
            log_factorials[trial_count] - log_factorials[successes] - log_factorials[failures]
        )
        log_probability = successes * math.log(probability) + failures * math.log1p(-probability)
        pmf.append(math.exp(log_coefficient + log_probability))
    return pmf
