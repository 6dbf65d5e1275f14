"""A library's classes get the same failures by name as by the shipped adapter.

These tests run a sample of the cases, and those of the known deviations. With the environment
variable BOOSTCHECK_ALL_CASES=1 they run every case.
"""

import os
from functools import cache

import pytest

from boostcheck.contract.algorithms import BAGGED
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.target import Target
from boostcheck.paths import PACKAGE_DIRECTORY
from boostcheck.runner.collection import collect_cases
from boostcheck.runner.deviations import read_deviations
from boostcheck.runner.execution import run_case
from boostcheck.runner.results import Verdict

CASE_STRIDE = 1 if os.environ.get("BOOSTCHECK_ALL_CASES") else 25
CLASSES = [
    "lightgbm:LGBMRegressor",
    "xgboost:XGBRegressor",
    "xgboost:XGBClassifier",
    "catboost:CatBoostRegressor",
    "catboost:CatBoostClassifier",
    "sklearn.ensemble:AdaBoostClassifier",
    *(
        f"sklearn.{family}{task}"
        for family in (
            "ensemble:GradientBoosting",
            "ensemble:HistGradientBoosting",
            "ensemble:RandomForest",
            "ensemble:Bagging",
            "tree:DecisionTree",
        )
        for task in ("Regressor", "Classifier")
    ),
]


@cache
def list_cases(library, algorithm):
    deviations = read_deviations(PACKAGE_DIRECTORY / "adapters" / f"{library}.toml")
    # A generated case adapts its input to the parameters on offer, so two targets may not share it.
    cases = [
        case
        for case in collect_cases().values()
        if algorithm in case.algorithms
        and not case.explore
        and not case.profile
        and "combination-" not in case.id
    ]
    stride = min(CASE_STRIDE, 5) if algorithm in BAGGED else CASE_STRIDE  # These have few cases.
    return [
        case
        for index, case in enumerate(cases)
        if index % stride == 0
        or "start-and-one-step" in case.id
        or any(entry.is_case_covered(case.id, algorithm) for entry in deviations)
    ]


@cache
def run_cases(name, library, algorithm):
    """Return the result of each case that is not unsupported."""
    with Target(name, in_process=True).start_implementation() as implementation:
        results = [
            run_case(case, Estimator(implementation, algorithm))
            for case in list_cases(library, algorithm)
        ]
    assert not any(result.adapter_error for result in results)
    return {result.case: result for result in results if result.verdict is not Verdict.UNSUPPORTED}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CLASSES)
def test_class_has_the_failures_of_the_adapter(name, monkeypatch):
    monkeypatch.syspath_prepend(".")  # Restores sys.path, to which the worker adds this directory.
    library = name.partition(":")[0].partition(".")[0]
    pytest.importorskip(library)
    with Target(name, in_process=True).start_implementation() as implementation:
        assert implementation.library == library
    for algorithm in implementation.capabilities:
        expected, actual = (run_cases(target, library, algorithm) for target in (library, name))
        shared_cases = expected.keys() & actual.keys()
        expected_failures, actual_failures = (
            {
                case: results[case].message
                for case in shared_cases
                if results[case].verdict.is_failure
            }
            for results in (expected, actual)
        )
        print(f"{name} {algorithm}: {len(shared_cases)} cases, {len(actual_failures)} failures")
        assert shared_cases
        assert actual_failures.keys() == expected_failures.keys(), actual_failures
