"""The split search and the size limits, on large or degenerate inputs.

The cases on labels also run on a classifier that has no other output. Their classes are balanced,
so the base score is 0 and a label is the sign of its leaf value.
"""

from dataclasses import replace

import numpy as np

from boostcheck.assertions.ensembles import skip_unless_declared
from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import (
    CART,
    EXACT,
    NODE_WISE,
    NODE_WISE_BOOSTERS,
    REPLAYABLE,
    TREES,
)
from boostcheck.contract.cases import define_case
from boostcheck.datasets.generator import generate_problem
from boostcheck.datasets.limits import get_tree_size_params
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.referee import verify_model


@define_case("tree.best-split/neighbouring-cuts-among-many", algorithms=EXACT)
def test_exact_search_evaluates_every_threshold(estimator: Estimator) -> None:
    """An exact search that keeps about 256 of 599 thresholds, and so not three consecutive ones."""
    x = np.arange(600)
    for step_index in (211, 212, 213):
        y = np.where(x < step_index, -4, 4)
        summary = f"y changes between x = {step_index - 1} and {step_index}, but no split is there"
        assert_output(estimator.fit(x, y, max_depth=1), x[209:215], y[209:215], summary)


@define_case("tree.best-split/constant-columns", algorithms=REPLAYABLE, allows_rejection=True)
def test_constant_columns_are_skipped(estimator: Estimator) -> None:
    """A search that stops at a constant column, or shifts feature indices after dropping one."""
    problem = generate_problem(82, supported_by=estimator, feature_count=2)
    X = np.insert(problem.X, [0, 1, 2], [0.0, -1.0, 5.0], axis=1)
    verify_model(replace(problem, X=X).fit_estimator(estimator))


@define_case("tree.best-split/labels-from-one-of-many-features", algorithms=NODE_WISE_BOOSTERS)
def test_only_informative_feature_is_selected(estimator: Estimator) -> None:
    """A search that skips some features when there are many."""
    y = np.repeat([0.0, 1.0], 4)
    learning_rate, size_params = (
        estimator.get_nearest_value("learning_rate", 1.0),
        get_tree_size_params(estimator, depth=1, leaves=2),
    )
    for feature_index in (0, 19, 39):
        X = np.tile(np.arange(8.0)[:, None] % 2, 40)
        X[:, feature_index] = y
        model = estimator.fit(X, y, loss="log_loss", learning_rate=learning_rate, **size_params)
        assert_output(
            model,
            X,
            y,
            f"rows are misclassified, although feature {feature_index} separates the classes",
            method="labels",
        )


@define_case("tree.max-depth/a-chain-of-twelve-splits", algorithms=NODE_WISE)
def test_depth_has_no_implicit_limit(estimator: Estimator) -> None:
    """A limit on the depth that applies regardless of max_depth."""
    skip_unless_declared(estimator, "max_depth")
    x = np.arange(13)
    y = (-1) ** x * (20 + x)  # Each best split separates one row.
    assert_output(
        estimator.fit(x, y, max_depth=12),
        x,
        y,
        "with max_depth=12, the 13 rows are not in separate leaves",
    )


@define_case("tree.leaf-wise/sixty-four-leaves", algorithms=NODE_WISE)
def test_leaf_count_has_no_implicit_limit(estimator: Estimator) -> None:
    """A limit on the leaf count that applies regardless of max_leaf_nodes."""
    skip_unless_declared(estimator, "max_leaf_nodes")
    y = np.arange(64)
    X = np.column_stack([y // 8, y % 8])
    assert_output(
        estimator.fit(X, y, max_leaf_nodes=64),
        X,
        y,
        "with max_leaf_nodes=64, the 64 rows are not in separate leaves",
    )


@define_case(
    "tree.keeps-splitting/labels-that-alternate",
    algorithms=NODE_WISE_BOOSTERS,
    clauses=["tree.max-depth", "tree.min-samples-leaf"],
)
def test_tree_fits_alternating_labels(estimator: Estimator) -> None:
    """An undeclared limit on depth or leaf size.

    In an impure node, separating the first or last row always has a positive gain.
    """
    x = np.arange(12)
    learning_rate, size_params = (
        estimator.get_nearest_value("learning_rate", 1.0),
        get_tree_size_params(estimator, depth=11, leaves=12),
    )
    model = estimator.fit(x, x % 2, loss="log_loss", learning_rate=learning_rate, **size_params)
    assert_output(
        model,
        x,
        x % 2,
        "rows are misclassified, although the size limit allows a leaf for each of the 12 rows",
        method="labels",
    )


@define_case("tree.keeps-splitting/constant-target", algorithms=TREES, allows_rejection=True)
def test_constant_target_is_fitted(estimator: Estimator) -> None:
    """A division by zero, or a missing leaf, when the target is constant."""
    detect_candidate_options(estimator, "constant_target")  # Records it in the report.
    problem = generate_problem(80, row_count=9)
    verify_model(replace(problem, y=np.full(9, -2.5)).fit_estimator(estimator))


@define_case("tree.gini/a-side-of-next-to-no-weight", algorithms=CART, explore=True)
def test_gini_split_ignores_negligible_weight(estimator: Estimator) -> None:
    """A child's weight, computed by subtraction, causes a division by zero.

    An explore case: a correct search need not support a weight ratio of 1e19 in a default run.
    """
    x, y, weights = [1, 2, 3], [0, 1, 0], [1, 1, 2.0**-64]
    model = estimator.fit(x, y, task="classification", max_depth=1, sample_weight=weights)
    summary = "with weight 2**-64 at x = 3, the stump does not split x = 1 from x = 2"
    assert_output(model, x[:2], y[:2], summary, method="labels")
