"""Read the text that LightGBM's `save_model` writes."""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

from boostref.core.types import Column, Table
from boostref.dialects.float32 import to_float32_column
from boostref.dialects.inputs import validate_unmasked
from boostref.dialects.lightgbm.conversion import is_cast_to_float32
from boostref.formats.labeled_columns import read_labeled_column, truncate_category_ids
from boostref.formats.lightgbm.sections import FLOAT_PATTERN, ModelText, Section, parse_model_text
from boostref.formats.lightgbm.trees import TreeReader
from boostref.formats.links import Link, LinkName
from boostref.formats.model import ImportedBooster, make_schema
from boostref.formats.trees import CategoryLabels, Rounds, group_rounds
from boostref.validation.json_fields import prefix_errors
from boostref.validation.limits import MAX_CLASSES, MAX_MODEL_FEATURES
from boostref.validation.tables import InputTable

VERSIONS = ("v3", "v4")
SQRT_OBJECTIVES = ("regression", "regression_l1", "fair", "quantile", "mape")
LINKS: dict[str, LinkName] = {
    **dict.fromkeys(SQRT_OBJECTIVES, "identity"),
    **dict.fromkeys(("huber", "lambdarank", "rank_xendcg", "custom"), "identity"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "exp"),
    **dict.fromkeys(("binary", "multiclassova", "cross_entropy"), "sigmoid"),
    "multiclass": "softmax",
    "cross_entropy_lambda": "softplus",
}


@dataclass(frozen=True, kw_only=True)
class LightGBMModel(ImportedBooster):
    format = "lightgbm_text"

    pandas_labels: tuple[dict[int, Hashable], ...] = field(repr=False)
    """The labels of each `category` column of the training DataFrame, in column order."""

    def format_column_name(self, name: Hashable) -> str:
        return str(name).replace(" ", "_")

    def read_inputs(self, X: Table, table: InputTable, indices: Sequence[int]) -> list[Column]:
        """Convert a table as `lightgbm.Booster.predict` does.

        Clause scoring.lightgbm-category-id: a categorical value is truncated toward zero, so -0.5
        is the id 0. NaN, a negative id and an id that is not in the set, however large, go right,
        whatever the split's missing type and default direction.
        """
        validate_unmasked(X, "X")
        labels = self.category_labels
        features = [
            feature for feature, index in enumerate(indices) if table.has_categorical_dtype(index)
        ]
        if features and len(features) == len(self.pandas_labels):
            labels = dict(zip(features, self.pandas_labels))
        elif unlabeled_features := [feature for feature in features if feature not in labels]:
            raise ValueError(
                f"{table.format_column(indices[unlabeled_features[0]])} has a categorical dtype, "
                "but the file stores no labels for it; pass its category ids"
            )
        rounds_to_float32 = is_cast_to_float32(X)
        columns = []
        for feature, index in enumerate(indices):
            column = read_labeled_column(table, index, labels.get(feature, {}), allows_unseen=True)
            if rounds_to_float32:
                column = to_float32_column(column)
            if feature in self.category_ids:
                column = truncate_category_ids(column)
            columns.append(column)
        return columns


def read_lightgbm_model(text: str) -> LightGBMModel:
    model_text = parse_model_text(text)
    header = model_text.header
    (version,) = header.get_tokens("version", 1)
    if version not in VERSIONS:
        raise header.make_error("version", f"{version!r:.40} is not one of {list(VERSIONS)}")
    (max_feature_index,) = header.parse_integers("max_feature_idx", 1, range(MAX_MODEL_FEATURES))
    names = header.get_tokens("feature_names", max_feature_index + 1)
    has_names = names != [f"Column_{feature}" for feature in range(len(names))]
    with prefix_errors(f"line {header.line_numbers['feature_names']}"):
        schema = make_schema(len(names), names if has_names else None)
    (output_count,) = header.parse_integers("num_tree_per_iteration", 1, range(1, MAX_CLASSES + 1))
    tree_reader = TreeReader(schema.feature_count, {})
    rounds = read_rounds(model_text, tree_reader, output_count)
    objective, link = read_objective(header)
    return LightGBMModel(
        schema,
        get_classes(header, objective, output_count),
        (0.0,) * output_count,
        rounds=rounds,
        derived_features=tuple(tree_reader.derived_indices),
        objective=objective,
        link=apply_forest_average(header, link, len(rounds)),
        parameters=model_text.parameters,
        source=text,
        category_labels=match_pandas_labels(model_text, schema.feature_count),
        pandas_labels=model_text.pandas_labels,
    ).index_categories()


def read_rounds(model_text: ModelText, tree_reader: TreeReader, output_count: int) -> Rounds:
    """Return the trees by round.

    Clause scoring.lightgbm-layout: with K = `num_tree_per_iteration`, tree i adds to score i % K.
    A raw score is the float64 sum of its trees, with no base score. Every tree in the file counts,
    whatever `num_iterations` says: early stopping saves only the rounds up to the best iteration.
    """
    header = model_text.header
    if "tree_sizes" in header.values:
        header.get_tokens("tree_sizes", len(model_text.trees))
    trees = []
    for file_index, section in enumerate(model_text.trees):
        with prefix_errors(f"tree {file_index}"):
            trees.append(tree_reader.read_tree(section, file_index))
    with prefix_errors(f"line {header.line_numbers['num_tree_per_iteration']}"):
        return group_rounds([trees[output::output_count] for output in range(output_count)])


def read_objective(header: Section) -> tuple[str, Link]:
    """Return the name and the link of the objective.

    Clause scoring.lightgbm-link: the `objective` line selects the link. For `binary` and
    `multiclassova` it is the sigmoid of each score times the line's `sigmoid:` factor; for
    `cross_entropy` the sigmoid; for `cross_entropy_lambda` ln(1 + exp(F)); for `multiclass` the
    softmax; and for `poisson`, `gamma` and `tweedie` exp(F). A regression with the option `sqrt`
    predicts F * |F|. The other regressions, the rankers and a custom objective predict F.
    """
    name, *options = header.values.get("objective", "").split() or ["custom"]
    if name not in LINKS:
        raise header.make_error("objective", f"{name!r:.60} is not supported")
    if "sqrt" in options and name in SQRT_OBJECTIVES:
        return name, Link("signed_square")
    if name not in ("binary", "multiclassova"):
        return name, Link(LINKS[name])
    for option in options:
        key, _, factor = option.partition(":")
        if key == "sigmoid" and FLOAT_PATTERN.fullmatch(factor) and 0 < float(factor) < math.inf:
            return name, Link("sigmoid", float(factor))
    raise header.make_error("objective", f'{name} requires "sigmoid:" and a positive number')


def apply_forest_average(header: Section, link: Link, round_count: int) -> Link:
    """Return the link of a model that may be a random forest.

    Clause scoring.lightgbm-forest: if the header has the line `average_output`, the sum of the
    trees is divided by the number of rounds before the link.

    The library's `raw_score=True` returns the undivided sum, and so does `predict_raw`.
    """
    if "average_output" not in header.values or round_count == 0:
        return link
    return replace(link, scale=link.scale / round_count)


def get_classes(header: Section, objective: str, output_count: int) -> tuple[int, ...] | None:
    """Return the class indices of a classifier. The file does not store the labels."""
    is_multiclass = objective in ("multiclass", "multiclassova")
    if objective != "custom" and is_multiclass != (output_count > 1):
        problem = f"{output_count} is not valid for the objective {objective}"
        raise header.make_error("num_tree_per_iteration", problem)
    return tuple(range(max(2, output_count))) if is_multiclass or objective == "binary" else None


def match_pandas_labels(model_text: ModelText, feature_count: int) -> CategoryLabels:
    """Return the pandas labels by feature, if there is one list for each categorical feature.

    The lists do not match if a column was ordered, or was categorical without that dtype.
    """
    ranges = model_text.header.get_tokens("feature_infos", feature_count)
    listed_features = set(model_text.parameters.get("categorical_feature", "").split(","))
    features = [
        feature
        for feature, value_range in enumerate(ranges)
        if str(feature) in listed_features or re.match(r"-?[0-9]", value_range)
    ]
    if len(features) != len(model_text.pandas_labels):
        return {}
    return dict(zip(features, model_text.pandas_labels))
