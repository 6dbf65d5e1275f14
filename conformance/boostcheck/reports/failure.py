"""One failure as lines of text: clause, input, arithmetic, likely cause and how to rerun it."""

import shlex
from typing import Any

import numpy as np

from boostcheck.clauses import get_clause_index
from boostcheck.contract import Array
from boostcheck.errors import escape_control_characters
from boostcheck.implementation.failures import Call, FailureDetails
from boostcheck.implementation.target import Target
from boostcheck.runner.results import CaseResult

MAX_DISPLAYED_VALUES = 16
MAX_DISPLAYED_LINES = 14
MAX_LINE_LENGTH = 400


def format_failure(result: CaseResult, target: Target) -> list[str]:
    """Return a heading, then indented lines. All are printable."""
    is_general = result.details and result.details.is_general
    clause = None if is_general else get_clause_index().get(result.clause)
    heading = f"{result.verdict.upper()} {result.case} [{result.algorithm}]"
    lines = format_details(result)
    if clause:
        heading += f"    {clause.location}"
        lines.append(f"clause {clause.id}: {clause.text}")
    if result.likely_cause:
        lines.append(f"likely cause: {result.likely_cause}")
    arguments = [*target.format_arguments(), "--algorithm", result.algorithm, "--case", result.case]
    lines.append(f"rerun: boostcheck run {shlex.join(arguments)}")
    return [escape_control_characters(line) for line in (heading, *(f"  {line}" for line in lines))]


def format_details(result: CaseResult) -> list[str]:
    """Return the input, the message with its arithmetic, and the expected and actual values."""
    details = result.details or FailureDetails(result.message)
    lines = format_input(details.calls[-1]) if details.calls else []
    lines += "\n".join([result.message, *details.lines]).split("\n")[:MAX_DISPLAYED_LINES]
    lines += format_difference(details)
    return [
        line if len(line) <= MAX_LINE_LENGTH else line[:MAX_LINE_LENGTH] + "..." for line in lines
    ]


def format_input(call: Call) -> list[str]:
    """Return the data on one line, and the enabled parameters on another."""
    data = dict(call.arguments)
    if getattr(data.get("X"), "shape", ())[1:] == (1,):
        data = {"x": data.pop("X")[:, 0], **data}
    displayed_names = ("n_estimators", "learning_rate", *call.list_enabled_parameters())
    params = [
        f"{name} {format_value(value, exact=True)}"
        for name, value in call.params.items()
        if name in displayed_names
    ]
    lines = [
        "   ".join(f"{name} = {format_value(value, exact=True)}" for name, value in data.items())
    ]
    return [*lines, ", ".join(params)] if params else lines


def format_difference(details: FailureDetails) -> list[str]:
    """Return all expected and actual values if they are few, else the first mismatch."""
    if details.expected is None or details.actual is None:
        return []
    full_lines = [
        f"expected {format_value(details.expected)}",
        f"actual   {format_value(details.actual)}",
    ]
    try:
        expected = np.array(details.expected, dtype=np.float64)
        actual = np.array(details.actual, dtype=np.float64)
        mismatch_indices = np.argwhere(
            ~np.isclose(actual, expected, 0.0, _get_tolerance(details), equal_nan=True)
        )
    except (ValueError, TypeError, OverflowError):
        return full_lines
    if actual.shape != expected.shape or expected.ndim == 0 or not len(mismatch_indices):
        return full_lines
    if expected.size <= MAX_DISPLAYED_VALUES and format_value(expected) != format_value(actual):
        is_indexed_by_row = details.method != "staged"
        return (
            _format_comparison_table(details.query, expected, actual) if is_indexed_by_row else []
        ) or full_lines
    first_index = tuple(mismatch_indices[0])
    location = f"index {', '.join(map(str, first_index))}"
    if details.method != "staged" and np.shape(details.query)[:1] == expected.shape[:1]:
        location = (
            f"row {first_index[0]} ({format_value(details.query[first_index[0]], exact=True)})"
        )
    return [
        f"{len(mismatch_indices)} of {expected.size} values differ, first at {location}: "
        f"expected {float(expected[first_index])!r}, actual {float(actual[first_index])!r}"
    ]


def format_value(value: Any, nested: bool = False, exact: bool = False) -> str:
    """Format a number with 7 significant digits, and a long list as its shape.

    Inputs are `exact`: each has as many digits as are needed to read back the same float.

    >>> format_value([1024.0, 1024.0001220703125], exact=True)
    '1024 1024.0001220703125'
    """
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        # Integers are written in full beyond 2^53, where cases use adjacent floats.
        if value.is_integer() and abs(value) < 1e17:
            return f"{value:.0f}"
        return str(value) if exact else f"{value:.7g}"
    if not isinstance(value, list | tuple):
        return str(value)
    column_count = len(value[0]) if value and isinstance(value[0], list | tuple) else 0
    if len(value) > MAX_DISPLAYED_VALUES or len(value) * column_count > 3 * MAX_DISPLAYED_VALUES:
        return (
            f"({len(value)} rows of {column_count})" if column_count else f"({len(value)} values)"
        )
    items_text = " ".join(format_value(item, nested=True, exact=exact) for item in value)
    return f"[{items_text}]" if nested or not value else items_text


def _get_tolerance(details: FailureDetails) -> Any:
    return 0.0 if details.tolerance is None else np.array(details.tolerance, dtype=np.float64)


def _format_comparison_table(query: Any, expected: Array, actual: Array) -> list[str]:
    """Return a table with a column for each queried row, if there is an output for each."""
    if np.shape(query)[:1] != expected.shape[:1]:
        return []
    rows = np.ravel(query) if np.shape(query)[1:] == (1,) else query
    columns = [["at x", "expected", "actual"]]
    columns += [
        [format_value(row, True, exact=True), *(format_value(cell, True) for cell in outputs)]
        for row, *outputs in zip(rows, expected, actual)
    ]
    padded_columns = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ["  ".join(line).rstrip() for line in zip(*padded_columns)]
