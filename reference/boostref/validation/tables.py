"""The one reader of tables: lists of rows, arrays, and pandas, polars and pyarrow data frames.

A table is read column by column. Casting it to one dtype first would change values: beside a
float column, the integers 2**60 + 1 and 2**60 + 2 would become equal.
"""

import math
import reprlib
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostref.core.dataset import Schema
from boostref.core.types import Table, Vector
from boostref.validation.columns import format_shape, get_shape, read_values

CATEGORICAL_DTYPE_PREFIXES = ("category", "categorical", "enum", "dictionary<")
"""The names of the categorical dtypes of pandas, polars (two) and Arrow start with these."""

NARROW_FLOAT_DTYPES = {
    "float16": "float16",
    "halffloat": "float16",
    "float32": "float32",
    "float": "float32",
}
"""The numpy dtype for each name that numpy, pandas, polars or Arrow has for a narrow float."""


@dataclass(frozen=True)
class InputTable:
    """A table split into columns. Each stays in its own container until it is read."""

    argument_name: str
    columns: Sequence[Vector]
    names: tuple[Hashable, ...] | None
    row_count: int
    field_names: tuple[str, ...]
    """The fields of rows that are named tuples. Like any tuples, these are read by index."""

    def read_column(self, index: int) -> list[Any]:
        return read_values(self.columns[index], self.format_column(index))

    def read_rows(self) -> list[tuple[Any, ...]]:
        return list(zip(*map(self.read_column, range(len(self.columns)))))

    def format_column(self, index: int) -> str:
        """Return how an error message refers to a column."""
        return f"{self.argument_name} column {index if self.names is None else self.names[index]!r}"

    def get_dtype_name(self, index: int) -> str:
        """Return the column's dtype in lower case, or "none" for a column from a list of rows."""
        column = self.columns[index]
        return str(getattr(column, "dtype", getattr(column, "type", None))).lower()

    def has_categorical_dtype(self, index: int) -> bool:
        return self.get_dtype_name(index).startswith(CATEGORICAL_DTYPE_PREFIXES)

    def get_float_dtype(self, index: int) -> str:
        """Return the precision in which the column stores any floats."""
        dtype_name = self.get_dtype_name(index)
        if dtype_name == "category":
            column: Any = self.columns[index]
            dtype_name = str(column.cat.categories.dtype).lower()
        return NARROW_FLOAT_DTYPES.get(dtype_name.removesuffix("[pyarrow]"), "float64")

    def match_columns(self, schema: Schema) -> list[int]:
        """Return the index of each training column: by name if both tables have names."""
        if self.names is not None and schema.names is not None:
            indices = {name: index for index, name in enumerate(self.names)}
            training_names = list(map(normalize_name, schema.names))
            if absent_names := [name for name in training_names if name not in indices]:
                raise ValueError(
                    f"{self.argument_name} lacks the columns {absent_names}, "
                    "which the model was fitted on"
                )
            return [indices[name] for name in training_names]
        if len(self.columns) != schema.feature_count:
            raise ValueError(
                f"{self.argument_name} has {len(self.columns)} features, "
                f"but the model was fitted on {schema.feature_count}"
            )
        if (
            schema.names
            and self.field_names != schema.names
            and set(self.field_names) == set(schema.names)
        ):
            raise ValueError(
                f"{self.argument_name} has named tuples as rows, which are read by index, so their "
                f"fields must be {list(schema.names)} in that order, "
                f"not {list(self.field_names)}"
            )
        return list(range(schema.feature_count))


def read_table(X: Table, argument_name: str = "X") -> InputTable:
    """Validate the shape and the column names of a table, and split it into columns."""
    # A pandas column is also an attribute of its data frame, so methods are looked up on the type.
    if hasattr(type(X), "toarray"):
        raise TypeError(
            f"{argument_name} is a sparse matrix, whose absent entries could be zero or missing; "
            "pass a dense array holding 0 or NaN"
        )
    if hasattr(type(X), "collect"):
        raise TypeError(f"{argument_name} is a lazy data frame; pass {argument_name}.collect()")
    columns = split_columns(X, argument_name)
    if not columns:
        raise ValueError(
            f"{argument_name} must be a table of equal-length rows with at least one feature, "
            f"not {format_shape(X)}; a single feature is written [[1], [2], [3]]"
        )
    names = get_column_names(X)
    if names is not None and len(set(names)) < len(names):
        raise ValueError(
            f"{argument_name} has duplicate column names: "
            f"{reprlib.repr([name for name, count in Counter(names).items() if count > 1])}"
        )
    field_names = getattr(X[0], "_fields", ()) if isinstance(X, Sequence) else ()
    return InputTable(argument_name, columns, names, len(columns[0]), field_names)


def read_training_table(X: Table) -> InputTable:
    table = read_table(X)
    if table.row_count == 0:
        raise ValueError("X has no rows; expected at least 1")
    return table


def get_column_names(X: Table) -> tuple[Hashable, ...] | None:
    if isinstance(X, np.ndarray):
        names = X.dtype.names
    elif isinstance(X, Sequence):
        row_names = {normalize_name(tuple(row.index)) for row in X if hasattr(row, "iloc")}
        if len(row_names) > 1:
            raise ValueError(
                "rows of type pandas.Series must all have the same index, not "
                f"{reprlib.repr(row_names)}"
            )
        names = next(iter(row_names), None)
    else:
        names = getattr(X, "column_names" if is_arrow_table(X) else "columns", None)
    return None if names is None else tuple(map(normalize_name, names))


def normalize_name(name: Any) -> Any:
    """Replace each NaN in a column name with one object, which containers find by identity."""
    if type(name) is tuple:  # A name from a pandas MultiIndex.
        return tuple(map(normalize_name, name))
    return math.nan if isinstance(name, float) and math.isnan(name) else name


def split_columns(X: Table, argument_name: str) -> list[Vector]:
    """Return the columns of `X`, or none if it is not two-dimensional."""
    if is_pandas_frame(X):
        return [column for _, column in X.items()]
    if is_polars_frame(X):
        return list(X.get_columns())
    if is_arrow_table(X):
        return list(X.columns)
    if isinstance(X, Sequence):
        return transpose_rows(X, argument_name)
    array = X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    if array.dtype.names is not None:
        fields = [array[name] for name in array.dtype.names]
        return fields if all(field.ndim == 1 for field in fields) else []
    return list(array.T) if array.ndim == 2 else []


def transpose_rows(rows: Sequence[Any], argument_name: str) -> list[Vector]:
    """Return the columns of a list of rows, or none unless all are vectors of one length."""
    row_values = []
    for row in rows:
        if isinstance(row, list | tuple):
            row_values.append(row)
        elif len(get_shape(row)) == 1:
            row_values.append(read_values(row, argument_name))
        else:
            return []
    if len(set(map(len, row_values))) != 1:
        return []
    if all(isinstance(row, np.ndarray) and row.dtype == np.float32 for row in rows):
        return list(np.ma.array(rows).T)  # The dtype shows that a category may have been rounded.
    return list(zip(*row_values))


def is_pandas_frame(X: Table) -> bool:
    return hasattr(X, "iloc") and X.ndim == 2


def is_polars_frame(X: Table) -> bool:
    return hasattr(type(X), "get_columns")


def is_arrow_table(X: Table) -> bool:
    return hasattr(type(X), "column_names")
