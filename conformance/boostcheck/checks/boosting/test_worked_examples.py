"""The worked regression examples, round by round, on every booster."""

import pytest

from boostcheck.assertions.outputs import assert_output
from boostcheck.assertions.worked_examples import assert_round_matches_worked_example
from boostcheck.contract.algorithms import (
    BOOSTERS,
)
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.worked import WorkedExample, load_worked_examples

EXAMPLES = load_worked_examples()


@pytest.mark.parametrize(
    "name",
    [
        define_case_param(
            f"{clause}/worked-{name}",
            name,
            algorithms=BOOSTERS,
            clauses=["boosting.additive", "boosting.rounds", "loss.squared-error"],
            description=description,
        )
        for clause, name, description in [
            (
                "boosting.additive",
                "boosting-tree",
                "Incorrect sums of stumps from a zero base score.",
            ),
            ("boosting.start", "gbdt", "A base score that is omitted or added twice."),
            ("boosting.rounds", "residuals", "A round that is not fitted to the residuals."),
        ]
    ],
)
def test_scores_match_worked_example(estimator: Estimator, name: str) -> None:
    example = EXAMPLES[name]
    for round_number in range(1, len(example.runs[0]) + 1):
        assert_round_matches_worked_example(
            _fit_example(estimator, example, round_number), name, round_number
        )


@define_case("boosting.staged/worked-gbdt", algorithms=BOOSTERS)
def test_stages_match_worked_example(estimator: Estimator) -> None:
    """Staged scores that differ from the worked example, which has one stage for each round."""
    example = EXAMPLES["gbdt"]
    stages = [round_values["scores"] for round_values in example.runs[0]]
    model = _fit_example(estimator, example, len(stages))
    assert_output(
        model,
        example.X,
        stages,
        "the stages differ from the scores of the worked example (boostcheck explain gbdt)",
        method="staged",
    )


def _fit_example(estimator: Estimator, example: WorkedExample, n_estimators: int) -> FittedModel:
    init = estimator.get_nearest_value("init", example.params["init"])
    params = example.params | {"n_estimators": n_estimators, "init": init}
    return estimator.fit(example.X, example.y, **params)
