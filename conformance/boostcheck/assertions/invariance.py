"""Changes to the training data that must not change the model."""

from dataclasses import replace

import numpy as np

from boostcheck.assertions.equivalence import assert_models_equivalent
from boostcheck.assertions.outputs import assert_output, compute_outputs
from boostcheck.contract import Array
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator
from boostcheck.trees.traversal import RowIndices


def assert_weights_equal_repeated_rows(
    estimator: Estimator, problem: TrainingProblem, counts: RowIndices
) -> None:
    weighted = problem.with_required_params(sample_weight=counts.astype(np.float64)).fit_estimator(
        estimator
    )
    repeated = problem.select_rows(np.repeat(np.arange(len(counts)), counts)).fit_estimator(
        estimator
    )
    summary = "integer sample_weight values give a different model than repeating the rows"
    assert_models_equivalent(repeated, weighted, repeated.X, summary)


def assert_zero_weight_invariance(
    estimator: Estimator,
    problem: TrainingProblem,
    zero_weight_rows: TrainingProblem,
    query_rows: Array | None = None,
) -> None:
    """Assert that prepending `zero_weight_rows` with weight zero does not change the model.

    The models must also agree on `query_rows`. That holds only for a single feature, because two
    features can partition a node's training rows identically.
    """
    weights = problem.required_params.get("sample_weight", np.ones(len(problem.y)))
    padded = replace(
        problem,
        X=np.vstack([zero_weight_rows.X, problem.X]),
        y=np.append(zero_weight_rows.y, problem.y),
    )
    modified = padded.with_required_params(
        sample_weight=np.append(0 * zero_weight_rows.y, weights) + 0.0
    ).fit_estimator(estimator)
    original = problem.fit_estimator(estimator)
    is_equal = assert_models_equivalent(
        original, modified, original.X, "rows with sample_weight 0 change the model"
    )
    if is_equal and query_rows is not None:
        summary = "a row with sample_weight 0 changes a threshold"
        assert_output(
            modified, query_rows, compute_outputs(original, query_rows), summary, method="auto"
        )


def assert_row_order_invariance(
    estimator: Estimator, problem: TrainingProblem, order: RowIndices
) -> None:
    modified = problem.select_rows(order).fit_estimator(estimator)
    assert_models_equivalent(
        problem.fit_estimator(estimator),
        modified,
        problem.X,
        "the model depends on the order of the rows",
    )


def assert_feature_transform_invariance(
    estimator: Estimator, problem: TrainingProblem, X: Array, description: str
) -> None:
    """Assert that `X`, a column permutation or increasing transform, gives an equivalent model."""
    modified = replace(problem, X=X).fit_estimator(estimator)
    assert_models_equivalent(
        problem.fit_estimator(estimator), modified, X, f"{description} changes the model"
    )
