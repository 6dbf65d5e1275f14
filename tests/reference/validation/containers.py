"""Build one table, given as a dictionary of columns, in every supported container."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa


def make_rows(columns):
    return [list(row) for row in zip(*columns.values())]


def make_object_array(columns):
    return np.array(make_rows(columns), dtype=object)


def make_masked_array(columns):
    """Mask each None, and hide a misleading value under the mask."""
    rows = make_rows(columns)
    mask = [[value is None for value in row] for row in rows]
    filled = [[-999 if value is None else value for value in row] for row in rows]
    return np.ma.array(np.array(filled, dtype=object), mask=mask)


def make_structured_array(columns):
    dtype = [(name, np.array(values).dtype) for name, values in columns.items()]
    return np.array(list(zip(*columns.values())), dtype=dtype)


def make_pandas_frame(columns):
    """Use a reversed index, so that selecting rows by label would give other rows."""
    frame = pd.DataFrame(columns)
    return frame.set_axis(range(len(frame), 0, -1))


def make_nullable_frame(columns):
    return pd.DataFrame({name: pd.array(values) for name, values in columns.items()})


def make_arrow_backed_frame(columns):
    return pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)


UNNAMED_CONTAINERS = {
    "lists": make_rows,
    "object array": make_object_array,
    "masked array": make_masked_array,
}
NAMED_CONTAINERS = {
    "structured array": make_structured_array,
    "pandas": make_pandas_frame,
    "pandas nullable": make_nullable_frame,
    "pandas Arrow": make_arrow_backed_frame,
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
}
CONTAINERS = UNNAMED_CONTAINERS | NAMED_CONTAINERS
