"""How the library's Python package converts a training table to numbers.

A category becomes a category id, which breaks ties between bins. A negative id is missing.
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from boostref.core.dataset import Dataset, Schema
from boostref.core.types import Column, Table
from boostref.dialects.float32 import to_float32, to_float32_column
from boostref.validation.categories import normalize_category
from boostref.validation.columns import read_values
from boostref.validation.tables import get_column_names


def is_cast_to_float32(X: Table) -> bool:
    """Return whether the library casts `X` to float32. A list has the dtype that numpy infers.

    >>> is_cast_to_float32([[1], [2]]), is_cast_to_float32([[1], [2.0]])
    (True, False)
    """
    return get_column_names(X) is None and np.asarray(X).dtype != np.float64


def cast_to_float32(dataset: Dataset, category_ids: dict[int, Column]) -> Dataset:
    """Round the numeric columns to float32, and reject category ids that rounding would change."""
    for feature, ids in category_ids.items():
        if to_float32_column(ids) != ids:
            category_id = next(value for value in ids if to_float32(value) != value)
            raise ValueError(
                f"LightGBM casts X to float32, which changes the category {category_id:.0f} of "
                f"column {feature}; pass X as float64"
            )
    columns = [
        column if feature in category_ids else to_float32_column(column)
        for feature, column in enumerate(dataset.columns)
    ]
    return replace(dataset, columns=columns)


def validate_column_references(categorical: Sequence[Hashable], feature_count: int) -> None:
    """Reject a column name that is not a str: the library reads an integer only as an index."""
    for reference in categorical:
        if not isinstance(reference, str) and reference not in range(feature_count):
            raise ValueError(
                f"categorical contains {reference!r}, which LightGBM does not "
                "read as a column name; "
                "list the index of the column"
            )


def find_pandas_categoricals(X: Table) -> list[int]:
    """Return the indices of the columns that have the pandas dtype `category`."""
    dtypes = getattr(X, "dtypes", ())
    return [feature for feature, dtype in enumerate(dtypes) if str(dtype) == "category"]


def read_pandas_codes(
    X: Table, schema: Schema, categorical: Sequence[Hashable]
) -> dict[int, tuple[int, ...]]:
    """For each `category` column, return the pandas code of each of `schema.categories`."""
    pandas_codes = {}
    for feature in find_pandas_categoricals(X):
        name, dtype = X.columns[feature], X.dtypes.iloc[feature]
        is_listed = feature in categorical or name in categorical
        if not is_listed and (categorical or dtype.ordered):
            raise ValueError(
                f"LightGBM would split the codes of X column {name!r} as numbers; "
                "list it in categorical, or pass its codes"
            )
        categories = map(normalize_category, read_values(dtype.categories, f"X column {name!r}"))
        codes = {category: code for code, category in enumerate(categories)}
        pandas_codes[feature] = tuple(codes[category] for category in schema.categories[feature])
    return pandas_codes


def get_category_ids(schema: Schema, pandas_codes: dict[int, tuple[int, ...]]) -> dict[int, Column]:
    """Return the id of each category: its pandas code if it has one, and otherwise its value."""
    return {
        feature: validate_category_ids(pandas_codes.get(feature, categories), feature)
        for feature, categories in schema.categories.items()
    }


def validate_category_ids(categories: Sequence[Hashable], feature: int) -> Column:
    """Return the categories as floats, after checking that they are 32-bit integers."""
    ids = []
    for category in categories:
        if not isinstance(category, int | float) or category % 1 != 0 or category >= 2**31 - 1:
            raise ValueError(
                f"X column {feature} is categorical, so for LightGBM it must contain integers "
                f"below 2**31 - 1, not {category!r}"
            )
        ids.append(float(category))
    return ids
