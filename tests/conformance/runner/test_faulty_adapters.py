"""Faulty adapters get the correct verdict and a clear message, and never a pass."""

import math
import shlex
import sys

import pytest

from boostcheck.contract import FUNCTIONS
from boostcheck.errors import WorkerCrashError, WorkerTimeoutError
from boostcheck.protocol.client import DEFAULT_TIMEOUT, WorkerClient
from boostcheck.protocol.messages import read_reply

CASE = "boosting.start/small"
RAW_WORKER = """\
import sys
sys.stdin.readline()
print('{"id": 1, "result": {"protocol": 1, "functions": {"gradient_boosting": '
      '{"all_settings": true}}}}', flush=True)
sys.stdin.readline()
"""


@pytest.mark.parametrize(
    ("last_statements", "verdict", "message"),
    [
        ("1 / 0", "crash", "ZeroDivisionError: division by zero"),
        ("raise SystemExit(0)", "crash", "SystemExit: 0"),
        ("return None", "crash", "returned a NoneType"),
        ("raise ValueError('no')", "fail", "valid input was rejected: ValueError: no"),
        ("return lambda rows: np.full(len(rows), np.nan)", "fail", "contains NaN"),
        ("return lambda rows: model.predict(rows)[:1]", "fail", "shape (1,); expected (2,)"),
        ("return lambda rows: model.predict(rows)[None]", "fail", "shape (1, 2); expected (2,)"),
        ("return lambda rows: np.ones((2, 2))", "fail", "shape (2, 2); expected (2,)"),
        ("return lambda rows: ['10', '12']", "fail", "not an array of numbers"),
        ("return lambda rows: [[1], [1, 2]]", "fail", "unequal length"),
    ],
)
def test_error_or_malformed_output_maps_to_expected_verdict(
    run_command, write_adapter, last_statements, verdict, message
):
    outcome = run_command(write_adapter(last_statements), "--case", CASE)
    assert (outcome.status, outcome.verdicts) == (1, {CASE: verdict})
    assert message in outcome.text


def test_column_vector_is_read_as_one_score_per_row(run_command, write_adapter):
    outcome = run_command(
        write_adapter("return lambda rows: model.predict(rows)[:, None]"), "--case", CASE
    )
    assert (outcome.status, outcome.verdicts) == (0, {CASE: "pass"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("action", "verdict", "message"),
    [
        ("resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()", "crash", "signal 6"),
        ("os._exit(0)", "crash", "exited with status 0"),
        ("time.sleep(600)", "time-out", "no reply within the timeout of 1 s"),
        ("while True: print('x' * 9999); time.sleep(0.001)", "time-out", "last lines of"),
        ("while True: os.write(2, b'x' * 9999); time.sleep(0.001)", "time-out", "last lines of"),
    ],
)
def test_run_continues_after_worker_failure(run_command, write_adapter, action, verdict, message):
    last_statements = (
        f"import os, resource, time\nif learning_rate == 1:\n    {action}\nreturn model"
    )
    timeout = 1 if verdict == "time-out" else 60
    outcome = run_command(
        write_adapter(last_statements),
        "--clause",
        "boosting",
        "--time-limit",
        timeout,
        in_process=False,
    )
    assert outcome.status == 1
    assert outcome.verdicts == {CASE: verdict, "boosting.learning-rate/small": "pass"}
    assert message in outcome.text
    assert len(outcome.text) < 3000


def test_adapter_io_does_not_corrupt_the_protocol(run_command, write_adapter):
    source = """
        import os, sys
        os.write(1, b'{"id": 2, "result": 0}\\n')
        print("x" * 1_000_000)
        sys.stdin.read()
        return model
    """
    assert run_command(write_adapter(source), in_process=False).status == 0


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ('print(\'{"id": 2, "resu\')', "invalid JSON"),
        ("print('[' * 100_000)", "nesting depth exceeds 32"),
        ('print(\'{"id": 7, "result": 0}\')', 'different "id"'),
        ('print(\'{"id": 2, "result": 0}\')', 'in "methods"'),
        ("while True: sys.stdout.write('x' * 2**20)", "exceeds 64 MiB"),
    ],
)
def test_protocol_violation_is_a_crash(run_command, action, message):
    command = shlex.join([sys.executable, "-S", "-c", RAW_WORKER + action])
    outcome = run_command(
        "--command", command, "--case", CASE, "--time-limit", 60, in_process=False
    )
    assert (outcome.status, outcome.verdicts) == (1, {CASE: "crash"})
    assert message in outcome.text


class FailingTransport:
    """A transport that raises `error` for each request that contains `request_marker`."""

    packs_arrays = False

    def __init__(self, error, request_marker=b"fit"):
        self.error, self.request_marker, self.total_timeout = error, request_marker, 0

    def exchange_line(self, line, timeout):
        if self.request_marker in line and b"hello" not in line:
            self.total_timeout += timeout
            raise self.error("injected")
        return line.partition(b",")[0] + b',"result":0}'

    def stop_worker(self):
        pass


@pytest.mark.parametrize(
    ("error", "max_total_timeout"),
    [(WorkerTimeoutError, 35), (WorkerCrashError, 30 * DEFAULT_TIMEOUT)],
)
def test_failure_limits_bound_the_total_timeout(error, max_total_timeout):
    client = WorkerClient(transport := FailingTransport(error))
    for name in FUNCTIONS:
        for _ in range(50):
            with pytest.raises(error):
                client.send_request(name, {"op": "fit"})
    assert transport.total_timeout <= max_total_timeout


def test_intermittent_timeouts_reach_the_timeout_limit():
    client = WorkerClient(FailingTransport(WorkerTimeoutError))
    for _ in range(5):
        assert client.send_request("adaboost", {"op": "call"}) == 0
        with pytest.raises(WorkerTimeoutError, match="injected"):
            client.send_request("adaboost", {"op": "fit"})
    with pytest.raises(WorkerTimeoutError, match="limit of 5 timeouts"):
        client.send_request("adaboost", {"op": "call"})


def test_failure_limit_applies_per_algorithm():
    client = WorkerClient(FailingTransport(WorkerTimeoutError, b"adaboost"))
    for message in ["injected"] * 3 + ["limit of 3 consecutive timeouts"] * 3:
        with pytest.raises(WorkerTimeoutError, match=message):
            client.send_request("adaboost", {"op": "fit", "function": "adaboost"})
    assert client.send_request("gradient_boosting", {"op": "fit"}) == 0


@pytest.mark.parametrize("in_process", [True, pytest.param(False, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("number", "message"),
    [
        ("10**400", "NaN or infinity"),
        ("-10**5000", "NaN or infinity"),
        ("10**30", "actual    1e+30"),
    ],
)
def test_overflowing_integer_output_fails_the_case(
    run_command, write_adapter, number, message, in_process
):
    path = write_adapter(f"return lambda rows: [{number}, 12]")
    outcome = run_command(
        path, "--case", CASE, "--html=r.html", "--junit=r.xml", in_process=in_process
    )
    assert (outcome.status, outcome.verdicts) == (1, {CASE: "fail"})
    assert message in outcome.text


@pytest.mark.parametrize(
    ("literal", "expected"),
    [
        ("1" + "0" * 400, math.inf),
        ("-1" + "0" * 5000, -math.inf),
        ("1e999", math.inf),
        ("1" + "0" * 20, 1e20),
        (str(2**64 - 1), 2**64 - 1),
        (str(-(2**63)), -(2**63)),
    ],
    ids=lambda value: str(value)[:24],
)
def test_integer_beyond_64_bits_in_a_reply_is_read_as_float64(literal, expected):
    actual = read_reply(f'{{"id": 1, "result": {literal}}}'.encode(), 1)["result"]
    assert (actual, type(actual)) == (expected, type(expected))


@pytest.mark.parametrize("number_type", ["np.longdouble", "np.float16", "Decimal", "Fraction"])
def test_non_float_numeric_types_are_read_as_float64(run_command, write_adapter, number_type):
    path = write_adapter(f"""
        from decimal import Decimal
        from fractions import Fraction
        return lambda rows: np.array([{number_type}(10), {number_type}(12)])
    """)
    assert run_command(path, "--case", CASE).verdicts == {CASE: "pass"}


def test_markup_and_control_characters_are_escaped(run_command, write_adapter, tmp_path):
    text = r"[/bold]<script>alert(1)</script>\x1b[2J\x9b\u202e\ud800:smile:"
    outcome = run_command(
        write_adapter(f"raise RuntimeError('{text}')"), "--html", "r.html", "--junit", "r.xml"
    )
    assert f"RuntimeError: {text}" in outcome.text
    for name in ("r.html", "r.xml"):
        report_text = (tmp_path / name).read_text(encoding="utf-8")
        assert r"&lt;script&gt;alert(1)&lt;/script&gt;\x1b[2J" in report_text
        assert "<script" not in report_text
        assert "\x1b" not in report_text + outcome.text
