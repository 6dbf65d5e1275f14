"""Validate output paths before a run, so that no output replaces an input or another output.

The files that an adapter imports cannot all be listed beforehand. So an existing file is replaced
only if it is an earlier output, is empty, or has the suffix of the output's format.
"""

import argparse
import contextlib
import errno
import fcntl
import os
import re
import shlex
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from boostcheck.contract import FUNCTIONS
from boostcheck.errors import UsageError
from boostcheck.paths import PACKAGE_DIRECTORY, get_fixture_path
from boostcheck.runner.files import find_descriptor, get_file_mode, is_stream, list_failure_files

HEADER_BYTES = 2048
STANDARD_STREAMS = {1: "standard output", 2: "standard error"}

type FileIdentity = tuple[int, int] | Path


@dataclass(frozen=True, eq=False)
class OutputKind:
    """`suffixes` are the format's file suffixes; None accepts any except ".py".

    `header` matches the start of a report in this format.
    """

    suffixes: tuple[str, ...] | None
    header: bytes | None = None


JSON = OutputKind((".json",), rb'\s*\{(\s*"version": 1,\s*"implementation"|.*"exit_status"):')
JUNIT = OutputKind((".xml",), rb"<\?xml[^>]*>\s*<testsuites")
HTML = OutputKind((".html", ".htm"), rb"(?i)<!doctype html>.*<title>boostcheck: ")
DRAFT = OutputKind(())
FAILURES = OutputKind(())
FIXTURE = OutputKind((".json", ".txt"))
LOG = OutputKind(None)


class Output:
    """A path that `option` writes. It is a directory if `kind` is FAILURES."""

    def __init__(self, option: str, path: Path, kind: OutputKind) -> None:
        self.option = option
        self.path = path
        self.kind = kind
        # An in-process adapter may change the working directory during the run.
        self.absolute_path = path.absolute()
        self.target = Path(os.path.realpath(path))
        self.mode = get_file_mode(self.target)

    def __str__(self) -> str:
        return f"{self.option} {self.path}"


def list_reports(options: argparse.Namespace) -> list[Output]:
    """Return the reports that the options of `boostcheck run` request."""
    requested = [
        ("--json", options.json, JSON),
        ("--junit", options.junit, JUNIT),
        ("--html", options.html, HTML),
    ]
    return [Output(option, path, kind) for option, path, kind in requested if path]


def list_outputs(options: argparse.Namespace) -> list[Output]:
    """Return everything that the options of `boostcheck run` write."""
    outputs = list_reports(options)
    if options.draft_deviations:
        outputs.append(Output("--draft-deviations", options.draft_deviations, DRAFT))
    if options.save:
        outputs.append(Output("--save", options.save, FAILURES))
    return outputs


def list_inputs(options: argparse.Namespace) -> list[Path]:
    """Return the files that the options of a run name as its inputs."""
    inputs = [Path(name) for name in options.deviations]
    inputs += [file for name in options.replay for file in list_failure_files(Path(name))]
    arguments = [options.implementation or "", options.python or ""]
    with contextlib.suppress(ValueError):  # Target.start reports a malformed command.
        arguments += shlex.split(options.command or "")
    return inputs + list_named_paths(arguments)


def list_named_paths(arguments: Iterable[str]) -> list[Path]:
    """Return the existing files that command-line arguments name, as PATH or --option=PATH."""
    names = [name for argument in arguments for name in (argument, argument.partition("=")[2])]
    return [Path(name) for name in names if os.path.isfile(name)]


def prepare_outputs(outputs: Sequence[Output], inputs: Sequence[Path]) -> None:
    """Remove earlier reports, and raise UsageError unless every output can be written safely."""
    remove_stale_reports(outputs, inputs)
    owners = {_get_file_identity(path): f"the input {path}" for path in inputs}
    for output in outputs:
        try:
            _validate_outputs_not_nested(output, outputs)
            for file in [output, *_list_saved_failures(output)]:
                _register_output_path(file, owners)
                _validate_path_is_writable(file)
        except OSError as error:
            raise UsageError(f"cannot write {output}: {error.strerror}") from None


def remove_stale_reports(outputs: Iterable[Output], inputs: Iterable[Path]) -> None:
    """Remove the earlier reports at `outputs`, so that none outlives a run that writes nothing."""
    input_identities = {_get_file_identity(path) for path in inputs}
    for output in outputs:
        with contextlib.suppress(OSError):  # _validate_path_is_writable reports the cause.
            if (
                _is_existing_report(output)
                and _get_file_identity(output.path) not in input_identities
                and os.access(output.target, os.W_OK)
            ):
                output.target.unlink()


def _is_existing_report(output: Output) -> bool:
    """Return whether the file is a report, in the output's own format or in another."""
    if output.kind.header is None or is_stream(output.path) or not output.target.is_file():
        return False
    with output.target.open("rb") as file:
        start = file.read(HEADER_BYTES)
    headers = [kind.header for kind in (JSON, JUNIT, HTML) if kind.header]
    return any(re.match(header, start, re.DOTALL) for header in headers)


def _get_file_identity(path: Path) -> FileIdentity:
    """Return a key that is equal for all paths to one file, hard links included."""
    target = Path(os.path.realpath(path))
    for candidate_path in (path, target):  # Only `target` exists if `path` is missing/../file.
        with contextlib.suppress(OSError):
            status = candidate_path.stat()
            return status.st_dev, status.st_ino
    return target


def _is_failure_name(name: str) -> bool:
    """Return whether --save could give a file this name: SECTION.CLAUSE_CASE.ALGORITHM.json."""
    match = re.fullmatch(r".+\..+_.+\.(\w+)\.json", name)
    return match is not None and match[1] in FUNCTIONS


def _list_saved_failures(output: Output) -> list[Output]:
    """Return the existing files that a --save directory could have replaced."""
    paths = sorted(output.target.glob("*.json")) if output.kind is FAILURES else []
    names = [path.name for path in paths if _is_failure_name(path.name)]
    return [Output(output.option, output.path / name, FIXTURE) for name in names]


def _validate_outputs_not_nested(output: Output, outputs: Iterable[Output]) -> None:
    for other in outputs:
        if other.target not in output.target.parents:
            continue
        if other.kind is not FAILURES:
            raise UsageError(f"{output} requires a directory where {other} writes a file.")
        if _is_failure_name(output.target.relative_to(other.target).parts[0]):
            raise UsageError(f"{output} has a name that {other} uses for a saved failure.")


def _register_output_path(output: Output, owners: dict[FileIdentity, str]) -> None:
    """Record `output` in `owners`, or raise UsageError if its file has an owner already."""
    if output.path.is_char_device():  # A terminal or /dev/null holds nothing to replace.
        return
    identity = _get_file_identity(output.path)
    if identity in owners:
        raise UsageError(f"{output} would replace {owners[identity]}; use another path.")
    owners[identity] = f"the output of {output}"


def _validate_path_is_writable(output: Output) -> None:
    """Raise OSError or UsageError unless `output` can be written, and create nothing."""
    descriptor = find_descriptor(output.path)
    if output.kind is FAILURES:
        _probe_directory(output.target)
    elif descriptor is not None:
        if fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_ACCMODE == os.O_RDONLY:
            raise UsageError(f"cannot write {output}: the descriptor is open for reading only.")
    elif is_stream(output.path):
        _validate_permission(output.path)
    else:
        if output.kind is DRAFT and any(map(os.path.lexists, (output.path, output.target))):
            raise UsageError(f"{output.path} already exists; use a new path.")
        if _is_existing_path(output.target):
            _validate_file_is_replaceable(output)
        _probe_directory(output.target.parent)


def _validate_file_is_replaceable(output: Output) -> None:
    target, suffixes = output.target, output.kind.suffixes
    if not target.is_file():
        raise UsageError(f"cannot write {output}: it is not a regular file.")
    _validate_permission(target)
    if target.is_relative_to(PACKAGE_DIRECTORY) or target.is_relative_to(get_fixture_path()):
        raise UsageError(
            f"{output} would replace {target}, a boostcheck package file; use another path."
        )
    status = target.stat()
    for descriptor, stream_name in STANDARD_STREAMS.items():
        if os.path.samestat(status, os.fstat(descriptor)):
            raise UsageError(f"{output} would replace {stream_name}; use another path.")
    is_empty = status.st_size == 0
    has_format_suffix = suffixes is None or target.suffix.lower() in suffixes
    if target.suffix == ".py" or not (is_empty or has_format_suffix):
        raise UsageError(
            f"{output} would replace {target}, which is not an earlier output and may be an "
            "input; use another path, or delete the file."
        )
    if output.kind.header and status.st_nlink > 1:
        raise UsageError(f"{output} is a hard link to a file that is not a report.")


def _validate_permission(path: Path) -> None:
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def _is_existing_path(path: Path) -> bool:
    """Unlike Path.exists, raise OSError for a link loop, a long name or a file as a parent."""
    try:
        path.stat()
    except FileNotFoundError:
        return False
    return True


def _probe_directory(directory: Path) -> None:
    """Raise OSError unless a file can be created in `directory`, once that is created itself."""
    ancestor = next(path for path in (directory, *directory.parents) if _is_existing_path(path))
    tempfile.TemporaryFile(dir=ancestor).close()
