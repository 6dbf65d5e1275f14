"""Write the files that the options of `boostcheck run` request."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from boostcheck.errors import UsageError
from boostcheck.reports.draft import render_deviations_draft
from boostcheck.reports.html import render_html
from boostcheck.reports.serialization import render_json, render_junit
from boostcheck.runner.files import write_text
from boostcheck.runner.outputs import DRAFT, FAILURES, HTML, JSON, JUNIT, Output
from boostcheck.runner.results import RunRecord
from boostcheck.runner.saved_failures import save_failure

RENDERERS = {
    JSON: render_json,
    JUNIT: render_junit,
    HTML: render_html,
    DRAFT: render_deviations_draft,
}


def write_reports(run: RunRecord, outputs: Iterable[Output]) -> Iterator[Path]:
    """Yield each path once it is written. Raise UsageError for any that failed, after the rest."""
    errors = []
    for output in outputs:
        if output.kind is FAILURES and not run.failures:
            continue
        try:
            _write_output(run, output)
        except UsageError as error:
            errors.append(str(error))
        else:
            yield output.path
    if errors:
        raise UsageError("\n".join(errors))


def _write_output(run: RunRecord, output: Output) -> None:
    if output.kind is FAILURES:
        for result in run.failures:
            save_failure(result, output.absolute_path)
    else:
        text = RENDERERS[output.kind](run)
        write_text(output.absolute_path, text, overwrite=output.kind is not DRAFT, mode=output.mode)
