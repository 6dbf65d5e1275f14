"""Encode the pandas codes that a model of the LightGBM dialect needs to read an array."""

from typing import Any

from boostref.core.dataset import Schema
from boostref.dialects.lightgbm.conversion import get_category_ids
from boostref.validation.json_fields import (
    JsonObject,
    decode_field,
    decode_list_field,
    make_integer_decoder,
    make_value_error,
)


def encode_pandas_codes(pandas_codes: dict[int, tuple[int, ...]]) -> list[JsonObject]:
    return [{"feature": feature, "codes": codes} for feature, codes in pandas_codes.items()]


def decode_pandas_codes(stored: JsonObject, schema: Schema) -> dict[int, tuple[int, ...]]:
    integer_decoder = make_integer_decoder(range(2**31 - 1))

    def decode_column(column: Any) -> tuple[int, tuple[int, ...]]:
        feature = decode_field(column, "feature", integer_decoder)
        if feature not in schema.categories:
            raise make_value_error(feature, "the index of a categorical feature")
        category_count = len(schema.categories[feature])
        return feature, decode_list_field(column, "codes", integer_decoder, category_count)

    pandas_codes = dict(decode_list_field(stored, "pandas_codes", decode_column))
    get_category_ids(schema, pandas_codes)  # Raises for a category that is not an integer.
    return pandas_codes
