"""With reg_sqrt, the trees fit the square root of y, and the prediction is their square."""

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
from onnxmltools.convert.common.data_types import FloatTensorType

x, y, rows = np.array([1.0, 2]), np.array([0.0, 9]), np.array([[2.0]])
params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "learning_rate": 1, "verbose": -1}
params |= {"reg_sqrt": True}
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
