"""Find the split at which an engine has sent a row the incorrect way, and the clause for it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from boostcheck.contract import Array
from boostref.core.dataset import UNSEEN_CATEGORY
from boostref.core.tree import Branch, CategoryCondition, Leaf, SplitCondition, ThresholdCondition
from boostref.dialects.lightgbm.bins import LIBRARY_ZERO_THRESHOLD
from boostref.formats.lightgbm.sections import parse_model_text
from boostref.formats.lightgbm.trees import MISSING_NONE, MISSING_ZERO
from boostref.formats.model import ImportedBooster
from boostref.formats.trees import ImportedTree


@dataclass(frozen=True)
class Step:
    """A row at one split. `goes_left` is the result of the condition in the imported tree."""

    tree: ImportedTree
    node_index: int
    condition: SplitCondition
    goes_left: bool

    @property
    def location(self) -> tuple[int, int]:
        """The tree index and the node id in the file."""
        return self.tree.file_index, self.tree.node_ids[self.node_index]


@dataclass(frozen=True)
class Trace:
    """The raw scores of one row, the splits that it passes, and its leaf in each tree."""

    raw_scores: Array
    steps: list[Step]
    leaves: list[tuple[ImportedTree, int]]


def trace_row(
    model: ImportedBooster, values: Sequence[float], inverted: tuple[int, int] | None = None
) -> Trace:
    """Route the `values` of `read_columns`, the other way at the location `inverted`."""
    trace, columns = Trace(np.array(model.base_scores), [], []), [[value] for value in values]
    for trees in model.rounds:
        for output, tree in enumerate(trees):
            node_index = 0
            while isinstance(node := tree.nodes[node_index], Branch):
                goes_left = bool(node.condition.partition_rows(columns, [0])[0])
                goes_left ^= (tree.file_index, tree.node_ids[node_index]) == inverted
                trace.steps.append(Step(tree, node_index, node.condition, goes_left))
                node_index = node.left if goes_left else node.right
            trace.raw_scores[output] += node.value
            trace.leaves.append((tree, node_index))
    return trace


def read_row(model: ImportedBooster, row: Array) -> list[float]:
    return [value for (value,) in model.read_columns(row[None])]


def find_misrouted_step(
    model: ImportedBooster, row: Array, is_engine_output: Callable[[Array], bool]
) -> Step | None:
    """Return the first correct step that a routing with the engine's output departs from."""
    values = read_row(model, row)
    steps = trace_row(model, values).steps
    for trace in _iterate_other_traces(model, values, steps):
        if is_engine_output(trace.raw_scores):
            pairs = zip(steps, trace.steps)
            return next((step for step, other in pairs if step.goes_left != other.goes_left), None)
    return None


def _iterate_other_traces(
    model: ImportedBooster, values: list[float], steps: list[Step]
) -> Iterator[Trace]:
    """Yield the routings with one feature read as another value, then with one split inverted."""
    substitutes: dict[int, set[float]] = {}
    for condition in (step.condition for step in steps):
        candidates = substitutes.setdefault(condition.feature, {math.nan})
        if isinstance(condition, ThresholdCondition):
            next_value = math.nextafter(condition.threshold, math.inf)
            candidates |= {-math.inf, math.inf, 0.0, condition.threshold, next_value}
        else:
            candidates |= {UNSEEN_CATEGORY, *condition.categories}
    for feature, candidates in substitutes.items():
        for value in sorted(candidates, key=repr):
            yield trace_row(model, [*values[:feature], value, *values[feature + 1 :]])
    for location in dict.fromkeys(step.location for step in steps):
        yield trace_row(model, values, inverted=location)


def get_routing_clause(model: ImportedBooster, step: Step, row: Array) -> str:
    """Return the clause that determines the direction of `row` at a split."""
    library = model.format.partition("_")[0]
    feature = _get_input_feature(model, step.condition)
    value = float(row[feature])
    if library == "catboost" and feature in model.category_ids:
        rule = "one-hot" if isinstance(step.condition, CategoryCondition) else "counter-value"
    elif library != "lightgbm" and math.isnan(value):
        rule = "missing"
    elif isinstance(step.condition, CategoryCondition):
        rule = "category-set" if value in model.category_ids[feature] else "category-id"
    elif library == "lightgbm":
        rule = _get_lightgbm_numeric_rule(model, step, value)
    else:
        rule = "comparison"
    return f"scoring.{library}-{rule}"


def _get_lightgbm_numeric_rule(model: ImportedBooster, step: Step, value: float) -> str:
    tree_index, node_id = step.location
    decision_types = parse_model_text(model.source).trees[tree_index].get_tokens("decision_type")
    missing_type = int(decision_types[node_id]) >> 2
    if 0 < abs(value) <= LIBRARY_ZERO_THRESHOLD:
        return "zero-band"
    if missing_type == MISSING_ZERO and (value == 0 or math.isnan(value)):
        return "missing-zero"
    if math.isnan(value):
        return "missing-none" if missing_type == MISSING_NONE else "missing-nan"
    return "comparison"


def format_step(model: ImportedBooster, step: Step, row: Array) -> str:
    """Describe a split in the file's terms, with the direction that the row must take."""
    tree_index, node_id = step.location
    feature, goes_left = _get_input_feature(model, step.condition), step.goes_left
    if isinstance(step.condition, ThresholdCondition):
        term = "counter border" if feature in model.category_ids else "threshold"
        test = f"{term} {step.tree.file_thresholds[node_id]!r}"
    else:
        ids = sorted(model.category_ids[feature][int(code)] for code in step.condition.categories)
        test = f"{'hash' if model.format == 'catboost_json' else 'category ids'} {ids}"
        goes_left ^= model.format != "lightgbm_text"  # The readers swap these children.
    return (
        f"tree {tree_index}, node {node_id} (feature {feature}, {test}): "
        f"{float(row[feature])!r} must go {'left' if goes_left else 'right'}"
    )


def format_leaves(trace: Trace, max_count: int = 6) -> str:
    descriptions = []
    for tree, node_index in trace.leaves[:max_count]:
        leaf = tree.nodes[node_index]
        assert isinstance(leaf, Leaf)
        descriptions.append(
            f"tree {tree.file_index}, node {tree.node_ids[node_index]} = {leaf.value:.7g}"
        )
    remaining_count = len(trace.leaves) - max_count
    return "; ".join(descriptions) + (
        f"; and {remaining_count} more" if remaining_count > 0 else ""
    )


def _get_input_feature(model: ImportedBooster, condition: SplitCondition) -> int:
    derived_index = condition.feature - model.schema.feature_count
    if derived_index < 0:
        return condition.feature
    return model.derived_features[derived_index].source_features[0]
