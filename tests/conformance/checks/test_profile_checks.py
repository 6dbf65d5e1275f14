"""A compatibility profile passes its own dialect, and locates the first difference of another."""

from types import SimpleNamespace

import pytest

from boostcheck.diagnosis.patching import PatchedTransport
from boostcheck.errors import Unsupported
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostref.dialects import xgboost
from tests.support.cases import assert_case_fails, assert_case_passes
from tests.support.patched_reference import patch_arguments

FIRST_NODE_PATTERN = r"round 1, tree 0, node \d+ is the first"


def train_without_export(params, X, y, **fit_params):
    return xgboost.train(params, X, y, **fit_params).predict_raw


def make_xgboost_implementation(overrides, train=xgboost.train):
    patches = patch_arguments(xgboost.train, f"params = params | {overrides!r}")
    transport = PatchedTransport(SimpleNamespace(train=train), patches)
    return Implementation(transport, profile="xgboost")


@pytest.mark.parametrize(
    "case_id",
    [
        "newton.gain/xgboost-defaults",
        "tree.threshold/xgboost-exact",
        "newton.default-direction/xgboost-exact",
    ],
)
def test_dialect_passes_matching_profile(case_id):
    assert_case_passes(make_xgboost_implementation({}), "train", case_id)


@pytest.mark.parametrize(
    ("overrides", "train", "pattern"),
    [
        ({"seed": 1}, xgboost.train, FIRST_NODE_PATTERN),
        ({"lambda": 1.01}, xgboost.train, FIRST_NODE_PATTERN),
        ({"seed": 1}, train_without_export, "scores of the training rows"),
    ],
)
def test_profile_reports_the_first_difference(overrides, train, pattern):
    implementation = make_xgboost_implementation(overrides, train)
    assert_case_fails(implementation, "train", "boosting.subsample/xgboost-hist", pattern)


def test_profile_detects_thresholds_that_differ_only_on_unseen_rows():
    implementation = make_xgboost_implementation({"tree_method": "exact"})
    assert_case_fails(implementation, "train", "newton.l1/xgboost-penalties-together", "test rows")


def test_train_is_unsupported_without_a_profile():
    adapter = SimpleNamespace(adaboost=lambda X, y: None, train=lambda data, depth: None)
    estimator = Estimator(Implementation.from_adapter(adapter), "train")
    with pytest.raises(Unsupported):
        estimator.fit([0, 1], [0, 1], params={})
