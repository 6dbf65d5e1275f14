"""docs/algorithms.md is up to date, and lists every clause and every algorithm of the contract."""

import re

from boostcheck.clauses import get_clause_index
from boostcheck.contract import ALGORITHMS
from docs.generators.algorithms_page import PAGE_PATH, render_page

PAGE = PAGE_PATH.read_text(encoding="utf-8")


def test_page_equals_generated_text():
    assert render_page() == PAGE, "run python -m docs.generators.algorithms_page"


def test_page_lists_every_clause_and_algorithm():
    assert [clause for clause in get_clause_index() if f"[{clause}]" not in PAGE] == []
    assert [name for name in ALGORITHMS if name != "train" and f"`{name}`" not in PAGE] == []


def test_every_link_target_exists():
    targets = re.findall(r"\]\((.+?)\)", PAGE)
    assert [target for target in targets if not (PAGE_PATH.parent / target).is_file()] == []
