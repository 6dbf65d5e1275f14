"""Read and write the user's files, with errors that name them."""

import contextlib
import os
import secrets
import stat
from pathlib import Path

from boostcheck.errors import UsageError
from boostcheck.protocol.messages import MAX_MESSAGE_BYTES

MAX_SYMLINK_DEPTH = 40


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_MESSAGE_BYTES:
            raise UsageError(f"{path}: the file is larger than {MAX_MESSAGE_BYTES >> 20} MiB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise UsageError(f"{path}:{line}: not UTF-8 text; save the file as UTF-8") from None


def list_failure_files(path: Path) -> list[Path]:
    """Return the files that `--replay path` reads."""
    return sorted(path.glob("*.json")) if os.path.isdir(path) else [path]


def write_text(path: Path, text: str, *, overwrite: bool = True, mode: int | None = None) -> None:
    """Write a regular file atomically, following symbolic links, or write to a stream directly.

    `mode` is the file's permission bits; None takes them from the umask.
    """
    content = text.encode("utf-8", errors="backslashreplace")
    try:
        if is_stream(path):
            _write_stream(path, content)
        else:
            _replace_file(path, content, overwrite, mode)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None


def is_stream(path: Path) -> bool:
    """Return whether `path` is a descriptor, FIFO or character device, which is never replaced."""
    return find_descriptor(path) is not None or path.is_fifo() or path.is_char_device()


def find_descriptor(path: Path) -> int | None:
    """Return the file descriptor that a path such as /dev/stdout or /dev/fd/3 names, or None."""
    descriptor_directory = os.path.realpath("/dev/fd")
    for _ in range(MAX_SYMLINK_DEPTH):
        if path.name.isdecimal() and os.path.realpath(path.parent) == descriptor_directory:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def get_file_mode(path: Path) -> int | None:
    """Return the permission bits of a regular file, or None if there is none."""
    return stat.S_IMODE(path.stat().st_mode) if os.path.isfile(path) else None


def _write_stream(path: Path, content: bytes) -> None:
    # Reopening /dev/stdout would truncate the file that it is redirected to.
    descriptor = find_descriptor(path)
    with (
        contextlib.suppress(BrokenPipeError),  # The reader has closed the pipe.
        open(path if descriptor is None else os.dup(descriptor), "wb") as stream,
    ):
        stream.write(content)


def _replace_file(path: Path, content: bytes, overwrite: bool, mode: int | None) -> None:
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".boostcheck-{secrets.token_hex(8)}.tmp")
    try:
        with temporary_path.open("xb") as file:
            if mode is not None:
                os.fchmod(file.fileno(), mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if not overwrite:
            path.touch(exist_ok=False)
        temporary_path.replace(target)
    finally:
        temporary_path.unlink(missing_ok=True)
