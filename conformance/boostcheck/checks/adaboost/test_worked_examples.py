"""The worked AdaBoost example, which has two correct runs because two stumps tie."""

from typing import Any

import numpy as np

from boostcheck.contract.algorithms import (
    ADABOOST,
)
from boostcheck.contract.cases import define_case
from boostcheck.contract.tolerances import is_close
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.probing.precision import compute_score_tolerance
from boostcheck.worked import load_worked_examples
from boostcheck.worked.examples import RoundValues
from boostcheck.worked.formatting import format_round

EXAMPLES = load_worked_examples()


@define_case(
    "adaboost.score/worked-labels",
    algorithms=ADABOOST,
    clauses=["adaboost.stump", "adaboost.reweight"],
)
def test_labels_match_worked_example(estimator: Estimator) -> None:
    """Labels after some round that match neither run of the worked example."""
    example = EXAMPLES["adaboost"]
    for round_number in (1, 2, 3):
        model = estimator.fit(example.X, example.y, n_estimators=round_number)
        candidates = [(run, np.sign(run[round_number - 1]["scores"])) for run in example.runs]
        _assert_matches_any_run(model, "labels", candidates, round_number, 0.0)


@define_case(
    "adaboost.alpha/worked-scores",
    algorithms=ADABOOST,
    clauses=["adaboost.start-weights", "adaboost.error", "adaboost.reweight", "adaboost.score"],
)
def test_scores_match_worked_example(estimator: Estimator) -> None:
    """Scores after some round that match neither run of the worked example."""
    example = EXAMPLES["adaboost"]
    for round_number in (1, 2, 3):
        model = estimator.fit(example.X, example.y, n_estimators=round_number)
        candidates = [
            (run, _scale_scores(run[:round_number], option))
            for run in example.runs
            for option in detect_candidate_options(estimator, "adaboost_score")
        ]
        _assert_matches_any_run(
            model, "raw", candidates, round_number, compute_score_tolerance(model, candidates[0][1])
        )


def _scale_scores(rounds: RoundValues, option: str) -> Any:
    """Return the scores after `rounds`, under one option of the convention `adaboost_score`."""
    alpha_sum = sum(round_values["alpha"] for round_values in rounds)
    factors = {
        "half": 1,
        "whole": 2,
        "normalised": 1 / alpha_sum,
        "normalised_doubled": 2 / alpha_sum,
    }
    return factors[option] * np.array(rounds[-1]["scores"])


def _assert_matches_any_run(
    model: FittedModel,
    method: str,
    candidates: list[tuple[RoundValues, Any]],
    round_number: int,
    tolerance: float,
) -> None:
    """Assert that the output is one of `candidates`. A failure reports the nearest one.

    Two fits may break the tie differently, so each round is compared with both runs.
    """
    actual = model.compute_output(method, model.X)
    if any(is_close(actual, expected, tolerance) for _, expected in candidates):
        return
    run, expected = min(candidates, key=lambda candidate: np.abs(candidate[1] - actual).sum())
    raise MismatchError(
        f"round {round_number} differs from both runs of the worked example "
        "(boostcheck explain adaboost)",
        model=model,
        lines=list(format_round(run[round_number - 1])),
        method=method,
        query=model.X,
        expected=expected,
        actual=actual,
    )
