"""An option of a convention permits its own outputs, and neither another option's nor a fault's."""

import pytest

from boostcheck.diagnosis.patching import PatchedTransport, make_patch
from boostcheck.implementation.connection import Implementation
from boostref.algorithms.catboost.oblivious_tree import compute_leaf_values
from tests.mutation.choices import ALL_CONVENTION_PATCHES
from tests.support.cases import assert_case_fails, assert_case_passes
from tests.support.patched_reference import ACCESS_LEVELS, FULL, make_adapter, make_implementation

ORDERED = "ordered_boosting"
LOG_LOSS_REPLAY = "loss.binary-log-loss/replay-two-classes"
SEVERAL_STEPS = ALL_CONVENTION_PATCHES["newton_steps", "several"].patches


@pytest.mark.parametrize("is_patched", [False, True])
@pytest.mark.parametrize(
    ("convention", "options", "algorithm", "case_id"),
    [
        (
            "zero_weight",
            ("absent", "places_thresholds"),
            "newton_boosting",
            "data.zero-weight/between-two-values",
        ),
        ("bin_balance", ("weight", "rows"), "bin_edges", "histogram.equal-frequency/weights"),
        ("impurity", ("gini", "entropy"), "decision_tree", "tree.gini/not-entropy"),
        ("impurity", ("gini", "entropy"), "decision_tree", "tree.gini/replay-classes-on-ties"),
        ("impurity", ("gini", "entropy"), "random_forest", "forest.trees/gini-or-entropy"),
        ("stump", ("gini", "entropy"), "adaboost", "adaboost.stump/gini-or-entropy"),
        ("newton_steps", ("one", "several"), ORDERED, LOG_LOSS_REPLAY),
    ],
)
def test_only_the_option_in_use_passes(convention, options, algorithm, case_id, is_patched):
    convention_patch = ALL_CONVENTION_PATCHES.get((convention, options[is_patched]))
    patches = convention_patch.patches if convention_patch else ()
    assert_case_passes(make_implementation(patches), algorithm, case_id)

    adapter = make_adapter(FULL)
    adapter.CONVENTIONS = {algorithm: {convention: options[not is_patched]}}
    assert_case_fails(Implementation(PatchedTransport(adapter, patches)), algorithm, case_id)


@pytest.mark.parametrize("access", ACCESS_LEVELS)
def test_incorrect_step_fails_with_several_newton_steps(access):
    adapter = make_adapter(access)
    adapter.CONVENTIONS = {ORDERED: {"newton_steps": "several"}}
    fault = make_patch(compute_leaf_values, "(sums.gradient,", "(1.01 * sums.gradient,")
    implementation = Implementation(PatchedTransport(adapter, (*SEVERAL_STEPS, fault)))
    assert_case_fails(implementation, ORDERED, LOG_LOSS_REPLAY)


def test_several_newton_steps_are_not_reported_as_target_leakage():
    assert_case_passes(
        make_implementation(SEVERAL_STEPS), ORDERED, "ordered.no-leak/pairs-two-classes"
    )
