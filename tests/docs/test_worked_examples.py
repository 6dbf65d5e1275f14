"""The worked examples' marks are correct, and the reference reproduces their exact values."""

import json
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest

from boostcheck.worked import load_worked_examples
from boostcheck.worked.reference_run import run_reference
from fixtures.generators.files import FIXTURES_DIRECTORY
from fixtures.generators.solver.arithmetic import convert_to_decimal
from fixtures.generators.solver.expected_outputs import solve_problem
from fixtures.generators.worked.examples import EXAMPLES as DEFINITIONS
from fixtures.generators.worked.printed_values import NUMBER_PATTERN, evaluate_formula

EXAMPLES = load_worked_examples()
parametrize_examples = pytest.mark.parametrize(
    "name", ["adaboost", "boosting-tree", "gbdt", "residuals"]
)


def read_stored_runs(name):
    return json.loads((FIXTURES_DIRECTORY / "worked" / f"{name}.json").read_bytes())["runs"]


def is_equal_after_rounding(value, printed):
    return convert_to_decimal(value).quantize(Decimal(printed), ROUND_HALF_UP) == Decimal(printed)


@parametrize_examples
def test_printed_value_statuses_match_exact_arithmetic(name):
    run = read_stored_runs(name)[0]
    for figure in EXAMPLES[name].figures:
        quantity = run[figure.round - 1][figure.quantity]
        assert figure.exact == (quantity if figure.index is None else quantity[figure.index])
        if is_equal_after_rounding(Fraction(figure.exact), figure.printed):
            assert figure.status == "agrees", figure
        elif figure.formula and is_equal_after_rounding(
            evaluate_formula(figure.formula), figure.printed
        ):
            assert figure.status == "carried rounding", figure
        else:
            assert figure.status == "erratum", figure
            assert figure.note


@parametrize_examples
def test_propagated_rounding_error_uses_only_earlier_non_erratum_values(name):
    example = EXAMPLES[name]
    for figure in (other for other in example.figures if other.status == "carried rounding"):
        inputs = {
            abs(float(other.printed))
            for other in example.figures
            if other.status != "erratum" and other.round <= figure.round and other is not figure
        }
        row_counts = {0, 1, 2, 3, 4}
        assert (
            set(map(float, NUMBER_PATTERN.findall(figure.formula)))
            <= inputs | {*example.y} | row_counts
        )


def test_errata_match_expected_list():
    errata = defaultdict(list)
    for example in EXAMPLES.values():
        for figure in example.figures:
            if figure.status == "erratum":
                errata[figure.location].append(figure.printed)
    assert {location: " ".join(printed) for location, printed in errata.items()} == {
        "3.2.2, the line for 2.5": "0.57144",
        "3.2.3, candidate table": "4 3 4 6 4 3",
        "3.2.3, weight table": "0.06484 0.06484 0.06484",
        "3.2.5, the sample checked": "6",
        "4.2.1, candidate table": "12.07 8.36 11.73",
        "4.2.2, text": "0.52",
        "4.2.3, residual table": "0.21 0.57",
        "4.2.3, target table": "0.16 0.21 0.57",
        "4.2.3, candidate table": "1.34 1.35 1.29 1.31 1.4 1.26 1.32 1.4 1.4",
    }


def test_adaboost_has_expected_exact_values_and_one_tie():
    run, tied_run = read_stored_runs("adaboost")
    assert [record["threshold"] for record in run] == ["5/2", "17/2", "11/2"]
    assert [record["threshold"] for record in tied_run] == ["17/2", "5/2", "11/2"]
    assert [record["error"] for record in run] == ["3/10", "3/14", "2/11"]
    assert [record["next_weights"][0:9:3] for record in run] == [
        ["1/14", "1/14", "1/6"],
        ["1/22", "1/6", "7/66"],
        ["1/8", "11/108", "7/108"],
    ]
    for record, alpha in zip(run, ["0.4236489302", "0.6496414921", "0.7520386984"]):
        assert is_equal_after_rounding(Fraction(record["alpha"]), alpha)


@pytest.mark.parametrize("name", ["boosting-tree", "gbdt"])
def test_regression_has_expected_exact_values_and_no_tie(name):
    (run,) = EXAMPLES[name].runs
    assert [record["threshold"] for record in run] == [6.5, 3.5, 6.5, 4.5, 6.5, 2.5]
    losses = " ".join(f"{record['loss']:.4f}" for record in run)
    assert losses == "1.9300 0.8007 0.4780 0.3056 0.2289 0.1722"


def test_gini_stumps_reproduce_the_first_adaboost_run():
    """The suite accepts both stump criteria, so its expected runs must hold for both."""
    problem = DEFINITIONS["adaboost"].build_problem()
    options = {"algorithm": ("adaboost",), "stump": ("gini",), "adaboost_score": ("half",)}
    ((_, solution),) = solve_problem(problem, options)
    actual = [[record.stump.predict_label(i) for i in range(10)] for record in solution.rounds]
    assert actual == [record["votes"] for record in EXAMPLES["adaboost"].runs[0]]


@parametrize_examples
def test_reference_round_records_match_exact_values(name):
    recorded, exact = run_reference(EXAMPLES[name]), EXAMPLES[name].runs[0]
    assert len(recorded) == len(exact)
    for round_index, (actual, expected) in enumerate(zip(recorded, exact)):
        for quantity, value in actual.items():
            assert value == pytest.approx(expected[quantity], rel=0, abs=1e-12), (
                round_index,
                quantity,
            )
