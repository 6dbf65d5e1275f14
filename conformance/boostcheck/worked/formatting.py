"""Format a worked example round by round, from a run of the reference."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import groupby
from typing import Any

from boostcheck.worked.examples import PrintedFigure, WorkedExample
from boostcheck.worked.reference_run import run_reference


def format_example(example: WorkedExample) -> Iterator[str]:
    params = ", ".join(f"{name}={value!r}" for name, value in example.params.items())
    yield from [example.title, f"boostref.{example.algorithm}(X, y, {params})", ""]
    yield _format_row("x", [x for (x,) in example.X])
    yield _format_row("y", example.y)
    for round_number, quantities in enumerate(run_reference(example), 1):
        yield from ["", f"Round {round_number}"]
        yield from format_round(quantities)
        yield from _format_errata(
            [figure for figure in example.figures if figure.round == round_number]
        )
    if len(example.runs) > 1:
        runs = (", ".join(f"{values['threshold']:g}" for values in run) for run in example.runs)
        yield from ["", f"Tied splits permit either order of thresholds: {' or '.join(runs)}."]
    status_counts = Counter(figure.status for figure in example.figures)
    counts = ", ".join(f"{status} {count}" for status, count in status_counts.most_common())
    yield from [
        "",
        f"Source: {example.source}",
        f"Its {status_counts.total()} printed figures: {counts}.",
    ]


def format_round(quantities: dict[str, Any]) -> Iterator[str]:
    """Format one round's quantities, from the reference or from the fixture."""
    left, right = quantities["leaves"]
    stump = f"  stump: {left:.5g} if x <= {quantities['threshold']:g}, else {right:.5g}"
    if "alpha" in quantities:
        error, alpha = quantities["error"], quantities["alpha"]
        yield _format_row("weights", quantities["weights"])
        yield _format_row("thresholds", quantities["candidates"])
        yield _format_row("errors", quantities["candidate_errors"])
        yield f"{stump}; error {error:.5f}"
        yield f"  alpha = ln((1 - {error:.5f}) / {error:.5f}) / 2 = {alpha:.10f}"
        yield _format_row("next weights", quantities["next_weights"])
    else:
        yield _format_row("residuals", quantities["residuals"])
        yield _format_row("thresholds", quantities["candidates"])
        yield _format_row("losses", quantities["candidate_losses"])
        yield f"{stump}; squared error {quantities['loss']:.4f}"
    yield _format_row("scores", quantities["scores"])


def _format_errata(figures: list[PrintedFigure]) -> Iterator[str]:
    errata = (figure for figure in figures if figure.status == "erratum")
    for (location, note), group in groupby(
        errata, key=lambda figure: (figure.location, figure.note)
    ):
        printed, exact = zip(*((figure.printed, float(Fraction(figure.exact))) for figure in group))
        yield f"  erratum in {location}: {note}"
        yield f"    printed {' '.join(printed)}; exact {' '.join(map(_format_number, exact))}"


def _format_row(label: str, values: Iterable[float]) -> str:
    return f"  {label:<12}" + "".join(f"{_format_number(value):>8}" for value in values)


def _format_number(value: float) -> str:
    return f"{round(value, 4) + 0.0:g}"
