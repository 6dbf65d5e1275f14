"""Per-node feature sampling and tree size limits in a random forest, inferred from predictions.

The training features are identical or nearly so. A query row whose features disagree then
identifies the feature that each node split on. Each case's false positive rate is below 1e-6.
"""

from typing import Any

import numpy as np

from boostcheck.assertions.binomial import compute_binomial_pmf
from boostcheck.assertions.ensembles import (
    assert_binomial_count,
    count_positive_votes,
    list_seeds,
    parametrize_tasks,
    skip_unless_declared,
)
from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import FOREST
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.probing.forest_impurity import infer_forest_impurity

REPEAT_COUNT = 20
"""Copies of each row. A sample omits one of 4 rows with probability below 4 * (3/4)**80 = 4e-10."""


@parametrize_tasks(
    "forest.features-per-node/afresh-at-each-node",
    "Features are sampled once per tree, identically in every tree, or at most once per path.",
    FOREST,
)
def test_features_are_sampled_per_node(estimator: Estimator, task: str) -> None:
    X = np.repeat([[0, 0], [1, 1], [2, 2]], REPEAT_COUNT, axis=0)
    y = np.repeat([0, 1, 0], REPEAT_COUNT)
    assert_binomial_count(
        *count_positive_votes(estimator, X, y, [2, 0], 167, 1 / 4, task=task, max_features=1),
        1 / 4,
        "with max_features=1, the 2 split nodes of a tree do not sample features independently",
        "x0 equals x1, and every tree has one threshold in (0, 1) and one in (1, 2)",
        "a tree predicts 1 at (2, 0) only if the lower threshold is on x0 and the upper on x1",
        "a tree that samples one feature for all nodes predicts 0 there",
    )


@parametrize_tasks(
    "forest.features-per-node/how-many",
    "max_features is ignored or miscounted, or sampling is non-uniform or with replacement.",
    FOREST,
)
def test_node_samples_max_features_distinct_features(estimator: Estimator, task: str) -> None:
    # Distinguishing 3 distinct features of 4 from 3 draws with replacement requires 440 trees, so
    # only one task uses that many.
    is_primary_task = task == "regression" or not estimator.supports_value("task", "regression")
    configurations = ((2, 1, 0, 71), (3, 1, 2, 71), (4, 3, 1, 443 if is_primary_task else 71))
    for feature_count, max_features, best_feature, tree_count in configurations:
        if max_features > 1 and not estimator.supports_value("max_features", max_features):
            continue
        unit_row = np.eye(feature_count)[best_feature]
        rows = [np.zeros(feature_count), unit_row, np.ones(feature_count)]
        X, y = np.repeat(rows, REPEAT_COUNT, axis=0), np.repeat([0, 1, 1], REPEAT_COUNT)
        query, probability = (1 - unit_row).tolist(), 1 - max_features / feature_count
        assert_binomial_count(
            *count_positive_votes(
                estimator,
                X,
                y,
                query,
                tree_count,
                probability,
                task=task,
                max_features=max_features,
            ),
            probability,
            f"with max_features={max_features}, an incorrect fraction of the root nodes "
            f"omits feature {best_feature}",
            f"only feature {best_feature} separates the targets, so it is selected if sampled",
            f"a tree predicts 1 at {query} only if its root omits that feature",
            f"a sample without replacement omits it with probability "
            f"1 - {max_features}/{feature_count}",
        )


@define_case("forest.features-per-node/siblings-differ", algorithms=FOREST)
def test_sibling_nodes_sample_features_independently(estimator: Estimator) -> None:
    """Features are sampled once per tree level."""
    X = np.repeat([[0, 0], [1, 1], [2, 2], [3, 3]], REPEAT_COUNT, axis=0)
    y = np.repeat([0, 1, 100, 101], REPEAT_COUNT)
    seeds = list_seeds(estimator, 30)
    different_count = 0
    for seed in seeds:
        model = estimator.fit(X, y, max_features=1, random_state=seed)
        left_score, right_score = model.predict_raw([[0, 1], [2, 3]])
        different_count += round(left_score) != round(right_score - 100)
    assert_binomial_count(
        different_count,
        len(seeds),
        1 / 2,
        "with max_features=1, the root's children do not sample features independently",
        "the predictions at (0, 1) and (2, 3) identify each child's feature",
        "number of trees in which the two features differ:",
    )


@define_case("forest.features-per-node/trees-differ", algorithms=FOREST)
def test_trees_sample_features_independently(estimator: Estimator) -> None:
    """The trees share a few dozen seeds, or their random streams are correlated."""
    # Each gap between two values is split once in every tree, on either feature. If trees repeat,
    # the number that use feature 1 there varies more from gap to gap than a binomial count does.
    x, tree_count, min_deviation = np.arange(96), 101, 8
    X = np.column_stack([x, x])
    model = estimator.fit(X, x, n_estimators=tree_count, max_features=1, bootstrap=False)
    counts = np.rint(tree_count * (model.predict_raw(np.column_stack([x[:-1], x[1:]])) - x[:-1]))
    is_deviant = np.abs(np.arange(tree_count + 1) - tree_count / 2) > min_deviation
    assert_binomial_count(
        int((np.abs(counts - tree_count / 2) > min_deviation).sum()),
        len(counts),
        float(is_deviant @ np.array(compute_binomial_pmf(tree_count, 1 / 2))),
        f"with max_features=1, the {tree_count} trees do not sample features independently",
        "x0 equals x1 and y, so the prediction at (k, k + 1) counts the trees that split x1 there",
        f"number of such counts that differ from {tree_count / 2} by more than {min_deviation}:",
    )


@parametrize_tasks(
    "forest.trees/best-of-all-features", "A node does not select its best split.", FOREST
)
def test_node_selects_best_sampled_feature(estimator: Estimator, task: str) -> None:
    skip_unless_declared(estimator, "max_features")
    X = np.repeat([[0, 0, 0], [0, 1, 0], [1, 1, 1]], REPEAT_COUNT, axis=0)
    y = np.repeat([0, 1, 1], REPEAT_COUNT)
    tree_count = estimator.get_nearest_value("n_estimators", 30)
    model = estimator.fit(X, y, task=task, n_estimators=tree_count, max_features=3)
    summary = "with max_features=3, expected every tree to split on x1, which separates the targets"
    assert_output(model, [[1, 0, 1], [0, 1, 0]], [0, 1], summary)


@define_case("forest.trees/gini-or-entropy", algorithms=FOREST, clauses=["tree.gini"])
def test_trees_use_one_impurity(estimator: Estimator) -> None:
    """The classification splits follow neither Gini impurity nor entropy consistently."""
    skip_unless_declared(estimator, "max_features")
    expected = detect_candidate_options(estimator, "impurity")
    actual = infer_forest_impurity(estimator, ((112, 0, 0), (0, 0, 196), (0, 196, 84)))
    if actual not in expected:
        raise MismatchError(
            f"inconsistent convention: the root splits need impurity = {actual}, "
            f"but the declared or probed option is {' or '.join(expected)}"
        )


def count_leaves(estimator: Estimator, **params: Any) -> int:
    """Fit one tree to y = x on 200 rows, and return the number of distinct predictions."""
    x = np.arange(200)
    return len(set(estimator.fit(x, x, **params).predict_raw(x)))


@define_case("forest.trees/max-depth", algorithms=FOREST, clauses=["tree.max-depth"])
def test_trees_respect_max_depth(estimator: Estimator) -> None:
    """`max_depth` is not passed to the trees, or is off by one."""
    for max_depth in (1, 3):
        leaf_count = count_leaves(estimator, max_depth=max_depth)
        if leaf_count != 2**max_depth:
            raise MismatchError(
                f"max_depth={max_depth} gives {leaf_count} leaves on y = x; expected {2**max_depth}"
            )


@define_case("forest.trees/max-leaf-nodes", algorithms=FOREST, clauses=["tree.leaf-wise"])
def test_trees_respect_max_leaf_nodes(estimator: Estimator) -> None:
    """`max_leaf_nodes` is not passed to the trees."""
    leaf_count = count_leaves(estimator, max_leaf_nodes=5)
    if leaf_count != 5:
        raise MismatchError(f"max_leaf_nodes=5 gives {leaf_count} leaves on y = x; expected 5")


@define_case("forest.trees/min-samples-leaf", algorithms=FOREST, clauses=["tree.min-samples-leaf"])
def test_trees_respect_min_samples_leaf(estimator: Estimator) -> None:
    """`min_samples_leaf` is not passed to the trees."""
    leaf_count = count_leaves(estimator, min_samples_leaf=20)
    # The limit may count draws or distinct rows. In both cases, a node of 40 or more is split.
    if not 3 <= leaf_count <= 10:
        raise MismatchError(
            f"min_samples_leaf=20 gives {leaf_count} leaves on 200 rows; expected 3 to 10"
        )


@define_case("forest.trees/without-bootstrap", algorithms=FOREST)
def test_disabled_bootstrap_uses_all_rows(estimator: Estimator) -> None:
    """Rows are sampled although `bootstrap` is False."""
    x = np.arange(30)
    y = x * x % 7
    model = estimator.fit(x, y, n_estimators=3, bootstrap=False)
    summary = "with bootstrap=False and max_depth=None, the predictions do not equal the targets"
    assert_output(model, x, y, summary)
