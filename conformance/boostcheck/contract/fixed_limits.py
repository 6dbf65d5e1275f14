"""Library limits that no case sets, and that an adapter may declare in FIXED."""

from dataclasses import dataclass

from boostcheck.contract.algorithms import ADABOOST, BOOSTERS, REGULARIZED


@dataclass(frozen=True)
class FixedLimit:
    """A limit of `algorithms`. A declared value is between `disabled_value` and `max_value`."""

    algorithms: tuple[str, ...]
    disabled_value: float
    max_value: float
    description: str


FIXED_LIMITS = {
    "min_samples_leaf": FixedLimit(ADABOOST, 1, 32, "the minimum number of rows in a stump's leaf"),
    "min_samples_bin": FixedLimit(REGULARIZED, 1, 16, "the minimum number of rows in a bin"),
    "hessian_floor": FixedLimit(BOOSTERS, 0.0, 0.1, "a lower bound on a leaf's hessian sum H"),
}


def get_fixed_limits(function: str) -> dict[str, FixedLimit]:
    """Return the limits that an adapter may declare for `function`, by name."""
    return {name: limit for name, limit in FIXED_LIMITS.items() if function in limit.algorithms}
