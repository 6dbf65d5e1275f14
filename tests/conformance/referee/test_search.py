"""The referee on sampled, categorical, binned and ordered fits, both correct and mutated."""

from types import SimpleNamespace

import pytest

from boostcheck.datasets.generator import generate_problem
from boostcheck.diagnosis.registry import MUTANTS
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.referee import DataLimits, get_data_limits, verify_model
from tests.conformance.referee.combinations import iterate_outcomes
from tests.support.cases import assert_case_fails
from tests.support.patched_reference import ACCESS_LEVELS, make_implementation

# For each case: the algorithm, the mutant and the expected message.
MUTANT_CASES = {
    "boosting.subsample/replay-with-weights": [
        ("gradient", "sample_weight is ignored when subsample is below 1", "base score"),
    ],
    "boosting.subsample/replay-three-classes": [
        ("gradient", "subsample is ignored with three or more classes", "sample size"),
        ("newton", "the root's sums include the rows outside the sample", "any row sample"),
        ("newton", "subsample is ignored with three or more classes", "sample size"),
    ],
    "histogram.goss-scaling/replay-three-classes": [
        ("histogram", "GOSS scales the derivatives of the first class only", "any row sample"),
    ],
    "boosting.early-stopping/replay-weighted-classes": [
        ("histogram", "the validation rows move the bin thresholds", "change the trees"),
        ("gradient", "validation weights are ignored under log loss", "keeps . rounds"),
        ("ordered", "validation weights are ignored under log loss", "keeps . rounds"),
    ],
    "histogram.category-split/replay-with-penalty": [
        ("histogram", "the gain of a categorical split omits reg_lambda", "gain"),
    ],
    "newton.column-sampling/replay-two-classes": [
        ("newton", "colsample_bytree is drawn for each node under log loss", "feature samples"),
    ],
    "histogram.bins/replay-few-bins": [("histogram", "max_bins is ignored", "max_bins is 4")],
    "ordered.statistic/replay-given-order": [
        ("ordered", "a target statistic includes the row's own target", "target statistic"),
        ("ordered", "target statistics are leave-one-out, not ordered", "target statistic"),
    ],
    "ordered.doubling/replay-given-order": [
        ("ordered", 'mode="ordered" is plain boosting', "supporting models"),
        ("ordered", "the body of a supporting model includes its tail", "supporting models"),
    ],
}


@pytest.mark.parametrize("access", ACCESS_LEVELS)
@pytest.mark.parametrize(
    ("case_id", "algorithm", "mutant", "message"),
    [(case_id, *row) for case_id, rows in MUTANT_CASES.items() for row in rows],
)
def test_case_rejects_mutant(case_id, algorithm, mutant, message, access):
    with make_implementation(MUTANTS[mutant].patches, access) as implementation:
        assert_case_fails(implementation, f"{algorithm}_boosting", case_id, message)


def test_forest_tree_must_match_a_bootstrap_sample():
    problem = generate_problem(3, row_count=7).with_required_params(n_estimators=1, max_depth=1)
    with make_implementation(()) as implementation:
        verify_model(problem.fit_estimator(Estimator(implementation, "random_forest")))
    patches = MUTANTS["a row drawn several times counts once"].patches
    with make_implementation(patches) as implementation:
        estimator = Estimator(implementation, "random_forest")
        models = [
            problem.with_required_params(random_state=seed).fit_estimator(estimator)
            for seed in range(6)
        ]
        with pytest.raises(MismatchError, match="bootstrap=True"):
            list(map(verify_model, models))


@pytest.mark.slow
def test_random_combinations_of_the_reference_pass():
    with make_implementation(()) as implementation:
        outcomes = {
            seed: outcome for seed, _, outcome in iterate_outcomes(implementation, range(60))
        }
    assert len(outcomes) > 40
    assert all(str(outcome).startswith("correct") for outcome in outcomes.values()), outcomes


def test_data_limits_are_the_minimum_over_the_parameters():
    estimator = SimpleNamespace(algorithm="newton_boosting")
    assert get_data_limits(estimator, {}) == DataLimits()
    limits = get_data_limits(estimator, {"subsample": 0.5, "max_bins": 4})
    assert (limits.max_rows, limits.max_distinct_values) == (10, 16)


def test_data_limits_reject_a_combination_that_cannot_be_verified():
    estimator = SimpleNamespace(algorithm="histogram_boosting")
    with pytest.raises(Unsupported, match="subsample < 1 with top_rate < 1"):
        get_data_limits(estimator, {"subsample": 0.5, "top_rate": 0.5})
