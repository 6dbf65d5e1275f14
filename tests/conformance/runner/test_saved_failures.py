"""Save failures with --save, and run them again with --replay."""

import json

BASE_SCORE_CASE = "boosting.start/small"
LEARNING_RATE_CASE = "boosting.learning-rate/small"
EXPLORATORY_CASE = "tree.leaf-value/small-search"


def test_saved_failures_reproduce_until_adapter_is_fixed(
    run_command, write_adapter, adapter_without_base_score, tmp_path
):
    run_command(adapter_without_base_score, "--explore", "--save", "échecs")
    failure_path = next((tmp_path / "échecs").glob("tree.leaf-value*"))
    assert json.loads(failure_path.read_bytes())["evidence"]["calls"][-1]["arguments"]["y"] == [1]
    failure_path.write_bytes(b"\xef\xbb\xbf" + failure_path.read_bytes().replace(b"\n", b"\r\n"))
    outcome = run_command(adapter_without_base_score, "--replay", "échecs")
    assert outcome.verdicts == {
        BASE_SCORE_CASE: "fail",
        LEARNING_RATE_CASE: "fail",
        EXPLORATORY_CASE: "fail",
    }
    assert run_command(write_adapter(), "--replay", failure_path).verdicts == {
        EXPLORATORY_CASE: "pass"
    }
    failure_path.write_text('{\n"version": 1,\noops')
    assert (
        f"{failure_path}:3: not a saved failure"
        in run_command(write_adapter(), "--replay", failure_path).text
    )


def test_exploratory_case_replays_the_saved_input_first(
    run_command, write_adapter, adapter_without_base_score, tmp_path
):
    run_command(adapter_without_base_score, "--case", EXPLORATORY_CASE, "--save", "saved")
    path = next((tmp_path / "saved").iterdir())
    saved = json.loads(path.read_bytes())
    call = saved["evidence"]["calls"][-1]
    call["arguments"]["y"] = [0.125]  # Hypothesis draws only integers.
    saved["evidence"]["calls"] = [call]
    path.write_text(json.dumps(saved))
    adapter_path = write_adapter("return (lambda rows: [0.0]) if y[0] == 0.125 else model")
    assert run_command(adapter_path, "--replay", path).verdicts == {EXPLORATORY_CASE: "fail"}
