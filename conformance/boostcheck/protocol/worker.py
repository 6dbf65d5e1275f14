"""Serve a Python adapter over the protocol: `python worker.py ADAPTER [CLASS_OPTIONS]`.

This file needs only numpy and the standard library, so it runs under a Python that lacks
boostcheck. It supports Python 3.9 and later.
"""

from __future__ import annotations

import base64
import dataclasses
import faulthandler
import importlib
import importlib.util
import inspect
import json
import math
import os
import sys
import traceback
from collections.abc import Iterable, Mapping
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

PROTOCOL_VERSION = 1
PACKAGE_DIRECTORY = Path(__file__).resolve().parents[1]
MODEL_METHODS = ("predict_raw", "predict", "predict_proba", "staged_predict_raw", "export_trees")
DECLARATIONS = {"FIXED": "fixed", "LIMITED": "limited", "CONVENTIONS": "conventions"}
NON_FINITE = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
PACKED_KEY = "base64_float64"
MIN_PACKED_SIZE = 200


def encode_value(value: Any, packs_arrays: bool = False) -> Any:
    """Return `value` as strict JSON data, with NaN and the infinities as strings.

    With `packs_arrays`, a large float array becomes its shape and its bytes in base64, which cost
    far less than decimal digits. Only this worker and the suite exchange that form.
    """
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    if isinstance(value, int) and abs(value) > sys.float_info.max:
        return "Infinity" if value > 0 else "-Infinity"
    if value is None or isinstance(value, (str, int)):
        return value
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype == np.longdouble:  # tolist() would keep numpy scalars.
            array = array.astype(np.float64)
        if packs_arrays and array.dtype.kind == "f" and array.size >= MIN_PACKED_SIZE:
            data = base64.b64encode(array.astype("<f8").tobytes()).decode()
            return {"shape": array.shape, PACKED_KEY: data}
        if array.dtype.kind not in "biuf":
            return encode_value(array.tolist())
        if (is_finite := np.isfinite(array)).all():
            return array.tolist()
        items = array.astype(object)
        items[~is_finite] = [json.dumps(number) for number in array[~is_finite].tolist()]
        return items.tolist()
    if dataclasses.is_dataclass(value):  # An adapter's own result type, never one of the suite's.
        return {
            item.name: encode_value(getattr(value, item.name)) for item in dataclasses.fields(value)
        }
    if isinstance(value, Mapping):
        return {str(key): encode_value(item, packs_arrays) for key, item in value.items()}
    if isinstance(value, Iterable):
        return [encode_value(item, packs_arrays) for item in value]
    if hasattr(value, "__float__"):
        return encode_value(float(value))
    raise TypeError(f"a {type(value).__name__} is not JSON serializable")


def is_packed(value: Any) -> bool:
    return isinstance(value, dict) and "shape" in value and bool(value.get(PACKED_KEY))


def decode_array(value: Any, dtype: str = "float64") -> Any:
    """Return a new array from nested lists, or from the packed form of `encode_value`."""
    if is_packed(value):
        value = np.frombuffer(base64.b64decode(value[PACKED_KEY]), "<f8").reshape(value["shape"])
    return np.array(value, dtype=dtype)  # numpy parses "NaN" and "Infinity".


def decode_value(value: Any) -> Any:
    """Undo `encode_value`'s packing of arrays, and its strings for NaN and the infinities."""
    if isinstance(value, list):
        return [item if type(item) is float else decode_value(item) for item in value]
    if is_packed(value):
        return decode_array(value).tolist()
    if isinstance(value, dict):
        return {key: decode_value(item) for key, item in value.items()}
    return NON_FINITE.get(value, value) if isinstance(value, str) else value


def restore_arrays(call: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a call's arguments and parameters, with those listed in "arrays" as numpy arrays."""
    arguments, params = dict(call["arguments"]), dict(call["settings"])
    for name, dtype in call["arrays"].items():
        values = arguments if name in arguments else params
        values[name] = decode_array(values[name], dtype)
    return decode_value(arguments), decode_value(params)


class Worker:
    """Handles requests for an adapter: a module, or the path or name of one.

    With `class_options`, the adapter is built for an estimator class of that module.
    """

    def __init__(self, adapter: Any, class_options: Mapping[str, Any] | None = None) -> None:
        self.adapter = adapter
        self.class_options = class_options
        self.models: dict[int, Any] = {}

    def handle_request(self, request: dict[str, Any]) -> dict[str, Any]:
        """Return the reply to one request, whatever the adapter raises."""
        handlers = {
            "hello": self.handle_hello,
            "fit": self.handle_fit,
            "call": self.handle_component_call,
            "ask": self.handle_method_call,
            "release": self.handle_release,
        }
        try:
            result = handlers[request["op"]](request)
            packs_arrays = is_packed(request.get("rows"))
            return {"id": request["id"], "result": encode_value(result, packs_arrays)}
        except (Exception, SystemExit) as error:
            return {"id": request["id"], "error": encode_error(error)}

    def handle_hello(self, request: dict[str, Any]) -> dict[str, Any]:
        if isinstance(self.adapter, str):
            self.adapter = load_adapter(self.adapter)
            if self.class_options:
                builder = importlib.import_module("boostcheck.adapters.estimator.adapter")
                options = builder.ClassOptions.from_json(self.class_options)
                self.adapter = builder.build_adapter(self.adapter, options)
        functions: dict[str, dict[str, Any]] = {}
        for name, arguments in request["functions"].items():
            if callable(function := getattr(self.adapter, name, None)):
                functions[name] = describe_signature(function, arguments)
        for attribute, kind in DECLARATIONS.items():
            for name, declared in getattr(self.adapter, attribute, {}).items():
                if name not in functions:
                    raise TypeError(f"{attribute} references the undefined function {name!r}")
                functions[name][kind] = {
                    key: encode_range(value) for key, value in declared.items()
                }
        return {
            "protocol": PROTOCOL_VERSION,
            "version": str(getattr(self.adapter, "VERSION", "")),
            "functions": functions,
            "others": [name for name in dir(self.adapter) if not name.startswith("_")],
            **({"estimator": self.adapter.ESTIMATOR} if self.class_options else {}),
        }

    def handle_fit(self, request: dict[str, Any]) -> dict[str, Any]:
        model = self.handle_component_call(request)
        methods = [name for name in MODEL_METHODS if callable(getattr(model, name, None))]
        if "predict_raw" not in methods and "predict" not in methods:
            if not callable(model):
                raise TypeError(
                    f"{request['function']} returned a {type(model).__name__}; it must return "
                    "a function of rows, or an object with predict_raw or predict"
                )
            methods.append("predict_raw")
        self.models[request["id"]] = model
        return {"methods": methods}

    def handle_component_call(self, request: dict[str, Any]) -> Any:
        arguments, params = restore_arrays(request)
        params |= load_probe_learners().resolve_learner_params(params)
        if params.get("init_model") is not None:
            params["init_model"] = self.models[params["init_model"]]
        if params.get("class_weight") is not None:
            labels = np.unique(arguments["y"]).astype(int).tolist()
            params["class_weight"] = dict(zip(labels, params["class_weight"]))
        return getattr(self.adapter, request["function"])(*arguments.values(), **params)

    def handle_method_call(self, request: dict[str, Any]) -> Any:
        model, name = self.models[request["model"]], request["method"]
        member = getattr(model, name, model if name == "predict_raw" else None)
        if member is None:
            raise NotImplementedError(f"the model has no {name}")
        if "rows" in request:
            return member(decode_array(request["rows"]))
        return member() if callable(member) else member

    def handle_release(self, request: dict[str, Any]) -> None:
        for model in request["models"]:
            self.models.pop(model, None)


def is_path(target: str) -> bool:
    """Return whether `target` is the path of a file or directory, and not a module name."""
    return target.endswith(".py") or os.sep in target


def load_adapter(target: str) -> ModuleType:
    """Import an adapter by path or name. Its directory and the working one go on sys.path."""
    if target.startswith("boostcheck."):
        return importlib.import_module(target)
    if not is_path(target):
        sys.path.insert(0, os.getcwd())
        return importlib.import_module(target)
    path = Path(target, "__init__.py") if os.path.isdir(target) else Path(target)
    directories = [str(path.resolve().parent), os.getcwd()]
    # An adapter named random.py or lightgbm/ must not shadow the module of that name.
    names = {
        file.parent.name if file.stem == "__init__" else file.stem
        for file in (path.absolute(), path.resolve())
    }
    shadows_module = any(map(PathFinder.find_spec, names))
    sys.path[:] = sys.path + directories if shadows_module else directories + sys.path
    return load_module_file("boostcheck_adapter", path)


class ReferenceFinder:
    """Finds the suite's own boostref, for an environment in which it is not installed."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        installed_directory = PACKAGE_DIRECTORY.parent
        checkout_directory = PACKAGE_DIRECTORY.parents[1] / "reference"
        directories = [str(installed_directory), str(checkout_directory)]
        return PathFinder.find_spec(name, directories) if name == "boostref" else None


def load_probe_learners() -> ModuleType:
    """Import the adjacent learners.py by path, since boostcheck may not be installed."""
    name = "boostcheck_probe_learners"
    return sys.modules.get(name) or load_module_file(name, Path(__file__).with_name("learners.py"))


def load_module_file(name: str, path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec
    assert spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def describe_signature(function: Any, arguments: list[str]) -> dict[str, Any]:
    """Return the names of a function's positional arguments and keyword parameters."""
    parameters = list(inspect.signature(function).parameters.values())
    positional = [item.name for item in parameters if item.kind <= item.POSITIONAL_OR_KEYWORD][
        : len(arguments)
    ]
    remaining = parameters[len(positional) :]
    if any(item.kind is item.VAR_POSITIONAL for item in remaining):
        positional += arguments[len(positional) :]
    keyword_parameters = [
        item for item in remaining if item.kind not in (item.VAR_KEYWORD, item.VAR_POSITIONAL)
    ]
    return {
        "arguments": positional,
        "settings": [item.name for item in keyword_parameters],
        "optional": [item.name for item in keyword_parameters if item.default is not item.empty],
        "all_settings": any(item.kind is item.VAR_KEYWORD for item in remaining),
    }


def encode_range(value: Any) -> Any:
    """Encode a range with step 1 as its minimum and maximum, and return other values as is."""
    if isinstance(value, range) and value.step == 1:
        return {"min": value.start, "max": value.stop - 1}
    return value


def encode_error(error: BaseException) -> dict[str, str]:
    kinds = (
        (NotImplementedError, "unsupported"),
        (ValueError, "refused"),
        (BaseException, "crash"),
    )
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename != __file__ and "importlib" not in frame.filename
    ]
    return {
        "kind": next(kind for error_type, kind in kinds if isinstance(error, error_type)),
        "message": f"{type(error).__name__}: {error}",
        "trace": "".join(traceback.format_list(frames[-3:])),
    }


def main() -> None:
    # Keep the two pipes private, so that nothing the adapter prints or reads, even from C, is
    # parsed as a message.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.path[:] = [entry for entry in sys.path if entry != str(Path(__file__).resolve().parent)]
    faulthandler.enable()
    load_module_file("boostcheck", PACKAGE_DIRECTORY / "__init__.py")
    sys.meta_path.append(ReferenceFinder())
    worker = Worker(sys.argv[1], *map(json.loads, sys.argv[2:]))
    for line in requests:
        replies.write(json.dumps(worker.handle_request(json.loads(line))).encode() + b"\n")
        replies.flush()


if __name__ == "__main__":
    main()
