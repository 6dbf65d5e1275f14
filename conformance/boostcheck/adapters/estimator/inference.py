"""Infer a class's algorithm and loss from its name, its arguments and its methods."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .errors import MappingError
from .names import find_loss, get_canonical_name
from .signature import REQUIRED, EstimatorSignature

DEFAULT_LOSSES = {"regression": "squared_error", "classification": "log_loss"}

UNSPECIFIED_ALGORITHM_PATTERN = r"extratree|isolation|ranker|xgbrf|adaboost.*regress|logitboost"
# The first pattern that matches the class's name, or else a base class's, determines the algorithm.
ALGORITHM_PATTERNS = {
    "adaboost": r"ada(ptive)?boost",
    "ordered_boosting": r"catboost|ordered|oblivious",
    "histogram_boosting": r"lgb|lightgb|hist",
    "newton_boosting": r"xgb|newton|extreme",
    "gradient_boosting": r"gradient|gb[mdrt]|^gb",
    "random_forest": r"forest",
    "bagging": r"bagg",
    "decision_tree": r"^(?!.*(boost|ensemble|trees)).*(tree|cart)",
}


def validate_algorithm_is_specified(signature: EstimatorSignature) -> None:
    if re.search(UNSPECIFIED_ALGORITHM_PATTERN, _list_class_names(signature)[0]):
        raise MappingError(
            f"the name {signature.name} denotes an algorithm that is not in the specification; "
            "to check the class as another algorithm, add --algorithm NAME."
        )


def infer_algorithm(signature: EstimatorSignature) -> tuple[str, str] | None:
    """Return the algorithm and the evidence for it, or None."""
    names = set(map(get_canonical_name, signature.defaults))
    algorithm = next(
        (
            algorithm
            for class_name in _list_class_names(signature)
            for algorithm, pattern in ALGORITHM_PATTERNS.items()
            if re.search(pattern, class_name)
        ),
        None,
    )
    has_tree_size = bool(names & {"max_depth", "max_leaf_nodes"})
    if algorithm == "gradient_boosting" or (
        algorithm in (None, "decision_tree") and has_tree_size and "learning_rate" in names
    ):
        if "max_bins" in names:
            return "histogram_boosting", "it is a booster with a bin count"
        if names & {"reg_lambda", "reg_alpha", "min_child_weight"}:
            return "newton_boosting", "it is a booster with second-order regularization"
        if algorithm != "gradient_boosting":
            return "gradient_boosting", "it has a learning rate and a tree size"
    if algorithm:
        return algorithm, "from its name"
    if "n_estimators" in names and "max_features" in names and "learning_rate" not in names:
        return "random_forest", "it samples features and has no learning rate"
    if has_tree_size and "n_estimators" not in names:
        return "decision_tree", "it has a tree size and no tree count"
    return None


def infer_loss(
    signature: EstimatorSignature, overrides: Mapping[str, Any], task: str | None
) -> tuple[str, str] | None:
    """Return the loss and the evidence for it, or None. Any classifier has the loss "log_loss"."""
    for argument, value in {**signature.defaults, **overrides}.items():
        is_absent = value is None or value is REQUIRED or str(value) in ("auto", "default")
        if get_canonical_name(argument) != "loss" or is_absent:
            continue
        loss = find_loss(value)
        if loss and task in (None, get_task(loss)):
            return loss, f"from {argument}={format_value(value)}"
        if loss:
            raise MappingError(
                f"--task {task} conflicts with {argument}={format_value(value)}; "
                f"add --set {argument}=VALUE."
            )
        if isinstance(value, str) and not task:
            raise MappingError(
                f"{argument}={value!r} is not a known loss. If it is squared error, add "
                "--task regression; if it is log loss, add --task classification."
            )
    if task:
        return DEFAULT_LOSSES[task], "from --task"
    for class_name in _list_class_names(signature):
        if match := re.search(r"(classif)|regress", class_name):
            return "log_loss" if match[1] else "squared_error", "from its name"
    return None


def get_task(loss: str) -> str:
    return "classification" if loss == "log_loss" else "regression"


def format_value(value: Any) -> str:
    """Return the repr of a plain value, and only the type of an object, whose repr may vary."""
    is_plain = value is None or isinstance(value, (str, int, float, tuple, list, dict))
    return repr(value) if is_plain else f"<{getattr(value, '__name__', type(value).__name__)}>"


def _list_class_names(signature: EstimatorSignature) -> list[str]:
    return [base.__name__.replace("_", "").lower() for base in signature.estimator_class.__mro__]
