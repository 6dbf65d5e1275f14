"""CatBoost as an inference engine for its own model files."""

from __future__ import annotations

import json
from functools import partial
from typing import TYPE_CHECKING, Any

import catboost

from boostcheck.adapters.engine import Engine

if TYPE_CHECKING:
    from boostcheck.contract import Array

CLASSIFIER_LOSSES = ("Logloss", "CrossEntropy", "Focal", "MultiClass", "MultiClassOneVsAll")
PREDICTION_TYPES = {
    **dict.fromkeys((*CLASSIFIER_LOSSES, "MultiLogloss", "MultiCrossEntropy"), "Probability"),
    **dict.fromkeys(("Poisson", "Tweedie"), "Exponent"),
    "RMSEWithUncertainty": "RMSEWithUncertainty",
}


def import_model(path: str, *, format: str) -> Engine:
    return wrap_booster(catboost.CatBoost().load_model(path, format="json"))


def wrap_booster(booster: catboost.CatBoost) -> Engine:
    loss = json.loads(booster.get_metadata()["params"])["loss_function"]["type"]
    return Engine(
        partial(predict_rows, booster, "RawFormulaVal"),
        partial(predict_rows, booster, PREDICTION_TYPES.get(loss, "RawFormulaVal")),
        loss in CLASSIFIER_LOSSES,
    )


def predict_rows(booster: catboost.CatBoost, prediction_type: str, rows: Array) -> Any:
    return booster.predict(
        convert_categories(rows, booster.get_cat_feature_indices()), prediction_type, thread_count=1
    )


def convert_categories(rows: Array, categorical: list[int]) -> Any:
    """Return `rows` with integers in the `categorical` columns, which reject floats."""
    if not categorical:
        return rows
    table = rows.astype(object)
    table[:, categorical] = rows[:, categorical].astype(int)
    return table
