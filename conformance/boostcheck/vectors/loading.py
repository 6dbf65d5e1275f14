"""Read fixtures/vectors, whose format docs/vectors.md describes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from boostcheck.contract import Array
from boostcheck.paths import get_fixture_path

VERSION = 1


@dataclass(frozen=True)
class ExpectedOutput:
    """The expected output `when` an implementation has one of the listed options of each
    convention.

    It is either scores, or a rejection of the input, or undetermined because of
    `undetermined_reason`.
    """

    when: Mapping[str, list[str]]
    margin: float | None = None
    raw: list[Any] | None = None
    base_scores: list[float] | None = None
    rounds: list[list[Any]] | None = None
    scales: list[float] | None = None
    is_rejected: bool = False
    undetermined_reason: str = ""

    @property
    def conventions(self) -> dict[str, list[str]]:
        return {name: options for name, options in self.when.items() if name != "algorithm"}

    @property
    def round_count(self) -> int:
        return len(self.rounds or ())

    def get_query_mask(self) -> Any:
        """Return a mask of the queries on which all other conventions agree."""
        return np.array([scores is not None for scores in self.raw or ()])

    def get_scores(self) -> Array:
        return np.array([scores for scores in self.raw or () if scores is not None], np.float64)

    def export_trees(self, round_count: int | None = None) -> dict[str, Any]:
        """Return `round_count` rounds in the tree JSON format, with a `formula` in each leaf."""
        kept_rounds = (self.rounds or [])[:round_count]
        scale = self.scales[len(kept_rounds) - 1] if self.scales and kept_rounds else 1.0
        return {
            "start": self.base_scores,
            "rounds": [[_flatten_tree(tree, scale) for tree in trees] for trees in kept_rounds],
        }


@dataclass(frozen=True)
class VectorVariant:
    """The expected outputs after applying `changes` to a vector's parameters."""

    changes: Mapping[str, Any]
    algorithms: list[str]
    outputs: list[ExpectedOutput]

    def get_outputs(self, algorithm: str) -> list[ExpectedOutput]:
        return [
            output
            for output in self.outputs
            if algorithm in output.when.get("algorithm", self.algorithms)
        ]


@dataclass(frozen=True, eq=False)
class Vector:
    id: str
    description: str
    clauses: list[str]
    probes: list[str]
    float64: bool
    X: Array
    y: Array
    params: Mapping[str, Any]
    queries: Array
    variants: list[VectorVariant]

    @property
    def algorithms(self) -> list[str]:
        return self.variants[0].algorithms

    @property
    def has_mode_parameter(self) -> bool:
        """Whether this vector sets ordered boosting's `mode`, and so has a single output."""
        return "mode" in self.params

    @property
    def allows_rejection(self) -> bool:
        return any(output.is_rejected for output in self.variants[0].outputs)


@cache
def load_vectors() -> list[Vector]:
    """Return every vector. Convention probes come first, since they are the simplest."""
    paths = sorted(get_fixture_path("vectors").glob("*.json"))
    vectors = [vector for path in paths for vector in read_vectors(path)]
    return sorted(vectors, key=lambda vector: not vector.probes)


def read_vectors(path: Path) -> list[Vector]:
    """Return the vectors of one file, in the file's order."""
    document = json.loads(path.read_text(encoding="utf-8"))
    if document["version"] != VERSION:
        raise ValueError(f"{path} has format version {document['version']}, expected {VERSION}")
    return [_parse_vector(entry) for entry in document["vectors"]]


def _parse_vector(entry: Mapping[str, Any]) -> Vector:
    return Vector(
        id=entry["id"],
        description=entry["finds"],
        clauses=entry["clauses"],
        probes=entry["probes"],
        float64=entry["float64"],
        X=np.array(entry["X"], dtype=np.float64),
        y=np.array(entry["y"], dtype=np.float64),
        params=entry["settings"],
        queries=np.array(entry["queries"], dtype=np.float64),
        variants=[_parse_variant(variant) for variant in entry["variants"]],
    )


def _parse_variant(entry: Mapping[str, Any]) -> VectorVariant:
    outputs = [_parse_output(output) for output in entry["answers"]]
    return VectorVariant(changes=entry["changes"], algorithms=entry["algorithms"], outputs=outputs)


def _parse_output(entry: Mapping[str, Any]) -> ExpectedOutput:
    return ExpectedOutput(
        when=entry["when"],
        margin=entry.get("margin"),
        raw=entry.get("raw"),
        base_scores=entry.get("start"),
        rounds=entry.get("rounds"),
        scales=entry.get("scales"),
        is_rejected=entry.get("refused", False),
        undetermined_reason=entry.get("open", ""),
    )


def _flatten_tree(tree: list[Any], scale: float) -> list[dict[str, Any]]:
    queue = [tree]
    nodes: list[dict[str, Any]] = []
    for node in queue:
        if len(node) == 2:
            formula = node[1] if scale == 1 else f"{scale:.6g} * {node[1]}"
            nodes.append({"value": scale * node[0], "formula": formula})
            continue
        feature, threshold, left, right, *missing = node
        children = {"left": len(queue), "right": len(queue) + 1}
        nodes.append({"feature": feature, "threshold": threshold} | children)
        if missing:
            nodes[-1]["missing"] = missing[0]
        queue += [left, right]
    return nodes
