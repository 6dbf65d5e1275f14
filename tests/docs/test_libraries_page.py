"""docs/libraries.md is complete, and its generator confirms only the clauses that a run passes."""

import pytest

from boostcheck.clauses import get_clause_index
from boostcheck.contract.conventions import CONVENTIONS
from boostcheck.implementation.target import LIBRARIES
from boostcheck.runner.deviations import Deviation
from docs.generators.libraries_page import PAGE_PATH
from docs.generators.libraries_page.library_runs import (
    LIBRARY_TITLES,
    LibraryRun,
    read_shipped_deviations,
)
from docs.generators.libraries_page.rendering import escape_markdown, format_clause_cell

TEXT = PAGE_PATH.read_text(encoding="utf-8")
STALE_MESSAGE = "run python -m docs.generators.libraries_page"


def test_every_clause_and_convention_has_a_row():
    assert [clause for clause in get_clause_index() if f"\n| [{clause}]" not in TEXT] == [], (
        STALE_MESSAGE
    )
    assert [name for name in CONVENTIONS if f"\n| `{name}`" not in TEXT] == [], STALE_MESSAGE


@pytest.mark.parametrize("library", LIBRARIES)
def test_page_lists_the_shipped_deviations(library):
    section = TEXT.split(f"\n### {LIBRARY_TITLES[library]}\n")[1].partition("\n### ")[0]
    deviations = read_shipped_deviations(library)
    assert section.count("- Cases: ") == len(deviations), STALE_MESSAGE
    for deviation in deviations:
        expected = [
            escape_markdown(deviation.reason),
            escape_markdown(deviation.input),
            deviation.versions,
            *deviation.cases,
        ]
        assert [text for text in expected if text not in section] == [], STALE_MESSAGE


@pytest.mark.parametrize(
    ("verdicts", "score", "is_smoke_test", "expected"),
    [
        (["pass", "pass", "unsupported"], "newton", False, "✓ 2"),
        (["pass", "known deviation"], "newton", False, "**deviates** [1](#xgboost); ✓ 1"),
        (["pass"], "variance", False, "other rule"),
        (["refused", "unsupported"], "newton", False, "·"),
        (["pass"], "newton", True, "·"),
    ],
)
def test_clause_is_confirmed_only_with_its_specified_option(
    verdicts, score, is_smoke_test, expected
):
    result = {"case": "newton.gain/a", "clauses": ["newton.gain"], "algorithm": "newton_boosting"}
    report = {
        "implementation": {"version": "1"},
        "conventions": {"newton_boosting": {"split_score": score}},
        "results": [result | {"verdict": verdict, "wiring": is_smoke_test} for verdict in verdicts],
    }
    deviation = Deviation(("newton.gain/*",), (), "*", "reason", "input", "location")
    assert format_clause_cell(LibraryRun("xgboost", report, [deviation]), "newton.gain") == expected
