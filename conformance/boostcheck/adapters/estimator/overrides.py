"""Apply the options --map and --set to a parameter mapping."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from .errors import MappingError
from .inference import get_task
from .mapping import ParameterMapping, make_rule
from .signature import REQUIRED

REGRESSION_LOSSES = ["squared_error", "absolute_error", "quantile", "huber"]
SIZE_LIMITS = ("max_depth", "max_leaf_nodes")


def parse_value(text: str) -> Any:
    """Read the value of --set as a Python literal, `true` or `false`, or else as a string."""
    try:
        return ast.literal_eval(text.title() if text in ("true", "false") else text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text


def apply_name_overrides(mapping: ParameterMapping, names: Mapping[str, str]) -> None:
    """Map each parameter in `names` to its argument, or to none if that is empty."""
    signature = mapping.signature
    for name, argument in names.items():
        if name not in mapping.disabled_values:
            continue
        mapping.rules.pop(name, None)
        mapping.limited.pop(name, None)
        if not argument:
            continue
        _validate_argument(mapping, argument, f"--map {name}={argument}")
        mapping.constants.pop(argument, None)
        mapping.rules = {
            other: rule for other, rule in mapping.rules.items() if rule.argument != argument
        }
        mapping.rules[name] = make_rule(name, argument, signature.defaults.get(argument))
        if name == "loss":
            mapping.limited[name] = ["log_loss"] if mapping.is_classifier else REGRESSION_LOSSES


def apply_constant_overrides(
    mapping: ParameterMapping, constants: Mapping[str, Any], fixed_limits: list[str]
) -> None:
    """Pass each constant on every fit. A parameter that it replaces becomes fixed."""
    for argument, value in constants.items():
        if argument in fixed_limits:
            mapping.fixed[argument] = value
            if argument not in mapping.signature.defaults:
                continue
        name = next((key for key, rule in mapping.rules.items() if rule.argument == argument), None)
        is_parameter = argument in mapping.disabled_values and argument not in ("loss", "task")
        if name is None and is_parameter and argument not in mapping.signature.defaults:
            if argument in mapping.rules:
                raise MappingError(
                    f"--set {argument}: the class's name for it is "
                    f"{mapping.rules[argument].argument}."
                )
            _fix_parameter(mapping, argument, value)  # The class has this value built in.
            continue
        _validate_argument(mapping, argument, f"--set {argument}")
        mapping.overrides[argument] = value
        if name is None:
            continue
        if mapping.rules.pop(name).convert and name != "loss":
            raise MappingError(
                f"--set {argument}: this argument is computed from the parameter {name}; "
                f"to set it anyway, add --map {name}="
            )
        if name not in ("loss", "task", "random_state"):
            _fix_parameter(mapping, name, value)


def declare_task(mapping: ParameterMapping) -> None:
    """Fix the loss or the task, unless the class receives it."""
    for name, value in (("loss", mapping.loss), ("task", get_task(mapping.loss))):
        if name in mapping.disabled_values and name not in mapping.rules:
            mapping.fixed[name] = value
    mapping.limited = {
        name: values for name, values in mapping.limited.items() if name in mapping.rules
    }


def validate_required_arguments(mapping: ParameterMapping) -> None:
    for argument in mapping.list_unmapped_arguments():
        if mapping.signature.defaults[argument] is REQUIRED:
            raise MappingError(
                f"{mapping.signature.name} requires the argument {argument}, which is no known "
                f"parameter of {mapping.algorithm}; add --set {argument}=VALUE or "
                f"--map PARAMETER={argument}."
            )


def format_alternatives(name: str, known_names: Iterable[str]) -> str:
    names = list(known_names)
    matches = get_close_matches(name, names, 1)
    return f"Did you mean {matches[0]!r}?" if matches else f"Valid: {', '.join(names) or 'none'}."


def _fix_parameter(mapping: ParameterMapping, name: str, value: Any) -> None:
    expected_type = str if isinstance(mapping.disabled_values[name], str) else (int, float)
    is_valid_none = value is None and mapping.disabled_values[name] is None
    if not (isinstance(value, expected_type) or is_valid_none):
        raise MappingError(
            f"--set: {value!r} is not a valid value of the parameter {name}; "
            f"to pass it anyway, add --map {name}="
        )
    is_unlimited = name in SIZE_LIMITS and value is not None and value <= 0
    mapping.fixed[name] = None if is_unlimited else value


def _validate_argument(mapping: ParameterMapping, argument: str, option: str) -> None:
    signature = mapping.signature
    if argument not in signature.defaults and not signature.accepts_any_keyword:
        raise MappingError(
            f"{option}: neither {signature.name} nor its fit has the argument {argument!r}. "
            f"{format_alternatives(argument, signature.defaults)}"
        )
