"""boostcheck's version-1 formats, against files that release 0.1.0 wrote; see golden/suite/."""

import json
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from boostcheck.contract.schemas import SchemaError, load_schema, validate_schema
from boostcheck.errors import InputRejectedError, WorkerCrashError
from boostcheck.implementation.connection import Implementation
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.protocol.transports import SubprocessTransport
from boostcheck.protocol.worker import encode_value
from boostcheck.runner.deviations import read_deviations
from boostcheck.runner.results import CaseResult, Verdict
from boostcheck.runner.saved_failures import read_failures, save_failure
from boostcheck.vectors.loading import read_vectors

GOLDEN = Path(__file__).parent / "golden" / "suite"
INPUTS = GOLDEN / "inputs"
REPORTS = ["report-passing.json", "report-failing.json"]
FAILURES = sorted((GOLDEN / "failures").iterdir())
TRANSCRIPT = [json.loads(line) for line in (GOLDEN / "transcript.jsonl").read_bytes().splitlines()]
REQUESTS, REPLIES = TRANSCRIPT[::2], TRANSCRIPT[1::2]
# The keys of these objects are data, such as parameter names, and not part of the format.
DATA_OBJECTS = {"settings", "conventions", "unlocks"}


def read_json(path):
    return json.loads(path.read_bytes())


def read_as_float64(path):
    """Return a file's text as it is written today: an integer beyond float64 is infinite."""
    return path.read_text(encoding="utf-8").replace(str(10**400), '"Infinity"')


def list_key_paths(value, prefix=()):
    if isinstance(value, list):
        return {path for item in value for path in list_key_paths(item, prefix)}
    paths = {prefix}
    if isinstance(value, dict) and not DATA_OBJECTS.intersection(prefix):
        for key, item in value.items():
            paths |= list_key_paths(item, (*prefix, key))
    return paths


@pytest.fixture(scope="module")
def current_outputs(tmp_path_factory):
    """Repeat the recorded commands, and return the directory that holds their outputs."""
    directory = tmp_path_factory.mktemp("outputs")
    shutil.copytree(INPUTS, directory, dirs_exist_ok=True)
    for name, arguments in read_json(INPUTS / "commands.json").items():
        outputs = [f"--json={name}", "--save=failures", f"--draft-deviations={name}.toml"]
        command = [sys.executable, "-m", "boostcheck", "run", *arguments, *outputs]
        process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
        assert process.returncode == read_json(GOLDEN / name)["exit_status"], process.stderr
    return directory


@pytest.mark.parametrize("name", REPORTS)
def test_golden_report_is_valid_and_its_results_round_trip(name):
    report = read_json(GOLDEN / name)
    validate_schema(report, "report")
    actual = [CaseResult.from_json(entry).to_json() for entry in report["results"]]
    assert not any(entry["verifies_predictions"] for entry in actual)
    expected = json.loads(read_as_float64(GOLDEN / name))["results"]
    assert [{key: entry[key] for key in expected[0]} for entry in actual] == expected


def test_golden_report_and_schema_have_every_verdict():
    verdicts = {verdict.value for verdict in Verdict}
    results = read_json(GOLDEN / "report-failing.json")["results"]
    assert {entry["verdict"] for entry in results} == verdicts
    result_schema = load_schema("report")["$defs"]["result"]
    assert set(result_schema["properties"]["verdict"]["enum"]) == verdicts


def test_report_schema_rejects_a_renamed_key():
    report = read_json(GOLDEN / "report-passing.json")
    report["results"][0]["duration"] = report["results"][0].pop("seconds")
    with pytest.raises(SchemaError, match=r"results\.0"):
        validate_schema(report, "report")


def test_report_and_failure_schemas_have_equal_definitions():
    assert load_schema("saved-failure")["$defs"].items() <= load_schema("report")["$defs"].items()


@pytest.mark.parametrize("name", REPORTS)
def test_current_report_is_valid_and_has_the_golden_keys(current_outputs, name):
    actual, expected = read_json(current_outputs / name), read_json(GOLDEN / name)
    validate_schema(actual, "report")
    assert list_key_paths(actual) >= list_key_paths(expected)  # A release may add keys.
    for key in ("version", "implementation", "profile", "deviations"):
        assert actual[key] == expected[key]
    for message, golden_message in zip(actual["stale"], expected["stale"], strict=True):
        assert message.startswith(golden_message)


@pytest.mark.parametrize("path", FAILURES, ids=lambda path: path.name)
def test_saved_failure_round_trip_preserves_filename_and_keys(path, current_outputs, tmp_path):
    [((case_id, algorithm), details)] = read_failures([path]).items()
    result = CaseResult(case_id, algorithm, [], Verdict.FAIL, details=details)
    assert save_failure(result, tmp_path).read_text(encoding="utf-8") == read_as_float64(path)
    current = read_json(current_outputs / "failures" / path.name)
    assert list_key_paths(current) >= list_key_paths(read_json(path))


def test_saved_failure_fields_match_json_values():
    [path] = GOLDEN.glob("failures/boosting.additive*")
    [details] = read_failures([path]).values()
    stored = read_json(path)["evidence"]
    assert details.expected == stored["expected"] != details.actual == stored["got"]
    X = details.calls[-1].arguments["X"]
    assert (X.dtype, X.tolist()) == (np.float64, stored["calls"][-1]["arguments"]["X"])


@pytest.mark.parametrize("path", [INPUTS / "deviations.toml", GOLDEN / "drafted-deviations.toml"])
def test_deviation_file_parses_to_golden_entries(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    entries = [deviation.to_json() for deviation in read_deviations(Path(path.name))]
    assert entries == read_json(GOLDEN / "deviations-as-read.json")[path.name]


def test_deviation_draft_has_the_golden_keys(current_outputs):
    actual = tomllib.loads((current_outputs / "report-failing.json.toml").read_text("utf-8"))
    expected = tomllib.loads((GOLDEN / "drafted-deviations.toml").read_text("utf-8"))
    assert list_key_paths(actual) == list_key_paths(expected)


def format_expected_output(answer):
    return {
        "when": answer.when,
        "margin": answer.margin,
        "raw": answer.raw,
        "start": answer.base_scores,
        "rounds": answer.rounds,
        "scales": answer.scales,
        "refused": answer.is_rejected,
        "open": answer.undetermined_reason,
    }


def format_vector(vector):
    variants = [
        {
            "changes": variant.changes,
            "algorithms": variant.algorithms,
            "answers": [format_expected_output(answer) for answer in variant.outputs],
        }
        for variant in vector.variants
    ]
    return {
        "id": vector.id,
        "finds": vector.description,
        "clauses": vector.clauses,
        "probes": vector.probes,
        "float64": vector.float64,
        "X": vector.X,
        "y": vector.y,
        "settings": vector.params,
        "queries": vector.queries,
        "variants": variants,
    }


def test_vectors_match_golden_values():
    actual = [format_vector(vector) for vector in read_vectors(GOLDEN / "vectors.json")]
    assert encode_value(actual) == read_json(GOLDEN / "vectors-as-read.json")


def test_transcript_is_valid_and_has_every_message():
    for message in TRANSCRIPT:
        validate_schema(message, "protocol")
    assert {request["op"] for request in REQUESTS} == {"hello", "fit", "ask", "call", "release"}
    error_kinds = {reply["error"]["kind"] for reply in REPLIES if "error" in reply}
    assert error_kinds == {"unsupported", "refused", "crash"}


def test_worker_sends_golden_responses(monkeypatch):
    monkeypatch.chdir(INPUTS)
    transport = SubprocessTransport.for_adapter("protocol_adapter.py")
    try:
        replies = [
            transport.exchange_line(json.dumps(request).encode(), 60) for request in REQUESTS
        ]
    finally:
        transport.stop_worker()
    directory_prefix = f"{INPUTS.resolve()}/"  # Tracebacks hold absolute paths.
    assert [json.loads(line.decode().replace(directory_prefix, "")) for line in replies] == REPLIES


class TranscriptTransport:
    """Replies from the transcript, and records the requests."""

    packs_arrays = False

    def __init__(self):
        self.requests = []

    def exchange_line(self, line, timeout):
        self.requests.append(json.loads(line))
        return json.dumps(REPLIES[len(self.requests) - 1]).encode()

    def stop_worker(self):
        pass


def test_client_sends_golden_requests_and_parses_responses():
    transport = TranscriptTransport()
    implementation = Implementation(transport)
    model = create_probed_estimator(implementation, "decision_tree").fit(
        [0, 1, np.nan], [10, 12, 12], max_depth=1, sample_weight=[1, 2, 3]
    )
    assert model.predict_raw([-np.inf, np.inf]).tolist() == [10, 12]
    assert model.predict_staged([0])[0].tolist() == [10]
    assert model.export_trees()["start"] == [0]
    np.testing.assert_equal(model.get_attribute("non_finite_values"), [np.nan, np.inf, -np.inf])
    assert not model.has_output("absent_attribute")
    with pytest.raises(InputRejectedError):
        model.predict_labels([0])
    with pytest.raises(WorkerCrashError):
        model.predict_proba([0])
    assert create_probed_estimator(implementation, "average").call_component(
        values=[[1.0, 2.0], [3.0, 6.0]]
    ) == [2, 4]
    for learner in ("mean", "size", "centre", "nearest", "memory", "least_squares", "column_0"):
        create_probed_estimator(implementation, "bagging").fit(
            [0, 2], [10, 12], learner=learner
        ).predict_raw([2, 4])
    implementation.release_models()

    hello, *other_requests = transport.requests
    assert other_requests == REQUESTS[1:]
    assert hello["functions"].items() >= REQUESTS[0]["functions"].items()
    assert hello | {"functions": None} == REQUESTS[0] | {"functions": None}
