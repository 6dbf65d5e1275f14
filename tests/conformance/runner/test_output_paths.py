"""No output replaces an input or another output, and no report is stale or partly written."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from boostcheck import cli
from boostcheck.errors import UsageError
from boostcheck.paths import get_fixture_path
from boostcheck.runner.files import write_text

SAVED_FAILURE = "saved/boosting.start_small.gradient_boosting.json"
REPORT_OPTIONS = ["--json=r.json", "--junit=r.xml", "--html=r.html"]
CASE_OPTION = "--case=boosting.start/small"

pytestmark = pytest.mark.usefixtures("run_command")


def read_directory_tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def input_files(write_adapter, run_command):
    """Fill the working directory with inputs. Loading the adapter creates a file."""
    with open(write_adapter(), "a") as file:
        file.write("open('loaded', 'w').close()\n")
    Path("saved").mkdir()
    for name in ("mylib.py", "worker.mjs", "booster.mjs", "data.csv", "config.json", SAVED_FAILURE):
        Path(name).write_text("content")
    Path("empty.py").touch()
    Path("d.toml").write_text("version = 1")
    for name, target in [("link", "adapter.py"), ("module", "mylib.py"), ("dangling", "r.json")]:
        Path(f"{name}.json").symlink_to(target)
    Path("hard.json").hardlink_to("adapter.py")
    Path("hard-module.json").hardlink_to("mylib.py")
    Path("here").symlink_to(".")
    Path("loop").symlink_to("loop")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("adapter.py --json adapter.py", "the input adapter.py"),
        ("adapter.py --html saved/../adapter.py", "the input adapter.py"),
        ("adapter.py --html absent/../adapter.py", "the input adapter.py"),
        ("adapter.py --junit here/adapter.py", "the input adapter.py"),
        ("adapter.py --json link.json", "the input adapter.py"),
        ("adapter.py --json hard.json", "the input adapter.py"),
        ("adapter.py --save adapter.py", "the input adapter.py"),
        ("adapter.py --deviations d.toml --junit d.toml", "the input d.toml"),
        ("adapter --json adapter.py", "may be an input"),
        ("adapter.py --json mylib.py", "may be an input"),
        ("adapter.py --json empty.py", "may be an input"),
        ("adapter.py --json module.json", "may be an input"),
        ("adapter.py --json hard-module.json", "is a hard link"),
        ("adapter.py --json data.csv", "may be an input"),
        ("--command 'node worker.mjs' --json worker.mjs", "the input worker.mjs"),
        ("--command 'node worker.mjs' --html booster.mjs", "may be an input"),
        ("--command 'node worker.mjs --config=config.json' --json config.json", "the input config"),
        (f"adapter.py --replay saved --json {SAVED_FAILURE}", "the input saved/"),
        ("adapter.py --replay saved --save here/saved", "the input saved/"),
        (f"adapter.py --replay {SAVED_FAILURE} --save saved", "the input saved/"),
        ("adapter.py --json r --junit ./r", "the output of --json r"),
        ("adapter.py --json r.json --html dangling.json", "the output of --json r.json"),
        ("adapter.py --json r --draft-deviations here/r", "the output of --json r"),
        ("adapter.py --json r --save r", "the output of --json r"),
        ("adapter.py --json r --junit r/junit.xml", "requires a directory"),
        (f"adapter.py --save new/saved --json new/{SAVED_FAILURE}", "uses for a saved failure"),
        ("adapter.py --draft-deviations d.toml", "already exists"),
        ("adapter.py --json new/r.json --html saved", "not a regular file"),
        ("adapter.py --json data.csv/r.json", "Not a directory"),
        ("adapter.py --save data.csv", "Not a directory"),
        ("adapter.py --json loop", "symbolic links"),
        pytest.param(f"adapter.py --json {'x' * 300}", "name too long", id="long name"),
        ("adapter.py --json /dev/fd/987", "Bad file descriptor"),
    ],
)
def test_invalid_output_path_exits_2_before_the_run(input_files, capsys, arguments, message):
    contents = read_directory_tree()
    assert cli.main(["run", *shlex.split(arguments)]) == 2
    assert message in capsys.readouterr().err
    assert read_directory_tree() == contents


@pytest.mark.slow
@pytest.mark.parametrize("option", ["--junitxml", "--log-file", "--debug"])
def test_pytest_output_cannot_replace_an_input(input_files, option):
    contents = read_directory_tree()
    arguments = ["-p", "boostcheck.plugin", "--implementation=adapter.py", "--deviations=d.toml"]
    command = [sys.executable, "-m", "pytest", *arguments, f"{option}=d.toml"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == pytest.ExitCode.USAGE_ERROR
    assert "would replace the input d.toml" in process.stderr
    assert read_directory_tree() == contents


def test_export_is_idempotent_and_rejects_links_to_inputs(input_files):
    assert cli.main(["export", "out"]) == cli.main(["export", "out"]) == 0
    link = Path("out/vectors/trees.json")
    assert link.read_bytes() == get_fixture_path("vectors", "trees.json").read_bytes()
    link.unlink()
    link.symlink_to("../../adapter.py")
    contents = read_directory_tree()
    assert cli.main(["export", "out"]) == 2
    assert read_directory_tree() == contents


@pytest.mark.parametrize(
    "arguments", ["--time-limit=0", "--no-such-option", "--case=none", "--save=adapter.py", ""]
)
def test_startup_error_removes_stale_reports(write_adapter, arguments):
    command = ["run", write_adapter(), "--in-process", CASE_OPTION, *REPORT_OPTIONS]
    assert cli.main(command) == 0
    assert len(list(Path().glob("r.*"))) == 3
    if not arguments:
        write_adapter("return (")
    try:
        status = cli.main([*command, *arguments.split()])
    except SystemExit as exit_request:
        status = exit_request.code
    assert (status, list(Path().glob("r.*"))) == (2, [])


def test_report_is_replaced_through_a_link_and_keeps_its_mode(
    write_adapter, adapter_without_base_score
):
    Path("link").symlink_to("report")
    command = ["run", adapter_without_base_score, "--in-process", CASE_OPTION, "--json=link"]
    assert cli.main(command) == 1
    Path("report").chmod(0o640)
    write_adapter()
    assert cli.main(command) == 0
    assert Path("link").is_symlink()
    assert json.loads(Path("report").read_bytes())["exit_status"] == 0
    assert Path("report").stat().st_mode & 0o777 == 0o640


def test_write_error_preserves_remaining_reports(write_adapter):
    path = write_adapter("import os; os.makedirs('r.json', exist_ok=True); return model")
    assert cli.main(["run", path, "--in-process", CASE_OPTION, *REPORT_OPTIONS]) == 2
    assert Path("r.xml").is_file()
    assert Path("r.html").is_file()


def test_failed_write_preserves_existing_file_and_removes_temporary_file(monkeypatch):
    def raise_disk_full_error(descriptor):
        raise OSError(28, "No space left on device")

    Path("file").write_text("old")
    monkeypatch.setattr(os, "fsync", raise_disk_full_error)
    with pytest.raises(UsageError, match="cannot write file: No space"):
        write_text(Path("file"), "new")
    assert read_directory_tree() == {Path("file"): b"old"}


def test_fifo_and_null_device_are_written_directly(write_adapter):
    os.mkfifo("fifo")
    reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
    arguments = ["--json=fifo", f"--junit={os.devnull}", f"--html={os.devnull}"]
    assert cli.main(["run", write_adapter(), "--in-process", CASE_OPTION, *arguments]) == 0
    with open(reader, "rb") as stream:
        assert json.load(stream)["exit_status"] == 0
    assert Path("fifo").is_fifo()
