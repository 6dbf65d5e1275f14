"""Encode a table as float columns: numbers unchanged, and categories as their codes."""

import math
from collections.abc import Hashable, Iterable

from boostref.core.dataset import Schema
from boostref.core.types import Column, Table
from boostref.validation.categories import (
    encode_categories,
    find_categorical_columns,
    normalize_category,
    read_categories,
    validate_category_precision,
    validate_category_types,
    validate_training_precision,
)
from boostref.validation.columns import to_floats
from boostref.validation.tables import InputTable, read_table, read_training_table

CATEGORY_HINT = "; encode it as numbers, or fit with an algorithm that takes it as categorical"


def read_features(
    X: Table, categorical: Iterable[Hashable] | None, allows_missing: bool
) -> tuple[list[Column], Schema]:
    """Read a training table. `categorical` is None for an algorithm without that parameter.

    A column's categories are numbered in order of first appearance.
    """
    table = read_training_table(X)
    categories = {}
    if categorical is not None:
        for index in find_categorical_columns(table, categorical):
            distinct_values = dict.fromkeys(read_categories(table, index))
            categories[index] = tuple(value for value in distinct_values if value is not None)
    schema = Schema(len(table.columns), table.names, categories, allows_missing)
    return encode_columns(table, schema), schema


def read_prediction_columns(X: Table, schema: Schema, name: str = "X") -> list[Column]:
    """Read a table with the columns and category codes of the training table."""
    return encode_columns(read_table(X, name), schema)


def encode_columns(table: InputTable, schema: Schema) -> list[Column]:
    columns = []
    for feature, index in enumerate(table.match_columns(schema)):
        name = table.format_column(index)
        if feature in schema.categories:
            values = read_categories(table, index)
            categories = list(map(normalize_category, schema.categories[feature]))
            validate_category_types(values, categories, name)
            validate_category_precision(values, categories, name, table.get_float_dtype(index))
            validate_training_precision(values, categories, name)
            column = encode_categories(values, categories)
        else:
            column = to_floats(table.read_column(index), name, CATEGORY_HINT)
        if not schema.allows_missing and any(map(math.isnan, column)):
            raise ValueError(
                f"{name} has missing values (NaN), which this algorithm does not support"
            )
        columns.append(column)
    return columns
