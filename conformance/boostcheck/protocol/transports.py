"""Send a request line to a worker and read its reply: through pipes, or within this process."""

import contextlib
import json
import os
import selectors
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from boostcheck.errors import WorkerCrashError, WorkerTimeoutError
from boostcheck.protocol import worker
from boostcheck.protocol.messages import MAX_MESSAGE_BYTES

MAX_STDERR_BYTES = 1000

# Cases are too small to gain from threads, and on a busy machine OpenMP's threads spin while they
# wait for each other, which makes a run several times slower.
DEFAULT_ENVIRONMENT = {"OMP_NUM_THREADS": "1"}

# Reads a process group id, and kills that group when standard input closes, which happens however
# the suite ends.
WATCHDOG_SCRIPT = 'read -r group && { read -r line; kill -s KILL -- "-$group"; }'


class Transport(Protocol):
    packs_arrays: bool
    """Whether the worker is the suite's own, which reads the packed arrays of `encode_value`."""

    def exchange_line(self, line: bytes, timeout: float) -> bytes:
        """Send a line and return the reply, starting the worker first if it is not running."""

    def stop_worker(self) -> None:
        """Terminate the worker and its child processes."""


class InProcessTransport:
    """Calls an adapter (any object, or a module's path or name) directly, with no timeout."""

    packs_arrays = True

    def __init__(self, adapter: Any, class_options: Mapping[str, Any] | None = None) -> None:
        self.worker = worker.Worker(adapter, class_options)

    def exchange_line(self, line: bytes, timeout: float) -> bytes:
        return json.dumps(self.worker.handle_request(json.loads(line))).encode()

    def stop_worker(self) -> None:
        self.worker.models.clear()


class SubprocessTransport:
    """Communicates with a long-lived worker process, in its own process group."""

    def __init__(self, command: Sequence[str], packs_arrays: bool = False) -> None:
        self.command = list(command)
        self.packs_arrays = packs_arrays
        self.process: subprocess.Popen[bytes] | None = None
        self.watchdog: subprocess.Popen[bytes] | None = None
        self.stderr_tail = b""

    @classmethod
    def for_adapter(
        cls,
        adapter: str,
        interpreter: str | None = None,
        class_options: Mapping[str, Any] | None = None,
    ) -> "SubprocessTransport":
        """Serve a Python adapter or an estimator class, given by its module's path or name."""
        arguments = [adapter, json.dumps(class_options)] if class_options else [adapter]
        return cls([interpreter or sys.executable, worker.__file__, *arguments], packs_arrays=True)

    def exchange_line(self, line: bytes, timeout: float) -> bytes:
        process = self.process = self.process or self._start_process()
        assert process.stdin
        assert process.stdout
        assert process.stderr
        deadline = time.monotonic() + timeout
        unsent, received = memoryview(line + b"\n"), bytearray()
        self.stderr_tail = b""
        with selectors.PollSelector() as selector:
            selector.register(process.stdin, selectors.EVENT_WRITE)
            selector.register(process.stdout, selectors.EVENT_READ)
            selector.register(process.stderr, selectors.EVENT_READ)
            while time.monotonic() < deadline:
                ready = [key.fileobj for key, _ in selector.select(0.2)]
                if process.stdin in ready:
                    try:
                        unsent = unsent[os.write(process.stdin.fileno(), unsent) :]
                    except BrokenPipeError:
                        unsent = unsent[:0]
                    if not unsent:
                        selector.unregister(process.stdin)
                if process.stderr in ready and not self._read_stderr(process):
                    selector.unregister(process.stderr)
                if process.stdout in ready:
                    chunk = os.read(process.stdout.fileno(), 2**20)
                    received += chunk
                    if not chunk:
                        raise self._make_exit_error(process)
                    if len(received) > MAX_MESSAGE_BYTES:
                        raise WorkerCrashError(
                            f"the reply size exceeds {MAX_MESSAGE_BYTES >> 20} MiB"
                        )
                    if b"\n" in chunk:
                        return bytes(received)
                elif process.poll() is not None and not ready:
                    raise self._make_exit_error(process)
        raise WorkerTimeoutError(
            f"no reply within the timeout of {timeout:g} s{self._format_stderr_tail()}"
        )

    def stop_worker(self) -> None:
        if self.process is not None:
            with self.process, contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process = None
        if self.watchdog is not None:
            with self.watchdog:
                self.watchdog.kill()
            self.watchdog = None

    def _start_process(self) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        self.watchdog = subprocess.Popen(
            ["/bin/sh", "-c", WATCHDOG_SCRIPT, "boostcheck-watchdog"],
            stdin=pipe,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self.watchdog.stdin
        watchdog_input = self.watchdog.stdin.fileno()
        try:
            process = subprocess.Popen(
                self.command,
                bufsize=0,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                env={**DEFAULT_ENVIRONMENT, **os.environ},
                start_new_session=True,
                # The child sends its own id before exec, so it never runs unknown to the watchdog.
                preexec_fn=lambda: os.write(watchdog_input, b"%d\n" % os.getpid()),
            )
        except OSError as error:
            self.stop_worker()
            raise WorkerCrashError(
                f"cannot start {shlex.join(self.command)}: {error.strerror}"
            ) from None
        for stream in (process.stdin, process.stderr):
            assert stream
            os.set_blocking(stream.fileno(), False)
        return process

    def _read_stderr(self, process: "subprocess.Popen[bytes]") -> bool:
        """Append to `stderr_tail`, and return whether any bytes were read."""
        assert process.stderr
        chunk = process.stderr.read(2**20) or b""
        self.stderr_tail = (self.stderr_tail + chunk)[-MAX_STDERR_BYTES:]
        return bool(chunk)

    def _make_exit_error(self, process: "subprocess.Popen[bytes]") -> WorkerCrashError:
        try:
            status = process.wait(1)
        except subprocess.TimeoutExpired:
            exit_description = "closed its standard output"
        else:
            exit_description = f"exited with status {status}"
            if status < 0:
                exit_description = f"was killed by signal {-status} ({signal.strsignal(-status)})"
        self._read_stderr(process)
        return WorkerCrashError(
            f"the worker {exit_description} before replying{self._format_stderr_tail()}"
        )

    def _format_stderr_tail(self) -> str:
        lines = self.stderr_tail.decode(errors="replace").strip().splitlines()[-6:]
        return "\nlast lines of standard error:\n" + "\n".join(lines) if lines else ""
