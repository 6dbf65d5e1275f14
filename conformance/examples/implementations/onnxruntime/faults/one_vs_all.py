"""Each probability of multiclassova is the sigmoid of its own score, not a softmax."""

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
from onnxmltools.convert.common.data_types import FloatTensorType

x, y, rows = np.array([1.0, 2, 3]), np.array([0.0, 1, 2]), np.array([[3.0]])
params = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "learning_rate": 1, "verbose": -1}
params |= {"objective": "multiclassova", "num_class": 3}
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
