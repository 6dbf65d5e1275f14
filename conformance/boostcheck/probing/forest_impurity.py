"""Detect the impurity of a forest's trees, whether or not it draws bootstrap samples.

The rows lie in the cells (0, 0), (1, 0) and (0, 1). The root isolates one of the last two, and the
unseen row (1, 1) then reaches that cell's leaf.
"""

from collections.abc import Sequence

import numpy as np

from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError

CELLS = np.array([[0, 0], [1, 0], [0, 1]])
MIN_TREE_COUNT = 15
"""In over 99% of bootstrap samples the root is as expected, so a majority errs below 1e-12."""

PROBE_CLASS_COUNTS = ((0, 0, 100), (0, 200, 0), (200, 100, 0))


def infer_forest_impurity(estimator: Estimator, class_counts: Sequence[Sequence[int]]) -> str:
    """Return "gini" if the roots isolate the cell (1, 0), and "entropy" if they isolate (0, 1).

    `class_counts` has the row count of each class in each of `CELLS`, and must have those optima.
    """
    counts = np.array(class_counts)
    cell_indices, y = np.unravel_index(np.repeat(np.arange(counts.size), counts.flat), counts.shape)
    tree_count = estimator.get_nearest_value("n_estimators", MIN_TREE_COUNT)
    if tree_count < MIN_TREE_COUNT:
        estimator.raise_unsupported_error(f"needs n_estimators of at least {MIN_TREE_COUNT}")
    model = estimator.fit(
        CELLS[cell_indices], y, task="classification", n_estimators=tree_count, max_features=2
    )
    [label] = model.predict_labels([[1, 1]])
    options_by_label = dict(zip(counts[1:].argmax(axis=1).tolist(), ("gini", "entropy")))
    if label not in options_by_label:
        raise MismatchError(
            f"the label at (1, 1) is {label:g}; expected one of {options_by_label}", model=model
        )
    return options_by_label[label]


def probe_forest_impurity(estimator: Estimator) -> str:
    return infer_forest_impurity(estimator, PROBE_CLASS_COUNTS)
