"""The probe learners, which the protocol passes by name.

A request names a learner, and the worker passes the adapter a function
`learner(X, y, sample_weight=None)`. Its model has `predict`, and is itself a function of rows.
The predictions of each probe reveal one property of the data that the ensemble trained it on.

Like the worker, this file needs only numpy and runs under Python 3.9.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

PredictFunction = Callable[[Any], Any]


def fit_target_mean(X: Any, y: Any, weights: Any) -> PredictFunction:
    """Predict the weighted mean of the training targets."""
    return lambda rows: np.full(len(rows), np.average(y, weights=weights))


def fit_row_count(X: Any, y: Any, weights: Any) -> PredictFunction:
    """Predict the number of training rows with nonzero weight."""
    return lambda rows: np.full(len(rows), float(np.count_nonzero(weights)))


def fit_feature_mean(X: Any, y: Any, weights: Any) -> PredictFunction:
    """Predict the weighted mean of the first training column."""
    return fit_target_mean(X, X[:, 0], weights)


def fit_nearest_neighbor(X: Any, y: Any, weights: Any) -> PredictFunction:
    """Predict the weighted mean target of the nearest training point, the lowest on a tie."""
    points, point_indices = np.unique(X[weights > 0], axis=0, return_inverse=True)
    y, weights, point_indices = y[weights > 0], weights[weights > 0], point_indices.reshape(-1)
    base_targets = np.zeros(len(points), dtype=y.dtype)
    base_targets[point_indices] = y
    # Measured from one of the targets, the mean of equal labels is exactly that label.
    mean_offsets = np.bincount(
        point_indices, weights * (y - base_targets[point_indices])
    ) / np.bincount(point_indices, weights)
    targets = base_targets + mean_offsets if mean_offsets.any() else base_targets
    return lambda rows: targets[((rows[:, None] - points) ** 2).sum(axis=2).argmin(axis=1)]


def fit_lookup_table(X: Any, y: Any, weights: Any) -> PredictFunction:
    """Predict the target of a training row, and 0 for any other row."""
    targets_by_row = {tuple(row): target for row, target in zip(X[weights > 0], y[weights > 0])}
    return lambda rows: np.array([targets_by_row.get(tuple(row), 0) for row in rows], dtype=y.dtype)


def fit_least_squares(X: Any, y: Any, weights: Any) -> PredictFunction:
    """Fit weighted least squares with an intercept, taking the minimum-norm slopes."""
    feature_means, target_mean = (
        np.average(X, axis=0, weights=weights),
        np.average(y, weights=weights),
    )
    sqrt_weights = np.sqrt(weights)
    is_varying = np.ptp(X[weights > 0], axis=0) > 0
    design = (X - feature_means) * is_varying * sqrt_weights[:, None]
    slopes = np.linalg.lstsq(design, (y - target_mean) * sqrt_weights, rcond=1e-10)[0]
    return lambda rows: target_mean + (rows - feature_means) @ slopes


def fit_column_selector(index: int, X: Any, y: Any, weights: Any) -> PredictFunction:
    """Predict column `index` of each query row, ignoring the training data."""

    def predict(rows: Any) -> Any:
        values = rows[:, index]
        return values.astype(y.dtype) if (values == values.round()).all() else values.copy()

    return predict


class ProbeModel:
    """A fitted probe. `predict_proba` is one-hot, with a column for each of `classes_`."""

    classes: tuple[Any, ...]

    def __init__(self, predict: PredictFunction, y: Any) -> None:
        self._predict = predict
        self.classes_ = np.unique(y)

    def predict_proba(self, rows: Any) -> Any:
        return (self.predict(rows)[:, None] == self.classes_).astype(np.float64)

    def predict(self, rows: Any) -> Any:
        return self._predict(np.asarray(rows, dtype=np.float64))

    def __call__(self, rows: Any) -> Any:
        return self.predict(rows)


class ColumnProbabilityModel(ProbeModel):
    """The probabilities of classes 0, 1 and 2, read from three columns of the row."""

    def __init__(self, first_column: int) -> None:
        super().__init__(lambda rows: self.predict_proba(rows).argmax(axis=1), [0, 1, 2])
        self.first_column = first_column

    def predict_proba(self, rows: Any) -> Any:
        return np.array(rows, dtype=np.float64)[:, self.first_column : self.first_column + 3]


PROBE_LEARNERS: dict[str, Callable[[Any, Any, Any], PredictFunction]] = {
    "mean": fit_target_mean,
    "size": fit_row_count,
    "centre": fit_feature_mean,
    "nearest": fit_nearest_neighbor,
    "memory": fit_lookup_table,
    "least_squares": fit_least_squares,
    **{f"column_{index}": partial(fit_column_selector, index) for index in range(6)},
    **{
        f"shares_{group_index}": partial(
            lambda first_column, *data: ColumnProbabilityModel(first_column), 3 * group_index
        )
        for group_index in range(3)
    },
}


def make_probe_learner(name: str, is_classifier: bool = False) -> Callable[..., ProbeModel]:
    """Return the learner of this name."""

    def fit_learner(X: Any, y: Any, sample_weight: Any = None) -> ProbeModel:
        weights = np.ones(len(y)) if sample_weight is None else np.array(sample_weight, dtype=float)
        fitted_model = PROBE_LEARNERS[name](np.array(X, dtype=np.float64), np.array(y), weights)
        model = (
            fitted_model if isinstance(fitted_model, ProbeModel) else ProbeModel(fitted_model, y)
        )
        if is_classifier:
            model.classes = tuple(model.classes_.tolist())
        return model

    fit_learner.__name__ = name
    return fit_learner


def resolve_learner_params(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the learner parameters in `params`, with each name replaced by its function."""
    is_classifier = params.get("task") == "classification"
    resolved_params: dict[str, Any] = {
        parameter: make_probe_learner(params[parameter], is_classifier)
        for parameter in ("learner", "final_learner")
        if parameter in params
    }
    if "learners" in params:
        resolved_params["learners"] = [
            make_probe_learner(name, is_classifier) for name in params["learners"]
        ]
    return resolved_params
