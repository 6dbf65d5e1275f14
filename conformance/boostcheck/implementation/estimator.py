"""A proxy for one function of an implementation, which fits models or calls a component."""

import pickle
from collections import deque
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.contract import FUNCTIONS, Array
from boostcheck.contract.algorithms import get_traits
from boostcheck.contract.parameters import ARGUMENT_TYPES
from boostcheck.errors import InputRejectedError, Unsupported, WorkerCrashError, WorkerTimeoutError
from boostcheck.implementation.capabilities import Capabilities
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.failures import Call, MethodOutput, MismatchError
from boostcheck.implementation.fixed_limits import repeat_rows, skip_if_hessian_floor_may_bind
from boostcheck.implementation.model import ImportedModel, RemoteModel, to_matrix
from boostcheck.protocol.client import NOT_SENT_PREFIX
from boostcheck.protocol.messages import get_array_dtypes
from boostcheck.protocol.worker import decode_value

MAX_RECORDED_CALLS = 8


class Estimator:
    """One algorithm or component function of an implementation.

    A parameter that a check omits has its disabled value. Every request may raise Unsupported,
    InputRejectedError, WorkerCrashError or WorkerTimeoutError, which end the case.
    """

    def __init__(self, implementation: Implementation, algorithm: str) -> None:
        self.implementation = implementation
        self.algorithm = algorithm
        self.traits = get_traits(algorithm)
        self.profile = implementation.profile
        self.is_failure_expected = False
        """Whether a known deviation covers the case, so that a failure need not be reduced."""
        self.calls: deque[Call] = deque(maxlen=MAX_RECORDED_CALLS)
        self.avoids_fixed_limits = True
        self.has_evidence = False  # Set by `record_evidence`.
        self.reuses_results = False
        """Whether a repeated fit or prediction gets the earlier result, and is not sent again."""
        self._models: dict[bytes, FittedModel] = {}

    def skip_if_unsupported(self) -> None:
        """Raise Unsupported unless the adapter defines this function."""
        if self.algorithm not in self.implementation.capabilities:
            raise Unsupported(
                f"the adapter does not define {self.algorithm}", missing_capability=self.algorithm
            )

    @property
    def capabilities(self) -> Capabilities:
        """What the adapter declares, and whatever `probe_undeclared_parameters` has added."""
        self.skip_if_unsupported()
        return self.implementation.capabilities[self.algorithm]

    def fit(self, X: ArrayLike, y: ArrayLike, **params: Any) -> "FittedModel":
        """Train a model. A flat `X` is one feature.

        `init_model` is a dict of the arguments and parameters in which an earlier fit differs from
        this one. That fit is made first, and its model is continued.
        """
        arguments = {"X": to_matrix(X), "y": np.array(y, dtype=np.float64)}
        if "params" in params:  # A profile's `train` takes the library's parameters first.
            arguments = {"params": params.pop("params"), **arguments}
        if params.get("X_val") is not None:
            params["X_val"] = to_matrix(params["X_val"])
        call = Call(self.algorithm, arguments, self.capabilities.fill_disabled_values(params))
        if not self.reuses_results:
            return self._fit_model(call)
        key = pickle.dumps(call)
        model = self._models.get(key)
        if model is None or model.handle not in self.implementation.client.models:
            model = self._models[key] = self._fit_model(call)
        else:
            self.calls.append(model.call)
        return model

    def _fit_model(self, call: Call) -> "FittedModel":
        arguments = call.arguments
        limits = self.capabilities.fixed_limits if self.avoids_fixed_limits else {}
        sent_call = repeat_rows(call, limits)
        keywords = self.capabilities.build_keywords(sent_call.params, arguments["X"])
        if (changes := call.params.get("init_model")) is not None:
            initial_model = self.fit(**arguments | call.params | {"init_model": None} | changes)
            keywords["init_model"] = initial_model.handle
        methods = self._create_model(sent_call, keywords)
        model = FittedModel(self, sent_call, self.implementation.client.last_id, methods)
        # A failure reports the call that was sent. The case sees the equivalent one that it made.
        model.X, model.y, model.params = arguments["X"], arguments["y"], call.params
        skip_if_hessian_floor_may_bind(model, limits)
        return model

    def import_model(self, path: Path | str, format: str) -> ImportedModel:
        """Make an inference engine read a model file."""
        call = Call(self.algorithm, {"path": str(path)}, {"format": format})
        methods = self._create_model(call, self.capabilities.build_keywords(call.params))
        client = self.implementation.client
        return ImportedModel(client, call, client.last_id, methods)

    def call_component(self, **values: Any) -> Any:
        """Call a component function with its arguments and parameters, and return plain data."""
        arguments = {name: values.pop(name) for name in FUNCTIONS[self.algorithm].arguments}
        for name in arguments.keys() & ARGUMENT_TYPES.keys():
            arguments[name] = ARGUMENT_TYPES[name](arguments[name])
        call = Call(self.algorithm, arguments, self.capabilities.fill_disabled_values(values))
        result = decode_value(
            self._send_request("call", call, self.capabilities.build_keywords(call.params))
        )
        call.outputs.append(MethodOutput("call", None, result))
        return result

    def supports_value(self, parameter: str, value: Any) -> bool:
        return self.capabilities.supports_value(parameter, value)

    def get_nearest_value(self, parameter: str, preferred: Any) -> Any:
        """Return `preferred`, or the value that a fixed or limited adapter can take instead."""
        return self.capabilities.get_nearest_value(parameter, preferred)

    def get_declared_option(self, convention: str) -> Any:
        """Return the option that the adapter declares, or None."""
        return self.capabilities.conventions.get(convention)

    def raise_unsupported_error(self, reason: str, missing_capability: str = "") -> NoReturn:
        """End the case. `missing_capability` names what the adapter must add to run it."""
        raise Unsupported(reason, missing_capability)

    def _create_model(self, call: Call, keywords: dict[str, Any]) -> list[str]:
        """Send a "fit" request, and return the names of the new model's methods."""
        result = self._send_request("fit", call, keywords)
        methods = result.get("methods") if isinstance(result, dict) else None
        if not isinstance(methods, list) or not ("predict" in methods or "predict_raw" in methods):
            raise WorkerCrashError(
                'the reply to "fit" must list predict_raw or predict in "methods"; '
                f"actual {methods!r:.60}"
            )
        return methods

    def _send_request(self, operation: str, call: Call, keywords: dict[str, Any]) -> Any:
        self.calls.append(call)
        request = {
            "op": operation,
            "function": self.algorithm,
            "arguments": call.arguments,
            "settings": keywords,
            "arrays": get_array_dtypes(call.arguments | keywords),
        }
        return self.implementation.client.send_request(self.algorithm, request)


class FittedModel(RemoteModel):
    """A remote model, with the estimator that fitted it.

    `export_trees` is the adapter's code, not the library's. If it raises or returns malformed
    trees, the error is recorded as the adapter's, and the model is treated as having no trees.
    """

    def __init__(self, estimator: Estimator, call: Call, handle: int, methods: list[str]) -> None:
        super().__init__(estimator.implementation.client, call, handle, methods)
        self.estimator = estimator

    def has_output(self, output_name: str) -> bool:
        is_listed = super().has_output(output_name)
        return is_listed and (output_name != "trees" or self._exported_trees is not None)

    def call_method(self, output_name: str, rows: Array | None) -> Any:
        if self.estimator.reuses_results and rows is not None:
            for output in self.call.outputs:
                if output.method == output_name and output.rows.tobytes() == rows.tobytes():
                    return output.value
        return super().call_method(output_name, rows)

    def export_trees(self) -> dict[str, Any]:
        if self._exported_trees is None:
            raise Unsupported("the adapter's export_trees failed", "a working export_trees")
        return self._exported_trees

    @cached_property
    def _exported_trees(self) -> dict[str, Any] | None:
        implementation, function = self.estimator.implementation, self.call.function
        if self.handle not in self._client.models:  # Its worker exited in an earlier request.
            return super().export_trees()
        if function in implementation.fatal_export_functions:
            return None
        try:
            return super().export_trees()
        except (InputRejectedError, MismatchError, WorkerCrashError, WorkerTimeoutError) as error:
            if str(error).startswith(NOT_SENT_PREFIX):
                raise
            implementation.export_errors.setdefault(function, str(error))
            if not self._client.is_running:
                implementation.fatal_export_functions.add(function)
            return None
