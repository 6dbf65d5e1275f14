"""Read the target and the sample weight of each row."""

from collections.abc import Hashable

from boostref.core.types import Column, Vector
from boostref.validation.columns import read_vector, to_floats
from boostref.validation.labels import encode_labels, find_classes, read_labels

# A gain multiplies a squared sum of weighted targets. Within these limits it can neither
# overflow nor underflow in float64, whose range is about 1e-308 to 1e308.
MAX_TARGET = 1e100
MAX_WEIGHT = 1e30


def read_weights(sample_weight: Vector | None, name: str, row_count: int) -> Column:
    if sample_weight is None:
        return [1.0] * row_count
    weights = to_floats(read_vector(sample_weight, name, row_count), name)
    for row, weight in enumerate(weights):
        if not 0 <= weight <= MAX_WEIGHT:
            raise ValueError(f"{name} must be from 0 to {MAX_WEIGHT}, but row {row} is {weight}")
    if max(weights) == 0:
        raise ValueError(f"{name} is zero for every row")
    if max(weights) < 1 / MAX_WEIGHT:
        raise ValueError(f"{name} is below {1 / MAX_WEIGHT:.0e} for every row; rescale it")
    return weights


def read_targets(
    y: Vector, weights: Column, classify: bool
) -> tuple[Column, tuple[Hashable, ...] | None]:
    """Return regression targets and None, or class indices and the classes."""
    if not classify:
        return read_regression_targets(y, "y", len(weights)), None
    labels = read_labels(y, "y", len(weights))
    classes = find_classes(labels, weights)
    return encode_labels(labels, weights, classes, "y"), classes


def read_regression_targets(y: Vector, name: str, row_count: int) -> Column:
    hint = '; for labels, set loss="log_loss" or task="classification"'
    targets = to_floats(read_vector(y, name, row_count), name, hint)
    for row, target in enumerate(targets):
        if not abs(target) <= MAX_TARGET:
            raise ValueError(
                f"{name} must contain no NaN or infinity, and no magnitude above {MAX_TARGET}, "
                f"but row {row} is {target}"
            )
    if 0 < max(targets) - min(targets) < 1 / MAX_TARGET:
        raise ValueError(
            f"{name} has a range of {max(targets) - min(targets):g}, below the minimum of "
            f"{1 / MAX_TARGET:.0e}; rescale it"
        )
    return targets
