"""LightGBM reads a magnitude of at most float32(1e-35) as zero, and splits at minus that value."""

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
from onnxmltools.convert.common.data_types import FloatTensorType

x, y, rows = np.array([-1.0, 0, 1]), np.array([0.0, 9, 9]), np.array([[-1.0000000180025095e-35]])
params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "learning_rate": 1, "verbose": -1}
booster = lightgbm.train(params, lightgbm.Dataset(x[:, None], y), 1)
input_types = [("rows", FloatTensorType([None, 1]))]
graph = onnxmltools.convert_lightgbm(booster, initial_types=input_types, zipmap=False)
options = onnxruntime.SessionOptions()
options.log_severity_level = 3
session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
actual = session.run(None, {"rows": rows.astype(np.float32)})[-1]
print("x", *x)
print("y", *y)
print("query", *rows[0])
print("expected", round(np.ravel(booster.predict(rows))[-1], 3))
print("actual", np.ravel(actual)[-1])
