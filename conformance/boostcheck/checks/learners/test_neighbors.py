"""k-nearest neighbors, on inputs with hand-computed predictions."""

from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator

NEIGHBORS = ("k_nearest_neighbours",)


@define_case("neighbours.nearest/euclidean", algorithms=NEIGHBORS)
def test_distance_is_euclidean(estimator: Estimator) -> None:
    """Distance is Manhattan, Chebyshev or rescaled, skips a feature, or excludes an equal row."""
    X = [[3, 3], [0, 5], [104, 4], [100, 5], [200, 9], [203, 0]]
    model = estimator.fit(X, [0, 1] * 3, task=estimator.get_nearest_value("task", "regression"))
    rows = [[0, 0], [100, 0], [200, 0], [0, 5], [3, 3]]
    summary = "the selected neighbor does not have the minimum Euclidean distance"
    lines = ["squared distances: 18 < 25 from (0, 0), 25 < 32 from (100, 0), 9 < 81 from (200, 0)"]
    assert_output(model, rows, [0, 1, 1, 1, 0], summary, lines=lines)


@define_case("neighbours.answer/mean", algorithms=NEIGHBORS, clauses=["neighbours.nearest"])
def test_regressor_predicts_neighbor_mean(estimator: Estimator) -> None:
    """`n_neighbors` is off by one, or the result is a distance-weighted mean or a median."""
    model = estimator.fit([0, 1, 3, 7, 20], [3, 0, 12, 30, 90], n_neighbors=3)
    summary = "with n_neighbors=3, the prediction is not the mean target of the neighbors"
    lines = ["(3 + 0 + 12) / 3 = 5", "(12 + 30 + 90) / 3 = 44"]
    assert_output(model, [0.25, 19], [5, 44], summary, lines=lines)


@define_case("neighbours.answer/vote", algorithms=NEIGHBORS)
def test_classifier_predicts_neighbor_plurality(estimator: Estimator) -> None:
    """Only the nearest neighbor is used, or labels are averaged."""
    model = estimator.fit([0, 1, 3, 7, 20], [0, 2, 2, 1, 1], task="classification", n_neighbors=3)
    summary = "with n_neighbors=3, expected a vote over the labels [0, 2, 2] and [1, 1, 2]"
    assert_output(model, [0, 19], [2, 1], summary)
    if model.has_output("proba"):
        expected = [[1 / 3, 0, 2 / 3], [0, 2 / 3, 1 / 3]]
        assert_output(model, [0, 19], expected, summary, method="proba")


@define_case("neighbours.answer/row-weights", algorithms=NEIGHBORS)
def test_neighbor_mean_uses_sample_weight(estimator: Estimator) -> None:
    """`sample_weight` is ignored."""
    model = estimator.fit([0, 1, 9], [0, 8, 50], n_neighbors=2, sample_weight=[1, 3, 1])
    summary = "with n_neighbors=2, expected the weighted mean (1 * 0 + 3 * 8) / 4 = 6"
    assert_output(model, [0], [6], summary)
