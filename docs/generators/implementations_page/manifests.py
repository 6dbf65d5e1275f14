"""Read each implementation's manifest.toml: its packages, and its confirmed faults."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from docs.generators.implementations_page import EXAMPLES_DIRECTORY


@dataclass(frozen=True)
class Fault:
    """One defect of an implementation.

    Attributes:
        script: The confirmation, a file in faults/ that calls the library without the suite.
        summary: What is incorrect.
        parameters: The parameters that the confirmation depends on.
        algorithms: The functions that it affects.
        cases: Ids or patterns of the cases that it fails, besides those with one of `causes`.
        causes: The first words of each likely cause that describes it correctly.
        is_cause_blind: Whether the suite had such a cause before this fault was known.
    """

    script: str
    summary: str
    parameters: str
    algorithms: Sequence[str]
    cases: Sequence[str] = ()
    causes: Sequence[str] = ()
    is_cause_blind: bool = False

    def is_cause_named(self, result: Mapping[str, Any]) -> bool:
        """Return whether the likely cause in a result of a JSON report describes this fault."""
        cause = result["likely_cause"] or ""
        return result["algorithm"] in self.algorithms and cause.startswith(tuple(self.causes))

    def is_case_listed(self, result: Mapping[str, Any]) -> bool:
        return result["algorithm"] in self.algorithms and any(
            fnmatchcase(result["case"], pattern) for pattern in self.cases
        )


@dataclass(frozen=True)
class Manifest:
    """One implementation.

    Attributes:
        directory: The directory of its manifest, adapter and confirmations.
        title: Its name on the page.
        registry: A key of `environments.INSTALLERS`.
        packages: The packages to install, the implementation's own first.
        adapter: The file name of its adapter or worker.
        notes: What the adapter omits or translates.
        python: For PyPI, the newest Python that the packages have builds for.
        faults: Its confirmed faults.
    """

    directory: Path
    title: str
    registry: str
    packages: Sequence[str]
    adapter: str
    notes: str
    python: str = "3.15"
    faults: Sequence[Fault] = ()

    @property
    def name(self) -> str:
        return self.directory.name

    def get_script_path(self, fault: Fault) -> Path:
        return self.directory / "faults" / fault.script


def read_manifests() -> list[Manifest]:
    manifests = []
    for path in sorted(EXAMPLES_DIRECTORY.glob("*/manifest.toml")):
        fields = tomllib.loads(path.read_text(encoding="utf-8"))
        faults = [Fault(**entry) for entry in fields.pop("fault", [])]
        manifests.append(Manifest(path.parent, faults=faults, **fields))
    return manifests
