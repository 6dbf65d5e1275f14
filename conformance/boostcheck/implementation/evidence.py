"""Record that a case has verified a model's predictions, which a passing run requires."""

import numpy as np
from numpy.typing import ArrayLike

from boostcheck.implementation.estimator import FittedModel

MIN_EVIDENCE_ROW_COUNT = 20
MIN_SPREAD_RATIO = 4
"""The minimum range of the verified predictions, as a multiple of the tolerance."""


def is_informative(predictions: ArrayLike, tolerance: ArrayLike) -> bool:
    """Return whether no constant or permuted output is within `tolerance` of `predictions`."""
    values = np.asarray(predictions)
    return len(values) >= MIN_EVIDENCE_ROW_COUNT and bool(
        np.ptp(values, axis=0).max() > MIN_SPREAD_RATIO * np.asarray(tolerance).max()
    )


def record_evidence(model: FittedModel, predictions: ArrayLike, tolerance: ArrayLike) -> None:
    """Make the running case count as evidence if it passes, unless the comparison was trivial.

    The caller has verified `predictions`, to within `tolerance`, against values that it derived
    from the training targets. The output of another fit is not such a value.
    """
    if len(model.y) >= MIN_EVIDENCE_ROW_COUNT and is_informative(predictions, tolerance):
        model.estimator.has_evidence = True
