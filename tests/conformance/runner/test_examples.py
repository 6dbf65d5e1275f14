"""The example adapters pass the real suite, and both kinds of worker conform to the schema."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from boostcheck.contract.schemas import SchemaError, validate_schema
from boostcheck.implementation.connection import Implementation
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.protocol.transports import InProcessTransport, SubprocessTransport

EXAMPLES = Path(__file__).parents[3] / "conformance" / "examples"
NODE_COMMAND = ["node", str(EXAMPLES / "worker.mjs")]
requires_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")


@pytest.mark.slow
@pytest.mark.parametrize(
    "target",
    [
        [str(EXAMPLES / "adapter.py")],
        pytest.param(["--command", shlex.join(NODE_COMMAND)], marks=requires_node),
    ],
    ids=["python", "javascript"],
)
def test_example_adapter_passes(target, tmp_path):
    command = [sys.executable, "-m", "boostcheck", "run", *target, "--json", "out.json"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    report = json.loads((tmp_path / "out.json").read_bytes())
    for algorithm in report["implementation"]["offers"]:
        assert report["counts"][algorithm]["pass"] >= 20


@pytest.mark.parametrize("language", ["python", pytest.param("javascript", marks=requires_node)])
def test_protocol_messages_match_the_schema(language, monkeypatch):
    transport = (
        InProcessTransport("boostref")
        if language == "python"
        else SubprocessTransport(NODE_COMMAND)
    )
    exchange, results = transport.exchange_line, []

    def validate_message_exchange(line, timeout):
        validate_schema(json.loads(line), "protocol", "request")
        reply = exchange(line, timeout)
        validate_schema(json.loads(reply), "protocol")
        results.append(json.loads(reply).get("result"))
        return reply

    monkeypatch.setattr(transport, "exchange_line", validate_message_exchange)
    with Implementation(transport) as implementation:
        estimator = create_probed_estimator(implementation, "newton_boosting")
        assert estimator.capabilities.is_probed
        del results[1:]  # The replies to the probes, which follow the description.
        model = estimator.fit([0, 1], [10, 12])
        model.export_trees()
        assert model.predict_raw([float("-inf"), float("inf")]).tolist() == [10, 12]
        assert not model.has_output("no_such_attribute")
        implementation.release_models()
    for result, definition_name in zip(results, ["description", "fitted", "trees"]):
        validate_schema(result, "protocol", definition_name)
    with pytest.raises(SchemaError):
        validate_schema({"id": 1, "op": "fit"}, "protocol")
