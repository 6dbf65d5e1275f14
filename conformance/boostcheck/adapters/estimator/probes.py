"""Small fits that detect what a class's signature does not show.

A probe that raises an error detects nothing. The cases raise that error too, and report it.
"""

from __future__ import annotations

import contextlib
from dataclasses import replace
from typing import Any

import numpy as np

from .mapping import ParameterMapping
from .outputs import (
    LABELS,
    NEGATIVE_LABELS,
    PROBABILITIES,
    SCORES,
    ClassifierInterface,
    convert_labels,
    get_contract_labels,
)

GROUP_SIZE = 24
PROBE_PARAMS = {
    "n_estimators": 3,
    "max_depth": 2,
    "max_leaf_nodes": 4,
    "max_features": 1,
    "max_bins": 255,
}


def probe_loss(mapping: ParameterMapping) -> str | None:
    """Return "squared_error" if it fits real targets, and "log_loss" if it fits only labels."""
    X, labels = _make_groups(2)
    y = 100.5 + 10 * labels
    with contextlib.suppress(Exception):
        predictions = np.ravel(_fit_estimator(mapping, X, y).predict(X))
        if (np.abs(predictions) > 50).any() and not np.isin(predictions, [*y, 100, 110]).all():
            return "squared_error"
    interface = probe_classifier_interface(replace(mapping, loss="log_loss"), None)
    return "log_loss" if interface and interface.predict_output != SCORES else None


def probe_classifier_interface(
    mapping: ParameterMapping, input_labels: str | None
) -> ClassifierInterface | None:
    """Return the interface under which the classifier separates two groups of rows, if any."""
    contract_labels = get_contract_labels(mapping.algorithm)
    encodings = [input_labels] if input_labels else {contract_labels: 0, **NEGATIVE_LABELS}
    interfaces = list(filter(None, (_probe_encoding(mapping, labels) for labels in encodings)))
    if not interfaces:
        return None
    # A classifier that is given the incorrect encoding often returns its own.
    interface = min(interfaces, key=lambda item: item.input_labels != item.output_labels)
    if "signs" in (interface.input_labels, interface.output_labels, contract_labels):
        return replace(interface, is_binary_only=True)
    return replace(interface, is_binary_only=not _has_multiclass_output(mapping))


def is_gain_doubled(mapping: ParameterMapping, input_labels: str) -> bool:
    """Return whether a split is made at 1.5 times its gain, and not at 2.5 times."""
    X = np.repeat([[0.0], [1.0]], GROUP_SIZE, axis=0)
    if mapping.is_classifier:
        y, gain = convert_labels(X[:, 0].astype(int), "indices", input_labels), GROUP_SIZE
    else:
        y, gain = 2 * X[:, 0] - 1, GROUP_SIZE

    def has_split(gamma: float) -> bool:
        estimator = _fit_estimator(mapping, X, y, n_estimators=1, gamma=gamma)
        method = "predict_proba" if mapping.signature.has_method("predict_proba") else "predict"
        outputs = getattr(estimator, method if mapping.is_classifier else "predict")(X)
        return not np.allclose(outputs[0], outputs[-1])

    with contextlib.suppress(Exception):
        return has_split(1.5 * gain) and not has_split(2.5 * gain)
    return False


def _probe_encoding(mapping: ParameterMapping, labels: str) -> ClassifierInterface | None:
    X, y = _make_groups(2)
    with contextlib.suppress(Exception):
        estimator = _fit_estimator(mapping, X, convert_labels(y, "indices", labels))
        has_predict = mapping.signature.has_method("predict")
        method = next(
            getattr(estimator, name)
            for name in ("predict", "predict_proba", "decision_function")
            if mapping.signature.has_method(name)
        )
        low, high = np.asarray(method(X), dtype=np.float64).reshape(len(X), -1)[[0, -1], -1]
        for output_labels, negative_label in NEGATIVE_LABELS.items():
            if (low, high) == (negative_label, 1):
                return ClassifierInterface(labels, output_labels)
        if 0 < low < 0.5 < high < 1 or low < 0 < high:
            output = PROBABILITIES if low > 0 else SCORES
            return ClassifierInterface(labels, labels, output if has_predict else LABELS)
    return None


def _has_multiclass_output(mapping: ParameterMapping) -> bool:
    X, y = _make_groups(3)
    with contextlib.suppress(Exception):
        estimator = _fit_estimator(mapping, X, y)
        outputs = [
            np.asarray(getattr(estimator, name)(X))
            for name in ("predict", "predict_proba", "decision_function")
            if mapping.signature.has_method(name)
        ]
        return any(
            output.shape[1:] == (3,) or (output.ndim == 1 and (output == 2).any())
            for output in outputs
        )
    # An error in a class that names a multiclass feature is for the cases to report.
    return any(
        name in ("n_classes", "num_class", "num_classes") for name in mapping.signature.defaults
    )


def _make_groups(class_count: int) -> tuple[Any, Any]:
    """Return one value of x for each class. One row in eight has the label of the next class."""
    groups = np.repeat(np.arange(class_count), GROUP_SIZE)
    is_mislabeled = np.arange(len(groups)) % 8 == 3
    return groups[:, None].astype(np.float64), (groups + is_mislabeled) % class_count


def _fit_estimator(mapping: ParameterMapping, X: Any, y: Any, **params: Any) -> Any:
    requested = {
        name: value for name, value in {**PROBE_PARAMS, **params}.items() if name in mapping.rules
    }
    with np.errstate(all="ignore"):
        return mapping.fit_estimator(X.copy(), y.copy(), requested)
