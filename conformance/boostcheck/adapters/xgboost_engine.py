"""XGBoost as an inference engine for its own model files."""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path

import xgboost

from boostcheck.adapters.engine import Engine

CLASSIFIER_OBJECTIVES = ("binary:logistic", "binary:hinge", "multi:softprob", "multi:softmax")


def import_model(path: str, *, format: str) -> Engine:
    release = json.loads(Path(path).read_text(encoding="utf-8"))["version"][:2]
    if release > [int(number) for number in xgboost.__version__.split(".")[:2]]:
        raise NotImplementedError("XGBoost does not support the files of its later releases")
    return wrap_booster(xgboost.Booster({"nthread": 1, "verbosity": 0}, model_file=path))


def wrap_booster(booster: xgboost.Booster) -> Engine:
    """Predict with `inplace_predict`, since a DMatrix rejects infinities."""
    learner = json.loads(booster.save_config())["learner"]
    objective = learner["objective"]["name"]
    if objective == "multi:softmax":  # It returns class indices, not probabilities.
        booster = booster.copy()
        booster.set_param("objective", "multi:softprob")
    has_one_target = learner["learner_model_param"]["num_target"] == "1"
    predict = partial(booster.inplace_predict, validate_features=False)
    is_classifier = has_one_target and objective in CLASSIFIER_OBJECTIVES
    return Engine(partial(predict, predict_type="margin"), predict, is_classifier)
