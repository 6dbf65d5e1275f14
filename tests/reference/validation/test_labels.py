"""Every classifier returns the labels that it was given, with their types."""

import datetime
import enum
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import boostref
from tests.reference.validation.algorithms import CLASSIFIERS, parametrize_by_name


class Color(str, enum.Enum):  # noqa: UP042  Unlike a StrEnum, its str() is not its value.
    BLUE = "blue"
    RED = "red"


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


X = [[row % 2 * 10 + row % 3] for row in range(16)]
LABEL_PAIRS = {
    "str Enum": [Color.BLUE, Color.RED],
    "IntEnum": [Level.LOW, Level.HIGH],
    "datetime64[ns]": list(np.array([1, 2], dtype="datetime64[ns]")),
    "datetime64[D]": list(np.array([1, 2], dtype="datetime64[D]")),
    "timedelta64[ns]": list(np.array([1, 2], dtype="timedelta64[ns]")),
    "date": [datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)],
    "beyond int64": [-1, 2**63 + 1],
    "int and float": [2.0, 2**60 + 1],
    "bool and int": [False, 2],
    "trailing NUL": ["a", "a\0"],
    "Decimal": [Decimal("0.1"), Decimal("0.2")],
}


@parametrize_by_name("fit", CLASSIFIERS)
def test_labels_are_returned_unchanged(fit):
    class_indices = fit(X, [0, 1] * 8).predict(X).tolist()
    assert set(class_indices) == {0, 1}
    for name, labels in LABEL_PAIRS.items():
        predictions = fit(X, labels * 8).predict(X)
        expected = [repr(labels[index]) for index in class_indices]
        assert list(map(repr, predictions)) == expected, name


@pytest.mark.parametrize("make_vector", [np.array, pd.Series, pl.Series])
@parametrize_by_name("fit", CLASSIFIERS)
def test_datetime_vector_is_returned_as_datetimes(fit, make_vector):
    labels = np.array([1, 2], dtype="datetime64[ns]")
    class_indices = fit(X, [0, 1] * 8).predict(X)
    predictions = fit(X, make_vector(np.tile(labels, 8))).predict(X)
    assert list(predictions) == list(pd.Series(labels[class_indices]))


@parametrize_by_name("labels", LABEL_PAIRS)
def test_out_of_bag_score_and_votes_use_the_original_labels(labels):
    model = boostref.bagging(X, labels * 8, task="classification", oob_score=True)
    assert model.oob_score == 1
    assert repr(boostref.plurality_vote([*labels, labels[1]])) == repr(labels[1])


def test_ambiguous_local_time_labels_are_rejected():
    instants = pd.date_range("2023-10-29 00:30", periods=2, freq="h", tz="UTC")
    y = pl.from_pandas(pd.Series(instants.tz_convert("Europe/Paris")))
    with pytest.raises(ValueError, match="different instants but compare as equal"):
        boostref.decision_tree([[0], [1]], y, task="classification")
