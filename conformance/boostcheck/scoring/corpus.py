"""The corpus: model files that the libraries wrote, each with the scores that its library gave."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from boostcheck.contract import Array
from boostcheck.paths import get_fixture_path
from boostcheck.protocol.worker import decode_value
from boostcheck.scoring.probing_rows import RowGroup

FORMAT_VERSION = 1
SCORES_SUFFIX = ".scores.json"


@dataclass(frozen=True)
class RecordedRows:
    """Rows, with the library's raw scores and its outputs after the link, one column for each.

    `targets` has the tree index and node id that each row probes, or -1 and -1.
    """

    rows: Array
    raw_scores: Array
    outputs: Array
    targets: np.typing.NDArray[np.int64]

    def select_rows(self, selection: Any) -> "RecordedRows":
        """Index every array with `selection`, a mask or a list of indices."""
        return RecordedRows(*(array[selection] for array in vars(self).values()))


@dataclass(frozen=True)
class CorpusModel:
    """A model file. docs/model-files.md describes the stored keys.

    Attributes:
        name: The file's name without its suffix.
        path: The model file.
        format: A value of the `format` parameter of `import_model`.
        library: The name and the version of the library that wrote and scored it.
        clauses: The clauses that it tests, the main one first.
        description: The defect that it detects.
        is_classifier: Whether its outputs are class probabilities.
        stored_groups: The recorded rows of each `RowGroup` that it has, as JSON data.
    """

    name: str
    path: Path
    format: str
    library: str
    clauses: tuple[str, ...]
    description: str
    is_classifier: bool
    stored_groups: Mapping[str, Any]

    def get_rows(self, *groups: RowGroup) -> RecordedRows:
        records = [record for group in groups for record in self.stored_groups.get(group, [])]
        return RecordedRows(
            np.array([decode_value(record["row"]) for record in records], dtype=np.float64),
            np.array([record["raw"] for record in records], dtype=np.float64),
            np.array([record.get("output", record["raw"]) for record in records], dtype=np.float64),
            np.array([record.get("probes", (-1, -1)) for record in records], dtype=np.int64),
        )


@cache
def load_corpus() -> dict[str, CorpusModel]:
    corpus = {}
    for path in sorted(get_fixture_path("models").glob(f"*{SCORES_SUFFIX}")):
        stored = json.loads(path.read_text(encoding="utf-8"))
        name = path.name.removesuffix(SCORES_SUFFIX)
        corpus[name] = CorpusModel(
            name,
            path.with_name(stored["model"]),
            stored["format"],
            stored["library"],
            tuple(stored["clauses"]),
            stored["description"],
            stored["classifier"],
            stored["groups"],
        )
    return corpus
