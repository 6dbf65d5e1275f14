"""Read features for the learners that do arithmetic on them. Trees only compare features."""

from boostref.core.dataset import Dataset, Schema
from boostref.core.types import Column, Table, Vector
from boostref.validation.dataset import read_dataset
from boostref.validation.features import read_prediction_columns

# Within this limit, weighted squares and their ratios neither overflow nor underflow in float64.
MAX_FEATURE_MAGNITUDE = 1e50


def read_numeric_dataset(
    X: Table, y: Vector, sample_weight: Vector | None, classify: bool
) -> Dataset:
    """Read a training set without missing values, and drop its rows of weight zero."""
    dataset = read_dataset(X, y, sample_weight, classify=classify, allows_missing=False)
    dataset = dataset.select_rows(dataset.get_training_rows())
    validate_magnitudes(dataset.columns)
    for feature, column in enumerate(dataset.columns):
        if 0 < max(column) - min(column) < 1 / MAX_FEATURE_MAGNITUDE:
            raise ValueError(
                f"X column {feature} has a range of {max(column) - min(column):g}, below the "
                "minimum of 1e-50; rescale it"
            )
    return dataset


def read_numeric_rows(X: Table, schema: Schema) -> list[tuple[float, ...]]:
    """Read a prediction table, and return its rows."""
    columns = read_prediction_columns(X, schema)
    validate_magnitudes(columns)
    return list(zip(*columns))


def validate_magnitudes(columns: list[Column]) -> None:
    for feature, column in enumerate(columns):
        if any(abs(value) > MAX_FEATURE_MAGNITUDE for value in column):
            raise ValueError(
                f"X column {feature} contains {max(column, key=abs)}; the maximum magnitude is 1e50"
            )
