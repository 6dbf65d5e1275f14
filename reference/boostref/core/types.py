"""The type aliases of the reference."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

type Table = Any
"""Rows of features as the caller passes them: a list of rows, an array or a DataFrame."""

type Vector = Any
"""One value for each row, as the caller passes them: a list, an array or a Series."""

type Array = NDArray[Any]

type Column = list[float]
"""One number for each row. In a feature, NaN is a missing value and a category is its code."""

type RowIndices = Sequence[int]
"""Indices into the columns. Throughout the reference, `row` and `feature` are indices."""

type Scores = list[Column]
"""Raw model outputs: one column, or one for each class when there are three classes or more."""


class Model(Protocol):
    """What a learner returns."""

    def predict(self, X: Table) -> Array:
        """Return a value or a label for each row."""


type Learner = Callable[..., Any]
"""A function `learner(X, y)` that returns a fitted model."""
