"""An error in an adapter's export_trees is the adapter's, and the cases use predictions instead."""

from types import SimpleNamespace

import pytest

import boostref
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.target import Target
from boostcheck.runner.collection import collect_cases
from boostcheck.runner.execution import run_case
from boostcheck.runner.results import Verdict

REPLAY_CASE = "loss.binary-log-loss/replay-two-classes"
EXPORT_CASE = "tree.prediction/exported-trees"
OUT_OF_RANGE_SPLIT = {"feature": 99, "threshold": 0.0, "left": 1, "right": 2}
FAULTY_EXPORTS = {
    "KeyError": lambda: {}["trees"],
    "ValueError": lambda: int("leaf"),
    "not JSON serializable": object,
    "is malformed": lambda: {"start": [0.0], "rounds": [[[{"leaf": 1}]]]},
    "feature 99": lambda: {
        "start": [0.0],
        "rounds": [[[OUT_OF_RANGE_SPLIT, {"value": 0}, {"value": 1}]]],
    },
}


def run_cases(implementation, *case_ids):
    cases = collect_cases()
    with implementation:
        return [
            run_case(cases[case_id], Estimator(implementation, "gradient_boosting"))
            for case_id in case_ids
        ]


def make_implementation(export_trees, extra_depth=0):
    def gradient_boosting(X, y, *, loss, n_estimators, max_depth, learning_rate):
        params = {"loss": loss, "n_estimators": n_estimators, "learning_rate": learning_rate}
        model = boostref.gradient_boosting(X, y, max_depth=max_depth + extra_depth, **params)
        return SimpleNamespace(predict_raw=model.predict_raw, export_trees=export_trees)

    return Implementation.from_adapter(SimpleNamespace(gradient_boosting=gradient_boosting))


@pytest.mark.parametrize("message", FAULTY_EXPORTS)
def test_case_falls_back_to_predictions(message):
    implementation = make_implementation(FAULTY_EXPORTS[message])
    replay, export = run_cases(implementation, REPLAY_CASE, EXPORT_CASE)
    assert (replay.verdict, export.verdict) == (Verdict.PASS, Verdict.UNSUPPORTED)
    assert message in replay.adapter_error


def test_incorrect_predictions_still_fail():
    (result,) = run_cases(make_implementation(FAULTY_EXPORTS["KeyError"], 1), REPLAY_CASE)
    assert result.verdict is Verdict.FAIL
    assert "KeyError" not in result.message


def test_export_that_ends_the_worker_is_not_called_again(write_adapter):
    path = write_adapter(
        "import os, types\n"
        "return types.SimpleNamespace(predict_raw=model.predict_raw, export_trees=os.abort)"
    )
    case_id = "tree.prediction/one-row"
    first, second = run_cases(Target(path).start_implementation(), case_id, case_id)
    assert (first.verdict, second.verdict) == (Verdict.PASS, Verdict.PASS)
    assert not second.adapter_error
    assert "killed by signal" in first.adapter_error


def test_reports_show_the_error_once(run_command, write_adapter, tmp_path, monkeypatch):
    # The small suite's cases do not export, so every fit triggers an export here.
    fit = Estimator.fit

    def fit_and_export(*arguments, **params):
        model = fit(*arguments, **params)
        model.has_output("trees")
        return model

    monkeypatch.setattr(Estimator, "fit", fit_and_export)
    path = write_adapter(
        "from types import SimpleNamespace\n"
        "return SimpleNamespace(predict_raw=model.predict_raw, export_trees=lambda: 1 / 0)"
    )
    outcome = run_command(path, "--html", "report.html", "--junit", "report.xml")
    assert outcome.status == 2
    assert set(outcome.verdicts.values()) == {"pass", "unsupported"}
    assert sum(bool(result["adapter_error"]) for result in outcome.data["results"]) > 1
    reports = [(tmp_path / name).read_text() for name in ("report.html", "report.xml")]
    for text in (outcome.text, *reports):
        assert text.count("ZeroDivisionError") == 1
        assert "not a verdict on the library" in text
