"""Identify how reg_alpha enters the gain, from the point at which two splits tie."""

from bisect import bisect_left
from collections.abc import Callable, Iterator

import numpy as np

from boostcheck.diagnosis.experiments.designs import fit_bits, measure_bit_effects
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.implementation.estimator import Estimator

type Numerator = Callable[[float, float], float]
"""The numerator of a leaf's score, from |G| and reg_alpha."""

# Bit 0 is set in 32 of 256 rows, and has the effect 1. Bit 1 is set in half of the rows.
BITS = np.column_stack([np.arange(128) < 16, np.arange(128) % 2]).astype(np.float64)
REG_ALPHAS = (8.0, 16.0)
MARGIN = 0.005
# A rescaled reg_alpha is not listed, because a rescaled gradient gives the same splits.
INCORRECT_NUMERATORS: dict[str, Numerator] = {
    "reg_alpha is missing from the gain": lambda total, alpha: total**2,
    "the gain uses G^2 - reg_alpha^2, not (|G| - reg_alpha)^2": lambda total, alpha: max(
        total**2 - alpha**2, 0
    ),
}


def check_l1_gain(estimator: Estimator) -> Iterator[Finding]:
    conventions = estimator.implementation.conventions[estimator.algorithm]
    if conventions.get("split_score") == "least_squares":
        return  # That split score has no penalty.
    for cause, numerator in INCORRECT_NUMERATORS.items():
        if all(_is_tie_predicted(estimator, numerator, alpha) for alpha in REG_ALPHAS):
            yield Finding(
                cause,
                f"that formula predicts where two splits tie to {MARGIN:.1%}, for two penalties",
                ("newton.l1",),
                enabled_parameter="reg_alpha",
            )


def _is_tie_predicted(estimator: Estimator, numerator: Numerator, reg_alpha: float) -> bool:
    """Return whether the chosen bit changes where `numerator` gives both bits the same gain."""
    reg_lambda = estimator.get_nearest_value("reg_lambda", 0.0)
    first_gain = numerator(28, reg_alpha) * (1 / (32 + reg_lambda) + 1 / (224 + reg_lambda))
    effects = np.linspace(0, 2, 20_000)
    tie_index = bisect_left(
        effects,
        first_gain,
        key=lambda effect: 2 * numerator(64 * effect, reg_alpha) / (128 + reg_lambda),
    )

    def list_split_bits(effect: float) -> list[int]:
        y = (BITS - BITS.mean(axis=0)) @ [1, effect]
        model = fit_bits(estimator, BITS, y, n_estimators=1, reg_alpha=reg_alpha)
        return list(np.flatnonzero(measure_bit_effects(model)))

    tie = effects[tie_index]
    return list_split_bits(tie * (1 - MARGIN)) == [0] and list_split_bits(tie * (1 + MARGIN)) == [1]
