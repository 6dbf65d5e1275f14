"""Trees, bagging and forests, at whatever parameter values the adapter supports.

The rows form a few groups of equal rows. Each group is so large that every bootstrap sample gives
the same tree, so no case needs `bootstrap=False`. Each case's false positive rate is below 1e-6.
"""

from typing import Any

import numpy as np

from boostcheck.assertions.ensembles import list_seeds, parametrize_tasks
from boostcheck.assertions.evidence import (
    BOOTSTRAP_FRACTION,
    Expectation,
    assert_predictions,
    compute_group_size,
    get_supported_params,
    make_group_indices,
)
from boostcheck.assertions.outputs import assert_output, compute_float32_tolerance
from boostcheck.contract.algorithms import CART
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError

FOREST = ("random_forest",)
TARGETS = {
    "regression": [[7, -4, 12, 1], [-3, 9, 2, 20]],
    "classification": [[1, 0, 1, 0], [0, 1, 0, 1]],
}


def get_tree_params(estimator: Estimator, **preferred: Any) -> dict[str, Any]:
    defaults = {"n_estimators": 2, "max_depth": 8, "max_leaf_nodes": 64, "max_features": 1}
    names = ("min_samples_leaf", "random_state", "bootstrap", "oob_score", "learner")
    return get_supported_params(estimator, *names, **defaults | preferred)


def compute_min_group_size(estimator: Estimator, params: dict[str, Any]) -> int:
    """Return a size at which each of 8 groups fills a leaf in every tree's sample."""
    fraction = 1 if estimator.traits.is_single_tree else BOOTSTRAP_FRACTION
    size = compute_group_size(params["min_samples_leaf"], fraction, 8 * params["n_estimators"])
    return max(64, size)


def assert_groups_are_fitted(estimator: Estimator, task: str) -> None:
    """Fit as many groups as any tree within the size limits separates, on identical features."""
    params = get_tree_params(estimator)
    group_count = min(4, (params["max_depth"] or 4) + 1, params["max_leaf_nodes"] or 4)
    learner = params["learner"]
    if task == "classification" and learner != "nearest":
        estimator.raise_unsupported_error("requires learner='nearest'", "learner='nearest'")
    if estimator.algorithm == "bagging" and not (
        learner == "nearest" and estimator.capabilities.is_declared("learner")
    ):
        group_count = 2  # A stump or a linear model fits these too.
    sizes = compute_min_group_size(estimator, params) * np.array([1, 3, 1, 1][:group_count])
    groups = make_group_indices(sizes)
    X = np.repeat(groups[:, None], params["max_features"] or 1, axis=1)
    for targets in np.array(TARGETS[task]):
        assert_predictions(
            estimator.fit(X, targets[groups], task=task, **params),
            [Expectation(targets[groups], compute_float32_tolerance(targets))],
            f"the predictions for {group_count} groups of equal rows are not their targets",
            assumption="" if learner == "nearest" else f"learner={learner!r} cannot fit them",
        )


@parametrize_tasks("tree.keeps-splitting/evidence-groups", "The targets are not fitted.", CART)
def test_tree_predicts_group_targets(estimator: Estimator, task: str) -> None:
    assert_groups_are_fitted(estimator, task)


@parametrize_tasks("bagging.combine/evidence-groups", "The targets are not fitted.")
def test_ensemble_predicts_group_targets(estimator: Estimator, task: str) -> None:
    assert_groups_are_fitted(estimator, task)


# The relative sizes and the targets of groups A, B and C, for which the best split isolates A.
# With sampled counts a, b and c and the targets 0, t and 1, that holds if a / (a + b) exceeds
# ((1 - t) / t)^2. With three labels it holds if a exceeds c, under Gini impurity or entropy.
# The first design of each task detects impurities that are not weighted by size, and the second
# a preference for balanced splits.
CRITERION_DESIGNS = {
    "regression": [((16, 1, 1), (0, 6, 10)), ((1, 6, 7), (0, 17, 20))],
    "classification": [((16, 3, 1), (0, 1, 2)), ((1, 4, 5), (0, 1, 1))],
}


@parametrize_tasks(
    "forest.trees/split-criterion",
    "A forest ranks splits by something other than the decrease in weighted impurity.",
    FOREST,
    clauses=["tree.best-split"],
)
def test_root_split_maximizes_gain_in_every_sample(estimator: Estimator, task: str) -> None:
    params = get_tree_params(estimator, n_estimators=1, max_depth=1, max_features=2)
    if params["max_depth"] != 1:
        params |= get_supported_params(estimator, max_leaf_nodes=2)
    if params["max_depth"] == 1 or params["max_leaf_nodes"] == 2:
        # Of B and C, a stump predicts the more frequent label or the mean. A has its own leaf.
        cells = np.repeat([[0], [1], [2]], params["max_features"] or 1, axis=1)
        query, expected_group = (cells[0], 0) if task == "regression" else (cells[1], 1)
    elif (params["max_features"] or 2) >= 2:
        # The query is with A if the root splits on x0, and with C if it splits on another feature.
        cells = np.repeat([[0, 0], [1, 0], [1, 1]], [1, (params["max_features"] or 2) - 1], axis=1)
        query, expected_group = cells[2] - cells[1], 0
    else:
        estimator.raise_unsupported_error("requires max_depth=1 or max_features=2", "max_depth")
    for sign, (ratios, targets) in zip((1, -1), CRITERION_DESIGNS[task]):
        groups = make_group_indices(compute_min_group_size(estimator, params) * np.array(ratios))
        model = estimator.fit(sign * cells[groups], np.take(targets, groups), task=task, **params)
        if ratios[0] == 1:  # A is small, so only its own leaf predicts its target.
            query, expected_group = (query if expected_group == 0 else cells[0]), 0
        assert_output(
            model,
            [sign * query],
            [targets[expected_group]],
            "the root of a tree does not take the split of largest gain",
            tolerance=compute_float32_tolerance(targets),
            lines=[
                f"the rows {(sign * cells).tolist()} occur in the ratio {ratios}, "
                f"with the targets {targets}",
                "in every bootstrap sample, the best split separates the first from the others",
            ],
        )


@define_case("forest.features-per-node/constant-features", algorithms=(*CART, *FOREST))
def test_constant_sampled_features_give_valid_leaves(estimator: Estimator) -> None:
    """A node whose sampled features are all constant predicts NaN or 0, or crashes."""
    params = get_tree_params(estimator, n_estimators=8)
    if params["max_features"] is None:
        estimator.raise_unsupported_error("needs max_features", "max_features")
    x = np.arange(4).repeat(5 * params["min_samples_leaf"])
    X = np.column_stack([x, np.zeros((len(x), 7 * params["max_features"]))])
    has_seeds = estimator.supports_value("random_state", 4)
    for seed in list_seeds(estimator, 4) if has_seeds else [params["random_state"]]:
        if estimator.supports_value("random_state", seed):
            params["random_state"] = seed
        task = estimator.get_nearest_value("task", "regression")
        y = 10 + x if task == "regression" else x // 2
        model = estimator.fit(X, y, task=task, **params)
        actual, tolerance = model.predict_labels(X), compute_float32_tolerance(y)
        if model.is_classifier and model.has_output("proba"):
            model.predict_proba(X)  # Raises MismatchError for NaN.
        if actual.min() < y.min() - tolerance or actual.max() > y.max() + tolerance:
            raise MismatchError(
                f"the predictions range from {actual.min():g} to {actual.max():g}; "
                f"the targets range from {y.min()} to {y.max()}",
                model=model,
                lines=["a node whose sampled features are constant draws more, or stays a leaf"],
            )
