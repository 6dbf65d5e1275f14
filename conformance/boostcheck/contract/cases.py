"""Declare a check as a case, with its id, clauses and algorithms."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pytest

from boostcheck.contract import FUNCTIONS
from boostcheck.contract.levels import Level, get_level


@dataclass(frozen=True)
class Case:
    """`id` is `<main clause>/<name>`, and `description` is the defect that the case detects.

    A smoke test runs before the others, and if it fails they are not run for that algorithm.
    An exploratory case requires --explore, and a case with a `profile` requires that --profile.
    """

    id: str
    algorithms: tuple[str, ...]
    clauses: tuple[str, ...]
    description: str = ""
    allows_rejection: bool = False
    is_smoke_test: bool = False
    explore: bool = False
    profile: str | None = None

    @property
    def level(self) -> Level:
        """Core, unless `contract/levels.py` lists the id as a numerical edge case."""
        return get_level(self.id)


def define_case[Check: Callable[..., Any]](
    id: str, *, algorithms: Iterable[str], clauses: Iterable[str] = (), **options: Any
) -> Callable[[Check], Check]:
    """Make a function that takes `estimator` a case. `options` are the other fields of Case."""

    def apply_mark(check: Check) -> Check:
        description = " ".join((inspect.getdoc(check) or "").split("\n\n")[0].split())
        _make_case_mark(id, algorithms, clauses, {"description": description} | options)(check)
        return check

    return apply_mark


def define_case_param(
    id: str, value: Any, *, algorithms: Iterable[str], clauses: Iterable[str] = (), **options: Any
) -> Any:
    """Make one value in `pytest.mark.parametrize` a case. Give it `description="..."`."""
    return pytest.param(value, id=id, marks=_make_case_mark(id, algorithms, clauses, options))


def _make_case_mark(
    id: str, algorithms: Iterable[str], clauses: Iterable[str], options: dict[str, Any]
) -> pytest.MarkDecorator:
    main_clause, _, name = id.partition("/")
    if not name:
        raise ValueError(f"case id {id!r} does not match <main clause>/<name>")
    definition = Case(
        id, tuple(algorithms), tuple(dict.fromkeys([main_clause, *clauses])), **options
    )
    if unknown_algorithms := set(definition.algorithms) - FUNCTIONS.keys():
        raise ValueError(f"case {id} has unknown algorithm {min(unknown_algorithms)!r}")
    return pytest.mark.case(definition)
