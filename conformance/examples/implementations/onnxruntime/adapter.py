"""ONNX Runtime as an inference engine, for LightGBM models that onnxmltools converts."""

from types import SimpleNamespace

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
from onnxmltools.convert.common.data_types import FloatTensorType

VERSION = f"{onnxmltools.__version__} with ONNX Runtime {onnxruntime.__version__}"
LIMITED = {"import_model": {"format": ["lightgbm_text"]}}
CONVENTIONS = {"import_model": {"feature_precision": "float32"}}


def import_model(path, *, format):
    booster = lightgbm.Booster(model_file=path)
    input_types = [("rows", FloatTensorType([None, booster.num_feature()]))]
    graph = onnxmltools.convert_lightgbm(booster, initial_types=input_types, zipmap=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), options)

    def compute_outputs(rows):
        return session.run(None, {"rows": rows.astype(np.float32)})

    model = SimpleNamespace(predict=lambda rows: compute_outputs(rows)[0])
    if len(session.get_outputs()) == 2:
        model.predict_proba = lambda rows: compute_outputs(rows)[1]
    return model
