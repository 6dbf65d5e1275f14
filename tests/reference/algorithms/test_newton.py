"""Newton boosting beyond the conformance suite: its record, input validation and cost."""

import math

import numpy as np
import pytest

from boostref import newton_boosting
from boostref.algorithms.xgboost.objective import Regularization, sum_derivatives
from boostref.algorithms.xgboost.split_finding import TreeParameters, find_split, propose_thresholds
from boostref.core.dataset import sort_columns
from boostref.core.growth import TreeLimits
from boostref.core.losses.base import Derivatives
from boostref.models.records import CandidateRecord


def test_record_lists_best_root_split_per_feature():
    X, y = [[1, 0], [2, 1], [3, 0], [4, 1]], [0, 0, 6, 6]
    model = newton_boosting(X, y, init="zero", n_estimators=1, record=True)
    # -(0**2 / 3 + 12**2 / 3) / 2 and -(6**2 / 3 + 6**2 / 3) / 2
    assert model.history[0].candidates == (
        (CandidateRecord(0, 2.5, pytest.approx(-24)), CandidateRecord(1, 0.5, pytest.approx(-12))),
    )


def test_exact_search_rejects_max_bins_below_distinct_count():
    X, y = [[0, 1], [0, 2], [0, 3]], [1, 2, 3]
    with pytest.raises(ValueError, match=r"max_bins is 2.* 3 values of column 1"):
        newton_boosting(X, y, max_bins=2)
    assert len(newton_boosting(X, y, max_bins=3, n_estimators=1).rounds) == 1


@pytest.mark.parametrize("weights", [[100, 1, 1, 1], [1, 1, 1, 100]])
def test_sketch_proposes_split_despite_dominant_extreme_weight(weights):
    x = [[0], [1], [2], [3]]
    model = newton_boosting(
        x, [0, 1, 2, 3], sample_weight=weights, split_search="per_tree", max_bins=2, n_estimators=1
    )
    assert np.unique(model.predict(x), return_counts=True)[1].tolist() in ([1, 3], [3, 1])


class AccessRecordingList(list):
    """A column that records which rows are read."""

    def __init__(self, values):
        super().__init__(values)
        self.accessed_rows = set()

    def __getitem__(self, row):
        self.accessed_rows.add(row)
        return super().__getitem__(row)


@pytest.mark.parametrize("search", ["exact", "per_tree", "per_node"])
def test_split_search_skips_missing_values(search):
    rows, present = range(1000), range(0, 1000, 50)
    column = AccessRecordingList(float(row) if row in present else math.nan for row in rows)
    root = sort_columns([column], rows)
    gradients = [1.0 if row in present and row < 500 else -1.0 for row in rows]
    total = sum_derivatives(rows, Derivatives(gradients, [1.0] * 1000))
    derivatives = Derivatives(AccessRecordingList(gradients), AccessRecordingList([1.0] * 1000))
    column.accessed_rows.clear()

    proposals = propose_thresholds(root, [0], derivatives, 256) if search == "per_tree" else None
    parameters = TreeParameters(TreeLimits(None, None), Regularization(), search, max_bins=256)
    split = find_split(root, [0], derivatives, total, parameters, proposals)

    assert (split.condition.threshold, split.condition.missing_left) == (475, False)
    columns = (column, derivatives.gradients, derivatives.hessians)
    assert set().union(*(values.accessed_rows for values in columns)) == set(present)
