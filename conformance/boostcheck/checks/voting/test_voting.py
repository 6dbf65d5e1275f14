"""Averaging and voting, through the component functions and through `voting`.

Each base estimator of `voting` is a probe that returns one column of the query. A query row is then
a list of votes, so the same test vectors apply to both interfaces.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from boostcheck.assertions.ensembles import assert_binomial_count, list_seeds, skip_unless_declared
from boostcheck.assertions.outputs import assert_output, compute_float32_tolerance
from boostcheck.contract import tolerances
from boostcheck.contract.cases import define_case, define_case_param
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError

LABELS = (0, 1, 2, 3)


@dataclass(frozen=True)
class VotingVector:
    """Hand-computed results of one combination rule.

    Attributes:
        rule: The name of the component function.
        examples: Pairs of base predictions and the expected result, which is None for a rejection.
        weights: The weights of the base estimators.
    """

    rule: str
    examples: Sequence[tuple[Sequence[Any], Any]]
    weights: Sequence[float] | None = None


def make_voting_case(
    id: str, description: str, rule: str, *examples: Any, weights: Any = None, **options: Any
) -> Any:
    vector = VotingVector(rule, examples, weights)
    return define_case_param(
        id, vector, algorithms=[rule, "voting"], description=description, **options
    )


PROBABILITIES = [[0.5, 0.25, 0.25], [0.5, 0.375, 0.125], [0.0, 0.0, 1.0]]
VECTORS = [
    make_voting_case(
        "voting.average/three-members",
        "The result is the median, the sum or a rounded mean, or omits a base estimator.",
        "average",
        ([1, 2, 6], 3),
        ([-4, 1, 1], -2 / 3),
        ([0.5, 0.25, 0], 0.25),
    ),
    make_voting_case(
        "voting.weighted-average/unequal-weights",
        "Weights are ignored or reversed, or the weighted sum is divided by the count.",
        "average",
        ([8, 0, 0, 0], 4),
        ([1, 2, 6, 100], 2),
        weights=[0.5, 0.375, 0.125, 0.0],
    ),
    make_voting_case(
        "voting.weighted-average/other-total",
        "Weights that do not sum to 1 are not normalized.",
        "average",
        ([1, 2, 6], 2.5),
        weights=[2, 1, 1],
        allows_rejection=True,
    ),
    make_voting_case(
        "voting.plurality/most-votes",
        "Labels are averaged, a majority is required, or only the first or last vote is used.",
        "plurality_vote",
        ([0, 3, 3, 1, 2], 3),
        ([3, 0, 1, 0, 2], 0),
        ([1, 1, 2, 2, 2], 2),
        ([0, 0, 0, 3, 3], 0),
    ),
    make_voting_case(
        "voting.weighted-vote/heavy-member",
        "Weights are ignored or indexed by label, or only the highest-weighted vote is used.",
        "plurality_vote",
        ([2, 0, 0, 1], 2),
        ([2, 1, 1, 1], 1),
        ([0, 3, 1, 1], 0),
        weights=[0.4375, 0.25, 0.125, 0.1875],
    ),
    make_voting_case(
        "voting.majority/exactly-half",
        "Exactly half of the votes is accepted as a majority.",
        "majority_vote",
        ([1, 1, 0, 2], None),
        ([0, 0, 1, 1], None),
        ([3, 0, 2, 0], None),
        ([2, 1, 2, 2], 2),
    ),
    make_voting_case(
        "voting.majority/just-over-half",
        "A plurality is accepted, 3 of 5 votes are rejected, or label 0 is treated as a rejection.",
        "majority_vote",
        ([0, 1, 0, 2, 0], 0),
        ([1, 1, 3, 3, 3], 3),
        ([1, 1, 0, 2, 3], None),
    ),
    make_voting_case(
        "voting.weighted-vote/weighted-majority",
        "A label's weight is compared with the vote count, or exactly half the weight is accepted.",
        "majority_vote",
        ([1, 0, 0, 0], None),
        ([1, 0, 0, 1], 1),
        ([1, 2, 2, 0], None),
        weights=[0.5, 0.25, 0.125, 0.125],
        clauses=["voting.majority"],
    ),
    make_voting_case(
        "voting.soft/sure-minority",
        "Labels are counted, or probabilities are multiplied instead of averaged.",
        "soft_vote",
        (PROBABILITIES, [1 / 3, 0.625 / 3, 1.375 / 3]),
        ([[0.875, 0.125, 0], [0.875, 0.125, 0], [0, 0.25, 0.75]], [1.75 / 3, 0.5 / 3, 0.25]),
    ),
    make_voting_case(
        "voting.soft/weighted",
        "Soft voting ignores `weights`.",
        "soft_vote",
        (PROBABILITIES, [0.4375, 0.265625, 0.296875]),
        weights=[0.5, 0.375, 0.125],
    ),
]


def fit_voting_model(
    estimator: Estimator, rule: str, estimator_count: int, **params: Any
) -> FittedModel:
    """Fit `voting` with base estimators that read their predictions from the query row."""
    skip_unless_declared(estimator, "learners")
    if rule == "soft_vote":
        X, y, probe = np.tile(np.eye(3), estimator_count), [0, 1, 2], "shares"
    else:
        X, y, probe = np.repeat([LABELS], estimator_count, axis=0).T, list(LABELS), "column"
    return estimator.fit(
        X,
        y,
        task="regression" if rule == "average" else "classification",
        learners=[f"{probe}_{index}" for index in range(estimator_count)],
        voting={"soft_vote": "soft", "majority_vote": "majority"}.get(rule, "hard"),
        **params,
    )


def call_voting_component(estimator: Estimator, predictions: Any, **params: Any) -> Any:
    name = {"average": "values", "soft_vote": "probabilities"}.get(estimator.algorithm, "votes")
    dtype = np.int64 if name == "votes" else np.float64
    return estimator.call_component(**{name: np.array(predictions, dtype=dtype)}, **params)


def assert_vote_result(
    predictions: Any, weights: Any, expected: Any, actual: Any, labels: Any = LABELS
) -> None:
    """Assert that `actual` equals `expected`, or is not in `labels` if `expected` is None."""
    if expected is None:
        is_correct = actual not in labels
    else:
        values = np.array(actual, dtype=object)
        is_correct = (
            values.shape == np.shape(expected)
            and all(isinstance(value, int | float) for value in values.flat)
            and tolerances.is_close(actual, expected, compute_float32_tolerance(expected, 1.0))
        )
    if not is_correct:
        weights_text = "" if weights is None else f" with weights={list(weights)}"
        expected_text = f"a rejection value not in {labels}" if expected is None else expected
        raise MismatchError(
            f"base predictions {list(predictions)}{weights_text}: "
            f"expected {expected_text}, actual {actual!r:.80}"
        )


@pytest.mark.parametrize("vector", VECTORS)
def test_combination_rule_matches_vector(estimator: Estimator, vector: VotingVector) -> None:
    inputs, expected_results = zip(*vector.examples)
    if estimator.algorithm != "voting":
        # A generator, so that the failing call is the last one recorded.
        actual_results: Any = (
            call_voting_component(estimator, predictions, weights=vector.weights)
            for predictions in inputs
        )
    else:
        model = fit_voting_model(estimator, vector.rule, len(inputs[0]), weights=vector.weights)
        rows = np.reshape(inputs, (len(inputs), -1))
        if vector.rule == "soft_vote":
            summary = "the predicted label is not the class with the highest mean probability"
            assert_output(model, rows, np.argmax(expected_results, axis=1), summary)
            if model.has_output("proba"):
                summary = "predict_proba is not the weighted mean of the base probabilities"
                assert_output(model, rows, expected_results, summary, method="proba")
            return
        if vector.rule != "majority_vote":
            actual_results = model.predict_labels(rows).tolist()
        else:
            method = "predict" if model.has_output("predict") else "predict_raw"
            actual_results = model.get_attribute(method, rows)
            if not isinstance(actual_results, list) or len(actual_results) != len(rows):
                raise MismatchError(
                    f"{method} does not return one value per row: {actual_results!r:.80}"
                )
    for predictions, expected, actual in zip(inputs, expected_results, actual_results):
        assert_vote_result(predictions, vector.weights, expected, actual)


@define_case("voting.majority/rejection-is-no-label", algorithms=["majority_vote"])
def test_rejection_value_is_not_label(estimator: Estimator) -> None:
    """A rejection is encoded as -1 or 0, even if that value is a label."""
    votes = (-1, 0, 1)
    assert_vote_result(votes, None, None, call_voting_component(estimator, votes), labels=votes)


@define_case(
    "voting.weighted-vote/any-ballot",
    algorithms=["plurality_vote", "majority_vote"],
    clauses=["voting.plurality", "voting.majority"],
    explore=True,
    allows_rejection=True,
)
@settings(
    deadline=None,
    database=None,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
@given(
    weighted_votes=st.lists(st.tuples(st.integers(0, 3), st.integers(1, 4)), min_size=1, max_size=9)
)
def test_integer_weights_equal_repeated_votes(
    estimator: Estimator, weighted_votes: list[tuple[int, int]]
) -> None:
    """A vote with integer weight w does not count as w votes."""
    votes, weights = np.array(weighted_votes).T
    repeated_votes = np.repeat(votes, weights)
    counts = Counter(repeated_votes.tolist())
    if estimator.algorithm == "majority_vote":
        expected = [label for label, count in counts.items() if 2 * count > len(repeated_votes)]
    else:
        expected = [label for label, count in counts.items() if count == max(counts.values())]
    results = [estimator.call_component(votes=repeated_votes)]
    if estimator.supports_value("weights", weights):
        results.append(estimator.call_component(votes=votes, weights=weights))
    for actual in results:
        if (actual not in expected) if expected else (actual in LABELS):
            expected_text = f"a label in {expected}" if expected else "a rejection"
            raise MismatchError(
                f"vote counts {dict(counts)}: expected {expected_text}, actual {actual!r}"
            )


def request_plurality_label(estimator: Estimator, votes: list[int], seed: int) -> Any:
    if estimator.algorithm != "voting":
        return call_voting_component(estimator, votes, random_state=seed)
    model = fit_voting_model(estimator, "plurality_vote", len(votes), random_state=seed)
    return model.predict_labels([votes])[0]


@define_case("voting.tie-break/among-the-leaders", algorithms=["plurality_vote", "voting"])
def test_tie_break_selects_tied_label(estimator: Estimator) -> None:
    """Tie-breaking selects a label that does not have the maximum vote count."""
    for seed in range(20) if estimator.supports_value("random_state", 19) else [0]:
        if (actual := request_plurality_label(estimator, [0, 3, 1, 2, 3, 1], seed)) not in (1, 3):
            raise MismatchError(
                f"labels 1 and 3 are tied with 2 votes each, but the result is {actual!r:.80}"
            )


@define_case("voting.tie-break/even-chances", algorithms=["plurality_vote", "voting"])
def test_tie_break_is_uniform_and_seeded(estimator: Estimator) -> None:
    """Tie-breaking always selects the lowest label or the first vote, or ignores `random_state`.

    The false positive rate is below 1e-6.
    """
    votes = [2, 0, 3]

    def request_labels(seed_count: int) -> list[Any]:
        seeds = list_seeds(estimator, seed_count)
        return [request_plurality_label(estimator, votes, seed) for seed in seeds]

    labels = request_labels(90)
    counts_line = f"result counts: {dict(Counter(map(repr, labels)))}"
    for label in votes:
        summary = f"in a three-way tie, label {label} is not selected with probability 1/3"
        assert_binomial_count(labels.count(label), len(labels), 1 / 3, summary, counts_line)
    if request_labels(20) != labels[:20]:
        raise MismatchError(
            "tie-breaking is nondeterministic: 20 repeated calls with equal votes and "
            "random_state return different labels"
        )


@define_case("voting.members/all-the-rows", algorithms=["voting"], clauses=["voting.average"])
def test_base_estimators_are_fitted_to_all_rows(estimator: Estimator) -> None:
    """Base estimators are fitted to a sample or a subset of the rows."""
    skip_unless_declared(estimator, "learners")
    model = estimator.fit([0, 1, 2, 3], [0, 8, 4, 20], learners=["mean", "nearest"])
    summary = "the prediction is not the mean of the 2 base predictions"
    lines = ['"mean" predicts 8, and "nearest" predicts the row\'s target']
    assert_output(model, [0, 1, 2, 3], [4, 8, 6, 14], summary, lines=lines)


@define_case("voting.members/row-weights", algorithms=["voting"])
def test_base_estimators_receive_sample_weight(estimator: Estimator) -> None:
    """`sample_weight` is not passed to the base estimators."""
    skip_unless_declared(estimator, "learners")
    model = estimator.fit([0, 1], [0, 8], learners=["mean", "mean"], sample_weight=[1, 3])
    summary = "with sample_weight=[1, 3], expected the weighted mean (1 * 0 + 3 * 8) / 4 = 6"
    assert_output(model, [0], [6], summary)
