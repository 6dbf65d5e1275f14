"""Run the suite under pytest, isolated from the user's own pytest configuration."""

import argparse
import contextlib
import io
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from unittest.mock import patch

import pytest

from boostcheck.errors import UsageError
from boostcheck.paths import PACKAGE_DIRECTORY
from boostcheck.plugin import RUN_KEY
from boostcheck.runner.options import format_arguments
from boostcheck.runner.results import RunRecord

CHECKS_DIRECTORY = PACKAGE_DIRECTORY / "checks"


class ProgressPlugin:
    """A pytest plugin that keeps the run record, and reports progress after each case."""

    def __init__(
        self, report_progress: Callable[[RunRecord], None], restore_stdout: Callable[[], None]
    ) -> None:
        self.report_progress = report_progress
        self.restore_stdout = restore_stdout
        self.run: RunRecord | None = None

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        self.run = config.stash[RUN_KEY]
        self.restore_stdout()

    def pytest_runtest_logfinish(self) -> None:
        assert self.run
        self.report_progress(self.run)


def run_suite(
    options: argparse.Namespace, report_progress: Callable[[RunRecord], None]
) -> RunRecord:
    """Return the record of a run, or raise UsageError if no case could be run."""
    start_time, pytest_output = time.monotonic(), io.StringIO()
    with contextlib.ExitStack() as stack, contextlib.ExitStack() as stdout_redirection:
        environment = {
            "PYTEST_ADDOPTS": "",
            "PYTEST_PLUGINS": "",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "HYPOTHESIS_STORAGE_DIRECTORY": stack.enter_context(tempfile.TemporaryDirectory()),
        }
        stack.enter_context(patch.dict(os.environ, environment))
        if not options.in_process:  # An in-process adapter keeps the terminal, for its debugger.
            stack.enter_context(contextlib.redirect_stderr(pytest_output))
        # pytest's terminal reporter writes to the sys.stdout of the time that it is configured.
        stdout_redirection.enter_context(contextlib.redirect_stdout(pytest_output))
        plugin = ProgressPlugin(report_progress, stdout_redirection.close)
        status = pytest.main(_build_pytest_arguments(options), plugins=[plugin])
    run = plugin.run
    if run and run.startup_error:
        raise UsageError(run.startup_error)
    if not run or status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.USAGE_ERROR):
        raise UsageError(f"pytest could not run the suite:\n{pytest_output.getvalue()}")
    if not run.selected_count and not run.interrupted:
        raise UsageError(
            "no case matches all of --algorithm, --clause, --case, --level and --replay."
        )
    run.seconds = time.monotonic() - start_time
    return run


def _build_pytest_arguments(options: argparse.Namespace) -> list[str]:
    arguments = [
        str(CHECKS_DIRECTORY),
        "-c",
        str(PACKAGE_DIRECTORY / "cli" / "pytest.ini"),
        f"--rootdir={CHECKS_DIRECTORY}",
    ]
    arguments += format_arguments(options)
    if options.implementation:
        arguments.append(f"--implementation={options.implementation}")
    if options.fail_fast:
        arguments.append("--exitfirst")
    if options.jobs > 1:
        if find_spec("xdist") is None:
            raise UsageError("--jobs requires pytest-xdist: pip install pytest-xdist")
        arguments += [
            "-p",
            "xdist.plugin",
            "--dist=loadgroup",
            f"--tx={_get_xdist_spec(options.jobs)}",
        ]
    return arguments


def _get_xdist_spec(process_count: int) -> str:
    """Return the value of --tx. With -P, the working directory shadows no standard module."""
    return f"{process_count}*popen//python={shlex.join([sys.executable, '-P'])}"
