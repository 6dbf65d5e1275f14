"""Read a CSV file as spreadsheets and data frame libraries save it."""

import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import numpy as np

from boostcheck.contract import Array
from boostcheck.errors import UsageError, format_suggestion

MAX_FILE_BYTES = 2**28
MAX_CELL_COUNT = 10_000_000
MAX_TITLE_ROWS = 20
DELIMITERS = ",;\t|"
MISSING_VALUES = {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
SPECIAL_VALUES = dict.fromkeys(MISSING_VALUES, math.nan) | {"true": 1.0, "false": 0.0}
GROUPED_INTEGER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
"""A number whose separator could be a decimal mark or a thousands separator."""


@dataclass(frozen=True)
class CsvTable:
    path: Path
    delimiter: str
    names: list[str]
    columns: list[Sequence[str]]
    line_numbers: list[int]

    def find_column(self, name: str) -> int:
        """Return the index of the column `name`, ignoring case and spacing if none is equal."""
        indices = [index for index, other in enumerate(self.names) if other == name] or [
            index
            for index, other in enumerate(self.names)
            if normalize_name(other) == normalize_name(name)
        ]
        if len(indices) > 1:
            raise UsageError(f"{self.path}: {len(indices)} columns are named {name!r}")
        if not indices:
            raise UsageError(
                f"{self.path}: no column is named {name!r}.{format_suggestion(name, self.names)}"
            )
        return indices[0]

    def make_cell_error(self, column_index: int, text: str, problem: str) -> UsageError:
        """Return an error that locates the first cell of a column that equals `text`."""
        line_number = self.line_numbers[self.columns[column_index].index(text)]
        name = self.names[column_index]
        return UsageError(f"{self.path}:{line_number}: {text!r:.60} in column {name!r} {problem}")

    def detect_decimal_mark(self, column_indices: Sequence[int]) -> str:
        """Return the decimal mark of some numeric columns, or reject an ambiguous one."""
        first_cells = {}
        for mark in ",.":
            cells = (
                (index, text)
                for index in column_indices
                if mark in "".join(self.columns[index])
                for text in self.columns[index]
                if mark in text and parse_number(text, mark) is not None
            )
            if (first_cell := next(cells, None)) is None:
                continue
            first_cells[mark] = first_cell
            is_usual_mark = mark == "." and self.delimiter != ";"
            is_grouped = GROUPED_INTEGER.fullmatch(first_cell[1].strip()) and all(
                GROUPED_INTEGER.fullmatch(text.strip()) for _, text in cells
            )
            if is_grouped and not is_usual_mark:
                problem = f"is ambiguous: {mark!r} could be a decimal mark or separate thousands"
                raise self.make_cell_error(*first_cell, f"{problem}; save plain numbers")
        if len(first_cells) > 1:
            problem = f"has a decimal comma, but {first_cells['.'][1]!r:.60} has a decimal point"
            raise self.make_cell_error(*first_cells[","], problem)
        return next(iter(first_cells), ".")

    def read_numbers(self, column_index: int, decimal_mark: str) -> Array:
        values = [parse_number(text, decimal_mark) for text in self.columns[column_index]]
        if None in values:
            text = self.columns[column_index][values.index(None)]
            raise self.make_cell_error(column_index, text, "is not a number")
        return np.array(values, dtype=np.float64)


def read_csv_table(path: Path, target: str) -> CsvTable:
    """Read a file whose header is its first row that has several cells, one of them `target`."""
    text = read_text(path)
    delimiter, header_index = find_header(path, text, target)
    records = islice(iterate_records(path, text, delimiter), header_index, None)
    _, names = next(records)
    rows, line_numbers = [], []
    for line_number, cells in records:
        if len(cells) != len(names):
            if len(cells) < len(names) or any(map(str.strip, cells[len(names) :])):
                raise UsageError(
                    f"{path}:{line_number}: the row has {len(cells)} cells, but the header has "
                    f"{len(names)}"
                )
            del cells[len(names) :]
        rows.append(cells)
        line_numbers.append(line_number)
        if len(rows) * len(names) > MAX_CELL_COUNT:
            raise UsageError(f"{path}: the file has more than {MAX_CELL_COUNT:,} cells")
    if not rows:
        raise UsageError(f"{path}: the file has no rows after its header")
    return CsvTable(path, delimiter, names, list(zip(*rows)), line_numbers)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise UsageError(f"{path}: the file is larger than {MAX_FILE_BYTES >> 20} MiB")
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(content, threshold=1.0, cp_isolation=encodings).best()
    if match is None:
        raise UsageError(f"{path}: not a text file; save it as CSV in UTF-8")
    return str(match)


def find_header(path: Path, text: str, target: str) -> tuple[str, int]:
    """Return the delimiter, and the index of the header among the non-empty records."""
    headers, names = [], []
    for delimiter in DELIMITERS:
        records = islice(iterate_records(path, text, delimiter), MAX_TITLE_ROWS + 1)
        for index, (_, cells) in enumerate(records):
            names += cells
            is_header = sum(map(bool, cells)) > 1
            if is_header and normalize_name(target) in map(normalize_name, cells):
                headers.append((len(cells), -index, delimiter))
    if not headers:
        raise UsageError(
            f"{path}: no header has a column {target!r} for --target, and other columns."
            f"{format_suggestion(target, names)}"
        )
    _, negated_index, delimiter = max(headers)
    return delimiter, -negated_index


def iterate_records(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each record that is not empty."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield reader.line_num, cells
    except csv.Error as error:
        raise UsageError(f"{path}:{reader.line_num}: {error}") from None


def normalize_name(name: str) -> str:
    return " ".join(normalize_label(name).replace("_", " ").casefold().split())


def normalize_label(text: str) -> str:
    return unicodedata.normalize("NFC", text.strip())


def parse_number(text: str, decimal_mark: str) -> float | None:
    """Return NaN for a missing value, and None for text that is not a number."""
    try:
        return None if "_" in text else float(text.replace(decimal_mark, "."))
    except ValueError:
        return SPECIAL_VALUES.get(text.strip().casefold())
