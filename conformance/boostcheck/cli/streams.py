"""Standard output and standard error that discard text after their reader disconnects."""

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator
from typing import Any, TextIO, cast

# A closed pipe, and a terminal that has hung up.
DISCONNECTED_ERRNOS = (errno.EPIPE, errno.EIO)


class GuardedStream:
    """Wraps a text stream, and redirects it to the null device once its reader disconnects."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._suppress_broken_pipe():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._suppress_broken_pipe():
            self._stream.flush()

    @contextlib.contextmanager
    def _suppress_broken_pipe(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in DISCONNECTED_ERRNOS:
                raise
            with open(os.devnull, "wb") as null_device:
                os.dup2(null_device.fileno(), self._stream.fileno())


@contextlib.contextmanager
def wrap_standard_streams() -> Iterator[None]:
    """Keep a closed pipe or terminal from ending the run or changing its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    with open(os.devnull, "w", encoding="utf-8") as null_device:
        # A stream is None if its descriptor was closed when Python started.
        stdout = cast(TextIO, GuardedStream(sys.stdout or null_device))
        stderr = cast(TextIO, GuardedStream(sys.stderr or null_device))
        with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
            try:
                yield
            finally:
                stdout.flush()
                stderr.flush()
