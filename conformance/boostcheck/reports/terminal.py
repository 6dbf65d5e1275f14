"""The report in the terminal, and the progress before it."""

import time
from collections import Counter

from rich.console import Console
from rich.padding import Padding
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.text import Text

from boostcheck.contract import FUNCTIONS
from boostcheck.contract.levels import Level
from boostcheck.errors import escape_control_characters
from boostcheck.implementation.capabilities import OPT_IN_PREFIX
from boostcheck.reports.evidence import format_evidence_notes
from boostcheck.reports.failure import format_failure
from boostcheck.reports.grouping import group_failures
from boostcheck.reports.summary import (
    COMPONENTS_LABEL,
    format_adapter_error,
    format_count,
    format_expired_deviations,
    format_level_summaries,
    format_related_failures,
    format_smoke_test_warning,
    format_summary,
    format_verdict_counts,
)
from boostcheck.runner.results import RunRecord, Verdict

MAX_DISPLAYED_GROUPS = 3
MAX_DISPLAYED_REASONS = 8
LOG_INTERVAL_SECONDS = 5.0


class ProgressBar:
    """Shows progress as a bar in a terminal, and as a line every few seconds in a log."""

    def __init__(self, console: Console, animate: bool) -> None:
        self.console = console
        columns = (BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"))
        self.bar = Progress(*columns, console=console, transient=True, disable=not animate)
        self.task = self.bar.add_task("loading", total=None)
        self.initial_result_count: int | None = None  # Recorded during collection.
        self.last_log_time = time.monotonic()

    def __enter__(self) -> None:
        if not self.bar.disable:
            self.bar.start()

    def __exit__(self, *exception: object) -> None:
        if not self.bar.disable:
            self.bar.stop()

    def update_progress(self, run: RunRecord) -> None:
        if self.initial_result_count is None:
            self.initial_result_count = len(run.results) - 1
        completed_count, total = (
            len(run.results) - self.initial_result_count,
            run.selected_count - self.initial_result_count,
        )
        is_due = completed_count % 10 == 0 or (run.results and run.results[-1].seconds > 0.05)
        if is_due and not self.bar.disable:
            description = f"{len(run.failures)} failed"
            self.bar.update(
                self.task, completed=completed_count, total=total, description=description
            )
        if self.bar.disable and time.monotonic() - self.last_log_time > LOG_INTERVAL_SECONDS:
            self.console.print(f"  {completed_count} of {total} cases, {len(run.failures)} failed")
            self.last_log_time = time.monotonic()


class TerminalReport:
    """Prints only Text objects, so nothing from an adapter is read as markup."""

    def __init__(self, run: RunRecord, console: Console, verbose: bool = False) -> None:
        self.run = run
        self.console = console
        self.verbose = verbose

    def print_report(self) -> None:
        self._print_mapping()
        if warning := format_smoke_test_warning(self.run):
            self._print_heading(warning, "bold red")
        self._print_adapter_errors()
        self._print_conventions()
        for level in Level:
            self._print_failures(level)
        self._print_deviations()
        self._print_unsupported_cases()
        self._print_verdict_counts()
        self._print_heading("Levels")
        for line in format_level_summaries(self.run):
            self._print_line(f"  {line}")
        if notes := format_evidence_notes(self.run):
            self._print_heading("Evidence")
        for line in notes:
            self._print_line(f"  {line}", "yellow")
        style = "bold green" if self.run.exit_status == 0 else "bold red"
        self._print_heading(f"{format_summary(self.run)} ({self.run.seconds:.1f} s)", style)

    def _print_line(self, text: str, style: str = "") -> None:
        """Print a line. In a terminal, wrap it at its indent unless it is a command."""
        text = escape_control_characters(text)
        indent = len(text) - len(text.lstrip(" "))
        if self.console.is_terminal and indent and not text.startswith("  rerun:"):
            self.console.print(Padding(Text(text[indent:], style), (0, 0, 0, indent), expand=False))
        else:
            self.console.print(Text(text, style), soft_wrap=True)

    def _print_heading(self, text: str, style: str = "bold") -> None:
        self.console.print()
        self._print_line(text, style)

    def _print_mapping(self) -> None:
        if self.run.mapping_lines:
            self._print_heading("Mapping")
        for line in self.run.mapping_lines:
            self._print_line(f"  {line}")

    def _print_adapter_errors(self) -> None:
        if self.run.adapter_errors:
            self._print_heading("Errors in the adapter", "bold red")
        for result in self.run.adapter_errors:
            for line in format_adapter_error(result).splitlines():
                self._print_line(f"  {line}")

    def _print_conventions(self) -> None:
        conventions = self.run.group_conventions()
        if conventions:
            self._print_heading("Conventions")
        width = max(map(len, conventions), default=0)
        for name, options in conventions.items():
            labels = [
                option if len(options) == 1 else f"{option} [{', '.join(algorithms)}]"
                for option, algorithms in options.items()
            ]
            self._print_line(f"  {name:{width}}  {'; '.join(labels)}")

    def _print_failures(self, level: Level) -> None:
        failures = self.run.get_failures(level)
        if failures:
            self._print_heading(f"Failures, {level.label}: {len(failures)}")
        groups = group_failures(failures)
        if self.verbose:
            groups = [[result] for group in groups for result in group]
        displayed_count = len(groups) if self.verbose else MAX_DISPLAYED_GROUPS
        for group in groups[:displayed_count]:
            heading, *lines = format_failure(group[0], self.run.target)
            self._print_heading(heading, "bold red")
            for line in lines:
                self._print_line(line)
            if related_failures := format_related_failures(group):
                self._print_line(f"  {related_failures}", "dim")
        if remaining_groups := groups[displayed_count:]:
            self._print_heading("Other failures (--verbose shows each):")
            group_labels = [
                f"{group[0].clause} ({len(group)})"
                if group[0].verdict is Verdict.FAIL
                else f"{group[0].verdict} in {group[0].case} ({len(group)})"
                for group in remaining_groups
            ]
            self._print_line(f"  {', '.join(group_labels)}")

    def _print_deviations(self) -> None:
        if self.run.deviations:
            self._print_heading(
                f"Known deviations of {self.run.target.name} {self.run.version}".strip()
            )
        for deviation in self.run.deviations:
            cases = format_count(len(self.run.get_deviation_results(deviation)), "case")
            self._print_line(f"  - {' '.join(deviation.reason.split())} ({cases})", "yellow")
            if self.verbose:
                self._print_line(f"    {deviation.location}: {deviation.input}")
        if expired_lines := format_expired_deviations(self.run):
            self._print_heading("Failures that are known deviations of other versions")
        for line in expired_lines:
            self._print_line(f"  - {line}", "yellow")
        for stale_message in self.run.stale_deviations:
            self._print_heading(f"STALE DEVIATION {stale_message}", "bold red")

    def _print_unsupported_cases(self) -> None:
        all_counts = self.run.count_missing_capabilities()
        opt_in_counts = {
            name.removeprefix(OPT_IN_PREFIX): count
            for name, count in all_counts
            if name.startswith(OPT_IN_PREFIX)
        }
        capability_counts = [item for item in all_counts if not item[0].startswith(OPT_IN_PREFIX)][
            : None if self.verbose else MAX_DISPLAYED_REASONS
        ]
        if opt_in_counts:
            names = ", ".join(sorted(opt_in_counts))
            capability_counts.append((f"opt-in: {names}", sum(opt_in_counts.values())))
        if capability_counts:
            self._print_heading("Unsupported cases by missing capability")
        for missing_capability, count in capability_counts:
            self._print_line(f"  {format_count(count, 'case'):>10}  {missing_capability}")
        reasons = Counter(
            result.message
            for result in self.run.results
            if result.verdict is Verdict.UNSUPPORTED
            and result.algorithm in self.run.supported_functions
            and not result.missing_capability
        )
        if reasons and (self.verbose or self.run.exit_status == 2):
            self._print_heading("Unsupported for other reasons")
            for reason, count in reasons.most_common(
                None if self.verbose else MAX_DISPLAYED_REASONS
            ):
                self._print_line(f"  {format_count(count, 'case'):>10}  {reason}")
        elif reasons and capability_counts:
            count_text = format_count(reasons.total(), "case")
            self._print_line(f"  {count_text:>10}  other reasons, which --verbose lists")

    def _print_verdict_counts(self) -> None:
        rows: dict[str, Counter[Verdict]] = {}
        unsupported_rows: dict[str, Counter[Verdict]] = {}
        for name, count in self.run.count_verdicts().items():
            label = COMPONENTS_LABEL if FUNCTIONS[name].is_component and not self.verbose else name
            (rows if name in self.run.supported_functions else unsupported_rows).setdefault(
                label, Counter()
            ).update(count)
        self._print_heading("Verdicts")
        width = max(map(len, rows), default=0)
        for name in sorted(rows, key=lambda name: name == COMPONENTS_LABEL):
            has_failure = any(verdict.is_failure for verdict in rows[name])
            self._print_line(
                f"  {name:{width}}  {format_verdict_counts(rows[name])}",
                "red" if has_failure else "",
            )
        if unsupported_rows:
            names = ", ".join(
                f"{name} ({count.total()})" for name, count in unsupported_rows.items()
            )
            self._print_line(f"  unsupported functions: {names}", "dim")
        for note in self.run.notes:
            self._print_line(f"  {note}", "dim")
