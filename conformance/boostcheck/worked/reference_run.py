"""Run a worked example on the reference, and read each round from the model's own records."""

from typing import Any

import boostref
from boostcheck.contract.algorithms import get_traits
from boostcheck.trees.traversal import get_child_indices
from boostcheck.worked.examples import RoundValues, WorkedExample


def run_reference(example: WorkedExample) -> RoundValues:
    """Return the reference's rounds, with the quantities named as in the fixtures."""
    fit = getattr(boostref, example.algorithm)
    model = fit(example.X, example.y, record=True, **example.params)
    read_record = (
        _read_adaboost_record
        if get_traits(example.algorithm).is_stump_vote
        else _read_regression_record
    )
    run = []
    for record, (stump,), scores in zip(
        model.history, model.export_trees()["rounds"], model.staged_predict_raw(example.X)
    ):
        root = stump[0]
        leaves = [stump[child]["value"] for child in get_child_indices(root)]
        common_values = {"threshold": root["threshold"], "scores": scores.tolist()}
        run.append(common_values | read_record(record, leaves))
    return run


def _read_adaboost_record(record: Any, leaves: list[float]) -> dict[str, Any]:
    """The record's errors assume +1 on the left; the tables use the chosen stump's polarity."""
    votes = [leaf / record.alpha for leaf in leaves]
    errors = [candidate.error for candidate in record.candidates]
    return {
        "weights": list(record.weights),
        "candidates": [candidate.threshold for candidate in record.candidates],
        "candidate_errors": errors if votes[0] > 0 else [1 - error for error in errors],
        "leaves": votes,
        "error": record.error,
        "alpha": record.alpha,
        "next_weights": list(record.next_weights),
    }


def _read_regression_record(record: Any, leaves: list[float]) -> dict[str, Any]:
    """The record's loss is the mean of half the squared errors; the tables give their sum."""
    (gradients,), (candidates,) = record.gradients, record.candidates
    return {
        "residuals": [-gradient for gradient in gradients],
        "candidates": [candidate.threshold for candidate in candidates],
        "candidate_losses": [candidate.error for candidate in candidates],
        "leaves": leaves,
        "loss": 2 * len(gradients) * record.training_loss,
    }
