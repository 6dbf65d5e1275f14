"""Read one column, in any container, into a list of Python values without changing a value.

pandas, polars and pyarrow are never imported. Their containers are recognized by their methods.
"""

import math
import numbers
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from boostref.core.types import Column, Vector

TEMPORAL_KINDS = "mM"
"""The `dtype.kind` codes of timedelta64 and datetime64."""


def read_vector(vector: Vector, name: str, row_count: int) -> list[Any]:
    """Return the values of a vector, which must have exactly `row_count` of them."""
    if get_shape(vector) != (row_count,):
        actual = format_shape(vector)
        raise ValueError(
            f"{name} must contain one value for each of the {row_count} rows, not {actual}"
        )
    return read_values(vector, name)


def get_shape(container: Any) -> tuple[int, ...]:
    """Return the shape of an array, a series, a data frame or nested lists."""
    if hasattr(container, "shape"):
        return tuple(container.shape)
    return tuple(np.array(container, dtype=object).shape)


def format_shape(container: Any) -> str:
    """Return how an error message describes a rejected container: by its shape, if it has one."""
    if shape := get_shape(container):
        return f"shape {shape}"
    return "None" if container is None else f"a value of type {type(container).__name__}"


def read_values(vector: Vector, name: str) -> list[Any]:
    """Return the values of a one-dimensional container. A masked value becomes None."""
    if isinstance(vector, np.ndarray):
        if vector.dtype.kind in TEMPORAL_KINDS:  # tolist() would turn nanoseconds into integers.
            return [to_python_scalar(value) for value in vector]
        if vector.dtype.kind != "O":
            return list(vector.tolist())
        values = vector.tolist()
    elif hasattr(vector, "isna"):  # pandas
        values = vector.tolist()
    elif hasattr(vector, "to_pylist"):  # pyarrow
        values = vector.to_pylist()
    elif hasattr(vector, "to_physical"):  # polars
        values = read_polars_values(vector, name)
    elif isinstance(vector, Sequence):
        values = vector
    else:
        return read_values(np.asarray(vector), name)
    if set(map(type, values)) <= {float, int, str}:
        return list(values)
    return [to_python_scalar(value) for value in values]


def read_polars_values(series: Any, name: str) -> Sequence[Any]:
    """Return the values of a polars Series, whose `to_list` truncates nanoseconds."""
    values: list[Any] = series.to_list()
    if not series.dtype.is_temporal() or series.equals(type(series)(values, dtype=series.dtype)):
        return values
    array = series.to_numpy()
    if array.dtype.kind not in TEMPORAL_KINDS or getattr(series.dtype, "time_zone", None):
        raise ValueError(
            f"{name} has dtype {series.dtype} with nanoseconds, which no Python type represents; "
            "convert it to integers"
        )
    return list(array)


def to_python_scalar(value: Any) -> Any:
    """Convert a numpy scalar to its built-in type. datetime64 and timedelta64 keep their unit."""
    if value is np.ma.masked:
        return None
    if isinstance(value, np.generic) and not is_numpy_temporal(value):
        return value.item()
    return value


def is_numpy_temporal(value: Any) -> bool:
    return isinstance(value, np.generic) and value.dtype.kind in TEMPORAL_KINDS


def is_missing(value: Any) -> bool:
    """Return whether a value is None or, like NaN, NaT and pandas.NA, not equal to itself."""
    try:
        return value is None or (isinstance(value, Hashable) and bool(value != value))
    except TypeError:  # bool(pandas.NA) raises.
        return True


def to_floats(values: Sequence[Any], name: str, hint: str = "") -> Column:
    """Convert values to float64, missing ones to NaN. `hint` ends the error for a non-number."""
    try:
        if set(map(type, values)) <= {float, int, bool}:
            return list(map(float, values))
        return [to_float(value, name, row, hint) for row, value in enumerate(values)]
    except OverflowError:
        raise ValueError(f"{name} contains a number too large for float64") from None


def to_float(value: Any, name: str, row: int, hint: str) -> float:
    if is_missing(value):
        return math.nan
    if is_numpy_temporal(value):
        raise ValueError(
            f"{name} has the date or duration {value!r} in row {row}; convert it to a number"
        )
    if not isinstance(value, numbers.Number) or isinstance(value, complex):
        raise ValueError(
            f"{name} must contain real numbers, but row {row} contains {value!r}{hint}"
        )
    number: Any = value
    return float(number)
