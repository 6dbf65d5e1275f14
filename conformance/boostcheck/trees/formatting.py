"""Format split conditions, row indices and numbers for messages and reports."""

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.trees.traversal import Node, RowIndices, Side

DEFAULT_DIGITS = 10
MAX_LISTED_ROWS = 8


def format_condition(
    node: Node,
    side: Side = "left",
    *,
    digits: int = DEFAULT_DIGITS,
    feature_name: str | None = None,
) -> str:
    """Format the condition that sends a row to `side`, with `digits` significant digits.

    >>> format_condition({"feature": 2, "threshold": 1.5, "missing": "left"})
    'x[2] <= 1.5 or missing'
    >>> format_condition({"feature": 0, "categories": [1, 3]}, "right", feature_name="x")
    'x not in [1, 3]'
    """
    if "categories" in node:
        operator = "in" if side == "left" else "not in"
        operand = f"[{', '.join(str(code).removesuffix('.0') for code in node['categories'])}]"
    else:
        operator = "<=" if side == "left" else ">"
        operand = format_numbers(node["threshold"], digits)
    name = feature_name or f"x[{node['feature']}]"
    suffix = " or missing" if node.get("missing") == side else ""
    return f"{name} {operator} {operand}{suffix}"


def format_numbers(values: ArrayLike, digits: int = DEFAULT_DIGITS) -> str:
    """Format one number, or several in brackets, with `digits` significant digits."""
    items = [f"{value + 0.0:.{digits}g}" for value in np.asarray(values).ravel().tolist()]
    return items[0] if len(items) == 1 else f"[{', '.join(items)}]"


def format_rows(rows: RowIndices) -> str:
    """List row indices, truncated after `MAX_LISTED_ROWS`."""
    listing = ", ".join(map(str, rows[:MAX_LISTED_ROWS]))
    if len(rows) > MAX_LISTED_ROWS:
        return f"{len(rows)} rows: {listing}, ..."
    return f"row {listing}" if len(rows) == 1 else f"rows {listing}"
