"""Record the golden model files, or a deliberate correction of a fit.

    python -m tests.compatibility.record_models correct "REASON" FIT_ID_PATTERN...

records today's outputs of each matching fit that differs from its expected outputs, in
golden/corrections/, and lists the fit in corrections.toml.

    python -m tests.compatibility.record_models release

must run with release 0.1.0 installed. It adds missing recordings and replaces none.
"""

import argparse
import fnmatch
import json
import pickle
import platform
from importlib.metadata import version

import boostref
from tests.compatibility import outputs
from tests.compatibility.fits import FITS
from tests.compatibility.stored_models import make_stored_queries, train_stored_models

RELEASE = "0.1.0"
RELEASE_COMMIT = "552ce17"
ALL_PROTOCOL_MODELS = ("labels-", "frame", "estimator", "stacking-nested", "bagging-out-of-bag")


def write_entries(path, entries):
    """Write a JSON object with one line for each entry."""
    lines = [
        f"{json.dumps(key)}:{json.dumps(value, separators=(',', ':'))}"
        for key, value in entries.items()
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def add_entry(path, key, value):
    origin = {"release": RELEASE, "commit": RELEASE_COMMIT, "python": platform.python_version()}
    entries = outputs.read_json(path) if path.exists() else {"origin": origin}
    entries.setdefault(key, value)
    write_entries(path, entries)


def add_file(path, content):
    path.parent.mkdir(exist_ok=True)
    if not path.exists():
        path.write_bytes(content)


def record_release():
    if hasattr(boostref, "__version__") or version("boostspec") != RELEASE:
        raise SystemExit(f"only release {RELEASE} (commit {RELEASE_COMMIT}) may record these files")
    for fit_id, fit in FITS.items():
        add_entry(outputs.get_recording_path(fit.algorithm), fit_id, outputs.collect_outputs(fit))
    for index, (name, model) in enumerate(train_stored_models()):
        if not any(outputs.GOLDEN_DIRECTORY.glob(f"pickles/{name}.?.pickle")):
            record_stored_model(name, model, protocol=2 + index % 4)


def record_stored_model(name, model, protocol):
    directory = outputs.GOLDEN_DIRECTORY
    expected = outputs.collect_predictions(
        getattr(model, "model_", model), make_stored_queries(name)
    )
    add_entry(directory / "stored-predictions.json", name, expected)
    for number in {0, 2, 5, protocol} if name.startswith(ALL_PROTOCOL_MODELS) else {protocol}:
        add_file(directory / "pickles" / f"{name}.{number}.pickle", pickle.dumps(model, number))
    try:
        text = boostref.to_json(model)
    except TypeError:
        return  # The release has no JSON form for this model.
    if name not in ("labels-zoneinfo", "frame-times"):  # The release saved only the UTC offset.
        add_file(directory / "models" / f"{name}.json", text.encode())


def record_corrections(reason, patterns):
    corrections = outputs.read_corrections()
    for pattern in patterns:
        if not (fit_ids := fnmatch.filter(FITS, pattern)):
            raise SystemExit(f"no fit id matches {pattern!r}")
        for fit_id in fit_ids:
            actual = outputs.collect_outputs(FITS[fit_id])
            if not any(outputs.find_differences(actual, outputs.read_expected_outputs(fit_id))):
                continue
            write_entries(outputs.get_correction_path(fit_id), actual)
            reasons = corrections.setdefault(fit_id, [])
            if reason not in reasons:
                reasons.append(reason)
            print(f"corrected {fit_id}")
    header = outputs.CORRECTIONS_TABLE.read_text(encoding="utf-8").splitlines()[0]
    lines = [f"{json.dumps(key)} = {json.dumps(corrections[key])}" for key in sorted(corrections)]
    outputs.CORRECTIONS_TABLE.write_text("\n".join([header, *lines, ""]), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("release")
    correct = commands.add_parser("correct")
    correct.add_argument("reason")
    correct.add_argument("patterns", nargs="+", metavar="FIT_ID_PATTERN")
    arguments = parser.parse_args()
    if arguments.command == "release":
        record_release()
    else:
        record_corrections(arguments.reason, arguments.patterns)


if __name__ == "__main__":
    main()
