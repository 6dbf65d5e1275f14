"""The decision tree as a model of its own: CART, grown to its limits and not pruned."""

from typing import Any, Literal

from boostref.algorithms.cart.classification import WeightedLabels, grow_classification_tree
from boostref.algorithms.cart.feature_sampling import FeatureSampler
from boostref.algorithms.cart.regression import grow_regression_tree
from boostref.core.dataset import sort_columns
from boostref.core.growth import TreeLimits
from boostref.core.random import Generator
from boostref.core.tree import Tree
from boostref.core.types import Table, Vector
from boostref.models.tree_model import TreeModel
from boostref.validation import read_dataset, validate_parameters


@validate_parameters
def decision_tree(
    X: Table,
    y: Vector,
    *,
    task: Literal["regression", "classification"] = "regression",
    max_depth: int | None = None,
    max_leaf_nodes: int | None = None,
    min_samples_leaf: int = 1,
    max_features: int | None = None,
    sample_weight: Vector | None = None,
    random_state: int = 0,
) -> TreeModel:
    """Fit one CART tree.

    >>> decision_tree([[1], [2], [3], [4]], [0, 0, 6, 8], max_depth=1).predict([[2], [3]])
    array([0., 7.])

    Args:
        X: The features, one row for each example. NaN or None is a missing value.
        y: The target or label of each row.
        task: "regression" splits by squared error, and "classification" by Gini impurity.
        max_depth: The maximum depth of a tree; None is no limit.
            XGBoost and LightGBM `max_depth`, CatBoost `depth`.
        max_leaf_nodes: The maximum number of leaves, which makes growth leaf-wise; None is no
            limit. XGBoost and CatBoost `max_leaves`, LightGBM `num_leaves`.
        min_samples_leaf: The minimum number of rows in a leaf.
            LightGBM and CatBoost `min_data_in_leaf`.
        max_features: The number of features that each node draws and searches; None is all.
            As a fraction: XGBoost `colsample_bynode`, LightGBM `feature_fraction_bynode`.
        sample_weight: The weight of each row; None is 1 for all. In all three libraries, `weight`.
        random_state: The seed of all random draws.
            XGBoost and LightGBM `seed`, CatBoost `random_seed`.
    """
    dataset = read_dataset(X, y, sample_weight, classify=task == "classification")
    root = sort_columns(dataset.columns, dataset.get_training_rows())
    limits = TreeLimits(max_depth, max_leaf_nodes)
    sampler = FeatureSampler(max_features, Generator(random_state)) if max_features else None

    tree: Tree[Any]
    if dataset.classes is None:
        tree, _ = grow_regression_tree(
            root, dataset.targets, dataset.weights, limits, min_samples_leaf, sampler
        )
    else:
        class_indices = [int(target) for target in dataset.targets]
        labels = WeightedLabels(class_indices, dataset.weights, len(dataset.classes))
        tree = grow_classification_tree(root, labels, limits, min_samples_leaf, sampler)
    return TreeModel(dataset.schema, dataset.classes, tree)
