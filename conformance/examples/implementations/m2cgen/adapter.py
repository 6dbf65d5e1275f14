"""The Python code that m2cgen generates from a LightGBM model, as an inference engine."""

from types import SimpleNamespace

import lightgbm
import m2cgen
import numpy as np

VERSION = m2cgen.__version__
LIMITED = {"import_model": {"format": ["lightgbm_text"]}}


def import_model(path, *, format):
    booster = lightgbm.Booster(model_file=path)
    is_classifier = booster.params["objective"] in ("binary", "multiclass", "multiclassova")
    # m2cgen takes only the scikit-learn classes, which have no method to load a file.
    estimator = lightgbm.LGBMClassifier() if is_classifier else lightgbm.LGBMRegressor()
    estimator._Booster, estimator.fitted_ = booster, True
    estimator._n_classes = max(2, booster.num_model_per_iteration())
    try:
        code = m2cgen.export_to_python(estimator)
    except (AssertionError, ValueError) as error:
        raise NotImplementedError(f"m2cgen rejects the model: {error}") from None
    namespace = {}
    exec(code, namespace)

    def predict(rows):
        return [namespace["score"](row) for row in rows.tolist()]

    if is_classifier:
        return SimpleNamespace(
            predict_proba=predict, predict=lambda rows: np.argmax(predict(rows), axis=1)
        )
    return SimpleNamespace(predict=predict)
