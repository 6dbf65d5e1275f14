"""Mutants of the readers of model files."""

import math
from typing import Any

from boostcheck.contract.algorithms import ENGINE
from boostcheck.diagnosis.mutant import Mutant, make_mutant
from boostcheck.diagnosis.patching import make_patch
from boostref.core.tree import ThresholdCondition
from boostref.dialects.float32 import (
    compute_exclusive_threshold,
    compute_inclusive_threshold,
    to_float32,
)
from boostref.formats.catboost import features as catboost_features
from boostref.formats.catboost import objectives as catboost_objectives
from boostref.formats.catboost import reader as catboost_reader
from boostref.formats.catboost import trees as catboost_trees
from boostref.formats.catboost.counters import CounterFeature
from boostref.formats.lightgbm import reader as lightgbm_reader
from boostref.formats.lightgbm import trees as lightgbm_trees
from boostref.formats.model import ImportedBooster
from boostref.formats.xgboost import objectives as xgboost_objectives
from boostref.formats.xgboost import reader as xgboost_reader
from boostref.formats.xgboost import trees as xgboost_trees


def define_mutant(
    rule: str, name: str, function: Any, old_text: str, new_text: str, *dependencies: Any
) -> Mutant:
    """Declare a mutant of one patch, which violates the clause scoring.`rule`."""
    patch = make_patch(function, old_text, new_text, *dependencies)
    shown_by = "predict or predict_proba" if rule.endswith(("link", "forest")) else ""
    return make_mutant(f"scoring.{rule}", name, ENGINE, patch, shown_by=shown_by)


LIGHTGBM_CONDITION = lightgbm_trees.TreeReader.make_numeric_condition
LIGHTGBM_INPUTS = lightgbm_reader.LightGBMModel.read_inputs
XGBOOST_INPUTS = xgboost_reader.XGBoostModel.read_inputs

MUTANTS = (
    define_mutant(
        "lightgbm-comparison",
        "a value equal to a LightGBM threshold goes right",
        LIGHTGBM_CONDITION,
        "apply_zero_band(threshold)",
        "math.nextafter(apply_zero_band(threshold), -math.inf)",
    ),
    define_mutant(
        "lightgbm-comparison",
        "LightGBM thresholds are rounded to float32",
        LIGHTGBM_CONDITION,
        "apply_zero_band(threshold)",
        "apply_zero_band(to_float32(threshold))",
        to_float32,
    ),
    define_mutant(
        "lightgbm-comparison",
        "the input of a LightGBM model is rounded to float32",
        LIGHTGBM_INPUTS,
        "is_cast_to_float32(X)",
        "True",
    ),
    define_mutant(
        "lightgbm-comparison",
        "an infinity is read as a missing value",
        LIGHTGBM_INPUTS,
        "columns.append(column)",
        "columns.append([math.nan if math.isinf(value) else value for value in column])",
    ),
    define_mutant(
        "lightgbm-missing-nan",
        "NaN is compared as zero where the missing type is NaN",
        LIGHTGBM_CONDITION,
        "missing_type == MISSING_NONE",
        "missing_type != MISSING_ZERO",
    ),
    define_mutant(
        "lightgbm-missing-none",
        "NaN takes the default direction where the missing type is None",
        LIGHTGBM_CONDITION,
        "missing_type == MISSING_NONE",
        "False",
    ),
    define_mutant(
        "lightgbm-missing-zero",
        "zero is compared with the threshold where the missing type is Zero",
        LIGHTGBM_CONDITION,
        "missing_type == MISSING_ZERO",
        "False",
    ),
    define_mutant(
        "lightgbm-zero-band",
        "a value within 1e-35 of zero is not read as zero",
        LIGHTGBM_CONDITION,
        "apply_zero_band(threshold)",
        "threshold",
    ),
    define_mutant(
        "lightgbm-zero-band",
        "only an exact zero is missing under zero_as_missing",
        lightgbm_trees.ZeroAsMissing.compute_column,
        "abs(value) <= LIBRARY_ZERO_THRESHOLD",
        "value == 0",
    ),
    define_mutant(
        "lightgbm-category-set",
        "only the first word of a category bit set is read",
        lightgbm_trees.read_category_sets,
        "if word >> bit & 1:",
        "if word_index == 0 and word >> bit & 1:",
    ),
    define_mutant(
        "lightgbm-category-id",
        "a LightGBM category is rounded instead of truncated",
        LIGHTGBM_INPUTS,
        "truncate_category_ids(column)",
        "[round(value, 0) for value in column]",
    ),
    define_mutant(
        "lightgbm-category-id",
        "a LightGBM category between -1 and 0 goes right instead of being the category 0",
        LIGHTGBM_INPUTS,
        "truncate_category_ids(column)",
        "[value // 1 for value in column]",
    ),
    define_mutant(
        "lightgbm-category-id",
        "NaN is read as the category 0",
        LIGHTGBM_INPUTS,
        "truncate_category_ids(column)",
        "[0.0 if math.isnan(value) else value for value in truncate_category_ids(column)]",
    ),
    define_mutant(
        "lightgbm-category-id",
        "a category id wraps around at 32 bits",
        LIGHTGBM_INPUTS,
        "truncate_category_ids(column)",
        "[value % 2**32 for value in truncate_category_ids(column)]",
    ),
    define_mutant(
        "lightgbm-leaves",
        "shrinkage is applied again to a LightGBM leaf",
        lightgbm_trees.TreeReader.read_tree,
        "Leaf(value, cover)",
        'Leaf(value * float(section.values["shrinkage"]), cover)',
    ),
    define_mutant(
        "lightgbm-leaves",
        "a LightGBM tree of one leaf adds nothing",
        lightgbm_trees.TreeReader.read_tree,
        "Leaf(values[0])",
        "Leaf(0.0)",
    ),
    define_mutant(
        "lightgbm-layout",
        "LightGBM trees are read class by class instead of round by round",
        lightgbm_reader.read_rounds,
        "trees[output::output_count]",
        "trees[output * len(trees) // output_count :][: len(trees) // output_count]",
    ),
    define_mutant(
        "lightgbm-layout",
        "only the first 256 trees are used",
        lightgbm_reader.read_rounds,
        "enumerate(model_text.trees)",
        "enumerate(model_text.trees[:256])",
    ),
    define_mutant(
        "lightgbm-layout",
        "LightGBM leaves are rounded to float32",
        lightgbm_trees.TreeReader.read_tree,
        "Leaf(value, cover)",
        "Leaf(to_float32(value), cover)",
        to_float32,
    ),
    define_mutant(
        "lightgbm-link",
        "the sigmoid factor of a LightGBM objective is ignored",
        lightgbm_reader.read_objective,
        'Link("sigmoid", float(factor))',
        'Link("sigmoid")',
    ),
    define_mutant(
        "lightgbm-link",
        "the option sqrt of a LightGBM regression is ignored",
        lightgbm_reader.read_objective,
        'Link("signed_square")',
        'Link("identity")',
    ),
    define_mutant(
        "lightgbm-forest",
        "the trees of a LightGBM random forest are summed",
        lightgbm_reader.apply_forest_average,
        "link.scale / round_count",
        "link.scale",
    ),
    define_mutant(
        "xgboost-comparison",
        "a value equal to an XGBoost threshold goes left",
        xgboost_trees.make_numeric_condition,
        "compute_exclusive_threshold(threshold)",
        "compute_inclusive_threshold(threshold)",
        compute_inclusive_threshold,
    ),
    define_mutant(
        "xgboost-comparison",
        "the input of an XGBoost model is not rounded to float32",
        xgboost_trees.make_numeric_condition,
        "compute_exclusive_threshold(threshold)",
        "math.nextafter(threshold, -math.inf)",
    ),
    define_mutant(
        "xgboost-missing",
        "NaN always goes right at a numeric XGBoost split",
        xgboost_trees.make_numeric_condition,
        "default_left)",
        "False)",
    ),
    define_mutant(
        "xgboost-missing",
        "zero is read as a missing value",
        XGBOOST_INPUTS,
        "columns.append(column)",
        "columns.append([value or math.nan for value in column])",
        math,
    ),
    define_mutant(
        "xgboost-missing",
        "NaN always goes left at a categorical XGBoost split",
        xgboost_trees.read_tree,
        "not default_left",
        "False",
    ),
    define_mutant(
        "xgboost-category-set",
        "the categories of an XGBoost split go left",
        xgboost_trees.read_tree,
        "Branch(condition, right_id, left_id, gain)",
        "Branch(condition, left_id, right_id, gain)",
    ),
    define_mutant(
        "xgboost-category-id",
        "a negative XGBoost category is read as a missing value",
        XGBOOST_INPUTS,
        "-1.0 if value < 0",
        "math.nan if value < 0",
        math,
    ),
    define_mutant(
        "xgboost-category-id",
        "an XGBoost category is truncated without rounding to float32",
        XGBOOST_INPUTS,
        "to_float32_column(column)",
        "column",
    ),
    define_mutant(
        "xgboost-leaves",
        "an XGBoost leaf is read from base_weights",
        xgboost_trees.read_tree,
        "Leaf(value, covers[node_id])",
        'Leaf(stored["base_weights"][node_id], covers[node_id])',
    ),
    define_mutant(
        "xgboost-vector-leaves",
        "a vector leaf is read from base_weights although the file has leaf_weights",
        xgboost_trees.split_vector_leaves,
        '"leaf_weights" in stored',
        "False",
    ),
    define_mutant(
        "xgboost-layout",
        "XGBoost trees are assigned to classes in turn instead of by tree_info",
        xgboost_reader.read_rounds,
        "outputs[file_index] if",
        "file_index % output_count if",
    ),
    define_mutant(
        "xgboost-layout",
        "parallel trees are averaged",
        xgboost_reader.read_rounds,
        "weights[file_index]",
        'weights[file_index] / int(forest_parameters["num_parallel_tree"])',
    ),
    define_mutant(
        "xgboost-dart",
        "weight_drop is ignored",
        xgboost_reader.read_rounds,
        "weights[file_index]",
        "1.0",
    ),
    define_mutant(
        "xgboost-best-iteration",
        "the trees after best_iteration are dropped",
        xgboost_reader.select_rounds,
        '"scikit_learn" not in attributes or ',
        "",
    ),
    define_mutant(
        "xgboost-base-score",
        "a base_score that is a probability is added as a raw score",
        xgboost_objectives.invert_link,
        "compute_log_odds(output)",
        "output",
    ),
    define_mutant(
        "xgboost-base-score",
        "the first base_score is used for every output",
        xgboost_objectives.read_base_scores,
        "base_scores * (output_count // len(tokens))",
        "base_scores[:1] * output_count",
    ),
    define_mutant(
        "xgboost-link",
        "the sigmoid is applied for binary:logitraw",
        xgboost_reader.read_xgboost_model,
        "link=link",
        'link=get_link(objective.replace("logitraw", "logistic"), output_count, version)',
    ),
    define_mutant(
        "catboost-comparison",
        "a value equal to a CatBoost border goes right",
        catboost_features.make_numeric_condition,
        "compute_inclusive_threshold(border)",
        "compute_exclusive_threshold(border)",
        compute_exclusive_threshold,
    ),
    define_mutant(
        "catboost-comparison",
        "the input of a CatBoost model is not rounded to float32",
        catboost_features.make_numeric_condition,
        "compute_inclusive_threshold(border)",
        "border",
    ),
    define_mutant(
        "catboost-missing",
        "nan_value_treatment is ignored",
        catboost_features.add_numeric_feature,
        'treatment == "AsTrue"',
        "False",
    ),
    define_mutant(
        "catboost-one-hot",
        "the category of a one-hot split goes left",
        catboost_trees.build_output_trees,
        "left_id + 1, left_id)",
        "left_id, left_id + 1)",
    ),
    define_mutant(
        "catboost-category-hash",
        'the category 3 is hashed as "3.0"',
        catboost_reader.hash_column,
        "str(int(value))",
        "str(value)",
    ),
    define_mutant(
        "catboost-split-index",
        "feature_index is read as the column index",
        catboost_features.add_numeric_feature,
        "Split(make_numeric_condition(feature,",
        'Split(make_numeric_condition(stored["feature_index"],',
    ),
    define_mutant(
        "catboost-counter-key",
        "a category hash enters a counter's key unsigned",
        CounterFeature.hash_parts,
        "int(part) for",
        "int(part) % 2**32 for",
    ),
    define_mutant(
        "catboost-counter-key",
        "a one-hot split enters a counter's key inverted",
        CounterFeature.hash_parts,
        "1 - values[index]",
        "values[index]",
    ),
    define_mutant(
        "catboost-counter-value",
        "target_border_idx is ignored",
        CounterFeature.compute_value,
        "counts[self.target_border_index + 1 :]",
        "counts[1:]",
    ),
    define_mutant(
        "catboost-counter-value",
        "a counter's shift is ignored",
        CounterFeature.compute_value,
        "ratio + self.shift",
        "ratio",
    ),
    define_mutant(
        "catboost-counter-value",
        "a counter is zero for an unseen category",
        CounterFeature.compute_value,
        "return to_float32(to_float32(ratio",
        "return any(counts) * to_float32(to_float32(ratio",
    ),
    define_mutant(
        "catboost-symmetric-tree",
        "the first split of a symmetric tree is the highest bit of the leaf index",
        catboost_trees.read_symmetric_tree,
        "index + (bit << level)",
        "2 * index + bit",
    ),
    define_mutant(
        "catboost-symmetric-tree",
        "CatBoost leaf values are read class by class",
        catboost_trees.read_symmetric_tree,
        "values[output_count * index : output_count * (index + 1)]",
        "values[index :: 2**depth]",
    ),
    define_mutant(
        "catboost-nested-tree",
        "the children of a non-symmetric tree are swapped",
        catboost_trees.read_nested_tree,
        'get_field(node, "right", dict)]',
        'get_field(node, "right", dict)][::-1]',
    ),
    define_mutant(
        "catboost-scale-and-bias",
        "the scale of a CatBoost model is ignored",
        catboost_reader.read_rounds,
        "tree.scale_leaves(scale)",
        "tree",
    ),
    define_mutant(
        "catboost-scale-and-bias",
        "the scale of a CatBoost model multiplies its bias",
        catboost_reader.decode_scale_and_bias,
        "decode_finite_float(stored[0]), biases",
        "stored[0], tuple(stored[0] * bias for bias in biases)",
    ),
    define_mutant(
        "catboost-link",
        "the softmax is applied for MultiClassOneVsAll",
        catboost_objectives.get_link,
        "LINKS[loss_function]",
        'LINKS[loss_function.removesuffix("OneVsAll")]',
    ),
    define_mutant(
        "batch",
        "NaN goes right in a call with 256 rows or more",
        ThresholdCondition.partition_rows,
        "self.missing_left and",
        "self.missing_left and len(column) < 256 and",
    ),
    define_mutant(
        "batch",
        "rows after the first 2,048 of a call repeat the first ones",
        ImportedBooster.read_columns,
        "return columns + derived_columns",
        "return [(column[:2048] * 2)[: len(column)] for column in columns + derived_columns]",
    ),
    define_mutant(
        "batch",
        "NaN is read as zero in a call with one row",
        ImportedBooster.read_columns,
        "return columns +",
        'return [[0.0] if repr(column) == "[nan]" else column for column in columns] +',
    ),
)
