"""`boostcheck diff`."""

import json
from pathlib import Path

import pytest

from boostcheck import cli

COMPATIBILITY_DIRECTORY = Path(__file__).parents[2] / "compatibility"
DEVIATIONS = (
    'version = 1\ndeviation = [{cases=["boosting.*"], versions="*", reason="r", input="i"}]'
)


@pytest.fixture
def write_report(run_command, write_adapter, tmp_path):
    """Return a function that runs an adapter, and keeps its report under a name."""

    def run_adapter(name, last_statements, *arguments):
        run_command(write_adapter(last_statements), *arguments)
        return (tmp_path / "report.json").rename(tmp_path / f"{name}.json")

    return run_adapter


@pytest.fixture
def run_diff(capsys):
    def invoke_cli(*paths):
        return cli.main(["diff", *map(str, paths)]), "".join(capsys.readouterr())

    return invoke_cli


def shift_scores(offset):
    return f"return lambda rows: model.predict_raw(rows) + {offset}"


def test_regression_shows_input_and_output_and_reverses_to_a_fix(write_report, run_diff):
    correct, shifted = write_report("old", "return model"), write_report("new", shift_scores(3))
    status, text = run_diff(correct, shifted)
    assert status == 1
    assert "boosting.start/small [gradient_boosting]: pass -> fail\n    x = 0 1   y = 10 12" in text
    assert "actual    13  15" in text
    status, text = run_diff(shifted, correct)
    assert (status, "0 regressions, 2 fixed" in text) == (0, True)
    assert "0 regressions, 0 fixed, 0 other changes" in run_diff(shifted, shifted)[1]


def test_known_deviation_hides_no_regression(write_report, run_diff, tmp_path):
    (tmp_path / "known.toml").write_text(DEVIATIONS)
    correct = write_report("old", "return model")
    status, text = run_diff(
        correct, write_report("new", shift_scores(3), "--deviations=known.toml")
    )
    assert (status, "pass -> known deviation" in text) == (1, True)


def test_different_error_and_lost_coverage_are_listed(write_report, run_diff):
    old = write_report("old", shift_scores(3))
    status, text = run_diff(old, write_report("new", shift_scores(4), "--clause=boosting.start"))
    assert status == 0
    assert "actual in the old report: 13 15" in text
    assert "No longer tested, core: 2" in text


def test_changed_convention_is_listed_as_text(write_report, run_diff):
    paths = write_report("old", "return model"), write_report("new", "return model")
    for path, option in zip(paths, ["midpoint", "\x1b[31mlower"]):
        conventions = {"conventions": {"gradient_boosting": {"threshold": option}}}
        path.write_text(json.dumps(json.loads(path.read_text()) | conventions))
    status, text = run_diff(*paths)
    assert (status, "\x1b" in text) == (0, False)
    assert "threshold: midpoint -> " in text
    assert "1 changed convention" in text


@pytest.mark.parametrize("content", ["", "[]", "{", '{"version": 2}', None])
def test_unreadable_report_exits_2_with_its_name(write_report, run_diff, tmp_path, content):
    if content is not None:
        (tmp_path / "bad.json").write_text(content)
    status, text = run_diff(write_report("old", "return model"), tmp_path / "bad.json")
    assert (status, "bad.json" in text) == (2, True)


def test_reports_without_a_common_case_exit_2(write_report, run_diff):
    old = write_report("old", "return model", "--clause=boosting.start")
    assert run_diff(old, write_report("new", "return model", "--clause=tree"))[0] == 2


def test_report_of_release_0_1_0_is_read(run_diff):
    paths = list(COMPATIBILITY_DIRECTORY.rglob("report*.json"))
    assert paths
    for path in paths:
        assert run_diff(path, path)[0] == 0
