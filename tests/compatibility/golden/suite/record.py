"""Record the golden files in this directory. It runs only under release 0.1.0, commit 552ce17:

    RELEASE_ENVIRONMENT/bin/python record.py

It uses that release's Python names. Never record the files again with a later release.
"""

import contextlib
import dataclasses
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

GOLDEN = Path(__file__).resolve().parent
INPUTS = GOLDEN / "inputs"


def write_json(name, document):
    (GOLDEN / name).write_text(json.dumps(document) + "\n", encoding="utf-8")


def record_reports():
    """Run each command of inputs/commands.json, saving failures and drafting deviations."""
    shutil.rmtree(GOLDEN / "failures", ignore_errors=True)
    (GOLDEN / "drafted-deviations.toml").unlink(missing_ok=True)
    for name, arguments in json.loads((INPUTS / "commands.json").read_bytes()).items():
        outputs = [f"--json={GOLDEN / name}", f"--save={GOLDEN / 'failures'}"]
        if name == "report-failing.json":
            outputs.append(f"--draft-deviations={GOLDEN / 'drafted-deviations.toml'}")
        subprocess.run([sys.executable, "-m", "boostcheck", "run", *arguments, *outputs])


def record_transcript():
    """Record every operation, model method and kind of error, one message on each line."""
    from boostcheck.subject import Subject

    from boostcheck.errors import Crashed, Refused
    from boostcheck.implementation import Implementation
    from boostcheck.protocol.transports import Subprocess

    lines = []

    class RecordingTransport(Subprocess):
        def exchange(self, line, timeout):
            reply = super().exchange(line, timeout)
            lines.extend([line + b"\n", reply])
            return reply

    with Implementation(RecordingTransport.python("protocol_adapter.py")) as implementation:
        model = Subject(implementation, "decision_tree").fit(
            [0, 1, float("nan")], [10, 12, 12], max_depth=1, sample_weight=[1, 2, 3]
        )
        model.raw([float("-inf"), float("inf")])
        model.staged([0])
        model.trees()
        model.attribute("non_finite_values")
        model.has("absent_attribute")
        for method in (model.labels, model.proba):
            with contextlib.suppress(Crashed, Refused):
                method([0])
        Subject(implementation, "average").call(values=[[1.0, 2.0], [3.0, 6.0]])
        for learner in ("mean", "size", "centre", "nearest", "memory", "least_squares", "column_0"):
            Subject(implementation, "bagging").fit([0, 2], [10, 12], learner=learner).raw([2, 4])
        implementation.release()
    (GOLDEN / "transcript.jsonl").write_bytes(b"".join(lines))


def record_vectors():
    """Copy the smallest vector that has each key of an answer, and what the release reads."""
    from boostcheck.vectors.store import Answer, all_vectors

    from boostcheck.paths import fixture_path
    from boostcheck.protocol.worker import encode

    paths = sorted(fixture_path("vectors").glob("*.json"))
    documents = [json.loads(path.read_bytes()) for path in paths]
    entries = [entry for document in documents for entry in document["vectors"]]
    entries.sort(key=lambda entry: len(json.dumps(entry)))
    selected = {}
    for text in [*(f'"{field.name}":' for field in dataclasses.fields(Answer)), "[null]"]:
        matches = [entry for entry in entries if text in json.dumps(entry)]
        selected |= {entry["id"]: entry for entry in matches[:1]}
    write_json("vectors.json", documents[0] | {"vectors": list(selected.values())})
    vectors = {vector.id: vector for vector in all_vectors()}
    write_json("vectors-as-read.json", [encode(vectors[vector_id]) for vector_id in selected])


def main():
    from boostcheck.running.deviations import read_deviations

    from boostcheck.paths import PACKAGE

    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        shutil.copytree(INPUTS, directory, dirs_exist_ok=True)
        record_reports()
        record_transcript()
        record_vectors()
        shutil.copy(GOLDEN / "drafted-deviations.toml", directory)
        names = ["deviations.toml", "drafted-deviations.toml"]
        entries = {name: [*map(dataclasses.asdict, read_deviations(Path(name)))] for name in names}
        write_json("deviations-as-read.json", entries)
        for path in GOLDEN.rglob("*.json*"):  # Tracebacks hold absolute paths.
            text = path.read_text(encoding="utf-8")
            for prefix in (directory, PACKAGE.parent, sys.prefix):
                text = text.replace(f"{prefix}/", "")
            path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
