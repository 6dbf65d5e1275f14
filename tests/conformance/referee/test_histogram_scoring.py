"""`HistogramScorer` gives the results of `SplitScorer`."""

import numpy as np
import pytest

import boostref
from boostcheck.referee import audit, histogram_scoring, replay


@pytest.mark.parametrize(
    ("algorithm", "params"),
    [
        ("histogram_boosting", {"max_leaf_nodes": 6, "min_samples_leaf": 9}),
        ("newton_boosting", {"loss": "log_loss", "reg_alpha": 0.5, "min_child_weight": 2.0}),
        ("gradient_boosting", {"loss": "log_loss", "max_depth": 2}),
    ],
)
def test_both_scorers_give_the_same_result(algorithm, params, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(120, 3)).astype(float)
    y = (X[:, 0] + X[:, 1] + 3 * rng.normal(size=120) > 11).astype(int)
    X[rng.random(120) < 0.2, 1] = np.nan
    params = params | {"n_estimators": 2}
    model = getattr(boostref, algorithm)(X, y, **params)
    models = [model.export_trees() for _ in range(4)]
    models[1]["rounds"][1][0][0]["threshold"] += 1
    models[2]["rounds"][1][0][0]["feature"] = 2
    models[3]["rounds"][1][0][-1]["value"] += 0.001
    expected = [str(audit(trees, X, y, algorithm, **params)) for trees in models]
    assert [text.startswith("correct") for text in expected] == [True, False, False, False]

    monkeypatch.setattr(histogram_scoring, "MIN_ROW_COUNT", 0)
    monkeypatch.setattr(
        replay.SplitScorer, "score_splits", lambda self, rows: self._cache[rows.tobytes()]
    )
    assert [str(audit(trees, X, y, algorithm, **params)) for trees in models] == expected
