"""A proxy for a model in a worker, which requests its outputs and validates them."""

import reprlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.contract import Array
from boostcheck.contract.algorithms import get_traits
from boostcheck.contract.parameters import LOG_LINK_LOSSES
from boostcheck.errors import Unsupported
from boostcheck.implementation.failures import Call, MethodOutput, MismatchError
from boostcheck.protocol.client import WorkerClient
from boostcheck.protocol.worker import MODEL_METHODS, decode_value
from boostcheck.trees.traversal import iterate_split_nodes
from boostcheck.trees.validation import validate_trees


def to_matrix(rows: ArrayLike) -> Array:
    """Return a float64 matrix. A flat list is one feature."""
    array = np.array(rows, dtype=np.float64)
    return array.reshape(-1, 1) if array.ndim == 1 else array


class RemoteModel:
    """A model that a worker stores under `handle`.

    A method raises Unsupported if the model lacks it, and MismatchError if the output has an
    incorrect shape or is not finite.
    """

    def __init__(self, client: WorkerClient, call: Call, handle: int, methods: list[str]) -> None:
        self._client = client
        self.call = call
        self.handle = handle
        self.X: Array = call.arguments.get("X", np.empty((0, 0)))
        self.y: Array = call.arguments.get("y", np.empty(0))
        self.params = call.params
        self.traits = get_traits(call.function)
        is_voting_classifier = (
            self.params.get("task") == "classification" or self.traits.is_classifier_only
        )
        self.is_boosted_classifier = (
            self.traits.is_stump_vote or self.params.get("loss") == "log_loss"
        )
        self.is_classifier = is_voting_classifier or self.is_boosted_classifier
        self.has_log_link = self.params.get("loss") in LOG_LINK_LOSSES
        score_methods = ["predict_raw"] if self.is_classifier else ["predict_raw", "predict"]
        candidate_methods = {
            "raw": score_methods,
            "labels": ["predict", "predict_raw"],
            "proba": ["predict_proba"],
            "staged": ["staged_predict_raw"],
            "trees": ["export_trees"],
        }
        self._method_names = {
            output_name: next((name for name in names if name in methods), names[0])
            for output_name, names in candidate_methods.items()
        }
        self._supported_methods = methods

    def has_output(self, output_name: str) -> bool:
        """Return whether the model has "raw", "labels", "proba", "staged", "trees", a method of
        the contract such as "predict", or an attribute of this name."""
        if output_name in self._method_names:
            return self._method_names[output_name] in self._supported_methods
        if output_name in MODEL_METHODS:
            return output_name in self._supported_methods
        try:
            self.get_attribute(output_name)
        except Unsupported:
            return False
        return True

    def predict_raw(self, rows: ArrayLike) -> Array:
        """Return scores before any link: (n,), or (n, K) for K >= 3 classes."""
        query = to_matrix(rows)
        scores = self._request_array("raw", query, self._get_score_shape())
        if not self.has_log_link or self.has_output("predict_raw"):
            return scores
        if (scores <= 0).any():  # The scores are those of `predict`.
            problem = f"must be positive under loss={self.params['loss']!r}"
            raise self._make_malformed_error("raw", query, problem, scores.tolist())
        return np.log(scores)

    def predict_labels(self, rows: ArrayLike) -> Array:
        """Return the model's own `predict`, or else the labels that its raw scores imply."""
        if self.has_log_link and not self.has_output("predict"):
            return np.exp(self.predict_raw(rows))
        if self.has_output("predict") or not self.is_classifier:
            return self._request_array("labels", to_matrix(rows), ())
        scores = self.predict_raw(rows)
        if scores.ndim == 2:
            return np.array(scores.argmax(axis=1), dtype=np.float64)
        if not self.is_boosted_classifier:
            return scores
        return np.where(scores > 0, 1.0, -1.0 if self.traits.has_signed_labels else 0.0)

    def predict_proba(self, rows: ArrayLike) -> Array:
        """Return (n, K) class probabilities."""
        return self._request_array("proba", to_matrix(rows), (self._count_classes(),))

    def predict_staged(self, rows: ArrayLike) -> list[Array]:
        """Return the raw scores after each round."""
        query = to_matrix(rows)
        stages = self.call_method("staged", query)
        if not isinstance(stages, list):
            raise self._make_malformed_error("staged", query, "is not a list of stages", stages)
        return [
            self._validate_array("staged", query, stage, self._get_score_shape())
            for stage in stages
        ]

    def compute_output(self, method: str, rows: ArrayLike) -> Any:
        """Return the output on `rows` that `method` names in a saved failure or a report."""
        methods = {
            "raw": self.predict_raw,
            "labels": self.predict_labels,
            "proba": self.predict_proba,
            "staged": self.predict_staged,
        }
        return methods[method](rows)

    def export_trees(self) -> dict[str, Any]:
        """Return the model in the tree JSON format, after validating it."""
        trees: dict[str, Any] = self.call_method("trees", None)
        try:
            validate_trees(trees)
            self._validate_feature_indices(trees)
        except (ValueError, TypeError) as error:
            summary = f"the output of export_trees is malformed: {error}"
            raise MismatchError(summary, model=self, is_general=True) from None
        return trees

    def get_attribute(self, name: str, rows: ArrayLike | None = None) -> Any:
        """Return an attribute as plain data. A method is called, on `rows` if they are given."""
        try:
            return self.call_method(name, None if rows is None else to_matrix(rows))
        except Unsupported as error:
            raise Unsupported(str(error), missing_capability=f"the model's {name}") from None

    def get_method_name(self, output_name: str) -> str:
        """Return the name of the adapter's method that gives an output such as "raw"."""
        return self._method_names[output_name]

    def _validate_feature_indices(self, trees: dict[str, Any]) -> None:
        column_count = self.X.shape[1]
        for node in iterate_split_nodes(trees):
            if node["feature"] >= column_count:
                raise ValueError(
                    f"a split uses feature {node['feature']}, but X has {column_count} columns"
                )

    def _count_classes(self) -> int:
        return 2 if self.traits.has_signed_labels else max(2, int(self.y.max()) + 1)

    def _get_score_shape(self) -> tuple[int, ...] | None:
        """Return the shape of one row's score, or None if the contract does not specify it."""
        if self.is_boosted_classifier:
            return (self._count_classes(),) if self._count_classes() > 2 else ()
        return None if self.is_classifier or self.traits.takes_library_params else ()

    def call_method(self, output_name: str, rows: Array | None) -> Any:
        """Return an output or attribute as the worker sent it, without validation."""
        method = self._method_names.get(output_name, output_name)
        if method in MODEL_METHODS and method not in self._supported_methods:
            raise Unsupported(
                f"the model has no method {method}", missing_capability=f"the model's {method}"
            )
        request: dict[str, Any] = {"op": "ask", "model": self.handle, "method": method}
        if rows is not None:
            request["rows"] = rows
        value = decode_value(self._client.send_request(self.call.function, request))
        self.call.outputs.append(MethodOutput(output_name, rows, value))
        return value

    def _request_array(self, output_name: str, rows: Array, shape: tuple[int, ...] | None) -> Array:
        return self._validate_array(output_name, rows, self.call_method(output_name, rows), shape)

    def _validate_array(
        self, output_name: str, rows: Array, value: Any, row_shape: tuple[int, ...] | None
    ) -> Array:
        try:
            array = np.array(value)
        except ValueError:
            raise self._make_malformed_error(
                output_name, rows, "has rows of unequal length", value
            ) from None
        if array.dtype.kind not in "biuf":
            raise self._make_malformed_error(output_name, rows, "is not an array of numbers", value)
        if row_shape == () and array.shape == (len(rows), 1):  # Accept a column vector.
            array = array[:, 0]
        shape = (len(rows), *(array.shape[1:2] if row_shape is None else row_shape))
        if array.shape != shape:
            raise self._make_malformed_error(
                output_name, rows, f"has shape {array.shape}; expected {shape}", value
            )
        if not np.isfinite(array).all():
            raise self._make_malformed_error(output_name, rows, "contains NaN or infinity", value)
        return array.astype(np.float64)

    def _make_malformed_error(
        self, output_name: str, rows: Array, problem: str, value: Any
    ) -> MismatchError:
        return MismatchError(
            f"the output of {self._method_names[output_name]} {problem}",
            model=self,
            method=output_name,
            query=rows,
            lines=[f"actual: {reprlib.repr(value)}"],
            is_general=True,
        )


class ImportedModel(RemoteModel):
    """A model that an engine has read from a file. Its `X` and `y` are empty."""

    def __init__(self, client: WorkerClient, call: Call, handle: int, methods: list[str]) -> None:
        super().__init__(client, call, handle, [name for name in methods if name != "export_trees"])
        self._method_names |= {"raw": "predict_raw", "labels": "predict"}

    def compute_matrix(self, method: str, rows: Array, column_count: int) -> Array:
        """Return the output "raw", "labels" or "proba", with the shape (n, `column_count`)."""
        row_shape = () if column_count == 1 else (column_count,)
        return self._request_array(method, rows, row_shape).reshape(len(rows), column_count)
