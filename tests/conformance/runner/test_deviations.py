"""Known deviations: accepted, shown, drafted, and an error once stale or malformed."""

import pytest

from boostcheck.errors import UsageError
from boostcheck.runner.deviations import read_deviations

ENTRY = """\
version = 1

[[deviation]]
cases = ["boosting.*"]
versions = ">=1,<2"
reason = "Le départ est perdu."
input = "x = 0 1, y = 10 12"
"""


@pytest.fixture
def write_deviations(tmp_path):
    def write_file(old="", new=""):
        path = tmp_path / "écarts.toml"
        path.write_text(ENTRY.replace(old, new), encoding="utf-8-sig", newline="\r\n")
        return path

    return write_file


def test_known_deviation_is_reported_and_is_not_a_pass(
    run_command, adapter_without_base_score, write_deviations
):
    outcome = run_command(adapter_without_base_score, "--deviations", write_deviations())
    assert outcome.status == 0
    assert "Le départ est perdu. (2 cases)" in outcome.text
    assert "1 of 4 pass, 2 known deviation" in outcome.text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (">=1,<2", "<1"),
        ("boosting.*", "boosting.start/small"),
        ("input", 'algorithms = ["adaboost"]\ninput'),
    ],
)
def test_entry_applies_only_to_its_versions_cases_and_algorithms(
    run_command, adapter_without_base_score, write_deviations, old, new
):
    outcome = run_command(adapter_without_base_score, "--deviations", write_deviations(old, new))
    assert outcome.status == 1
    assert outcome.verdicts["boosting.learning-rate/small"] == "fail"


def test_failure_names_the_entry_whose_versions_have_expired(
    run_command, adapter_without_base_score, write_deviations
):
    path = write_deviations(">=1,<2", ">=1,<1.2")
    outcome = run_command(adapter_without_base_score, "--deviations", path)
    message = f"{path}:3 lists this as a known deviation of versions >=1,<1.2, which exclude 1.2"
    assert outcome.status == 1
    assert f"2 failures: {message}" in outcome.text
    failures = [result for result in outcome.data["results"] if result["verdict"] == "fail"]
    assert all(message in failure["evidence"]["lines"][0] for failure in failures)


def test_stale_entry_fails_the_run(run_command, write_adapter, write_deviations):
    outcome = run_command(write_adapter(), "--deviations", write_deviations())
    assert outcome.status == 1
    assert "écarts.toml:3: boosting.* no longer fails" in outcome.text
    assert "delete this [[deviation]] entry" in outcome.text
    assert (
        "matches no case"
        in run_command(write_adapter(), "--deviations", write_deviations("boosting.*", "gone")).text
    )


def test_entry_with_deselected_cases_is_not_stale(run_command, write_adapter, write_deviations):
    assert (
        run_command(
            write_adapter(), "--deviations", write_deviations(), "--clause", "boosting.start"
        ).status
        == 0
    )


@pytest.mark.slow
@pytest.mark.usefixtures("enable_diagnosis")
def test_deviations_draft_lists_failures_without_overwriting(
    run_command, adapter_without_base_score, tmp_path
):
    assert run_command(adapter_without_base_score, "--draft-deviations", "draft.toml").status == 1
    entries = read_deviations(tmp_path / "draft.toml")
    assert [(entry.versions, "y = 10 12" in entry.input) for entry in entries] == [("==1.2", True)]
    assert len(entries[0].cases) == 2  # Failures with one likely cause share an entry.
    assert run_command(adapter_without_base_score, "--deviations", "draft.toml").status == 0
    assert run_command(adapter_without_base_score, "--draft-deviations", "draft.toml").status == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", ":1: version"),
        ('"boosting.*"]', '"boosting.*"]]', ":4: not valid TOML"),
        ('["boosting.*"]', '"boosting.*"', ":4: .*not of type 'array'"),
        (">=1,<2", "4.7", ":5: .*is not a version specifier"),
        ("Le départ est perdu.", "", ":6: .*reason"),
        ("reason", "raison", ":3: .*r[ae]i?a?son"),
        ("input", 'algorithms = ["adabost"]\ninput', ":7: .*Did you mean 'adaboost'"),
    ],
)
def test_parse_error_reports_file_and_line(write_deviations, old, new, message):
    with pytest.raises(UsageError, match=f"écarts.toml{message}"):
        read_deviations(write_deviations(old, new))
