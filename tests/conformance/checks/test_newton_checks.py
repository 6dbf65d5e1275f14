"""Each case of the quantile sketch, the proposals and column sampling detects its mutant."""

import pytest

from boostcheck.diagnosis.registry import MUTANTS
from boostref import newton_boosting
from tests.support.cases import assert_case_fails
from tests.support.patched_reference import make_implementation, patch_arguments

# (mutant name, case id)
NEWTON_MUTANTS = [
    ("per_tree recomputes the proposals at each node", "proposal/quantiles-not-equal-widths"),
    ("per_node proposes once for each tree", "proposal-scope/per-node-refines"),
    ("colsample_bylevel is drawn for each node", "column-sampling/one-draw-for-each-level"),
    (
        "colsample_bylevel samples from all features, not from the tree's",
        "column-sampling/level-within-tree",
    ),
    *(
        ("colsample_bynode samples from all features, not from the level's", case_id)
        for case_id in ("column-sampling/node-within-tree", "column-sampling/node-within-level")
    ),
    ("the size of a column sample is rounded down, even to 0", "column-sampling/at-least-one"),
]

# (statements that reassign arguments, case id)
INCORRECT_ARGUMENTS = [
    ("split_search, max_bins = 'exact', None", "proposal/per-node-is-not-exact"),
    ("max_bins -= 2", "proposal/enough-bins-per-tree"),
    ("random_state = 0", "column-sampling/by-tree"),
    ("colsample_bylevel, colsample_bytree = colsample_bytree, 1", "column-sampling/by-tree"),
    ("n_estimators = 1", "column-sampling/afresh-for-each-tree"),
    ("colsample_bynode = 0.75", "column-sampling/size-by-node"),
    (
        "colsample_bytree, colsample_bylevel = colsample_bylevel, 1",
        "column-sampling/one-draw-for-each-level",
    ),
    (
        "colsample_bylevel, colsample_bynode = colsample_bynode, 1",
        "column-sampling/one-draw-for-each-node",
    ),
]

# (mutant name, component function, case id)
SKETCH_MUTANTS = [
    ("a summary ignores the weights", "sketch_summary", "summary/repeated-values-share-an-entry"),
    ("merging sets max_rank to min_rank + weight", "sketch_merge", "merge/doubt-between-entries"),
    (
        "pruning keeps evenly spaced entries, ignoring their weights",
        "sketch_prune",
        "prune/rising-weights",
    ),
]


@pytest.mark.parametrize(("name", "case_id"), NEWTON_MUTANTS)
def test_case_detects_its_mutant(name, case_id):
    implementation = make_implementation(MUTANTS[name].patches)
    assert_case_fails(implementation, "newton_boosting", f"newton.{case_id}")


@pytest.mark.parametrize(("statements", "case_id"), INCORRECT_ARGUMENTS)
def test_case_detects_an_incorrect_argument(statements, case_id):
    implementation = make_implementation(patch_arguments(newton_boosting, statements))
    assert_case_fails(implementation, "newton_boosting", f"newton.{case_id}")


@pytest.mark.parametrize("case_id", ["weighted-rows", "follows-the-hessians"])
def test_unweighted_quantiles_are_reported_as_a_missing_proposal(case_id):
    mutant = MUTANTS["proposal quantiles are weighted by row count, not by hessian"]
    implementation = make_implementation(mutant.patches)
    assert_case_fails(
        implementation, "newton_boosting", f"newton.proposal/{case_id}", "no threshold is proposed"
    )


@pytest.mark.parametrize(("name", "function_name", "case_id"), SKETCH_MUTANTS)
def test_sketch_case_detects_its_mutant(name, function_name, case_id):
    implementation = make_implementation(MUTANTS[name].patches)
    assert_case_fails(implementation, function_name, f"sketch.{case_id}")


def test_merged_rank_bounds_are_verified_against_the_data():
    mutant = MUTANTS["merging sets max_rank to min_rank + weight"]
    implementation = make_implementation(mutant.patches)
    assert_case_fails(
        implementation, "sketch_prune", "sketch.merge/bound-after-merges", "not a valid bound"
    )


def test_importance_case_detects_ignored_weights():
    patches = patch_arguments(newton_boosting, "sample_weight = None")
    case_id = "newton.importance/count-gain-and-cover"
    assert_case_fails(make_implementation(patches), "newton_importance", case_id)
