"""The Markdown tables and links that the generated pages share."""

from collections.abc import Iterable, Sequence

from boostcheck.clauses import get_clause_index


def format_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    header, *body = (
        "| " + " | ".join(str(cell).replace("|", r"\|") for cell in row) + " |"
        for row in [headings, *rows]
    )
    return "\n".join([header, "|---" * len(headings) + "|", *body])


def format_clause_link(clause_id: str) -> str:
    """Return a link from a page in docs/ to the file that states the clause."""
    return f"[{clause_id}](../{get_clause_index()[clause_id].file})"
