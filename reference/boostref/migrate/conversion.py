"""Convert the records of release 0.1.0's model classes to version 1 of the JSON format."""

import json
import math
import reprlib
from typing import Any

from boostref.ecosystem.storage.labels import encode_label
from boostref.migrate.unpickling import Record
from boostref.migrate.values import build_value
from boostref.validation.json_fields import JsonObject

type Categories = dict[int, tuple[Any, ...]]


def is_estimator(value: Any) -> bool:
    return is_record(value, "Classifier") or is_record(value, "Regressor")


def convert_to_json(pickled: Any) -> str:
    """Return the JSON text of a model, or of the `model_` of a Classifier or Regressor."""
    try:
        if is_estimator(pickled):
            if "model_" not in pickled.state:
                raise ValueError(
                    f"the pickled {pickled.name} is not fitted: attribute model_ is missing"
                )
            pickled = get_attribute(pickled, "model_")
        return json.dumps({"format": "boostref-model", "version": 1} | convert_model(pickled))
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError) as error:
        raise ValueError(f"the pickled model is malformed: {error}") from None


def is_record(value: Any, name: str) -> bool:
    return isinstance(value, Record) and value.name == name


def get_attribute(record: Any, name: str) -> Any:
    if not isinstance(record, Record) or name not in (record.state or ()):
        raise ValueError(f"{reprlib.repr(record)} lacks the attribute {name!r} of release 0.1.0")
    return record.state[name]


def get_value(record: Any, name: str) -> Any:
    return build_value(get_attribute(record, name))


def convert_model(model: Any) -> JsonObject:
    if not isinstance(model, Record) or model.name not in CONVERTERS:
        description = model.name if isinstance(model, Record) else type(model).__name__
        raise ValueError(f"expected a model of release 0.1.0, not a {description}")
    kind, convert_fields = CONVERTERS[model.name]
    inputs = convert_schema(get_attribute(model, "schema"))
    classes = encode_label(get_value(model, "classes"))
    return {"kind": kind, "inputs": inputs, "classes": classes} | convert_fields(model)


def convert_schema(schema: Record) -> JsonObject:
    categorical = [
        {"feature": feature, "categories": encode_label(categories)}
        for feature, categories in get_value(schema, "categories").items()
    ]
    return {
        "n_features": get_value(schema, "n_features"),
        "names": encode_label(get_value(schema, "names")),
        "categorical": categorical,
        "allows_missing": get_value(schema, "allows_missing"),
    }


def get_categories(model: Record) -> Any:
    return get_value(get_attribute(model, "schema"), "categories")


def convert_tree(tree: Record, categories: Categories) -> list[JsonObject]:
    """The cover of a branch is omitted, since loading computes it from the leaves."""
    nodes = []
    for node in get_attribute(tree, "nodes"):
        if is_record(node, "Leaf"):
            nodes.append(copy_attributes(node, "value", "cover"))
        else:
            condition = convert_condition(get_attribute(node, "rule"), categories)
            nodes.append(condition | copy_attributes(node, "left", "right", "gain"))
    return nodes


def copy_attributes(record: Record, *names: str) -> JsonObject:
    """Return the attributes that have the same name and form in the JSON format."""
    return {name: get_value(record, name) for name in names}


def convert_condition(condition: Record, categories: Categories) -> JsonObject:
    feature = get_value(condition, "feature")
    missing_side = "left" if get_value(condition, "missing_left") else "right"
    stored = {"feature": feature, "missing": missing_side}
    if is_record(condition, "CategorySet"):
        codes = sorted(get_value(condition, "categories"))
        labels = tuple(categories[feature][int(code)] for code in codes)
        return stored | {"categories": encode_label(labels)}
    threshold = get_value(condition, "threshold")
    return stored | {"threshold": json.dumps(threshold) if math.isinf(threshold) else threshold}


def convert_tree_model(model: Record) -> JsonObject:
    tree = convert_tree(get_attribute(model, "tree"), get_categories(model))
    return {"start": [0.0], "rounds": [[tree]]}


def convert_booster(model: Record) -> JsonObject:
    categories = get_categories(model)
    derived = [
        convert_derived_feature(feature, categories) for feature in get_attribute(model, "derived")
    ]
    rounds = [
        [convert_tree(tree, categories) for tree in trees]
        for trees in get_attribute(model, "trees")
    ]
    return {"start": get_value(model, "start"), "derived": derived, "rounds": rounds}


def convert_derived_feature(feature: Record, categories: Categories) -> JsonObject:
    combination = get_attribute(feature, "combination")
    conditions = get_attribute(combination, "rules")
    return copy_attributes(feature, "keys", "values", "unseen") | {
        "features": get_value(combination, "features"),
        "rules": [convert_condition(condition, categories) for condition in conditions],
    }


def convert_linear_model(model: Record) -> JsonObject:
    parameters = get_value(model, "lines")
    return {
        "centers": get_value(model, "centres"),
        "intercepts": [row[0] for row in parameters],
        "coefficients": [row[1:] for row in parameters],
    }


def convert_naive_bayes(model: Record) -> JsonObject:
    class_moments = get_value(model, "normals")
    features = list(class_moments[0])
    return copy_attributes(model, "log_priors") | {
        "features": features,
        "means": [[moments[feature][0] for feature in features] for moments in class_moments],
        "variances": [[moments[feature][1] for feature in features] for moments in class_moments],
    }


def convert_neighbors(model: Record) -> JsonObject:
    return copy_attributes(model, "n_neighbors", "points", "targets", "weights")


def convert_adaboost(model: Record) -> JsonObject:
    members = [convert_model(member) for member in get_attribute(model, "members")]
    return copy_attributes(model, "alphas") | {"members": members}


def convert_voting(model: Record) -> JsonObject:
    return copy_attributes(model, "voting", "random_state", "says") | convert_base_estimators(model)


def convert_stacking(model: Record) -> JsonObject:
    return convert_base_estimators(model) | {"final": convert_model(get_attribute(model, "final"))}


def convert_base_estimators(ensemble: Record) -> JsonObject:
    return {
        "members": [convert_base_estimator(member) for member in get_attribute(ensemble, "members")]
    }


def convert_base_estimator(member: Record) -> JsonObject:
    model = get_attribute(member, "model")
    return {
        "name": get_value(member, "name"),
        "classes": encode_label(get_value(member, "classes")),
        "model": None if is_record(model, "OneClass") else convert_model(model),
    }


CONVERTERS = {
    "TreeModel": ("tree", convert_tree_model),
    "LinearModel": ("linear", convert_linear_model),
    "LogisticModel": ("logistic", convert_linear_model),
    "NaiveBayes": ("naive_bayes", convert_naive_bayes),
    "Neighbours": ("neighbors", convert_neighbors),
    "Booster": ("booster", convert_booster),
    "AdaBoostModel": ("adaboost", convert_adaboost),
    "Committee": ("committee", convert_voting),
    "Bag": ("bag", convert_voting),
    "Stack": ("stack", convert_stacking),
}
