"""The arguments of an estimator class, which belong to its constructor or to its `fit`."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from .errors import MappingError

REQUIRED = inspect.Parameter.empty


class EstimatorSignature:
    """`defaults` has the default of every named argument, or REQUIRED, except for X and y."""

    def __init__(self, estimator_class: Any) -> None:
        self.estimator_class: Any = estimator_class
        self.name = estimator_class.__name__
        self.package_name = estimator_class.__module__.partition(".")[0]
        if not self.has_method("fit"):
            raise MappingError(f"{self.name} has no method fit(X, y); write an adapter for it.")
        self.constructor_defaults: dict[str, Any] = {}
        self.accepts_any_keyword = True
        # A constructor with **kwargs passes them to its base class.
        for base in estimator_class.__mro__[:-1]:
            if inspect.isfunction(constructor := vars(base).get("__init__")):
                defaults, self.accepts_any_keyword = _read_defaults(constructor, skip_count=1)
                self.constructor_defaults = defaults | self.constructor_defaults
                if not self.accepts_any_keyword:
                    break
        if not inspect.isfunction(estimator_class.__init__):
            self.accepts_any_keyword = False
        self.fit_defaults, _ = _read_defaults(self.estimator_class.fit, skip_count=3)
        self.defaults = self.constructor_defaults | {
            name: default
            for name, default in self.fit_defaults.items()
            if name not in self.constructor_defaults
        }

    def has_method(self, name: str) -> bool:
        return callable(getattr(self.estimator_class, name, None))

    def create_estimator(self, arguments: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
        """Return an unfitted estimator, and those of `arguments` that belong to its `fit`."""
        fit_arguments = {
            name: value
            for name, value in arguments.items()
            if name in self.fit_defaults and name not in self.constructor_defaults
        }
        constructor_arguments = {
            name: value for name, value in arguments.items() if name not in fit_arguments
        }
        return self.estimator_class(**constructor_arguments), fit_arguments


def _read_defaults(function: Any, skip_count: int) -> tuple[dict[str, Any], bool]:
    """Return the defaults after the first `skip_count` parameters, and whether it has **kwargs."""
    parameters = list(inspect.signature(function).parameters.values())
    defaults = {
        item.name: item.default
        for item in parameters[skip_count:]
        if item.kind in (item.POSITIONAL_OR_KEYWORD, item.KEYWORD_ONLY)
    }
    return defaults, any(item.kind is item.VAR_KEYWORD for item in parameters)
