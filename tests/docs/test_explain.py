"""`boostcheck explain` shows clauses, cases and worked examples, and suggests similar names."""

import pytest

from boostcheck.clauses import get_clause_index
from boostcheck.cli import main
from boostcheck.cli.explain import format_explanation
from boostcheck.runner.collection import collect_cases
from boostcheck.worked import load_worked_examples


def test_clause_explanation_has_text_location_code_and_cases():
    text = format_explanation("adaboost.alpha")
    assert "alpha = ln((1 - e) / e) / 2" in text
    assert f"{get_clause_index()['adaboost.alpha'].location}, in compute_estimator_weight" in text
    assert "def compute_estimator_weight(error: float)" in text
    assert "adaboost.alpha/worked-scores" in text


def test_case_explanation_has_description_and_input():
    text = format_explanation("boosting.rounds/worked-residuals")
    assert "finds: A round that is not fitted to the residuals." in text
    assert "y = 14 30 34 2 50" in text
    assert "raw at 1 2 3 4 5 returns 14 29 29 14 44" in text
    assert text.endswith("boostcheck run ADAPTER --case boosting.rounds/worked-residuals")


def test_worked_example_explanation_has_errata():
    text = format_explanation("adaboost")
    assert "alpha = ln((1 - 0.18182) / 0.18182) / 2 = 0.7520386984" in text
    assert "printed 0.06484 0.06484 0.06484; exact 0.1019 0.1019 0.1019" in text
    assert "2.5, 8.5, 5.5 or 8.5, 2.5, 5.5" in text
    assert "stump: -1.0703 if x <= 6.5, else 1.6055; squared error 1.9300" in format_explanation(
        "gbdt"
    )


def test_worked_example_is_computed_by_the_reference(monkeypatch):
    monkeypatch.setattr("boostref.algorithms.adaboost.compute_estimator_weight", lambda error: 0.25)
    assert "/ 2 = 0.2500000000" in format_explanation("adaboost")


def test_explain_without_argument_lists_clauses_and_examples(capsys):
    assert main(["explain"]) == 0
    assert {*get_clause_index(), *load_worked_examples()} <= set(capsys.readouterr().out.split())


@pytest.mark.parametrize("name", ["newton.leaf-valeu", "leaf-value"])
def test_unknown_name_prints_suggestions(name, capsys):
    assert main(["explain", name]) == 2
    assert "newton.leaf-value" in capsys.readouterr().err


@pytest.mark.slow
def test_explain_formats_one_case_of_every_clause():
    for case in {case.clauses[0]: case for case in collect_cases().values()}.values():
        assert f"--case {case.id}" in format_explanation(case.id)
