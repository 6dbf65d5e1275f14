"""CSV files as people save them give the same table, or an error that names the cause."""

import math
import random

import pytest

from boostcheck.auditing import csv_table
from boostcheck.auditing.csv_table import read_csv_table
from boostcheck.errors import UsageError

PLAIN = "größe,b,y\n1.5,,0.25\n-2e-3,4,7\n"
EXPECTED = {"größe": [1.5, -0.002], "b": [math.nan, 4], "y": [0.25, 7]}


def read_columns(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    table = read_csv_table(path, "y")
    indices = list(map(table.find_column, EXPECTED))
    mark = table.detect_decimal_mark(indices)
    return {name: table.read_numbers(index, mark) for name, index in zip(EXPECTED, indices)}


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", "\t").encode("utf-16"),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.encode("cp1252"),
        "Export of y, 2024\n\n" + PLAIN.replace("\n", "\n,,\n"),
        "sep=;\n" + PLAIN.replace(",", ";"),
        ',Y ,note,B,GRÖSSE\n0,"0,25","a, b",NA,"1,5"\n1,7,c,4,"-0,002"\n',
    ],
)
def test_saved_form_gives_the_same_numbers(content, tmp_path):
    for name, values in read_columns(tmp_path / "data.csv", content).items():
        assert values.tolist() == pytest.approx(EXPECTED[name], nan_ok=True, rel=0, abs=0)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("größe;b;y\n1,234;2;3\n", r":2: '1,234' in column 'größe' is ambiguous"),
        ("größe;b;y\n1.234;2;3\n", r":2: '1.234' in column 'größe' is ambiguous"),
        ("größe;b;y\n1,5;2.5;3\n", r":2: '1,5' .* but '2.5' has a decimal point"),
        ("größe;b;y\n1;2;3\n1.234,5;2;3\n", r":3: '1.234,5' in column 'größe' is not a number"),
        ("größe,b,y\n1,5,2,3\n", r":2: the row has 4 cells, but the header has 3"),
        ("größe,b,b,y\n1,2,3,4\n", r"2 columns are named 'b'"),
        ("größe,bb,y\n1,2,3\n", r"no column is named 'b'. Did you mean 'bb'"),
        ("1,2,3\n", r"no header has a column 'y'"),
        ("größe,b,y\n", r"no rows after its header"),
    ],
)
def test_ambiguous_or_malformed_file_names_the_cause(content, message, tmp_path):
    with pytest.raises(UsageError, match=message):
        read_columns(tmp_path / "data.csv", content)


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_CELL_COUNT", "more than 5 cells"), ("MAX_FILE_BYTES", "larger")]
)
def test_file_above_a_limit_is_rejected(limit, message, tmp_path, monkeypatch):
    monkeypatch.setattr(csv_table, limit, 5)
    with pytest.raises(UsageError, match=message):
        read_columns(tmp_path / "data.csv", PLAIN)


def test_corrupted_file_is_read_or_raises_usage_error(tmp_path):
    rng, outcomes = random.Random(0), set()
    for _ in range(100):
        content = bytearray(PLAIN.encode())
        for _ in range(rng.randint(1, 3)):
            content[rng.randrange(len(content))] = rng.choice(b',;."\n\r\0\xff\x81 1')
        try:
            outcomes.add(len(read_columns(tmp_path / "data.csv", bytes(content))))
        except UsageError:
            outcomes.add(None)
    assert outcomes == {3, None}
