"""The pytest plugin that runs the cases on an implementation.

`boostcheck run` loads it. So can plain pytest:

    pytest -p boostcheck.plugin --pyargs boostcheck.checks --implementation adapter.py

Each result is attached to its test report, so the run record receives it under pytest-xdist too.
"""

import argparse
import inspect
import json
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from boostcheck.errors import UsageError, escape_control_characters
from boostcheck.implementation.estimator import Estimator
from boostcheck.protocol.worker import encode_value
from boostcheck.reports.evidence import format_evidence_notes
from boostcheck.reports.failure import format_failure
from boostcheck.reports.summary import format_adapter_error, format_level_summaries, format_summary
from boostcheck.runner.collection import CollectedCase, collect_cases
from boostcheck.runner.execution import classify_outcome
from boostcheck.runner.options import add_options
from boostcheck.runner.outputs import JUNIT, LOG, Output, list_inputs, prepare_outputs
from boostcheck.runner.results import CaseResult, RunRecord, Verdict
from boostcheck.runner.session import RunSession, make_target

RUN_KEY = pytest.StashKey[RunRecord]()
SESSION_KEY = pytest.StashKey[RunSession]()


class CaseItem(pytest.Function):
    """One case on one algorithm. It is a Function so that autouse fixtures apply to it."""

    def __init__(self, *, case: CollectedCase, algorithm: str, **keywords: Any) -> None:
        super().__init__(callobj=self.store_result, **keywords)
        self.case, self.algorithm = case, algorithm
        self.check = case.checks[algorithm]
        self.result: CaseResult | None = None
        for mark in self.check.marks:
            self.add_marker(getattr(pytest.mark, mark.name).with_args(*mark.args, **mark.kwargs))

    def store_result(self) -> None:
        self.result = self.config.stash[SESSION_KEY].get_result(self.case, self.algorithm)

    def reportinfo(self) -> tuple[Path, int, str]:
        code = inspect.unwrap(self.check.function).__code__
        return self.path, code.co_firstlineno - 1, self.name


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("boostcheck")
    group.addoption(
        "--implementation",
        metavar="ADAPTER",
        help="the adapter, or the estimator class as MODULE:CLASS",
    )
    add_options(group.addoption)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Validate output paths before pytest opens the file of --debug."""
    _prepare_pytest_outputs(early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    # The hook above is not called for a plugin that a conftest.py loads.
    if not hasattr(config, "workerinput"):
        _prepare_pytest_outputs(config.option)
    config.addinivalue_line("markers", "case: a conformance case; see boostcheck.contract.cases")
    config.addinivalue_line("markers", "xdist_group: cases that one process runs in order")
    # One process runs all cases of an algorithm, since they share its smoke tests and probes.
    if getattr(config.option, "dist", "no") == "load":
        config.option.dist = "loadgroup"
    if hasattr(config, "workerinput"):
        config.option.loadgroup = True
    config.stash[RUN_KEY] = RunRecord(make_target(config.option))
    config.pluginmanager.register(ResultRecorder(config.stash[RUN_KEY]))


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    config = session.config
    try:
        config.stash[SESSION_KEY] = RunSession(config.option, config.stash[RUN_KEY])
    except UsageError as error:
        config.stash[RUN_KEY].startup_error = str(error)
        pytest.exit(escape_control_characters(str(error)), pytest.ExitCode.USAGE_ERROR)
    config.add_cleanup(config.stash[SESSION_KEY].implementation.close)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(
    collector: pytest.Module | pytest.Class, name: str, obj: object
) -> list[CaseItem] | None:
    """Create an item for each algorithm of each case of a test function."""
    if not (name.startswith("test") and inspect.isfunction(obj)):
        return None
    cases = collect_cases(obj).values()
    algorithms = dict.fromkeys(algorithm for case in cases for algorithm in case.algorithms)
    return [
        CaseItem.from_parent(
            collector,
            name=f"{name}[{algorithm}{f'-{case.id}' if case.checks[algorithm].arguments else ''}]",
            case=case,
            algorithm=algorithm,
        )
        for algorithm in algorithms
        for case in cases
        if algorithm in case.algorithms
    ] or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    session, run = config.stash[SESSION_KEY], config.stash[RUN_KEY]
    case_items = [item for item in items if isinstance(item, CaseItem)]
    try:
        session.selection.validate_patterns([item.case for item in case_items])
    except UsageError as error:
        run.startup_error = run.startup_error or str(error)
        items.clear()
        return
    selected = [
        item for item in case_items if session.selection.is_selected(item.case, item.algorithm)
    ]
    selected.sort(key=lambda item: (not item.case.is_smoke_test, item.case.explore))
    for item in selected:
        item.add_marker(pytest.mark.xdist_group(item.algorithm))
    run.selected_count = len(selected)
    if not hasattr(config, "workerinput"):
        # Most adapters lack most algorithms, so those cases are recorded without pytest's overhead.
        run.results += [
            session.get_result(item.case, item.algorithm)
            for item in selected
            if item.algorithm not in run.supported_functions
        ]
        selected = [item for item in selected if item.algorithm in run.supported_functions]
    items[:] = [*selected, *(item for item in items if not isinstance(item, CaseItem))]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, Any]:
    report = yield
    if isinstance(item, CaseItem) and (call.when == "call" or call.excinfo):
        implementation = item.config.stash[SESSION_KEY].implementation
        # There is no result after an error in setup, or a BaseException such as pytest.skip's.
        result = item.result or classify_outcome(
            item.case,
            Estimator(implementation, item.algorithm),
            call.excinfo.value if call.excinfo else None,
        )
        conventions = implementation.conventions
        report.boostcheck = json.dumps(
            [result.to_json(), encode_value(conventions[result.algorithm])]
        )
        # Only Verdict.PASS is reported to pytest as passed.
        if result.verdict.is_failure:
            report.outcome = "failed"
            report.longrepr = "\n".join(format_failure(result, item.config.stash[RUN_KEY].target))
        elif result.verdict is not Verdict.PASS:
            report.outcome = "skipped"
            report.longrepr = (
                str(item.path),
                0,
                escape_control_characters(f"{result.verdict}: {result.message}"),
            )
    return report


class ResultRecorder:
    """Collects the results in the process that reports them."""

    def __init__(self, run: RunRecord) -> None:
        self.run = run

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.run.startup_error = (
                f"cannot import check module {report.nodeid}:\n{report.longreprtext}"
            )

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self.run.selected_count = len(ids)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "boostcheck"):
            data, conventions = json.loads(report.boostcheck)
            self.run.results.append(CaseResult.from_json(data))
            self.run.conventions.setdefault(data["algorithm"], {}).update(conventions)

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.run.interrupted = excinfo.type is KeyboardInterrupt

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self.run.results and not hasattr(session.config, "workerinput"):
            session.config.stash[SESSION_KEY].finish_run()
        if session.exitstatus == pytest.ExitCode.OK and self.run.exit_status:
            session.exitstatus = (
                pytest.ExitCode.TESTS_FAILED
                if self.run.stale_deviations
                else pytest.ExitCode.NO_TESTS_COLLECTED
            )

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in map(format_adapter_error, self.run.adapter_errors):
            terminalreporter.write_line(escape_control_characters(line), red=True)
        if self.run.results:
            levels, notes = format_level_summaries(self.run), format_evidence_notes(self.run)
            for line in (*self.run.mapping_lines, *levels, *notes, format_summary(self.run)):
                terminalreporter.write_line(escape_control_characters(line))
        for line in filter(None, [self.run.startup_error, *self.run.stale_deviations]):
            terminalreporter.write_line(escape_control_characters(line), red=True)


def _prepare_pytest_outputs(options: argparse.Namespace) -> None:
    """Raise pytest.UsageError if one of pytest's own outputs would replace an input."""
    paths = [
        ("--junitxml", getattr(options, "xmlpath", None), JUNIT),
        ("--log-file", getattr(options, "log_file", None), LOG),
        ("--debug", getattr(options, "debug", None), LOG),
    ]
    outputs = [Output(option, Path(path), kind) for option, path, kind in paths if path]
    try:
        prepare_outputs(outputs, list_inputs(options))
    except UsageError as error:
        raise pytest.UsageError(escape_control_characters(str(error))) from None
