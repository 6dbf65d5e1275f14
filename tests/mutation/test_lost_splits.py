"""Experiments name why a stump loses a split beside an infinity or a row of weight 0."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest

from boostcheck.adapters import reference
from boostcheck.diagnosis.experiments.midpoints import check_infinite_midpoint
from boostcheck.diagnosis.experiments.weights import check_weightless_child
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import Call

EXPERIMENTS = (check_infinite_midpoint, check_weightless_child)
EXTREME_CALL = Call(
    "decision_tree",
    {"X": np.array([[1.0], [np.inf]])},
    {"sample_weight": np.array([1.0, 0])},
)
ORDINARY_CALL = Call("decision_tree", {"X": np.array([[1.0], [2]])}, {"sample_weight": None})
CAUSES = {
    "": [],
    "infinite_midpoint": ["the midpoint with an infinite value is infinite, and separates no rows"],
    "infinity_omitted": ["rows with an infinite value are omitted from the split search"],
    "weightless_child": ["a split that leaves one child with no weight can win the search"],
    "never_splits": [],
}


def compute_threshold(fault, lower, upper):
    midpoint = (lower + upper) / 2
    return midpoint if fault == "infinite_midpoint" or midpoint < upper else lower


def make_stump_adapter(fault):
    def fit_stump(X, y, *, max_depth, sample_weight):
        x = np.zeros(len(y)) if fault == "never_splits" else X[:, 0]
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        if fault == "infinity_omitted":
            x, y, weights = (values[np.isfinite(x)] for values in (x, y, weights))
        values, best = np.unique(x), (-1.0, np.inf, [0, 0])
        for lower, upper in pairwise(values):
            sides = (x <= lower, x > lower)
            totals = np.array([weights[side].sum() for side in sides])
            means = [weights[side] @ y[side] for side in sides] / np.maximum(totals, 1e-300)
            score = (
                np.inf if fault == "weightless_child" and not totals.all() else means**2 @ totals
            )
            if score > best[0]:
                best = (score, compute_threshold(fault, lower, upper), means)
        return lambda rows: np.where(rows[:, 0] <= best[1], *best[2])

    return SimpleNamespace(decision_tree=fit_stump)


def list_findings(adapter, algorithm, calls):
    estimator = Estimator(Implementation.from_adapter(adapter), algorithm)
    return [item for experiment in EXPERIMENTS for item in experiment(estimator, calls)]


@pytest.mark.parametrize(("fault", "causes"), CAUSES.items())
def test_fault_is_named_only_for_the_fits_that_it_can_affect(fault, causes):
    adapter = make_stump_adapter(fault)
    findings = list_findings(adapter, "decision_tree", [ORDINARY_CALL, EXTREME_CALL])
    assert [finding.cause for finding in findings] == causes
    assert all(finding.can_affect_call(EXTREME_CALL) for finding in findings)
    assert not any(finding.can_affect_call(ORDINARY_CALL) for finding in findings)
    assert list_findings(adapter, "decision_tree", [ORDINARY_CALL]) == []


@pytest.mark.parametrize("algorithm", ["adaboost", "histogram_boosting"])
def test_reference_has_no_finding(algorithm):
    assert list_findings(reference, algorithm, [EXTREME_CALL]) == []
