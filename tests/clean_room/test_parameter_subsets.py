"""The reference passes with any subset of its parameters, and receives each in its own type.

`python -m tests.clean_room.test_parameter_subsets COUNT` tries COUNT subsets of each algorithm.
"""

import inspect
import random
import sys
from types import SimpleNamespace

import pytest

import boostref
from boostcheck.contract import get_parameters
from boostcheck.contract.algorithms import BAGGED, REPLAYABLE
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from tests.support.cases import assert_no_case_fails, run_cases

# The parameters of a group are valid only together.
GROUPS = [{"X_val", "y_val", "sample_weight_val", "n_iter_no_change"}, {"top_rate", "other_rate"}]


def make_implementation(algorithm, names):
    """Return the reference with the keywords `names`. Its other parameters are disabled."""
    parameters = get_parameters(algorithm)
    disabled_values = {name: parameter.disabled_value for name, parameter in parameters.items()}
    for name in disabled_values.keys() & {"learner", "max_bins"}:
        disabled_values[name] = {"learner": boostref.decision_tree, "max_bins": 2**20}[name]

    def fit_model(X, y, **params):
        for name, value in params.items():
            if isinstance(parameters[name].disabled_value, int | float):
                assert type(value) is type(parameters[name].disabled_value), (name, value)
        return getattr(boostref, algorithm)(X, y, **disabled_values | params)

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    fit_model.__signature__ = inspect.Signature(
        [inspect.Parameter(name, kind) for name in ("X", "y", *names)]
    )
    return Implementation.from_adapter(SimpleNamespace(**{algorithm: fit_model}))


def sample_parameter_names(algorithm, seed):
    rng = random.Random(f"{algorithm} {seed}")
    names = {name for name in get_parameters(algorithm) if rng.random() < 0.6}
    for group in GROUPS:
        if not group <= names:
            names -= group
    return sorted(names)


def test_sampling_passes_without_max_depth():
    names = ["n_estimators", "learning_rate", "max_leaf_nodes", "subsample", "random_state"]
    implementation = make_implementation("gradient_boosting", names)
    assert_no_case_fails(implementation, "gradient_boosting", "boosting.subsample", 3)


def test_numbers_arrive_in_the_type_of_their_parameter():
    received = {}
    adapter = SimpleNamespace(
        newton_boosting=lambda X, y, **params: received.update(params) or len,
        ordered_statistics=lambda categories, y, prior, prior_weight: [repr(prior_weight)],
    )
    implementation = Implementation.from_adapter(adapter)
    Estimator(implementation, "newton_boosting").fit(
        [1, 2], [1, 2], reg_lambda=1, max_depth=2.0, n_estimators=3.0, n_iter_no_change=4.0
    )
    names = ["reg_lambda", "max_depth", "n_estimators", "n_iter_no_change"]
    assert [repr(received[name]) for name in names] == ["1.0", "2", "3", "4"]
    component = Estimator(implementation, "ordered_statistics")
    assert component.call_component(categories=[], y=[], prior=0, prior_weight=1) == ["1.0"]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["decision_tree", "gradient_boosting", "newton_boosting"])
def test_reference_passes_with_a_parameter_subset(algorithm):
    names = sample_parameter_names(algorithm, seed=0)
    assert_no_case_fails(make_implementation(algorithm, names), algorithm)


def print_failures(subset_count):
    for seed in range(subset_count):
        for algorithm in (*REPLAYABLE, *BAGGED):
            names = sample_parameter_names(algorithm, seed)
            print(seed, algorithm, *names, flush=True)
            for result in run_cases(make_implementation(algorithm, names), algorithm):
                if result.verdict.is_failure:
                    print("  FAIL", result.case, result.message[:200], flush=True)


if __name__ == "__main__":
    print_failures(int(sys.argv[1]))
