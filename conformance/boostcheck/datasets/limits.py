"""Parameter values that adapt to an adapter's capabilities, so that it supports more cases."""

from typing import Any

from boostcheck.implementation.estimator import Estimator, FittedModel

SPLIT_RESTRICTIONS = {
    *("min_samples_leaf", "min_child_weight", "gamma", "reg_alpha", "subsample", "top_rate"),
}


def get_tree_size_params(estimator: Estimator, depth: int, leaves: int) -> dict[str, int]:
    """Return `max_depth` if supported, else `max_leaf_nodes`. Both must give the same tree."""
    return (
        {"max_depth": depth}
        if estimator.supports_value("max_depth", depth)
        else {"max_leaf_nodes": leaves}
    )


def skip_if_splits_are_restricted(model: FittedModel) -> None:
    """Raise Unsupported if the model's parameters may forbid a split of a few rows."""
    for name in sorted(SPLIT_RESTRICTIONS.intersection(model.call.list_enabled_parameters())):
        model.estimator.raise_unsupported_error(f"{name} may forbid the split", name)


def get_least_restrictive_params(estimator: Estimator) -> dict[str, Any]:
    """Return the supported regularization and leaf size limits nearest to their disabled values."""
    disabled_values = {"reg_lambda": 0.0, "min_child_weight": 0.0, "min_samples_leaf": 1}
    return {
        name: estimator.get_nearest_value(name, value) for name, value in disabled_values.items()
    }
