"""`python -m boostref.migrate` converts the pickles of release 0.1.0, and executes nothing."""

import os
import pickle
import random
import subprocess
import sys

import pytest

import boostref
from boostref.migrate.__main__ import main
from boostref.migrate.conversion import convert_to_json
from boostref.migrate.unpickling import read_records
from tests.compatibility.outputs import (
    GOLDEN_DIRECTORY,
    collect_predictions,
    find_differences,
    read_json,
)
from tests.compatibility.stored_models import make_stored_queries

FUZZ_ITERATIONS = 1000
EXPECTED = read_json(GOLDEN_DIRECTORY / "stored-predictions.json")
PICKLE_PATHS = sorted(GOLDEN_DIRECTORY.glob("pickles/*.pickle"))


def read_pickle(name):
    return (GOLDEN_DIRECTORY / "pickles" / f"{name}.pickle").read_bytes()


LINEAR_PICKLE = read_pickle("linear_regression-default-regression.4")


@pytest.mark.parametrize(
    "path",
    [path for path in PICKLE_PATHS if not path.name.startswith("labels-enum")],
    ids=lambda path: path.stem,
)
def test_converted_model_predicts_recorded_values(path, tmp_path):
    name, output_path = path.stem.rpartition(".")[0], tmp_path / "new.json"
    assert main([str(path), str(output_path)]) == 0
    actual = collect_predictions(boostref.load(output_path), make_stored_queries(name))
    assert list(find_differences(actual, EXPECTED[name])) == []
    if (release_path := GOLDEN_DIRECTORY / "models" / f"{name}.json").exists():
        assert read_json(output_path) == read_json(release_path)


def test_command_converts_estimator_and_prints_notice(tmp_path):
    (tmp_path / "old.pickle").write_bytes(read_pickle("estimator.5"))
    command = [sys.executable, "-m", "boostref.migrate", "old.pickle", "new.json"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "saved the Classifier's model_" in result.stderr
    assert boostref.load(tmp_path / "new.json").predict([[0], [3]]).tolist() == ["a", "b"]


INVALID_PICKLES = {
    "enum": (read_pickle("labels-enum.5"), "'tests.compatibility.datasets.Color', which is"),
    "call": (b"cos\nmkdir\n(Vexecuted\ntR.", "'os.mkdir', which is neither"),
    "instance": (b"(Vexecuted\nios\nmkdir\n.", "'os.mkdir', which is neither"),
    "import": (b"cthis\ns\n.", "'this.s', which is neither"),
    "dotted name": (b"\x80\x04cboostref.data\nSchema.__init__\n.", "'boostref.data.Schema.__init"),
    "other function": (b"cboostref\nsave\n.", "'boostref.save', which is neither"),
    "getattr": (b"cbuiltins\ngetattr\n(cuuid\nUUID\nV__new__\ntR.", "only for ZoneInfo._unpickle"),
    "class attribute": (b"cuuid\nUUID\n(N(dVname\nVx\nstb.", "not a valid pickle"),
    "terminal escape": (b"\x80\x04\x8c\x04\x1b[2J\x8c\x01x\x93.", r"'\x1b[2J.x'"),
    "memo index": (b"Nr\xff\xff\xff\x7f.", "LONG_BINPUT at byte 1 exceeds"),
    "empty": (b"", "not a valid pickle"),
    "truncated": (LINEAR_PICKLE[:-20], "not a valid pickle"),
    "json": (b'{"format": "boostref-model"}', "not a valid pickle"),
    "two models": (LINEAR_PICKLE * 2, "trailing data after its STOP opcode"),
    "dict": (pickle.dumps({"a": 1}), "expected a model of release 0.1.0, not a dict"),
    "attribute": (LINEAR_PICKLE.replace(b"centres", b"centers"), "lacks the attribute 'centres'"),
    "unfitted": (read_pickle("estimator.5").replace(b"model_", b"other_"), "is not fitted"),
}


@pytest.mark.parametrize("case", INVALID_PICKLES)
def test_invalid_pickle_is_rejected_without_side_effects(case, tmp_path, monkeypatch, capsys):
    content, message = INVALID_PICKLES[case]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.pickle").write_bytes(content)
    assert main(["old.pickle", "new.json"]) == 2
    output = capsys.readouterr()
    assert output.err.startswith("error: old.pickle: ")
    assert message in output.err
    assert os.listdir(tmp_path) == ["old.pickle"]
    assert "this" not in sys.modules


@pytest.mark.parametrize("make_link", [None, os.link, os.symlink])
def test_input_file_is_not_overwritten(make_link, tmp_path, capsys):
    input_path = output_path = tmp_path / "old.pickle"
    input_path.write_bytes(LINEAR_PICKLE)
    if make_link:
        output_path = tmp_path / "new.json"
        make_link(input_path, output_path)
    assert main([str(input_path), str(output_path)]) == 2
    assert "is the input file" in capsys.readouterr().err
    assert input_path.read_bytes() == LINEAR_PICKLE


def test_output_overwrites_only_model_files(tmp_path, capsys):
    first, second, output = (tmp_path / name for name in ("a.pickle", "b.pickle", "new.json"))
    first.write_bytes(LINEAR_PICKLE)
    second.write_bytes(read_pickle("estimator.5"))
    assert main([str(second), str(first)]) == 2
    assert "exists and is not a saved model" in capsys.readouterr().err
    assert first.read_bytes() == LINEAR_PICKLE
    assert main([str(first), str(output)]) == main([str(second), str(output)]) == 0
    assert read_json(output)["kind"] == "naive_bayes"


def test_missing_input_is_reported(tmp_path, capsys):
    assert main([str(tmp_path / "absent.pickle"), str(tmp_path / "new.json")]) == 2
    assert "absent.pickle" in capsys.readouterr().err


def test_load_error_for_pickle_names_migration_command():
    with pytest.raises(ValueError, match=r"the file is a pickle.*python -m boostref\.migrate"):
        boostref.load(GOLDEN_DIRECTORY / "pickles" / "estimator.5.pickle")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # Invalid escapes in protocol 0 strings.
def test_corrupt_pickle_raises_only_value_error():
    rng, rejected_count = random.Random(0), 0
    contents = [path.read_bytes() for path in PICKLE_PATHS if path.stat().st_size < 2500]
    for _ in range(FUZZ_ITERATIONS):
        content = bytearray(rng.choice(contents))
        content[rng.randrange(len(content))] = rng.choice([rng.randrange(256), rng.choice(content)])
        try:
            boostref.from_json(convert_to_json(read_records(bytes(content))))
        except ValueError:
            rejected_count += 1
    assert FUZZ_ITERATIONS / 2 < rejected_count < FUZZ_ITERATIONS
