"""Read a column that LightGBM or XGBoost would convert from category labels to category ids."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

from boostref.core.types import Column
from boostref.validation.categories import read_categories, validate_category_types
from boostref.validation.columns import to_floats
from boostref.validation.tables import InputTable


def read_labeled_column(
    table: InputTable, index: int, labels: Mapping[int, Hashable], *, allows_unseen: bool
) -> Column:
    """Return a column as numbers. `labels` are those that the file stores for it, by id.

    Strings, and a column with a categorical dtype, are looked up in `labels`; an unseen one is
    missing. The numbers of an array are ids already. If the file stores no labels, the ids of a
    pandas `category` column are its own codes, as in the libraries.
    """
    name = table.format_column(index)
    if not labels and table.get_dtype_name(index) == "category":
        column: Any = table.columns[index]
        return [float(code) if code >= 0 else math.nan for code in column.cat.codes.tolist()]
    if not labels:
        return to_floats(table.read_column(index), name, "; the file stores no labels for it")
    values = read_categories(table, index)
    if not table.has_categorical_dtype(index) and str not in map(type, values):
        if table.names is not None and str not in map(type, labels.values()):
            raise ValueError(
                f"{name} had numeric category labels in training, so its values could be labels or "
                "ids; give it a categorical dtype, or pass an array of ids"
            )
        return to_floats(values, name)
    ids = {label: float(category_id) for category_id, label in labels.items()}
    validate_category_types(values, list(ids), name)
    for row, value in enumerate(values):
        if not allows_unseen and value is not None and value not in ids:
            raise ValueError(
                f"{name} has the category {value!r} in row {row}, which did not occur in "
                "training; the library rejects it"
            )
    return [ids.get(value, math.nan) for value in values]


def truncate_category_ids(column: Column) -> Column:
    """Round each finite value toward zero."""
    return [float(math.trunc(value)) if math.isfinite(value) else value for value in column]


def decode_category_labels(stored: Any) -> dict[int, Hashable]:
    """Return a JSON list of distinct strings, numbers or booleans, keyed by index."""
    is_list = isinstance(stored, list) and set(map(type, stored)) <= {str, int, float, bool}
    if not is_list or len(set(stored)) < len(stored):
        raise ValueError(f"expected a list of distinct strings or numbers, not {stored!r:.80}")
    return dict(enumerate(stored))
