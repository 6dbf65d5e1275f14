"""The syntax of LightGBM's text format: sections of `key=value` lines.

A header is followed by a section for each tree, the line "end of trees", the feature importances,
the training parameters and, from the Python package, the labels of pandas categories.
"""

import math
import re
import reprlib
from collections.abc import Hashable
from dataclasses import dataclass, field

from boostref.formats.labeled_columns import decode_category_labels
from boostref.validation.json_fields import make_list_decoder, parse_json, prefix_errors

INTEGER_PATTERN = re.compile(r"-?[0-9]{1,19}")
FLOAT_PATTERN = re.compile(r"[-+]?(([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|inf|nan)")
PANDAS_PREFIX = "pandas_categorical:"


@dataclass(frozen=True)
class Section:
    """The values of the header or of one tree, and the line number of each."""

    line_number: int
    values: dict[str, str] = field(default_factory=dict)
    line_numbers: dict[str, int] = field(default_factory=dict)

    def make_error(self, key: str, problem: str) -> ValueError:
        return ValueError(f"line {self.line_numbers.get(key, self.line_number)}: {key}: {problem}")

    def get_tokens(self, key: str, count: int | None = None) -> list[str]:
        """Return the space-separated values of a required key, `count` of them unless None."""
        if key not in self.values:
            raise self.make_error(key, "the key is missing from the section that starts here")
        tokens = [token for token in self.values[key].split(" ") if token]
        if count is not None and len(tokens) != count:
            raise self.make_error(key, f"expected {count} values, not {len(tokens)}")
        return tokens

    def parse_integers(self, key: str, count: int, allowed: range) -> list[int]:
        tokens = self.get_tokens(key, count)
        for token in tokens:
            if not INTEGER_PATTERN.fullmatch(token) or int(token) not in allowed:
                expected = f"an integer from {allowed.start} to {allowed.stop - 1}"
                raise self.make_error(key, f"expected {expected}, not {reprlib.repr(token)}")
        return [int(token) for token in tokens]

    def parse_floats(self, key: str, count: int, *, allows_infinity: bool = False) -> list[float]:
        tokens = self.get_tokens(key, count)
        for token in tokens:
            value = float(token) if FLOAT_PATTERN.fullmatch(token) else math.nan
            if math.isnan(value) or (math.isinf(value) and not allows_infinity):
                expected = "a number" if allows_infinity else "a finite number"
                raise self.make_error(key, f"expected {expected}, not {reprlib.repr(token)}")
        return [float(token) for token in tokens]


@dataclass(frozen=True)
class ModelText:
    header: Section
    trees: list[Section]
    parameters: dict[str, str]
    pandas_labels: tuple[dict[int, Hashable], ...]
    """The labels of each pandas `category` column, in column order. The file lacks the indices."""


def parse_model_text(text: str) -> ModelText:
    lines = text.rstrip().split("\n")
    if lines[0] != "tree":
        raise ValueError(f'line 1: expected "tree", not {reprlib.repr(lines[0])}')
    trees_end = find_line(lines, "end of trees", 0)
    header, *trees = parse_sections(lines[:trees_end])
    if trees_end == len(lines) - 1:
        return ModelText(header, trees, {}, ())
    parameters_start = find_line(lines, "parameters:", trees_end)
    parameters_end = find_line(lines, "end of parameters", parameters_start)
    parameters = {}
    for line in lines[parameters_start:parameters_end]:
        if match := re.fullmatch(r"\[(\w+): (.*)\]", line):
            parameters[match[1]] = match[2]
    pandas_labels: tuple[dict[int, Hashable], ...] = ()
    for line_number, line in enumerate(lines[parameters_end + 1 :], parameters_end + 2):
        if line:
            with prefix_errors(f"line {line_number}"):
                pandas_labels = parse_pandas_labels(line)
    return ModelText(header, trees, parameters, pandas_labels)


def find_line(lines: list[str], expected: str, start: int) -> int:
    try:
        return lines.index(expected, start)
    except ValueError:
        raise ValueError(
            f'line {len(lines)}: the file is truncated: it ends before the line "{expected}"'
        ) from None


def parse_sections(lines: list[str]) -> list[Section]:
    sections = [Section(1)]
    for line_number, line in enumerate(lines, 1):
        key, _, value = line.partition("=")
        if key == "Tree":
            sections.append(Section(line_number))
        elif key in sections[-1].values:
            raise ValueError(f"line {line_number}: the key {reprlib.repr(key)} is repeated")
        elif line:
            sections[-1].values[key] = value
            sections[-1].line_numbers[key] = line_number
    return sections


def parse_pandas_labels(line: str) -> tuple[dict[int, Hashable], ...]:
    if not line.startswith(PANDAS_PREFIX):
        raise ValueError(f'expected "{PANDAS_PREFIX}", not {reprlib.repr(line)}')
    stored = parse_json(line.removeprefix(PANDAS_PREFIX))
    return () if stored is None else make_list_decoder(decode_category_labels)(stored)
