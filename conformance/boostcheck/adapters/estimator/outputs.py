"""Present a fitted estimator as the contract's model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostcheck.adapters.probabilities import to_probability_matrix

LABELS, PROBABILITIES, SCORES = "labels", "probabilities", "raw scores"
NEGATIVE_LABELS = {"indices": 0, "signs": -1}
SCORE_METHODS = ("predict_raw", "decision_function", "predict_margin", "raw_predict")
VOTING_ALGORITHMS = ("decision_tree", "random_forest", "bagging")

# Log odds are computed from a probability only if it is at least this far from 0 and 1, so that
# their rounding error is within the suite's tolerance.
MIN_PROBABILITY_MARGINS = {"float64": 1e-6, "float32": 1e-2}


@dataclass(frozen=True)
class ClassifierInterface:
    """What a classifier expects and returns.

    Attributes:
        input_labels: "indices" for 0 to K - 1, or "signs" for -1 and +1.
        output_labels: The same, for the labels that `predict` returns.
        predict_output: What `predict` returns: LABELS, PROBABILITIES or SCORES.
        is_binary_only: It cannot represent three classes.
    """

    input_labels: str
    output_labels: str
    predict_output: str = LABELS
    is_binary_only: bool = False


class EstimatorModel:
    """Has the given methods, and the estimator's out-of-bag attributes and row samples."""

    def __init__(self, estimator: Any, methods: dict[str, Any]) -> None:
        self._estimator = estimator
        vars(self).update(methods)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith(("oob_", "estimators_samples", "samples")):
            raise AttributeError(name)
        return getattr(self._estimator, name)


def get_contract_labels(algorithm: str) -> str:
    return "signs" if algorithm == "adaboost" else "indices"


def convert_labels(labels: Any, source: str, target: str) -> Any:
    """Replace the negative label of `source` by that of `target`. Invalid labels stay invalid."""
    labels = np.asarray(labels)
    if source == target:
        return labels
    old, new = NEGATIVE_LABELS[source], NEGATIVE_LABELS[target]
    return np.where(labels == old, new, np.where(labels == new, old, labels))


def wrap_regressor(estimator: Any, round_count: int | None) -> EstimatorModel:
    staged = _get_staged_method(estimator, "staged_predict", round_count)
    return EstimatorModel(estimator, {"predict": estimator.predict, "staged_predict_raw": staged})


def wrap_classifier(
    estimator: Any,
    algorithm: str,
    interface: ClassifierInterface,
    class_count: int,
    round_count: int | None,
) -> EstimatorModel:
    """Return the classifier's outputs. Those that it lacks are derived where that is exact."""
    outputs = {
        SCORES: next(
            filter(None, (getattr(estimator, name, None) for name in SCORE_METHODS)), None
        ),
        PROBABILITIES: getattr(estimator, "predict_proba", None),
        LABELS: None,
    }
    outputs[interface.predict_output] = outputs[interface.predict_output] or getattr(
        estimator, "predict", None
    )
    predict_labels, predict_probabilities = outputs[LABELS], outputs[PROBABILITIES]
    contract_labels = get_contract_labels(algorithm)
    methods: dict[str, Any] = {}

    def predict_proba(rows: Any) -> Any:
        assert predict_probabilities
        probabilities = np.asarray(predict_probabilities(rows))
        is_column = probabilities.shape[1:] == (1,)
        return to_probability_matrix(probabilities[:, 0] if is_column else probabilities)

    def predict(rows: Any) -> Any:
        if predict_labels:
            return convert_labels(predict_labels(rows), interface.output_labels, contract_labels)
        return convert_labels(predict_proba(rows).argmax(axis=1), "indices", contract_labels)

    if algorithm not in VOTING_ALGORITHMS and outputs[SCORES]:
        staged = _get_staged_method(estimator, "staged_decision_function", round_count)
        methods = {"predict_raw": outputs[SCORES], "staged_predict_raw": staged}
    if predict_probabilities and algorithm != "adaboost":
        if methods or algorithm in VOTING_ALGORITHMS or class_count > 2:
            methods["predict_proba"] = predict_proba
        else:  # Without predict_proba, no case compares the log odds with their own source.
            methods["predict_raw"] = lambda rows: _compute_log_odds(predict_proba(rows))
    if predict_labels or "predict_raw" not in methods:
        methods["predict"] = predict
    return EstimatorModel(estimator, methods)


def _compute_log_odds(probabilities: Any) -> Any:
    if probabilities.shape[1:] != (2,):
        raise TypeError(f"predict_proba returned shape {probabilities.shape} for two classes")
    margin = MIN_PROBABILITY_MARGINS.get(probabilities.dtype.name, 1e-6)
    negative, positive = probabilities.astype(np.float64).T
    if not np.allclose(negative + positive, 1, equal_nan=True) or (probabilities < 0).any():
        raise TypeError("predict_proba returned a row that is negative or does not sum to 1")
    if (probabilities < margin).any():
        raise NotImplementedError(
            f"a probability is within {margin:g} of 0 or 1, so its log odds are imprecise; "
            "add decision_function to the class"
        )
    return np.log(positive) - np.log(negative)


def _get_staged_method(
    estimator: Any, name: str, round_count: int | None
) -> Callable[[Any], list[Any]] | None:
    if round_count is None or not hasattr(estimator, name):
        return None

    def predict_stages(rows: Any) -> list[Any]:
        # A generator may yield one array repeatedly, and may start with the base score.
        stages = [np.array(stage) for stage in getattr(estimator, name)(rows)]
        return stages[1:] if len(stages) == round_count + 1 else stages

    return predict_stages
