"""The clause index, generated from the reference's docstrings.

A clause is a paragraph that opens with `Clause section.some-name:`, in the docstring of the
function that implements it. The index is read from the installed source, without importing it.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from textwrap import dedent
from types import MappingProxyType

DISPLAY_ROOT = "reference/boostref"

_CLAUSE_START_PATTERN = re.compile(r'\s*(?:r?""")?Clause (\S+):(.*)')
_CLAUSE_ID_PATTERN = re.compile(r"[a-z][a-z0-9-]*\.[a-z0-9][a-z0-9-]*")

_Definition = ast.FunctionDef | ast.ClassDef


class ClauseError(ValueError):
    """The source defines a clause twice, or in an invalid format."""


@dataclass(frozen=True)
class Clause:
    """A rule that every implementation must satisfy, and where the reference states it."""

    id: str
    text: str  # the rule on one line, without its "Clause id:" prefix
    function: str  # such as "compute_leaf_weight" or "Model.predict"
    file: str  # relative to the repository root: "reference/boostref/core/tree.py"
    line: int  # the first line of the paragraph
    code: str  # the function's source, without its docstring

    @property
    def section(self) -> str:
        return self.id.partition(".")[0]

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"


@cache
def get_clause_index() -> Mapping[str, Clause]:
    """Return every clause of the installed reference by id, in source order."""
    return MappingProxyType(read_clauses(Path(str(files("boostref")))))


def read_clauses(package_directory: Path) -> dict[str, Clause]:
    """Return the clauses stated in the Python files under a directory."""
    index: dict[str, Clause] = {}
    for path in sorted(package_directory.rglob("*.py")):
        source = path.read_text(encoding="utf-8")
        if "Clause " not in source:
            continue
        file = f"{DISPLAY_ROOT}/{path.relative_to(package_directory).as_posix()}"
        for clause in _parse_clauses(source, file):
            if clause.id in index:
                raise ClauseError(
                    f"clause {clause.id} is defined twice: "
                    f"at {index[clause.id].location} and at {clause.location}"
                )
            index[clause.id] = clause
    return index


def _parse_clauses(source: str, file: str) -> list[Clause]:
    lines = source.split("\n")
    unparsed_line_numbers = {
        line_number
        for line_number, line in enumerate(lines, 1)
        if _CLAUSE_START_PATTERN.match(line)
    }
    clauses = []
    for name, definition in _iterate_definitions(ast.parse(source, file), prefix=""):
        if ast.get_docstring(definition) is None:
            continue
        docstring = definition.body[0]
        first_line, last_line = docstring.lineno, docstring.end_lineno or docstring.lineno
        code = (
            lines[definition.lineno - 1 : first_line - 1] + lines[last_line : definition.end_lineno]
        )
        for line_number in sorted(
            unparsed_line_numbers.intersection(range(first_line, last_line + 1))
        ):
            unparsed_line_numbers.remove(line_number)
            clause_id, text = _parse_paragraph(lines[line_number - 1 : last_line])
            if not _CLAUSE_ID_PATTERN.fullmatch(clause_id):
                raise ClauseError(
                    f"{file}:{line_number}: id {clause_id!r} does not match section.some-name"
                )
            clauses.append(
                Clause(clause_id, text, name, file, line_number, dedent("\n".join(code)))
            )
    if unparsed_line_numbers:
        location = f"{file}:{min(unparsed_line_numbers)}"
        raise ClauseError(f"{location}: a clause must be in a function or class docstring")
    return clauses


def _iterate_definitions(
    parent: ast.Module | _Definition, prefix: str
) -> Iterator[tuple[str, _Definition]]:
    for node in parent.body:
        if isinstance(node, _Definition):
            yield prefix + node.name, node
            yield from _iterate_definitions(node, f"{prefix}{node.name}.")


def _parse_paragraph(lines: list[str]) -> tuple[str, str]:
    """Return the id and text of the clause that opens a docstring's remaining lines."""
    tokens = lines[0].partition("Clause ")[2].split()
    for line in lines[1:]:
        if not line.strip() or _CLAUSE_START_PATTERN.match(line):
            break
        tokens += line.split()
    return tokens[0].removesuffix(":"), " ".join(tokens[1:]).removesuffix('"""').strip()
