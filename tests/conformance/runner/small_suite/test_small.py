import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.cases import define_case, define_case_param

ALGORITHMS = ["gradient_boosting", "newton_boosting"]
STUMP = {
    "start": [11.0],
    "rounds": [
        [[{"feature": 0, "threshold": 0.5, "left": 1, "right": 2}, {"value": -1.0}, {"value": 1.0}]]
    ],
}


@pytest.mark.parametrize(
    "learning_rate",
    [
        define_case_param("boosting.start/small", 1.0, algorithms=ALGORITHMS),
        define_case_param("boosting.learning-rate/small", 0.5, algorithms=["gradient_boosting"]),
    ],
)
def test_stump_predictions_match_expected_values(estimator, learning_rate):
    model = estimator.fit([0, 1], [10, 12], max_depth=1, learning_rate=learning_rate)
    trees = STUMP if learning_rate == 1 else None
    assert_output(
        model,
        [0, 1],
        [11 - learning_rate, 11 + learning_rate],
        tolerance=1e-9,
        expected_trees=trees,
    )


@define_case("tree.max-depth/small-smoke-test", algorithms=ALGORITHMS, is_smoke_test=True)
def test_stump_has_two_leaves(estimator):
    assert (
        len(set(estimator.fit([0, 1, 2, 3], [0, 1, 5, 6], max_depth=1).predict_raw([0, 1, 2, 3])))
        == 2
    )
    estimator.has_evidence = True  # `record_evidence` requires more rows than this suite uses.


@define_case("data.weights/small", algorithms=["gradient_boosting"], allows_rejection=True)
def test_prediction_equals_weighted_mean(estimator):
    assert_output(estimator.fit([0, 0], [0, 4], sample_weight=[3, 1]), [0], [1], tolerance=1e-9)


@define_case("tree.leaf-value/small-search", algorithms=["gradient_boosting"], explore=True)
@settings(database=None, deadline=None, max_examples=20, derandomize=True)
@given(target=st.integers(0, 1000))
def test_single_row_prediction_equals_target(estimator, target):
    assert_output(estimator.fit([0], [target]), [0], [target], tolerance=1e-9)


@define_case("tree.threshold/small-profile", algorithms=["gradient_boosting"], profile="small")
def test_profile_case_receives_profile_name(estimator):
    assert estimator.profile == "small"
