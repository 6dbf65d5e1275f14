"""Model files that release 0.1.0 saved load whole. The files must never be regenerated."""

import json

import pytest

import boostref
from tests.compatibility.outputs import (
    GOLDEN_DIRECTORY,
    collect_predictions,
    find_differences,
    read_json,
)
from tests.compatibility.stored_models import make_stored_queries

EXPECTED = read_json(GOLDEN_DIRECTORY / "stored-predictions.json")
MODEL_PATHS = sorted(GOLDEN_DIRECTORY.glob("models/*.json"))


@pytest.mark.parametrize("path", MODEL_PATHS, ids=lambda path: path.stem)
def test_saved_model_predicts_recorded_values(path):
    actual = collect_predictions(boostref.load(path), make_stored_queries(path.stem))
    assert list(find_differences(actual, EXPECTED[path.stem])) == []


@pytest.mark.parametrize("path", MODEL_PATHS, ids=lambda path: path.stem)
def test_load_and_save_round_trip_reproduces_file(path):
    assert json.loads(boostref.to_json(boostref.load(path))) == read_json(path)


@pytest.mark.parametrize("name", ["histogram", "ordered", "adaboost", "forest", "stack"])
def test_earliest_version_1_file_loads(name):
    path = GOLDEN_DIRECTORY / "version-1" / f"{name}.model.json"
    expected = read_json(path.with_name("answers.json"))[path.name]
    assert boostref.load(path).predict_raw(expected["rows"]).tolist() == expected["raw"]
