"""The inputs of the golden fits. The recordings depend on them, so they must never change."""

import datetime
import enum
import hashlib
import math
import uuid
import zoneinfo
from decimal import Decimal
from fractions import Fraction

import numpy as np

ROW_COUNT = 80
VALIDATION_ROW_COUNT = 24


def generate_uniform(seed, count):
    """Return values in [0, 1) from a hash, so that no library's generator affects them."""
    digests = [hashlib.sha256(f"{seed},{index}".encode()).digest() for index in range(count)]
    return [int.from_bytes(digest[:3]) / 2**24 for digest in digests]


def generate_row(kind, seed):
    """Return one row of a table of the given kind, and its regression target."""
    a, b, c, d, noise, *missing = generate_uniform(seed, 8)
    target = 4 * a + 3 * (b > 0.5) * c + 2 * (int(7 * d) % 3) + noise - 3
    row = [10 * a - 4, b, float(int(6 * c)), 100 * d]
    if kind == "missing":
        row = [math.nan if draw < 0.15 else value for value, draw in zip(row, missing)] + row[3:]
        target += 3 * (missing[0] < 0.15)
    elif kind == "sparse":
        row = [(1 + c) * (int(5 * a) == index) for index in range(5)] + [b * (b > 0.85), d]
    elif kind in ("codes", "categories"):
        row = [int(7 * d), int(2 * b), int(4 * c), math.nan if missing[0] < 0.1 else a]
        if kind == "categories":
            row[0] = None if missing[1] < 0.1 else "abcdefg"[row[0]]
    return row, target


def generate_table(kind, first_seed, row_count):
    rows, targets = zip(*(generate_row(kind, first_seed + index) for index in range(row_count)))
    return list(rows), list(targets)


def encode_targets(targets, task):
    boundaries = {"binary": [2.0], "multiclass": [1.0, 3.0], "regression": None}[task]
    if boundaries is None:
        return targets
    return [sum(target > boundary for boundary in boundaries) for target in targets]


def make_training_set(kind, task, row_count=ROW_COUNT):
    X, targets = generate_table(kind, 1, row_count)
    return X, encode_targets(targets, task)


def make_validation_set(kind, task):
    X, targets = generate_table(kind, 5001, VALIDATION_ROW_COUNT)
    return X, encode_targets(targets, task)


def make_weights(row_count):
    """Return sample weights, of which about one in six is zero."""
    return [0.0 if draw < 1 / 6 else 3 * draw for draw in generate_uniform("weights", row_count)]


def make_queries(kind):
    """Return training rows and new rows; the last has an unseen category if the kind has any."""
    queries = generate_table(kind, 1, 6)[0] + generate_table(kind, 9001, 8)[0]
    if kind in ("codes", "categories"):
        queries[-1][0] = 50 if kind == "codes" else "unseen"
    return queries


def make_label_pairs():
    """Return two class labels of each type that release 0.1.0 can pickle and JSON can hold."""
    offset = datetime.timezone(datetime.timedelta(hours=5, minutes=30))
    return {
        "bool": [False, True],
        "big-int": [-(10**30), 7],
        "float": [1.0, 2.0],
        "str": ["Infinity", 'é"\n\ud800'],
        "bytes": [b"", b"\xff"],
        "tuple": [("a", 1), ("a", 2)],
        "date": [datetime.date(2020, 1, 2), datetime.date(2021, 1, 2)],
        "time": [datetime.time(1, 2), datetime.time(3, 4, 5, 6)],
        "datetime": [datetime.datetime(2020, 1, day, 3, tzinfo=offset) for day in (1, 2)],
        "decimal": [Decimal("0.10"), Decimal(3)],
        "uuid": [uuid.UUID(int=1), uuid.UUID(int=2)],
        "numpy-int": [np.int32(3), np.int32(4)],
    }


class Color(enum.IntEnum):
    RED = 1
    GREEN = 2


def make_pickle_only_label_pairs():
    """Return labels that release 0.1.0 could pickle, but not save as JSON without a change."""
    zone = zoneinfo.ZoneInfo("Europe/Paris")
    return {
        "fraction": [Fraction(1, 3), Fraction(1, 2)],
        "timedelta": [datetime.timedelta(days=-1, microseconds=1), datetime.timedelta(hours=2)],
        "frozenset": [frozenset({1}), frozenset({1, 2})],
        "zoneinfo": [datetime.datetime(2020, month, 1, tzinfo=zone) for month in (1, 7)],
        "enum": list(Color),
    }
