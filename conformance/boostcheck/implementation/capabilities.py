"""The parameter values that an adapter function supports, and the keywords that it is sent."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import boostref
from boostcheck.adapters.estimator.names import PARAMETER_SYNONYMS
from boostcheck.contract import (
    PARAMETERS,
    Array,
    Parameter,
    get_all_parameters,
    get_opt_in_parameters,
    get_parameters,
)
from boostcheck.contract.algorithms import get_traits
from boostcheck.contract.fixed_limits import get_fixed_limits
from boostcheck.errors import Unsupported, UsageError, format_suggestion

STUMP_LIMITS = {"max_depth": 1, "max_leaf_nodes": 2}
OPT_IN_PREFIX = "opt-in "
"""Starts the missing capability of a case that requires an opt-in parameter or value."""


@dataclass(frozen=True)
class FixedBins:
    """The bins of a booster whose adapter has no `max_bins`.

    Attributes:
        count: A lower bound on the number of bins.
        merges_close: Close values may share a bin while others are empty, as with equal widths.
        merges_rare: Rare values may share a bin while others are empty, as with quantiles.
    """

    count: int
    merges_close: bool
    merges_rare: bool

    def can_separate_values(self, column: Array) -> bool:
        """Return whether every distinct value in `column` is guaranteed a separate bin."""
        values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
        if len(values) < 2:
            return True
        with np.errstate(all="ignore"):
            exceeds_bin_width = np.diff(values).min() * self.count > np.ptp(values)
        exceeds_bin_frequency = counts.min() * self.count >= counts.sum()
        may_merge = (self.merges_close and not exceeds_bin_width) or (
            self.merges_rare and not exceeds_bin_frequency
        )
        return len(values) <= self.count and not may_merge


@dataclass(frozen=True)
class Capabilities:
    """What an adapter supports of one function.

    `keyword_names` are sent on every call. `allowed_values` holds a list of values, or a mapping
    with "min" and "max", for each parameter declared in FIXED or LIMITED. `fixed_limits` holds
    the declared values of `FIXED_LIMITS`.
    """

    function: str
    keyword_names: tuple[str, ...]
    allowed_values: Mapping[str, Any] = field(default_factory=dict)
    conventions: Mapping[str, Any] = field(default_factory=dict)
    fixed_limits: Mapping[str, float] = field(default_factory=dict)
    fixed_bins: FixedBins | None = None
    is_probed: bool = False

    def is_declared(self, name: str) -> bool:
        """Return whether the adapter accepts `name` as a keyword or declares its values."""
        return name in self.keyword_names or name in self.allowed_values

    def get_parameter(self, name: str) -> Parameter:
        return get_all_parameters(self.function).get(name) or PARAMETERS[name]

    def supports_value(self, name: str, value: Any) -> bool:
        """Return whether the adapter supports `value` for the parameter `name` on any data."""
        parameter = self.get_parameter(name)
        if name not in get_all_parameters(self.function):
            return is_equal(value, parameter.disabled_value)
        if parameter.is_opt_in_value(value) and name not in self.allowed_values:
            return False
        if name in self.allowed_values and not (
            parameter.get_nonbinding_limit and value is None and name in self.keyword_names
        ):
            return is_allowed(self.allowed_values[name], value)
        return name in self.keyword_names or is_equal(value, parameter.disabled_value)

    def get_nearest_value(self, name: str, preferred: Any) -> Any:
        """Return `preferred` if it is supported, else the nearest supported value."""
        if self.supports_value(name, preferred):
            return preferred
        allowed = self.allowed_values.get(name, [self.get_parameter(name).disabled_value])
        if isinstance(allowed, list):
            return allowed[0]
        is_below_min = preferred is not None and preferred < allowed.get("min", -np.inf)
        return allowed["min"] if is_below_min else allowed.get("max", allowed.get("min"))

    def fill_disabled_values(self, requested: Mapping[str, Any]) -> dict[str, Any]:
        """Return the requested parameters, and the disabled value of each other that is not opt-in.

        Raises Unsupported if the adapter has not opted in to a requested parameter or value.
        """
        self.skip_unless_opted_in(requested)
        parameters = get_parameters(self.function) | {
            name: parameter
            for name, parameter in get_opt_in_parameters(self.function).items()
            if requested.get(name) is not None
        }
        for name, value in requested.items():
            if name not in parameters and not self.supports_value(name, value):
                raise Unsupported(f"{self.function} has no parameter {name}")
        return {
            name: parameter.convert_value(requested.get(name, parameter.disabled_value))
            for name, parameter in parameters.items()
        }

    def skip_unless_opted_in(self, requested: Mapping[str, Any]) -> None:
        """Raise Unsupported for the first unsupported opt-in parameter or value in `requested`."""
        opt_in_parameters = get_opt_in_parameters(self.function)
        for name, parameter in get_all_parameters(self.function).items():
            value = requested.get(name, parameter.disabled_value)
            is_opt_in_value = parameter.is_opt_in_value(value)
            if (
                name in requested
                and (is_opt_in_value or name in opt_in_parameters)
                and not self.supports_value(name, value)
            ):
                requirement = f"{name}={value!r}" if is_opt_in_value else name
                raise Unsupported(
                    f"requires {requirement}, to which the adapter has not opted in",
                    OPT_IN_PREFIX + requirement,
                )

    def build_keywords(self, params: Mapping[str, Any], X: Array | None = None) -> dict[str, Any]:
        """Translate `params` to the adapter's keyword arguments, or raise Unsupported."""
        keywords = self._translate_stump_limits(dict(params))
        for name, value in keywords.items():
            parameter = self.get_parameter(name)
            if parameter.get_nonbinding_limit and X is not None:
                if value is None or not self.supports_value(name, value):
                    keywords[name] = self._resolve_limit(
                        parameter, value, parameter.get_nonbinding_limit(X, keywords)
                    )
            elif not self.supports_value(name, value):
                raise self._make_unsupported_error(name, value)
        if self.fixed_bins and X is not None:
            numeric_columns = np.delete(X, list(keywords.get("categorical", ())), axis=1)
            if not all(map(self.fixed_bins.can_separate_values, numeric_columns.T)):
                raise Unsupported(
                    f"the case requires one bin per distinct value of X, but {self.function} "
                    "has no parameter max_bins",
                    missing_capability="max_bins",
                )
        for name in self.keyword_names:
            if name not in keywords:
                keywords[name] = self._get_inapplicable_value(self.get_parameter(name), keywords, X)
        return {name: keywords[name] for name in self.keyword_names}

    def _get_inapplicable_value(
        self, parameter: Parameter, params: Mapping[str, Any], X: Array | None
    ) -> Any:
        """Return the value that disables a parameter which is opt-in, or of another function."""
        if parameter.name in self.fixed_limits:
            return self.fixed_limits[parameter.name]
        if get_traits(self.function).is_stump_vote and parameter.name in STUMP_LIMITS:
            return STUMP_LIMITS[parameter.name]
        if parameter.get_nonbinding_limit and X is not None:
            return max(parameter.get_nonbinding_limit(X, params), parameter.min_nonbinding_limit)
        return self.get_nearest_value(parameter.name, parameter.disabled_value)

    def _translate_stump_limits(self, params: dict[str, Any]) -> dict[str, Any]:
        """Express a stump as max_depth=1 or max_leaf_nodes=2, whichever the adapter supports."""
        if STUMP_LIMITS.keys() <= params.keys() and any(
            params[name] == value for name, value in STUMP_LIMITS.items()
        ):
            supported_limits = {
                name: limit
                for name, limit in STUMP_LIMITS.items()
                if self.supports_value(name, limit)
            }
            if supported_limits:
                return params | dict.fromkeys(STUMP_LIMITS) | supported_limits
        return params

    def _resolve_limit(
        self, parameter: Parameter, value: int | None, nonbinding_limit: int
    ) -> int | None:
        """Return a supported limit with the effect of `value`, which is None or unsupported."""
        name = parameter.name
        if value is None or value >= nonbinding_limit:
            if not self.is_declared(name):
                return None
            supported_limit = self.get_nearest_value(
                name, max(nonbinding_limit, parameter.min_nonbinding_limit)
            )
            if isinstance(self.allowed_values.get(name), list):
                supported_limit = max(self.allowed_values[name], key=lambda limit: limit or np.inf)
            if supported_limit is None or supported_limit >= nonbinding_limit:
                return None if supported_limit is None else int(supported_limit)
        raise self._make_unsupported_error(name, value)

    def _make_unsupported_error(self, name: str, value: Any) -> Unsupported:
        requirement = name if isinstance(value, np.ndarray) else f"{name}={value!r}"
        if isinstance(value, str):
            missing_capability = requirement
        else:
            missing_capability = f"more values of {name}" if name in self.allowed_values else name
        reason = f"requires {requirement}, which the adapter does not support"
        return Unsupported(reason, missing_capability)


def is_equal(value: Any, other: Any) -> bool:
    if value is None or other is None:
        return value is other
    if isinstance(value, str | int | float) and isinstance(other, str | int | float):
        return bool(value == other)
    return bool(np.array_equal(value, other))


def is_allowed(allowed: Any, value: Any) -> bool:
    if isinstance(allowed, list):
        return any(is_equal(value, allowed_value) for allowed_value in allowed)
    number = np.inf if value is None else value
    return bool(allowed.get("min", -np.inf) <= number <= allowed.get("max", np.inf))


def parse_capabilities(function: str, description: Mapping[str, Any]) -> Capabilities:
    """Validate a worker's description of a function against the contract."""
    parameters = get_all_parameters(function)
    keyword_names = list(get_parameters(function)) if description.get("all_settings") else []
    for name in description.get("settings", []):
        if name in description.get("optional", []) and _is_reference_only_parameter(function, name):
            continue
        if name not in PARAMETERS:
            raise _make_unknown_parameter_error(f"{function} accepts", name, parameters)
        keyword_names.append(name)
    fixed_values = description.get("fixed", {})
    fixed_limits = _parse_fixed_limits(function, fixed_values)
    allowed = {name: [value] for name, value in fixed_values.items() if name not in fixed_limits}
    allowed |= description.get("limited", {})
    for name, values in allowed.items():
        if name in get_fixed_limits(function):
            raise UsageError(f"{function} declares {name} in LIMITED; it must be in FIXED.")
        if name not in parameters:
            raise _make_unknown_parameter_error(f"{function} declares", name, parameters)
        if name not in keyword_names and name not in fixed_values:
            raise UsageError(
                f"{function} declares {name} in LIMITED, but has no such keyword parameter."
            )
        if isinstance(values, dict) and not isinstance(
            parameters[name].disabled_value, int | float | None
        ):
            raise UsageError(f"{function} declares a range for the non-numeric parameter {name}.")
    return Capabilities(
        function,
        tuple(dict.fromkeys(keyword_names)),
        allowed,
        description.get("conventions", {}),
        fixed_limits,
    )


def _parse_fixed_limits(function: str, fixed_values: Mapping[str, Any]) -> dict[str, float]:
    values = {}
    for name, limit in get_fixed_limits(function).items():
        if name not in fixed_values:
            continue
        value, value_type = fixed_values[name], type(limit.disabled_value)
        if type(value) not in (int, value_type) or not (
            limit.disabled_value <= value <= limit.max_value
        ):
            raise UsageError(
                f"{function} declares {name}={value!r}; expected {value_type.__name__} "
                f"from {limit.disabled_value} to {limit.max_value}."
            )
        values[name] = value_type(value)
    return values


def _is_reference_only_parameter(function: str, name: str) -> bool:
    """Return whether the reference's function has `name` but the contract does not."""
    if name in get_all_parameters(function):
        return False
    # The three dialects have the same signature.
    module = boostref.dialects.xgboost if function == "train" else boostref
    reference_function = getattr(module, function, None)
    return callable(reference_function) and name in inspect.signature(reference_function).parameters


def _make_unknown_parameter_error(
    context: str, name: str, parameters: Mapping[str, Parameter]
) -> UsageError:
    hint = format_suggestion(PARAMETER_SYNONYMS.get(name, name), parameters)
    hint = hint or f" Valid parameters: {', '.join(parameters)}."
    return UsageError(f"{context} the unknown parameter {name!r}.{hint}")
