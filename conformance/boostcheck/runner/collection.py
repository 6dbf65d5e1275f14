"""Collect cases from test modules. This is the only module that reads pytest marks."""

import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import ModuleType
from typing import Any

import pytest

from boostcheck.contract.cases import Case

type CaseSource = str | ModuleType | Callable[..., object]


@dataclass(frozen=True)
class Check:
    """A test function, with the `parametrize` arguments and the marks of one of its cases."""

    case: Case
    function: Callable[..., object]
    arguments: Mapping[str, Any]
    marks: tuple[pytest.Mark | pytest.MarkDecorator, ...]


@dataclass(frozen=True)
class CollectedCase(Case):
    """A case, with its check for each of its algorithms."""

    checks: Mapping[str, Check] = field(default_factory=dict, compare=False, repr=False)


def collect_cases(source: CaseSource = "boostcheck.checks") -> dict[str, CollectedCase]:
    """Return the cases of a package, a module (or the name of either) or a test function, by id.

    Checks that share an id, for different algorithms, are one case.
    """
    cases: dict[str, CollectedCase] = {}
    for function in _iterate_test_functions(source):
        for check in _read_checks(function):
            case_id = check.case.id
            checks = dict(cases[case_id].checks) if case_id in cases else {}
            for algorithm in check.case.algorithms:
                if algorithm in checks:
                    raise ValueError(f"the case {case_id} is defined twice for {algorithm}")
                checks[algorithm] = check
            case = replace(check.case, algorithms=tuple(checks))
            cases[case_id] = CollectedCase(**vars(case), checks=checks)
    return cases


def _iterate_test_functions(source: CaseSource) -> Iterator[Callable[..., object]]:
    if callable(source):
        yield source
        return
    module = importlib.import_module(source) if isinstance(source, str) else source
    for name, member in vars(module).items():
        if name.startswith("test") and inspect.isfunction(member):
            yield member
    for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
        if child.ispkg or child.name.startswith("test_"):
            yield from _iterate_test_functions(f"{module.__name__}.{child.name}")


def _read_checks(function: Callable[..., object]) -> Iterator[Check]:
    """Yield a check for the function's `case` mark, or for each `define_case_param` value."""
    marks = getattr(function, "pytestmark", [])
    shared_marks = tuple(mark for mark in marks if mark.name != "parametrize")
    for mark in marks:
        if mark.name == "case":
            yield Check(mark.args[0], function, {}, shared_marks)
        elif mark.name == "parametrize":
            argument_name, parameter_sets = mark.args
            for parameter_set in parameter_sets:
                for case_mark in getattr(parameter_set, "marks", ()):
                    if case_mark.name == "case":
                        arguments = {argument_name: parameter_set.values[0]}
                        case_marks = (*shared_marks, *parameter_set.marks)
                        yield Check(case_mark.args[0], function, arguments, case_marks)
