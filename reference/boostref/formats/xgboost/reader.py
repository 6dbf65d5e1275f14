"""Read the JSON that XGBoost's `save_model` writes."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from boostref.core.types import Column, Table
from boostref.dialects.float32 import to_float32_column
from boostref.formats.labeled_columns import (
    decode_category_labels,
    read_labeled_column,
    truncate_category_ids,
)
from boostref.formats.model import ImportedBooster, make_schema
from boostref.formats.trees import CategoryLabels, ImportedTree, Rounds, group_rounds
from boostref.formats.xgboost.objectives import get_classes, get_link, read_base_scores
from boostref.formats.xgboost.trees import decode_float32, read_tree
from boostref.validation.json_fields import (
    JsonObject,
    decode_list_field,
    decode_string,
    get_choice,
    get_field,
    make_integer_decoder,
    make_value_error,
    parse_json,
    prefix_errors,
)
from boostref.validation.limits import MAX_CLASSES, MAX_MODEL_FEATURES
from boostref.validation.tables import InputTable

COUNTS = range(2**31)


@dataclass(frozen=True, kw_only=True)
class XGBoostModel(ImportedBooster):
    format = "xgboost_json"

    def format_column_name(self, name: Hashable) -> str:
        return " ".join(map(str, name)) if isinstance(name, tuple) else str(name)

    def read_inputs(self, X: Table, table: InputTable, indices: Sequence[int]) -> list[Column]:
        """Convert a table as `xgboost.Booster.inplace_predict` does.

        Clause scoring.xgboost-category-id: a categorical value is rounded to float32 and then
        truncated to an id. A negative value, even -0.5, and an id that is not in the set, however
        large, go left, whatever the default direction.
        """
        columns = []
        for feature, index in enumerate(indices):
            labels = self.category_labels.get(feature, {})
            column = read_labeled_column(table, index, labels, allows_unseen=False)
            if feature in self.category_ids:
                column = [-1.0 if value < 0 else value for value in to_float32_column(column)]
                column = truncate_category_ids(column)
            columns.append(column)
        return columns


def read_xgboost_model(text: str) -> XGBoostModel:
    stored = parse_json(text)
    learner = get_field(stored, "learner", dict)
    version = decode_list_field(stored, "version", make_integer_decoder(COUNTS), 3)
    model_parameters = get_field(learner, "learner_model_param", dict)
    with prefix_errors("learner_model_param"):
        feature_count = get_count(model_parameters, "num_feature", range(1, MAX_MODEL_FEATURES + 1))
        output_count = max(
            get_count(model_parameters, "num_class", range(MAX_CLASSES + 1)),
            get_count(
                {"num_target": "1"} | model_parameters, "num_target", range(1, MAX_CLASSES + 1)
            ),
        )
    stored_objective = get_field(learner, "objective", dict)
    with prefix_errors("objective"):
        objective = get_field(stored_objective, "name", str)
        link = get_link(objective, output_count, version)
        classes = get_classes(objective, output_count)
    with prefix_errors("learner_model_param: base_score"):
        base_scores = read_base_scores(model_parameters.get("base_score"), link, output_count)
    names = decode_list_field({"feature_names": []} | learner, "feature_names", decode_string)
    with prefix_errors("feature_names"):
        schema = make_schema(feature_count, names or None)
    attributes = get_field({"attributes": {}} | learner, "attributes", dict)
    booster = get_field(learner, "gradient_booster", dict)
    with prefix_errors("gradient_booster"):
        forest = get_forest(booster)
        rounds = read_rounds(forest, feature_count, output_count)
        category_labels = read_category_labels(forest, feature_count, version)
    parameters = model_parameters | attributes | forest["gbtree_model_param"]
    for group in stored_objective.values():
        parameters |= group if isinstance(group, dict) else {}
    return XGBoostModel(
        schema,
        classes,
        base_scores,
        rounds=select_rounds(rounds, attributes, forest),
        objective=objective,
        link=link,
        parameters=parameters | {"booster": "dart" if "weight_drop" in forest else "gbtree"},
        source=text,
        category_labels=category_labels,
    ).index_categories()


def get_forest(booster: JsonObject) -> JsonObject:
    """Return the object that has the trees, with the weights of DART if there are any."""
    if get_choice(booster, "name", ("gbtree", "dart")) == "gbtree":
        return get_field(booster, "model", dict)
    forest = get_field(get_field(booster, "gbtree", dict), "model", dict)
    return forest | {"weight_drop": get_field(booster, "weight_drop", list)}


def read_rounds(forest: JsonObject, feature_count: int, output_count: int) -> Rounds:
    """Return the trees by round. An iteration with `num_parallel_tree` = n gives n rounds.

    Clause scoring.xgboost-layout: tree i adds to the score `tree_info[i]`. With parallel trees,
    that is not i modulo the number of scores. Parallel trees are summed, not averaged: their leaves
    are already divided by `num_parallel_tree`.

    Clause scoring.xgboost-dart: if the file has `weight_drop`, the leaves of tree i are multiplied
    by its entry i. No tree is dropped in prediction.
    """
    forest_parameters = get_field(forest, "gbtree_model_param", dict)
    tree_count = get_count(forest_parameters, "num_trees", COUNTS)
    output_decoder = make_integer_decoder(range(output_count))
    outputs = decode_list_field(forest, "tree_info", output_decoder, tree_count)
    weights = decode_list_field(
        {"weight_drop": [1.0] * tree_count} | forest, "weight_drop", decode_float32, tree_count
    )
    if len(stored_trees := get_field(forest, "trees", list)) != tree_count:
        raise ValueError(f"trees: expected num_trees = {tree_count}, not {len(stored_trees)}")
    trees_by_output: list[list[ImportedTree]] = [[] for _ in range(output_count)]
    for file_index, stored in enumerate(stored_trees):
        with prefix_errors(f"tree {file_index}"):
            if get_field(stored, "id", int) != file_index:
                raise make_value_error(stored["id"], f"the id {file_index}")
            tree_parameters = get_field(stored, "tree_param", dict)
            leaf_size = max(1, get_count(tree_parameters, "size_leaf_vector", COUNTS))
            if leaf_size not in (1, output_count):
                raise make_value_error(leaf_size, f"a size_leaf_vector of 1 or {output_count}")
            trees = read_tree(stored, file_index, feature_count, leaf_size)
            for output, tree in enumerate(trees, outputs[file_index] if leaf_size == 1 else 0):
                trees_by_output[output].append(tree.scale_leaves(weights[file_index]))
    with prefix_errors("tree_info"):
        return group_rounds(trees_by_output)


def select_rounds(rounds: Rounds, attributes: JsonObject, forest: JsonObject) -> Rounds:
    """Return the rounds that predict, since early stopping leaves the later ones in the file.

    Clause scoring.xgboost-best-iteration: in a file that `Booster.save_model` wrote, every tree
    counts, even if the attribute `best_iteration` is present.

    The library's scikit-learn estimators stop after `best_iteration`, and so does a file that one
    of them wrote, which has the attribute `scikit_learn`. That is not part of the clause, because
    `Booster` reads the same file and uses every tree.
    """
    if "scikit_learn" not in attributes or "best_iteration" not in attributes:
        return rounds
    with prefix_errors("attributes"):
        iteration_count = get_count(attributes, "best_iteration", range(len(rounds))) + 1
    parallel_count = get_count(forest["gbtree_model_param"], "num_parallel_tree", COUNTS[1:])
    return rounds[: iteration_count * parallel_count]


def read_category_labels(
    forest: JsonObject, feature_count: int, version: tuple[int, ...]
) -> CategoryLabels:
    """Return the labels of the training data frame's categorical columns, if the file has them."""
    stored_columns = get_field(forest.get("cats", {"enc": []}), "enc", list)
    if len(stored_columns) > feature_count:
        raise ValueError(f"cats: expected {feature_count} columns, not {len(stored_columns)}")
    category_labels = {}
    for feature, stored in enumerate(stored_columns):
        with prefix_errors(f"cats: column {feature}"):
            if labels := decode_column_labels(stored, version):
                category_labels[feature] = labels
    return category_labels


def decode_column_labels(stored: Any, version: tuple[int, ...]) -> dict[int, Hashable]:
    """Decode a list of integers, or strings as their concatenated bytes and their offsets."""
    if not isinstance(stored, dict) or "offsets" not in stored:
        return decode_category_labels(get_field(stored, "values", list))
    key = "utf8_bytes" if "utf8_bytes" in stored else "values"
    values = decode_list_field(stored, key, make_integer_decoder(range(-128, 256)))
    content = bytes(value % 256 for value in values)
    if version < (3, 4) and not content.isascii():
        return {}  # These releases count offsets in characters, and truncate the bytes.
    offsets = decode_list_field(stored, "offsets", make_integer_decoder(range(len(content) + 1)))
    if list(offsets) != sorted(offsets):
        raise ValueError("offsets: the values must be in ascending order")
    return decode_category_labels([content[start:end].decode() for start, end in pairwise(offsets)])


def get_count(stored: Any, key: str, allowed: range) -> int:
    """Return an integer parameter, which the library stores as a string."""
    text = get_field(stored, key, str)
    with prefix_errors(key):
        if not re.fullmatch(r"[0-9]{1,19}", text):
            raise make_value_error(text, "the digits of an integer")
        return make_integer_decoder(allowed)(int(text))
