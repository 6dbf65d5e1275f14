"""Read a JSON report that `boostcheck run --json` wrote."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boostcheck.contract.schemas import validate_schema
from boostcheck.errors import UsageError
from boostcheck.protocol.messages import parse_json
from boostcheck.runner.files import read_text
from boostcheck.runner.results import CaseResult
from boostcheck.runner.saved_failures import validate_calls


@dataclass(frozen=True)
class StoredReport:
    """`conventions` is keyed by algorithm, and `results` by case and algorithm."""

    title: str
    conventions: dict[str, dict[str, Any]]
    results: dict[tuple[str, str], CaseResult]


def read_report(path: Path) -> StoredReport:
    """Return the report at `path`, or raise UsageError with the location of the error."""
    try:
        document = parse_json(read_text(path))
        validate_schema(document, "report")
        for entry in document["results"]:
            if entry["evidence"]:
                validate_calls(entry["evidence"]["calls"])
        results = [CaseResult.from_json(entry) for entry in document["results"]]
    except (ValueError, TypeError, OverflowError) as error:
        raise UsageError(f"{path}: not a report of `boostcheck run --json`: {error}") from None
    implementation = document["implementation"]
    return StoredReport(
        f"{implementation['name']} {implementation['version']}".strip() + f" ({path})",
        document["conventions"],
        {(result.case, result.algorithm): result for result in results},
    )
