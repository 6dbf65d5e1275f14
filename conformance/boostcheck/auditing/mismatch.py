"""The first difference between a model and what its library should have trained."""

from collections.abc import Sequence

from boostcheck.trees.formatting import format_condition, format_numbers
from boostref.core.tree import Branch, Leaf, SplitCondition, ThresholdCondition
from boostref.formats.trees import ImportedTree


class ModelMismatchError(Exception):
    """`round_number` counts from 1, and is 0 for a property of the whole model."""

    def __init__(self, round_number: int, location: str, expected: str, actual: str) -> None:
        super().__init__(f"{location}\n  expected: {expected}\n  actual:   {actual}")
        self.round_number, self.location = round_number, location


class NodeMismatchError(Exception):
    """A difference within one tree. `node_index` is an index into the model's tree."""

    def __init__(self, node_index: int, expected: str, actual: str) -> None:
        super().__init__(node_index, expected, actual)
        self.node_index, self.expected, self.actual = node_index, expected, actual

    def locate_in_model(self, round_number: int, tree: ImportedTree) -> ModelMismatchError:
        """Name the tree and the node as the model file numbers them."""
        node_id = tree.node_ids[self.node_index]
        node = f"node {node_id}" if node_id >= 0 else f"node {node_id} (leaf {-node_id - 1})"
        location = f"round {round_number}, tree {tree.file_index}, {node}"
        return ModelMismatchError(round_number, location, self.expected, self.actual)


def verify_leaf_value(node_index: int, expected: float, actual: float, tolerance: float) -> None:
    if not abs(actual - expected) <= tolerance:
        raise NodeMismatchError(
            node_index, format_node(Leaf(expected), ()), format_node(Leaf(actual), ())
        )


def verify_base_scores(
    expected: Sequence[float], actual: Sequence[float], tolerance: float
) -> None:
    pairs = zip(expected, actual)
    if len(expected) != len(actual) or not all(abs(a - b) <= tolerance for a, b in pairs):
        raise ModelMismatchError(0, "base score", format_numbers(expected), format_numbers(actual))


def format_node(node: Branch | Leaf[float], feature_names: Sequence[str]) -> str:
    if isinstance(node, Leaf):
        return f"a leaf of value {format_numbers(node.value)}"
    return format_split(node.condition, feature_names)


def format_split(condition: SplitCondition, feature_names: Sequence[str]) -> str:
    node: dict[str, object] = {"missing": "left" if condition.missing_left else "right"}
    if isinstance(condition, ThresholdCondition):
        node["threshold"] = condition.threshold
    else:
        node["categories"] = sorted(condition.categories)
    name = feature_names[condition.feature] or f"x[{condition.feature}]"
    return f"the split {format_condition(node, feature_name=name)}"
