"""The mapping from one algorithm's parameters to the arguments of an estimator class."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .inference import format_value, get_task
from .names import DISABLED_VALUES, PARAMETER_ALIASES, find_argument, get_canonical_name
from .signature import REQUIRED, EstimatorSignature

MAX_LISTED_ARGUMENTS = 16


@dataclass(frozen=True)
class Rule:
    """The argument that receives a parameter: unchanged, or as `convert(X, y, params)` returns it.

    `convert` returns a dictionary of arguments, which may have others besides `argument`.
    """

    argument: str
    convert: Callable[[Any, Any, Mapping[str, Any]], Mapping[str, Any]] | None = None
    description: str = "converted"


@dataclass
class ParameterMapping:
    """How to fit a class as one algorithm.

    Attributes:
        disabled_values: The disabled value of every parameter of the algorithm.
        rules: The rule of each parameter that the class accepts.
        constants: The arguments that disable the class's other features.
        overrides: The arguments of --set, which take precedence.
        fixed: The adapter's FIXED declaration.
        limited: The adapter's LIMITED declaration.
        compute_constants: A function of X, y and the parameters, which returns the constants that
            depend on the data.
        fit_model: For a library's class, a function of the unfitted estimator, X, y, the arguments
            of `fit` and the parameters, which returns the adapter's model.
    """

    signature: EstimatorSignature
    algorithm: str
    loss: str
    disabled_values: Mapping[str, Any]
    rules: dict[str, Rule] = field(default_factory=dict)
    constants: dict[str, Any] = field(default_factory=dict)
    overrides: dict[str, Any] = field(default_factory=dict)
    fixed: dict[str, Any] = field(default_factory=dict)
    limited: dict[str, Any] = field(default_factory=dict)
    compute_constants: Callable[[Any, Any, Mapping[str, Any]], dict[str, Any]] | None = None
    fit_model: Callable[..., Any] | None = None

    @property
    def is_classifier(self) -> bool:
        return self.loss == "log_loss"

    def add_rules(self, rules: Mapping[str, Rule]) -> None:
        """Add those of `rules` whose parameters the algorithm has."""
        self.rules |= {name: rule for name, rule in rules.items() if name in self.disabled_values}

    def fit_estimator(self, X: Any, y: Any, requested: Mapping[str, Any]) -> Any:
        """Return the result of `fit_model`, or else the fitted estimator."""
        task_params = {"loss": self.loss, "task": get_task(self.loss)}
        params = {**self.disabled_values, **task_params, **self.fixed, **requested}
        arguments = dict(self.constants)
        if self.compute_constants:
            arguments |= self.compute_constants(X, y, params)
        for name, rule in self.rules.items():
            arguments |= (
                rule.convert(X, y, params) if rule.convert else {rule.argument: params[name]}
            )
        estimator, fit_arguments = self.signature.create_estimator(arguments | self.overrides)
        if self.fit_model:
            return self.fit_model(estimator, X, y, fit_arguments, params)
        result = estimator.fit(X, y, **fit_arguments)
        return result if hasattr(result, "predict") else estimator

    def list_unmapped_arguments(self) -> list[str]:
        assigned = {*self.constants, *self.overrides}
        assigned |= {rule.argument for rule in self.rules.values()}
        return [name for name in self.signature.defaults if name not in assigned]

    def format_lines(self) -> list[str]:
        """Return the lines that show every argument, and every parameter that has none."""
        unmapped = {name: self.signature.defaults[name] for name in self.list_unmapped_arguments()}
        unmapped_items = _format_assignments(unmapped)
        if len(unmapped) > MAX_LISTED_ARGUMENTS:
            listed = {name: value for name, value in unmapped.items() if value is not None}
            omitted_count = len(unmapped) - len(listed)
            unmapped_items = [*_format_assignments(listed), f"{omitted_count} that are None"]
        sections = {
            "mapped": [_format_rule(name, rule) for name, rule in self.rules.items()],
            "disabled": _format_assignments(
                {
                    name: value
                    for name, value in self.constants.items()
                    if name not in self.overrides
                }
            ),
            "from --set": _format_assignments(self.overrides),
            "fixed parameters": _format_assignments(self.fixed),
            "unmapped, at their defaults (see --map, --set)": unmapped_items,
            "parameters with no argument": [
                name
                for name in self.disabled_values
                if name not in {*self.rules, *self.fixed, "loss", "task"}
            ],
        }
        return [f"{title}: {', '.join(items)}" for title, items in sections.items() if items]


def add_alias_rules(mapping: ParameterMapping) -> None:
    """Map each parameter to the argument that has its name or one of its aliases."""
    defaults = mapping.signature.defaults
    for name in PARAMETER_ALIASES:
        # A constructor's `weights` are not the row weights of one fit.
        candidates = mapping.signature.fit_defaults if name == "sample_weight" else defaults
        if name != "loss" and (argument := find_argument(name, list(candidates))):
            mapping.add_rules({name: make_rule(name, argument, defaults[argument])})
    if "alpha" in defaults:
        if mapping.loss in ("quantile", "huber"):
            mapping.add_rules({"alpha": Rule("alpha")})
        elif "learning_rate" not in mapping.rules and mapping.algorithm != "adaboost":
            mapping.add_rules({"learning_rate": Rule("alpha")})
        elif "reg_lambda" in mapping.rules and "reg_alpha" not in mapping.rules:
            mapping.add_rules({"reg_alpha": Rule("alpha")})


def make_rule(name: str, argument: str, default: Any) -> Rule:
    """Return the rule for a parameter, in the form that the argument's default implies."""
    if name == "max_features" and isinstance(default, float):
        return Rule(argument, lambda X, y, p: {argument: p[name] / X.shape[1]}, "as a fraction")
    if name == "sample_weight" and default is REQUIRED:
        return Rule(
            argument,
            lambda X, y, p: {argument: np.ones(len(y)) if p[name] is None else p[name]},
            "ones by default",
        )
    return Rule(argument)


def make_doubled_gamma_rule(argument: str) -> Rule:
    return Rule(
        argument, lambda X, y, p: {argument: 2 * p["gamma"]}, "doubled: its gain lacks the 1/2"
    )


def add_disabled_values(mapping: ParameterMapping) -> None:
    """Disable each unmapped argument whose meaning is known, unless its default does."""
    for argument in mapping.list_unmapped_arguments():
        name, default = get_canonical_name(argument), mapping.signature.defaults[argument]
        values = dict(DISABLED_VALUES)
        if mapping.algorithm == "adaboost":
            values["max_depth"] = 1
        if mapping.algorithm != "bagging":
            values["max_features"] = 1.0 if isinstance(default, float) else None
        if isinstance(default, float):
            values["max_samples"] = 1.0
            if not mapping.is_classifier:  # For a classifier, 0.5 is the probability at score 0.
                values["base_score"] = 0.0
        if name in values and default != values[name]:
            mapping.constants[argument] = values[name]


def _format_rule(name: str, rule: Rule) -> str:
    text = name if name == rule.argument else f"{name} -> {rule.argument}"
    return f"{text} ({rule.description})" if rule.convert else text


def _format_assignments(values: Mapping[str, Any]) -> list[str]:
    return [f"{name}={format_value(value)}" for name, value in values.items()]
