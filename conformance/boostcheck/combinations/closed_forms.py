"""Verify voting, stacking, the learners and importances, which sample nothing here."""

from typing import Any

import numpy as np

import boostref
from boostcheck.adapters.reference_newton import newton_importance
from boostcheck.assertions.ensembles import skip_unless_declared
from boostcheck.assertions.outputs import assert_output, assert_output_in, compute_float32_tolerance
from boostcheck.combinations.margins import compute_if_untied
from boostcheck.combinations.outputs import make_query_rows
from boostcheck.contract import Array, tolerances
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.protocol.learners import make_probe_learner

IMPORTANCE_KINDS = ("count", "gain", "cover")


def verify_voting_model(model: FittedModel) -> None:
    skip_unless_declared(model.estimator, "learners")
    votes = _predict_with_learners(model, slice(None), model.X)
    summary = "the prediction does not combine those of the learners"
    if not model.is_classifier:
        expected = np.average(votes, axis=1, weights=model.params["weights"])
        assert_output(model, model.X, expected, summary)
        return
    one_hot_votes = votes[..., None] == np.unique(model.y)
    fractions = np.average(one_hot_votes, axis=1, weights=model.params["weights"])
    rows = fractions.max(axis=1) > (0.5 if model.params["voting"] == "majority" else 0)
    has_probabilities = model.params["voting"] == "soft" and model.has_output("proba")
    _assert_classes(model, model.X[rows], fractions[rows], summary, has_probabilities)


def verify_stacked_model(model: FittedModel) -> None:
    """Verify stacking or blending on given folds or held-out rows."""
    skip_unless_declared(model.estimator, "learners", "final_learner")
    all_rows, query = np.arange(len(model.y)), make_query_rows(model)
    if model.params.get("folds") is not None:
        folds = np.array(model.params["folds"])
        test_masks = [folds == fold for fold in np.unique(folds)]
    elif model.params.get("holdout") is not None:
        test_masks = [np.isin(all_rows, model.params["holdout"])]
    else:
        name = "folds" if "folds" in model.params else "holdout"
        raise Unsupported(f"needs {name}", missing_capability=name)
    features = [_predict_with_learners(model, ~mask, model.X[mask]) for mask in test_masks]
    rows = np.concatenate([all_rows[mask] for mask in test_masks])
    final_estimator = make_probe_learner(model.params["final_learner"])(
        np.vstack(features), model.y[rows], _get_weights(model)[rows]
    )
    query_features = {
        "base estimators refitted to all rows": _predict_with_learners(model, all_rows, query),
        "the same base estimators": np.mean(
            [_predict_with_learners(model, ~mask, query) for mask in test_masks], axis=0
        ),
    }
    candidates = {name: final_estimator.predict(X) for name, X in query_features.items()}
    summary = "the prediction is not that of a final estimator fitted out of sample"
    assert_output_in(model, query, candidates, summary)


def verify_learner_model(model: FittedModel) -> None:
    """Compare with the reference, on rows that no tie between neighbors affects."""
    rows = make_query_rows(model)
    if neighbor_count := model.params.get("n_neighbors"):
        distances = np.sort(np.square(rows[:, None] - model.X).sum(axis=2))
        rows = rows[np.diff(distances, append=np.inf)[:, neighbor_count - 1] > 0]
    expected = getattr(boostref, model.call.function)(model.X, model.y, **model.params)
    summary = "the output differs from that of the reference"
    if not hasattr(expected, "classes") or expected.classes is None:
        assert_output(model, rows, expected.predict(rows), summary)
        return
    tolerance = tolerances.SOLVER_TOLERANCE if "C" in model.params else None
    probabilities = expected.predict_proba(rows)
    _assert_classes(model, rows, probabilities, summary, model.has_output("proba"), tolerance)


def verify_importances(estimator: Estimator, problem: TrainingProblem) -> None:
    params = problem.resolve_params(estimator)
    actual = estimator.call_component(X=problem.X, y=problem.y, **params)

    def compute_importances(weights: Array, columns: slice) -> Array:
        totals = newton_importance(
            problem.X[:, columns], problem.y, **params | {"sample_weight": weights}
        )
        return np.array([totals[kind][columns] for kind in IMPORTANCE_KINDS])

    weights = params["sample_weight"]
    expected = compute_if_untied(
        compute_importances, np.ones(len(problem.y)) if weights is None else weights
    )
    if expected is None:
        raise Unsupported("tied splits decide the importances")
    for kind, totals in zip(IMPORTANCE_KINDS, expected):
        actual_totals = actual.get(kind) if isinstance(actual, dict) else None
        if not tolerances.is_close(actual_totals, totals, compute_float32_tolerance(totals)):
            summary = f"the {kind!r} importance differs from that of the reference"
            raise MismatchError(summary, method="call", expected=totals, actual=actual_totals)


def _get_weights(model: FittedModel) -> Array:
    weights = model.params["sample_weight"]
    return np.ones(len(model.y)) if weights is None else np.asarray(weights)


def _predict_with_learners(model: FittedModel, training_rows: Any, query: Array) -> Array:
    """Return a column of predictions for each of the model's learners."""
    data = [values[training_rows] for values in (model.X, model.y, _get_weights(model))]
    return np.column_stack(
        [make_probe_learner(name)(*data).predict(query) for name in model.params["learners"]]
    )


def _assert_classes(
    model: FittedModel,
    rows: Array,
    probabilities: Array,
    summary: str,
    has_probabilities: bool,
    tolerance: float | None = None,
) -> None:
    tolerance = tolerance or compute_float32_tolerance(1.0)
    is_untied = np.ptp(np.sort(probabilities)[:, -2:], axis=1) > 2 * tolerance
    if not is_untied.any():
        raise Unsupported("two classes tie in every row")
    if has_probabilities:
        assert_output(model, rows, probabilities, summary, method="proba", tolerance=tolerance)
    labels = probabilities.argmax(axis=1)
    assert_output(model, rows[is_untied], labels[is_untied], summary, method="labels")
