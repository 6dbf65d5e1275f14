"""Run the default cases on one mutant at a time, each in a forked process."""

import gc
import json
import os
import resource
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from dataclasses import dataclass, field

from boostcheck.errors import InputRejectedError
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.runner.collection import CollectedCase, collect_cases
from boostcheck.runner.execution import run_case
from boostcheck.runner.results import Verdict
from tests.mutation.automatic.loading import FILENAME_PREFIX, load_adapter

# These strings are stored in the results file.
INCORRECT, CRASH, TIMEOUT, SURVIVED = "wrong result", "crash", "time-out", "survived"
SUITE_ERROR = "suite error"

# A case's timeout in CPU seconds is BASE_TIMEOUT + TIMEOUT_FACTOR * its time on the reference.
BASE_TIMEOUT, TIMEOUT_FACTOR = 2.0, 10
MEMORY_LIMIT_BYTES = 4 * 2**30
MAX_MESSAGE_LENGTH = 300


@dataclass
class TestItem:
    """One case on one algorithm, with its CPU time and line coverage on the unmutated reference."""

    __test__ = False

    case: CollectedCase
    algorithm: str
    cpu_seconds: float = 0.0
    covered_lines: set[tuple[str, int]] = field(default_factory=set)

    @property
    def name(self):
        return f"{self.case.id} [{self.algorithm}]"

    def compute_outcome(self, implementation):
        """Return the outcome and the suite's message. Rejecting valid input counts as a crash."""
        result = run_case(self.case, Estimator(implementation, self.algorithm))
        if result.adapter_error:  # A run with a malformed export does not pass either.
            return INCORRECT, result.adapter_error
        if not result.verdict.is_failure:
            return SURVIVED, ""
        if result.verdict is Verdict.ERROR:
            return SUITE_ERROR, result.message
        if result.verdict is Verdict.FAIL and result.error_type is not InputRejectedError:
            return INCORRECT, result.message
        return CRASH, result.message


def collect_test_items():
    """Return the items of a default run: those that need neither --explore nor --profile."""
    return [
        TestItem(case, algorithm)
        for case in collect_cases().values()
        if not (case.explore or case.profile)
        for algorithm in case.algorithms
    ]


class MutantRunner:
    """On construction, runs every item on an unmutated copy of the reference, which must pass."""

    def __init__(self, sources, items):
        self.sources, self.items = dict(sources), list(items)
        self.kill_counts = Counter()
        implementation = Implementation.from_adapter(load_adapter(sources))
        for item in self.items:
            _measure_baseline(item, implementation)
        gc.freeze()

    def run_mutant(self, mutant):
        """Return the outcome and, for a killed mutant, the first failing case and its message."""
        read_descriptor, write_descriptor = os.pipe()
        if not (child_pid := os.fork()):
            try:
                with open(write_descriptor, "w") as pipe:
                    self._run_in_child(mutant, pipe)
            finally:
                os._exit(0)
        os.close(write_descriptor)
        with open(read_descriptor) as pipe:
            record = json.loads(pipe.readlines()[-1])
        if os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1]) == -signal.SIGPROF:
            record["outcome"] = TIMEOUT
        self.kill_counts[mutant.path, record["case"]] += 1
        return record

    def _select_items(self, mutant):
        """Return the items that cover the mutated lines, fast ones and frequent killers first."""
        lines = {(mutant.path, line_number) for line_number in mutant.line_numbers}
        return sorted(
            (item for item in self.items if not lines or lines & item.covered_lines),
            key=lambda item: item.cpu_seconds / (1 + 10 * self.kill_counts[mutant.path, item.name]),
        )

    def _run_in_child(self, mutant, pipe):
        """Write a crash record before each step, which is the last record if the process exits."""
        warnings.simplefilter("ignore")
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES))
        _write_record(pipe, CRASH, message=f"importing the mutated {mutant.path} failed")
        signal.setitimer(signal.ITIMER_PROF, BASE_TIMEOUT)
        adapter = load_adapter(self.sources | {mutant.path: mutant.source})
        implementation = Implementation.from_adapter(adapter)
        for item in self._select_items(mutant):
            _write_record(pipe, CRASH, item.name)
            signal.setitimer(signal.ITIMER_PROF, BASE_TIMEOUT + TIMEOUT_FACTOR * item.cpu_seconds)
            try:
                outcome, message = item.compute_outcome(implementation)
            except Exception:
                outcome, message = SUITE_ERROR, traceback.format_exc(-1)
            if outcome != SURVIVED:
                _write_record(pipe, outcome, item.name, message)
                return
        _write_record(pipe, SURVIVED)


def _write_record(pipe, outcome, item_name="", message=""):
    record = {"outcome": outcome, "case": item_name, "message": message[:MAX_MESSAGE_LENGTH]}
    print(json.dumps(record), file=pipe, flush=True)


def _measure_baseline(item, implementation):
    """Set `item.cpu_seconds` and `item.covered_lines`."""
    monitoring = sys.monitoring
    tool_id, event = monitoring.COVERAGE_ID, monitoring.events.LINE

    def record_line(code, line_number):
        if code.co_filename.startswith(FILENAME_PREFIX):
            item.covered_lines.add((code.co_filename.removeprefix(FILENAME_PREFIX), line_number))
        return monitoring.DISABLE

    if not monitoring.get_tool(tool_id):
        monitoring.use_tool_id(tool_id, "mutation")
    monitoring.register_callback(tool_id, event, record_line)
    monitoring.set_events(tool_id, event)
    monitoring.restart_events()
    start_time = time.process_time()
    outcome, message = item.compute_outcome(implementation)
    item.cpu_seconds = time.process_time() - start_time
    monitoring.set_events(tool_id, 0)
    if outcome != SURVIVED:
        raise SystemExit(f"the unmutated reference fails {item.name}: {message}")
