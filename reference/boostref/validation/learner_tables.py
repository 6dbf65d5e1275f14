"""Prepare the tables that ensembles and wrappers pass to their learners.

A table with column names stays in its own container, with its dtypes and categories. Any other
table becomes an array with the same values.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from boostref.core.dataset import Schema
from boostref.core.types import Array, RowIndices, Table
from boostref.validation.tables import (
    InputTable,
    is_arrow_table,
    is_pandas_frame,
    is_polars_frame,
    read_table,
)

MAX_EXACT_INTEGER = 2**53
"""Above this magnitude, float64 rounds some integers."""


def read_learner_table(X: Table, schema: Schema) -> Table:
    """Return the training columns of `X` in training order, with names only if both have them."""
    table = read_table(X)
    indices = table.match_columns(schema)
    if table.names is not None and schema.names is not None:
        if is_pandas_frame(X):
            return X.iloc[:, indices]
        if is_polars_frame(X):
            return X[:, indices]
        if is_arrow_table(X):
            return X.select(indices)
        if isinstance(X, np.ndarray):
            return X[list(map(str, schema.names))]
    is_unmasked_array = isinstance(X, np.ndarray) and not isinstance(X, np.ma.MaskedArray)
    if is_unmasked_array and X.dtype.kind not in "OV":  # Neither objects nor records.
        return np.asarray(X)
    return to_array(table, indices)


def to_array(table: InputTable, indices: Sequence[int]) -> Array:
    """Return some columns as a numeric array if that changes no value, and else as objects."""
    columns = [table.read_column(index) for index in indices]
    values = [value for row in zip(*columns) for value in row]
    if all(map(is_exact_in_float64, values)):
        array = np.array([math.nan if value is None else value for value in values])
    else:
        array = np.fromiter(values, dtype=object, count=len(values))
    return array.reshape(table.row_count, len(indices))


def is_exact_in_float64(value: Any) -> bool:
    if type(value) is int:
        return abs(value) <= MAX_EXACT_INTEGER
    return value is None or type(value) in (float, bool)


def take_rows(table: Table, row_indices: RowIndices) -> Table:
    """Return a copy of some rows of a learner table, which the learner may modify."""
    indices = np.array(row_indices, dtype=int)
    return (
        table.take(indices) if is_pandas_frame(table) or is_arrow_table(table) else table[indices]
    )


def copy_table(table: Table) -> Table:
    return take_rows(table, range(len(table)))
