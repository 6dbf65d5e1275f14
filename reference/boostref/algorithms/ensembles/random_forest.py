"""The random forest (Breiman, 2001): bagged trees whose nodes search random feature subsets.

Bagged trees all split first on the strongest feature, so their errors are correlated. Sampling the
features at each node decorrelates them, and averaging then removes more of the variance.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Literal

from boostref.algorithms.cart.decision_tree import decision_tree
from boostref.algorithms.ensembles.bagging import BaggingModel, bagging
from boostref.algorithms.ensembles.base_estimator import Task
from boostref.core.types import Table, Vector
from boostref.validation import validate_parameters
from boostref.validation.ensemble_dataset import read_ensemble_dataset


@validate_parameters
def random_forest(
    X: Table,
    y: Vector,
    *,
    task: Task = "regression",
    n_estimators: int = 100,
    max_features: int | Literal["auto", "sqrt", "log2"] | None = "auto",
    max_depth: int | None = None,
    max_leaf_nodes: int | None = None,
    min_samples_leaf: int = 1,
    bootstrap: bool = True,
    voting: Literal["hard", "soft"] = "soft",
    oob_score: bool = False,
    samples: Sequence[Vector] | None = None,
    sample_weight: Vector | None = None,
    random_state: int = 0,
) -> BaggingModel:
    """Fit a random forest: Breiman (2001).

    Clause forest.trees: a random forest is bagging of unpruned CART trees, each grown to the
    given limits. Without `bootstrap`, every tree is fitted to all the rows.

    Here `min_samples_leaf` counts a row as often as it was drawn.

    >>> X = [[0, 5], [1, 6], [2, 7], [3, 8]]
    >>> random_forest(X, list("aabb"), task="classification").predict([[0, 5], [3, 8]]).tolist()
    ['a', 'b']

    Args:
        X: The features, one row for each example. NaN or None is a missing value.
        y: The target or label of each row.
        task: "regression" splits by squared error, and "classification" by Gini impurity.
        n_estimators: The number of trees.
            scikit-learn `n_estimators`, XGBoost `num_parallel_tree`, LightGBM `num_iterations`.
        max_features: The number of features that each node draws: a count, "sqrt" or "log2" of the
            feature count, or None for all. "auto" is "sqrt" for a classifier, and otherwise all.
            As a fraction: XGBoost `colsample_bynode`, LightGBM `feature_fraction_bynode`.
        max_depth: The maximum depth of a tree; None is no limit.
            XGBoost and LightGBM `max_depth`, CatBoost `depth`.
        max_leaf_nodes: The maximum number of leaves, which makes growth leaf-wise; None is no
            limit. XGBoost and CatBoost `max_leaves`, LightGBM `num_leaves`.
        min_samples_leaf: The minimum number of rows in a leaf.
            LightGBM and CatBoost `min_data_in_leaf`.
        bootstrap: Whether each tree is fitted to a bootstrap sample. scikit-learn `bootstrap`.
        voting: Whether a classifier counts labels ("hard") or averages probabilities ("soft").
        oob_score: Whether to compute the model's `oob_prediction` and `oob_score`.
            scikit-learn `oob_score`.
        samples: The row indices of each tree's sample; None draws them.
            scikit-learn's attribute `estimators_samples_`.
        sample_weight: The weight of each row; None is 1 for all. In all three libraries, `weight`.
        random_state: The seed of all random draws.
            XGBoost and LightGBM `seed`, CatBoost `random_seed`.
    """
    dataset = read_ensemble_dataset(X, y, sample_weight, task)
    if not bootstrap:
        if samples is not None or oob_score:
            raise ValueError(
                f"samples and oob_score require bootstrap=True, not bootstrap={bootstrap}"
            )
        samples = [dataset.rows] * n_estimators
    tree_learner = partial(
        decision_tree,
        max_features=resolve_max_features(max_features, dataset.schema.feature_count, task),
        max_depth=max_depth,
        max_leaf_nodes=max_leaf_nodes,
        min_samples_leaf=min_samples_leaf,
    )
    return bagging(
        X,
        y,
        task=task,
        learner=tree_learner,
        n_estimators=n_estimators,
        voting=voting,
        oob_score=oob_score,
        samples=samples,
        sample_weight=sample_weight,
        random_state=random_state,
    )


def resolve_max_features(max_features: int | str | None, feature_count: int, task: Task) -> int:
    """Convert `max_features` to the number of features that a node draws."""
    if max_features == "sqrt" or (max_features == "auto" and task == "classification"):
        return math.isqrt(feature_count)
    if max_features == "log2":
        return max(1, int(math.log2(feature_count)))
    return max_features if isinstance(max_features, int) else feature_count
