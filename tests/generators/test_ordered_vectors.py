"""Each ordered-boosting vector has one output, which changes under the defects that it names."""

from dataclasses import replace

import pytest

from fixtures.generators.solver import boosting
from fixtures.generators.solver.expected_outputs import compute_expected_outputs
from fixtures.generators.solver.ordered import update_supporting_model
from fixtures.generators.solver.rounds import BoostingRound
from fixtures.generators.vectors.catalogue import ordered

MODES = {"plain", "ordered", "prefix"}


def parametrize_vectors(*id_prefixes):
    vectors = [vector for vector in ordered.VECTORS if vector.id.startswith(id_prefixes)]
    assert vectors
    return pytest.mark.parametrize("vector", vectors, ids=lambda vector: vector.id)


def compute_predictions(vector, **overrides):
    """Return the predictions, and fail unless they are unique and independent of conventions."""
    problem = vector.build_problem(vector.dataset, overrides)
    (output,) = compute_expected_outputs(problem, ("ordered_boosting",), 17, require_unique=True)
    assert output["when"] == {}
    return output["raw"]


@parametrize_vectors("ordered.doubling", "ordered.prefix-models")
def test_other_modes_change_predictions(vector):
    expected = compute_predictions(vector)
    for mode in MODES - {vector.parameters["mode"]}:
        assert compute_predictions(vector, mode=mode, split_score="l2") != expected, mode


@parametrize_vectors("ordered.doubling", "ordered.prefix-models")
def test_leakage_in_split_scoring_changes_predictions(vector, monkeypatch):
    def make_leaking_round(problem, X, scores, supporting_models, brancher):
        models = tuple(replace(model, body=range(model.tail.stop)) for model in supporting_models)
        return BoostingRound(problem, X, scores, models, brancher)

    expected = compute_predictions(vector)
    monkeypatch.setattr(boosting, "BoostingRound", make_leaking_round)
    assert compute_predictions(vector, split_score="l2") != expected


@parametrize_vectors("ordered.supporting-leaves")
@pytest.mark.parametrize("leaked_rows", ["tail", "all"])
def test_leakage_in_model_update_changes_predictions(vector, leaked_rows, monkeypatch):
    def update_model_with_leakage(model, *arguments):
        body = range(model.tail.stop if leaked_rows == "tail" else len(vector.dataset.y))
        updated = update_supporting_model(replace(model, body=body), *arguments)
        return replace(updated, body=model.body)

    expected = compute_predictions(vector)
    monkeypatch.setattr(boosting, "update_supporting_model", update_model_with_leakage)
    assert compute_predictions(vector, split_score="l2") != expected


@parametrize_vectors("ordered.l2-score", "ordered.cosine-score")
def test_l2_and_cosine_scores_produce_different_predictions(vector):
    l2_predictions = compute_predictions(vector, split_score="l2")
    assert l2_predictions != compute_predictions(vector, split_score="cosine")
