"""Measure a booster's base score, and the size of its steps."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from boostcheck.contract import Array
from boostcheck.diagnosis.experiments.designs import encode_bits, fit_bits, measure_bit_effects
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.implementation.estimator import Estimator
from boostcheck.trees.formatting import format_numbers

TOLERANCE = 1e-3
SQUARED_ERROR, LOG_LOSS = {"loss": "squared_error"}, {"loss": "log_loss"}
STEP_CLAUSES = ("gradient.leaf-value", "newton.leaf-value", "boosting.learning-rate")
GROUP_SIZE = 32

# The number of rows of each class, in each of two groups of GROUP_SIZE rows.
BINARY_COUNTS = [((28, 4), (20, 12)), ((16, 16), (4, 28))]
MULTICLASS_COUNTS = [((20, 8, 4), (14, 4, 14)), ((4, 24, 4), (8, 12, 12))]
BINARY_BASE_SCORES: dict[str, Callable[[Array], Array]] = {
    "the log-loss base score is the fraction of positives, not its log odds": lambda p: p,
    "the log-loss base score is the probability 0.5, not its log odds": lambda p: 0 * p + 0.5,
    "the log-loss base score is half the log odds": lambda p: np.log(p / (1 - p)) / 2,
    "the log-loss base score is the log odds of the negative class": lambda p: np.log(1 / p - 1),
}


def check_squared_error_steps(estimator: Estimator) -> Iterator[Finding]:
    """Compare each round's step with the correct one, at two rates, round counts and sizes."""
    rates = np.array([estimator.get_nearest_value("learning_rate", rate) for rate in (0.25, 0.125)])
    short_fit = _measure_step_factors(estimator, rates[0], round_count=2, effect=8.0)
    long_fit = _measure_step_factors(estimator, rates[1], round_count=3, effect=40.0)
    first, later = np.array([short_fit[0], long_fit[0]]), np.append(short_fit[1:], long_fit[1:])
    is_unshrunk = (
        rates[0] != rates[1]
        and _is_close(first * rates, 1)
        and later.all()
        and _is_close(later, later[0])
    )
    if is_unshrunk:
        yield Finding(
            "the learning rate is not applied to the first tree",
            f"only its step is the same at learning_rate={rates[0]:g} and {rates[1]:g}",
            ("boosting.learning-rate",),
        )
    factors = later if is_unshrunk else np.concatenate([first, later])
    yield from _check_step_factors(factors, "squared-error", "loss.squared-error", SQUARED_ERROR)


def _measure_step_factors(
    estimator: Estimator, learning_rate: float, round_count: int, effect: float
) -> Array:
    """Return each round's step over the correct step. Each round splits on the next bit."""
    bits = np.repeat(list(product((0.0, 1.0), repeat=round_count)), 16, axis=0)
    effects = effect * (1 - np.arange(round_count) / 64)
    y = (bits - 0.5) @ effects
    model = fit_bits(estimator, bits, y, n_estimators=round_count, learning_rate=learning_rate)
    leaf_size = len(model.y) / 2
    shrinkage = learning_rate * leaf_size / (leaf_size + model.params.get("reg_lambda", 0))
    return np.asarray(measure_bit_effects(model) / (shrinkage * effects))


def _check_step_factors(
    factors: Array, loss_name: str, clause: str, required_params: dict[str, str]
) -> Iterator[Finding]:
    factor = factors.mean()
    if _is_close(factors, factor) and abs(factor) > 0.01 and abs(factor - 1) > 0.01:
        yield Finding(
            f"the {loss_name} gradient or leaf value is multiplied by {factor:.3g}",
            f"{factors.size} steps of different sizes are each {factor:.3g} times the correct step",
            (clause, *STEP_CLAUSES),
            required_params,
        )


def check_binary_steps(estimator: Estimator) -> Iterator[Finding]:
    """Identify the base score of log loss, and compare the first step from it with Newton's."""
    measurements = [_separate_base_score(estimator, counts) for counts in BINARY_COUNTS]
    base_scores, steps = (np.array(values) for values in zip(*measurements))
    group_fractions = np.array(BINARY_COUNTS)[:, :, 1] / GROUP_SIZE
    fractions = group_fractions.mean(axis=1)
    for cause, compute_base_scores in BINARY_BASE_SCORES.items():
        if _is_close(base_scores, compute_base_scores(fractions)):
            evidence = (
                f"it is {format_numbers(base_scores)} "
                f"where the fraction of positives is {format_numbers(fractions)}"
            )
            yield Finding(cause, evidence, ("boosting.start", "loss.binary-log-loss"), LOG_LOSS)
    # From one base score, an incorrect hessian would also give a constant factor.
    if np.ptp(base_scores) > 0.1:
        probabilities = 1 / (1 + np.exp(-base_scores[:, None]))
        penalty = estimator.get_nearest_value("reg_lambda", 0.0) / (2 * GROUP_SIZE)
        hessians = probabilities * (1 - probabilities) + penalty
        factors = steps * hessians / (group_fractions - probabilities)
        yield from _check_step_factors(factors, "log-loss", "loss.binary-log-loss", LOG_LOSS)


def check_multiclass_base_scores(estimator: Estimator) -> Iterator[Finding]:
    scores = np.array([_separate_base_score(estimator, counts)[0] for counts in MULTICLASS_COUNTS])
    fractions = np.mean(MULTICLASS_COUNTS, axis=1) / GROUP_SIZE
    if _is_close(np.diff(scores), np.diff(fractions)):
        yield Finding(
            "the multiclass base scores are the class fractions, not their logarithms",
            f"they are {format_numbers(scores[0])} for fractions {format_numbers(fractions[0])}",
            ("boosting.start", "loss.multiclass-log-loss"),
            LOG_LOSS,
        )


def _separate_base_score(
    estimator: Estimator, class_counts: tuple[tuple[int, ...], ...]
) -> tuple[Array, Array]:
    """Return the base score and each group's unshrunk step, as the intercept and the slope of the
    scores in the learning rate. The base score is NaN unless all groups and rates agree on it."""
    bits = np.repeat([[0.0], [1.0]], GROUP_SIZE, axis=0)
    y = np.concatenate([np.repeat(range(len(counts)), counts) for counts in class_counts])
    half, quarter, eighth = (
        fit_bits(estimator, bits, y, True, n_estimators=1, learning_rate=rate).predict_raw(
            encode_bits([[0], [1]])
        )
        for rate in (0.5, 0.25, 0.125)
    )
    intercepts = np.concatenate([2 * quarter - half, 2 * eighth - quarter])
    steps = 4 * (half - quarter)
    is_linear = steps.any() and _is_close(intercepts, intercepts[0])
    return intercepts[0] * (1 if is_linear else np.nan), steps


def _is_close(actual: Array, expected: Array | float) -> bool:
    return bool(np.allclose(actual, expected, rtol=TOLERANCE, atol=TOLERANCE))
