"""Known deviations: incorrect results that a TOML file lists, with their reason and versions."""

import re
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from boostcheck.contract import FUNCTIONS
from boostcheck.contract.schemas import SchemaError, validate_schema
from boostcheck.errors import UsageError, format_suggestion
from boostcheck.runner.files import read_text

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Deviation:
    """`cases` are ids or patterns. Empty `algorithms` means all. `location` is file:line."""

    cases: tuple[str, ...]
    algorithms: tuple[str, ...]
    versions: str
    reason: str
    input: str
    location: str

    def to_json(self) -> dict[str, Any]:
        """Return an entry of "deviations" in the JSON report."""
        return {
            "cases": list(self.cases),
            "algorithms": list(self.algorithms),
            "versions": self.versions,
            "reason": self.reason,
            "input": self.input,
            "where": self.location,
        }

    def is_applicable_to_version(self, version: str) -> bool:
        if self.versions == "*":
            return True
        try:
            return SpecifierSet(self.versions).contains(Version(version), prereleases=True)
        except InvalidVersion:
            raise UsageError(
                f"{self.location}: the entry is for versions {self.versions}, but the adapter's "
                f'VERSION {version!r} is not a version number. Change it, or set versions = "*".'
            ) from None

    def format_expiry(self, version: str) -> str:
        """Return why this entry does not apply to the implementation's `version`."""
        return (
            f"{self.location} lists this as a known deviation of versions {self.versions}, "
            f"which exclude {version}: {' '.join(self.reason.split())}"
        )

    def is_case_covered(self, case: str, algorithm: str, pattern: str | None = None) -> bool:
        """Return whether the entry, or only its `pattern`, matches `case` on `algorithm`."""
        return algorithm in (self.algorithms or [algorithm]) and any(
            fnmatchcase(case, candidate) for candidate in ([pattern] if pattern else self.cases)
        )


def read_deviations(path: Path) -> list[Deviation]:
    """Return a file's entries, or raise UsageError with the file and line of the error."""
    text = read_text(path)
    try:
        document = tomllib.loads(text)
        validate_schema(document, "deviations")
        return [
            _parse_entry(entry, index, f"{path}:{_find_line_number(text, ['deviation', index])}")
            for index, entry in enumerate(document.get("deviation", []))
        ]
    except SchemaError as error:
        raise UsageError(f"{path}:{_find_line_number(text, error.path)}: {error}") from None
    except (ValueError, RecursionError) as error:
        line_match = re.search(r"at line (\d+)", str(error))
        line = line_match[1] if line_match else len(text.splitlines())
        raise UsageError(f"{path}:{line}: not valid TOML: {error}") from None


def _parse_entry(entry: dict[str, Any], index: int, location: str) -> Deviation:
    algorithms, versions = entry.get("algorithms", ()), entry["versions"]
    for name in algorithms:
        if name not in FUNCTIONS:
            message = f"unknown algorithm {name!r}.{format_suggestion(name, FUNCTIONS)}"
            raise SchemaError(["deviation", index, "algorithms"], message)
    try:
        SpecifierSet("" if versions == "*" else versions)
    except InvalidSpecifier:
        message = f'{versions!r} is not a version specifier such as ">=4.7,<4.8" or "*"'
        raise SchemaError(["deviation", index, "versions"], message) from None
    cases = tuple(entry["cases"])
    return Deviation(cases, tuple(algorithms), versions, entry["reason"], entry["input"], location)


def _find_line_number(text: str, path: list[str | int]) -> int:
    """Return the line number of the key at the schema `path`, or else that of its entry."""
    lines = text.split("\n")
    header_indices = [
        line_index
        for line_index, line in enumerate(lines)
        if re.match(r"\s*\[\[\s*deviation\s*\]\]", line)
    ]
    start_index, keys = 0, path
    if len(path) > 1 and isinstance(path[1], int) and path[1] < len(header_indices):
        start_index, keys = header_indices[path[1]], path[2:]
    for index in range(start_index, len(lines)) if keys else ():
        if lines[index].partition("=")[0].strip() == keys[0]:
            return index + 1
    return start_index + 1
