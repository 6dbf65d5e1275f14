"""A library's loaded model, with the methods that the contract's `import_model` returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from boostcheck.adapters.probabilities import to_probability_matrix

if TYPE_CHECKING:
    from boostcheck.contract import Array


@dataclass(frozen=True)
class Engine:
    """`predict_output` returns the scores after the link: values, or class probabilities."""

    predict_raw: Callable[[Array], Any]
    predict_output: Callable[[Array], Any]
    is_classifier: bool

    def predict_proba(self, rows: Array) -> Array:
        return to_probability_matrix(self.predict_output(rows))

    def predict(self, rows: Array) -> Any:
        if self.is_classifier:
            return np.argmax(self.predict_proba(rows), axis=1)
        return self.predict_output(rows)
