"""Read the JSON that CatBoost's `save_model(format="json")` writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from boostref.core.types import Column, Table
from boostref.dialects.inputs import validate_unmasked
from boostref.formats.catboost.counters import validate_count_tables
from boostref.formats.catboost.features import Features, hash_category, read_features
from boostref.formats.catboost.objectives import get_link, read_classes, read_decision_threshold
from boostref.formats.catboost.trees import read_nested_tree, read_symmetric_tree
from boostref.formats.model import ImportedBooster, make_schema
from boostref.formats.trees import Rounds
from boostref.validation.columns import to_floats
from boostref.validation.json_fields import (
    JsonObject,
    decode_field,
    decode_finite_float,
    get_field,
    make_list_decoder,
    make_value_error,
    parse_json,
    prefix_errors,
    require_type,
)
from boostref.validation.limits import MAX_CLASSES
from boostref.validation.tables import InputTable


@dataclass(frozen=True, kw_only=True)
class CatBoostModel(ImportedBooster):
    format = "catboost_json"

    def read_inputs(self, X: Table, table: InputTable, indices: Sequence[int]) -> list[Column]:
        validate_unmasked(X, "X")
        columns = []
        for feature, index in enumerate(indices):
            values, name = table.read_column(index), table.format_column(index)
            is_categorical = feature in self.category_ids
            columns.append(hash_column(values, name) if is_categorical else to_floats(values, name))
        return columns


def hash_column(values: Sequence[Any], name: str) -> Column:
    """Return the hash of each category. A float without a fraction counts as an integer."""
    texts = []
    for row, value in enumerate(values):
        if isinstance(value, str):
            texts.append(value)
        elif isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
            texts.append(str(int(value)))
        else:
            raise ValueError(
                f"{name} is categorical, so for CatBoost it must contain strings or integers, "
                f"but row {row} contains {value!r}"
            )
    hashes = {text: float(hash_category(text)) for text in set(texts)}
    return [hashes[text] for text in texts]


def read_catboost_model(text: str) -> CatBoostModel:
    stored = parse_json(text)
    stored_info = get_field(stored, "features_info", dict)
    stored_tables = require_type(stored.get("ctr_data") or {}, dict)
    with prefix_errors("features_info"):
        features = read_features(stored_info, stored_tables)
        names = [features.names[feature] for feature in range(features.count)]
        has_names = names != [str(feature) for feature in range(features.count)]
        schema = make_schema(features.count, names if has_names else None)
    scale, biases = decode_field(stored, "scale_and_bias", decode_scale_and_bias)
    with prefix_errors("model_info"):
        model_info = require_type(stored.get("model_info") or {}, dict)
        parameters = get_field({"params": {}} | model_info, "params", dict)
        with prefix_errors("params: loss_function"):
            loss_function = get_field(parameters.get("loss_function", {"type": ""}), "type", str)
            link = get_link(loss_function, len(biases))
        with prefix_errors("params"):
            validate_count_tables(features.counters, parameters)
        classes = read_classes(model_info, loss_function, len(biases))
        decision_threshold = read_decision_threshold(model_info)
    return CatBoostModel(
        schema,
        classes,
        biases,
        rounds=read_rounds(stored, features, scale, len(biases)),
        derived_features=tuple(features.counters),
        objective=loss_function,
        link=link,
        parameters=parameters,
        source=text,
        category_labels=features.category_labels,
        decision_threshold=decision_threshold,
    ).index_categories()


def read_rounds(stored: JsonObject, features: Features, scale: float, output_count: int) -> Rounds:
    """Return a round for each tree in the file, with one tree for each output.

    Clause scoring.catboost-scale-and-bias: with `scale_and_bias` = [s, b], raw score k is b[k] plus
    s times the float64 sum of the leaves. The leaves include the learning rate. Every tree in the
    file counts: `use_best_model` saves only those up to the best iteration.
    """
    is_symmetric = "oblivious_trees" in stored
    key = "oblivious_trees" if is_symmetric else "trees"
    read_tree = read_symmetric_tree if is_symmetric else read_nested_tree
    rounds = []
    for file_index, stored_tree in enumerate(get_field(stored, key, list)):
        with prefix_errors(f"{key}: tree {file_index}"):
            trees = read_tree(stored_tree, file_index, features.splits, output_count)
            rounds.append(tuple(tree.scale_leaves(scale) for tree in trees))
    return tuple(rounds)


def decode_scale_and_bias(stored: Any) -> tuple[float, tuple[float, ...]]:
    if len(require_type(stored, list)) != 2:
        raise make_value_error(stored, "a scale and a list of biases")
    biases = make_list_decoder(decode_finite_float)(stored[1])
    if not 1 <= len(biases) <= MAX_CLASSES:
        raise ValueError(f"expected from 1 to {MAX_CLASSES} biases, not {len(biases)}")
    return decode_finite_float(stored[0]), biases
