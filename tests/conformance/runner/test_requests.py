"""Packing an array and reusing a result change the cost of a request, and not its result."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.protocol import worker
from boostcheck.protocol.transports import InProcessTransport, SubprocessTransport

SPECIAL_VALUES = [np.nan, np.inf, -np.inf, -0.0, 5e-324, 1.7e308, 0.1]


class RecordingTransport(InProcessTransport):
    def __init__(self, fit, packs_arrays=True):
        super().__init__(SimpleNamespace(decision_tree=fit))
        self.packs_arrays, self.lines = packs_arrays, []

    def exchange_line(self, line, timeout):
        self.lines += [line, super().exchange_line(line, timeout)]
        return self.lines[-1]

    def count_requests(self, operation):
        return sum(json.loads(line).get("op") == operation for line in self.lines)


def make_estimator(transport):
    return Estimator(Implementation(transport), "decision_tree")


@pytest.mark.parametrize("packs_arrays", [False, True])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.longdouble, ">f8"])
def test_arrays_arrive_with_the_same_bits(packs_arrays, dtype):
    X = np.asfortranarray(np.resize(SPECIAL_VALUES, (worker.MIN_PACKED_SIZE, 3)))
    with np.errstate(over="ignore"):
        output = X.astype(dtype)
    received = []

    def predict(rows):
        received.append(rows)
        return output

    def fit(X, y, *, sample_weight):
        received.extend([X, y, sample_weight])
        return SimpleNamespace(predict=predict)

    transport = RecordingTransport(fit, packs_arrays)
    model = make_estimator(transport).fit(X, X[:, 0], sample_weight=X[:, 1])
    result = model.get_attribute("predict", X)
    assert type(result) is list
    assert np.array(result).tobytes() == output.astype(np.float64).tobytes()
    for actual, expected in zip(received, [X, X[:, 0], X[:, 1], X], strict=True):
        assert (actual.shape, actual.tobytes()) == (expected.shape, expected.tobytes())
        assert actual.flags.writeable
        assert actual.flags.c_contiguous
    packed_count = sum(worker.PACKED_KEY.encode() in line for line in transport.lines)
    assert packed_count == 3 * packs_arrays


def test_nested_array_is_decoded_to_lists():
    values = np.arange(float(worker.MIN_PACKED_SIZE))
    encoded = worker.encode_value({"stages": [values]}, packs_arrays=True)
    assert worker.is_packed(encoded["stages"][0])
    assert worker.decode_value(json.loads(json.dumps(encoded))) == {"stages": [values.tolist()]}


def test_packed_output_is_validated():
    transport = RecordingTransport(lambda X, y: lambda rows: rows[:, 0] * np.nan)
    model = make_estimator(transport).fit([0, 1], [0, 1])
    with pytest.raises(MismatchError, match="contains NaN"):
        model.predict_raw(np.ones(worker.MIN_PACKED_SIZE))


def test_only_the_python_worker_receives_packed_arrays():
    assert SubprocessTransport.for_adapter("boostref").packs_arrays
    assert not SubprocessTransport([sys.executable, worker.__file__, "boostref"]).packs_arrays


@pytest.mark.parametrize("reuses_results", [False, True])
def test_only_an_identical_request_is_reused(reuses_results):
    transport = RecordingTransport(lambda X, y, *, max_depth: lambda rows: rows[:, 0] + y[0])
    estimator = make_estimator(transport)
    estimator.reuses_results = reuses_results
    for target, max_depth, row in [(1, 1, 5), (1, 1, 5), (1, 1, 6), (2, 1, 5), (2, 2, 5)]:
        model = estimator.fit([0], [target], max_depth=max_depth)
        assert model.predict_raw([row]).tolist() == [target + row]
        assert estimator.calls[-1] is model.call
    counts = transport.count_requests("fit"), transport.count_requests("ask")
    assert counts == ((3, 4) if reuses_results else (5, 5))


def test_released_model_is_fitted_again():
    estimator = make_estimator(RecordingTransport(lambda X, y: lambda rows: rows[:, 0]))
    estimator.reuses_results = True
    estimator.fit([0], [1])
    estimator.implementation.release_models()
    assert estimator.fit([0], [1]).predict_raw([3]).tolist() == [3]
