"""LightGBM as an inference engine for its own model files."""

from __future__ import annotations

from functools import partial

import lightgbm

from boostcheck.adapters.engine import Engine

CLASSIFIER_OBJECTIVES = ("binary", "multiclass", "multiclassova")


def import_model(path: str, *, format: str) -> Engine:
    try:
        return wrap_booster(lightgbm.Booster(model_file=path))
    except lightgbm.basic.LightGBMError as error:
        if "map::at" in str(error):  # The error of release 4.0 for an unknown parameter.
            raise NotImplementedError("the file has the parameters of a later release") from None
        raise


def wrap_booster(booster: lightgbm.Booster) -> Engine:
    predict = partial(booster.predict, num_threads=1)
    is_classifier = booster.params.get("objective") in CLASSIFIER_OBJECTIVES
    return Engine(partial(predict, raw_score=True), predict, is_classifier)
