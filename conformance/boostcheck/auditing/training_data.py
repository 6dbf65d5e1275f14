"""Select a model's features, targets and weights from a table."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from boostcheck.auditing.csv_table import (
    MISSING_VALUES,
    CsvTable,
    normalize_label,
    normalize_name,
    parse_number,
)
from boostcheck.contract import Array
from boostcheck.errors import UsageError
from boostref.formats.catboost.counters import CounterFeature
from boostref.formats.catboost.features import hash_category
from boostref.formats.model import ImportedBooster
from boostref.models.category_features import Combination

INDEX_NAMES = ("", "unnamed: 0", "index")


@dataclass(frozen=True)
class TrainingData:
    """`X` has the library's id of each category, and `y` a classifier's class indices."""

    X: Array
    y: Array
    weights: Array | None
    feature_names: list[str]
    categorical: list[int]
    matches_by_index: bool
    """Whether the features were matched by column order alone."""
    assumed_classes: list[str]
    """The text labels in class order, if neither the model nor the user gave that order."""


@dataclass(frozen=True)
class ColumnOptions:
    target: str
    weight: str | None = None
    features: Sequence[str] | None = None
    classes: Sequence[str] | None = None


def read_training_data(
    table: CsvTable, model: ImportedBooster, categorical: list[int], options: ColumnOptions
) -> TrainingData:
    target = table.find_column(options.target)
    weight = None if options.weight is None else table.find_column(options.weight)
    reserved = [target] if weight is None else [target, weight]
    features = match_features(table, model, reserved, options.features)
    if target in features:
        raise UsageError(f"--target {options.target!r} is a feature of the model")
    numeric = [index for feature, index in enumerate(features) if feature not in categorical]
    mark = table.detect_decimal_mark(numeric + (reserved[1:] if model.classes else reserved))
    columns = [
        read_category_ids(table, index, model, feature, mark)
        if feature in categorical
        else table.read_numbers(index, mark)
        for feature, index in enumerate(features)
    ]
    assumed_classes: list[str] = []
    if model.classes is None:
        y = read_finite_numbers(table, target, mark)
    else:
        y, assumed_classes = read_class_indices(table, target, model, options.classes, mark)
    return TrainingData(
        np.array(columns).T,
        y,
        None if weight is None else read_finite_numbers(table, weight, mark),
        [table.names[index] for index in features],
        categorical,
        model.schema.names is None and options.features is None,
        assumed_classes,
    )


def match_features(
    table: CsvTable, model: ImportedBooster, reserved: list[int], names: Sequence[str] | None
) -> list[int]:
    """Return the column index of each feature."""
    feature_count = model.schema.feature_count
    if names is not None and len(names) != feature_count:
        raise UsageError(f"--features has {len(names)} columns; the model has {feature_count}")
    if model_names := names or model.schema.names:
        return [table.find_column(str(name)) for name in model_names]
    indices = [index for index in range(len(table.names)) if index not in reserved]
    if len(indices) > feature_count:
        indices = [i for i in indices if normalize_name(table.names[i]) not in INDEX_NAMES]
    if len(indices) != feature_count:
        raise UsageError(
            f"{table.path}: the model has {feature_count} features without names, but the file has "
            f"{len(indices)} other columns; list the features in training order with --features"
        )
    return indices


def read_finite_numbers(table: CsvTable, index: int, decimal_mark: str) -> Array:
    values = table.read_numbers(index, decimal_mark)
    if not np.isfinite(values).all():
        text = table.columns[index][int(np.isfinite(values).argmin())]
        raise table.make_cell_error(index, text, "is missing or infinite")
    return values


def read_category_ids(
    table: CsvTable, index: int, model: ImportedBooster, feature: int, decimal_mark: str
) -> Array:
    if model.format == "catboost_json":
        return read_category_hashes(table, index, model, feature)
    if labels := model.category_labels.get(feature):
        return encode_labels(table, index, labels, decimal_mark, allows_missing=True)
    return table.read_numbers(index, decimal_mark)


def read_category_hashes(
    table: CsvTable, index: int, model: ImportedBooster, feature: int
) -> Array:
    """Return CatBoost's hash of each cell or, if the model has only that, of its normal form."""
    counters = [
        counter
        for counter in model.derived_features
        if isinstance(counter, CounterFeature) and counter.combination == Combination((feature,))
    ]
    hashes = {}
    for text in dict.fromkeys(table.columns[index]):
        forms = text, normalize_label(text), text.strip().removesuffix(".0")
        known_hashes = [
            value
            for value in map(hash_category, forms)
            if value in model.category_ids[feature]
            or any(counter.hash_parts([value]) in counter.table.counts for counter in counters)
        ]
        if counters and not known_hashes:
            raise table.make_cell_error(index, text, "is not one of the model's categories")
        hashes[text] = float(known_hashes[0] if known_hashes else hash_category(text))
    return np.array([hashes[text] for text in table.columns[index]])


def read_class_indices(
    table: CsvTable,
    index: int,
    model: ImportedBooster,
    classes: Sequence[Hashable] | None,
    decimal_mark: str,
) -> tuple[Array, list[str]]:
    """Return each row's class index, and the text labels if their order is assumed to be sorted."""
    assert model.classes is not None
    class_count, assumed_classes = len(model.classes), []
    if classes is not None and len(classes) != class_count:
        raise UsageError(f"--classes has {len(classes)} labels; the model has {class_count}")
    if classes is None:
        texts = set(map(normalize_label, set(table.columns[index])))
        numbers = {parse_number(text, decimal_mark) for text in texts}
        finite_numbers = sorted(n for n in numbers if n is not None and math.isfinite(n))
        classes = model.classes
        has_default_classes = model.classes == tuple(range(class_count))
        if has_default_classes and None in numbers and len(texts - {""}) == class_count:
            classes = assumed_classes = sorted(texts - {""})
        elif has_default_classes and len(finite_numbers) == class_count:
            classes = finite_numbers
        elif has_default_classes and None in numbers:
            raise UsageError(
                f"{table.path}: column {table.names[index]!r} has {len(texts)} labels, but the "
                f"model has {class_count} classes: {sorted(texts)!r:.200}"
            )
    return encode_labels(table, index, dict(enumerate(classes)), decimal_mark), assumed_classes


def encode_labels(
    table: CsvTable,
    index: int,
    labels: Mapping[int, Hashable],
    decimal_mark: str,
    allows_missing: bool = False,
) -> Array:
    """Return the key in `labels` of each cell, which matches a label as text or as a number."""
    codes: dict[Hashable, float] = {
        normalize_label(str(label)): code for code, label in labels.items()
    }
    codes |= {label: code for code, label in labels.items()}
    cell_codes = {}
    for text in dict.fromkeys(table.columns[index]):
        keys = [
            key
            for key in (text, normalize_label(text), parse_number(text, decimal_mark))
            if key in codes
        ]
        if not keys and not (allows_missing and text.strip().casefold() in MISSING_VALUES):
            problem = f"is not one of the model's labels {list(labels.values())!r:.200}"
            raise table.make_cell_error(index, text, problem)
        cell_codes[text] = codes[keys[0]] if keys else math.nan
    return np.array([cell_codes[text] for text in table.columns[index]], dtype=np.float64)
