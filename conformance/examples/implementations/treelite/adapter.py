"""Treelite's reference predictor, GTIL, as an inference engine."""

import json
from types import SimpleNamespace

import numpy as np
import treelite

VERSION = treelite.__version__
LOADERS = {
    "lightgbm_text": treelite.frontend.load_lightgbm_model,
    "xgboost_json": treelite.frontend.load_xgboost_model,
}
LIMITED = {"import_model": {"format": list(LOADERS)}}


def import_model(path, *, format):
    model = LOADERS[format](path)

    def predict(rows, pred_margin=False):
        with np.errstate(over="ignore"):
            rows = rows.astype(model.input_type)
        outputs = treelite.gtil.predict(model, rows, nthread=1, pred_margin=pred_margin)
        return outputs.reshape(len(rows), -1)

    def predict_proba(rows):
        outputs = predict(rows)
        return outputs if outputs.shape[1] > 1 else np.hstack([1 - outputs, outputs])

    methods = {"predict_raw": lambda rows: predict(rows, pred_margin=True)}
    if json.loads(model.dump_as_json())["task_type"] in ("kBinaryClf", "kMultiClf"):
        return SimpleNamespace(predict_proba=predict_proba, **methods)
    return SimpleNamespace(predict=predict, **methods)
