"""Encode a model's schema: the columns of its training table."""

import reprlib
import sys
from typing import Any

from boostref.core.dataset import Schema
from boostref.ecosystem.storage.labels import (
    Labels,
    decode_distinct_labels,
    decode_optional_labels,
    encode_label,
)
from boostref.validation.json_fields import (
    JsonObject,
    decode_field,
    decode_list_field,
    get_field,
    make_integer_decoder,
)


def encode_schema(schema: Schema) -> JsonObject:
    categorical = [
        {"feature": feature, "categories": encode_label(categories)}
        for feature, categories in schema.categories.items()
    ]
    return {
        "n_features": schema.feature_count,
        "names": encode_label(schema.names),
        "categorical": categorical,
        "allows_missing": schema.allows_missing,
    }


def decode_schema(stored: Any) -> Schema:
    feature_count = decode_field(stored, "n_features", make_integer_decoder(range(1, sys.maxsize)))
    names = decode_field(stored, "names", decode_optional_labels)
    if names is not None and len(names) != feature_count:
        raise ValueError(f'"names" has {len(names)} entries, but "n_features" is {feature_count}')

    def decode_column(column: Any) -> tuple[int, Labels]:
        feature = decode_field(column, "feature", make_integer_decoder(range(feature_count)))
        return feature, decode_field(column, "categories", decode_distinct_labels)

    columns = decode_list_field(stored, "categorical", decode_column)
    categories = dict(columns)
    if len(categories) < len(columns):
        raise ValueError(
            '"categorical" has duplicate feature indices: '
            f"{reprlib.repr([feature for feature, _ in columns])}"
        )
    return Schema(feature_count, names, categories, get_field(stored, "allows_missing", bool))
