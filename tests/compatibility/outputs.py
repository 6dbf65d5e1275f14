"""Collect a model's outputs as plain data, and compare them with a recording."""

import contextlib
import json
import math
import tomllib
from pathlib import Path

import numpy as np

from tests.compatibility.datasets import make_queries

GOLDEN_DIRECTORY = Path(__file__).parent / "golden"
CORRECTIONS_TABLE = Path(__file__).parent / "corrections.toml"
TOLERANCE = 1e-12
ROUND_ATTRIBUTES = (
    *("number", "training_loss", "validation_loss", "gradients", "hessians", "rows"),
    *("error", "alpha", "weights", "next_weights", "candidates"),
)


def collect_predictions(model, queries):
    """Return the outputs that saving and loading must preserve."""
    outputs = {"raw": model.predict_raw(queries).tolist()}
    if model.classes is not None:
        outputs["classes"] = ascii(list(model.classes))
        outputs["labels"] = ascii(model.predict(queries).tolist())
        if hasattr(model, "predict_proba"):
            outputs["probabilities"] = model.predict_proba(queries[-2:]).tolist()
    if hasattr(model, "importance"):
        # An ensemble has importances only if its base estimators are trees.
        with contextlib.suppress(TypeError, NotImplementedError):
            kinds = ("gain", "count", "cover")
            outputs["importance"] = {kind: model.importance(kind=kind).tolist() for kind in kinds}
    return outputs


def collect_outputs(fit):
    """Train a fit, and return its predictions and its record of training."""
    model, queries = fit.train(), make_queries(fit.table)
    outputs = collect_predictions(model, queries)
    if hasattr(model, "staged_predict_raw"):
        outputs["staged"] = [scores.tolist() for scores in model.staged_predict_raw(queries[-1:])]
    if hasattr(model, "history"):
        outputs["history"] = [convert_round(record) for record in model.history]
    if fit.params.get("oob_score"):
        outputs["oob"] = [model.oob_score, np.asarray(model.oob_prediction).tolist()]
    if fit.detailed:
        outputs["trees"] = model.export_trees()
    return json.loads(json.dumps(outputs))


def convert_round(record):
    values = {name: getattr(record, name, None) for name in ROUND_ATTRIBUTES}
    values["candidates"] = convert_candidates(values["candidates"] or ())
    return {name: value for name, value in values.items() if value not in (None, (), [])}


def convert_candidates(candidates):
    if hasattr(candidates, "threshold"):
        return [candidates.feature, candidates.threshold, candidates.error]
    return [convert_candidates(item) for item in candidates]


def find_differences(actual, expected, path="outputs"):
    """Yield a message for each value that differs by more than TOLERANCE, relative or absolute."""
    match actual, expected:
        case dict(), dict() if actual.keys() == expected.keys():
            for key in expected:
                yield from find_differences(actual[key], expected[key], f"{path}.{key}")
        case list(), list() if len(actual) == len(expected):
            for index, pair in enumerate(zip(actual, expected)):
                yield from find_differences(*pair, f"{path}[{index}]")
        case float(), float() if math.isnan(actual) and math.isnan(expected):
            pass
        case float(), float() if math.isclose(
            actual, expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE
        ):
            pass
        case _ if actual != expected:
            yield f"{path} is {actual!r}, expected {expected!r}"


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_corrections():
    """Return the reason for each corrected fit, by fit id."""
    return tomllib.loads(CORRECTIONS_TABLE.read_text(encoding="utf-8"))


def get_correction_path(fit_id):
    return GOLDEN_DIRECTORY / "corrections" / f"{fit_id}.json"


def get_recording_path(algorithm):
    return GOLDEN_DIRECTORY / "predictions" / f"{algorithm}.json"


def read_release_outputs(fit_id):
    return read_json(get_recording_path(fit_id.partition("-")[0]))[fit_id]


def read_expected_outputs(fit_id):
    """Return the outputs of a fit's correction if it has one, or else those of the release."""
    if fit_id in read_corrections():
        return read_json(get_correction_path(fit_id))
    return read_release_outputs(fit_id)
