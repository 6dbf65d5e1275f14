"""Observe which features a node samples, and whether the seed determines the rows."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from boostcheck.contract import get_parameters
from boostcheck.datasets.generator import generate_problem
from boostcheck.datasets.problems import supports_regression
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.limits import fit_stump, predict_outputs

# A correct sampler omits a possible root feature with a probability below (2/3)^48 < 4e-9.
ROOT_COUNT = 48
CELL_SIZE = 100
# The weakest feature is in the middle, so that skipping the first or last gives another result.
EFFECTS = (0.54, 0.12, 0.32)
STRONGEST, WEAKEST, MIDDLE = range(3)


def check_sampled_feature_count(estimator: Estimator) -> Iterator[Finding]:
    """A sample of k features from 3 has one of the 4 - k strongest as its best feature."""
    if _list_root_features(estimator, 1) != {STRONGEST, MIDDLE}:
        return
    if _list_root_features(estimator, 2) == {STRONGEST}:
        yield Finding(
            "a node draws one feature too many",
            "with max_features=k, no root splits on any of the k weakest of 3 features",
            ("forest.features-per-node",),
            enabled_parameter="max_features",
        )


def _list_root_features(estimator: Estimator, max_features: int) -> set[int]:
    cells = np.array(list(product((0.0, 1.0), repeat=3)))
    positive_counts = np.round(CELL_SIZE * (0.5 + (cells - 0.5) @ EFFECTS))
    X, y = np.repeat(cells, CELL_SIZE, axis=0), np.arange(CELL_SIZE) < positive_counts[:, None]
    is_classification = not supports_regression(estimator)
    features: set[int] = set()
    for seed in range(0, 1000 * ROOT_COUNT, 1000):
        model = fit_stump(
            estimator, X, y.ravel(), is_classification, max_features=max_features, random_state=seed
        )
        is_vote = is_classification and model.params.get("n_estimators", 1) > 1
        if is_vote and not model.has_output("proba"):
            return set()  # A vote hides the splits of the minority.
        outputs = predict_outputs(model, np.vstack([np.zeros(3), np.eye(3)]))
        features.update(np.flatnonzero(outputs[1:] != outputs[0]).tolist())
        if WEAKEST in features:
            break
    return features


def check_row_seed(estimator: Estimator) -> Iterator[Finding]:
    """With one feature, the row sample is the only random part of a fit."""
    problem = generate_problem(95, supported_by=estimator, row_count=80, feature_count=1)
    is_subsampled = "subsample" in get_parameters(estimator.algorithm)
    sampling: dict[str, Any] = {"subsample": 0.5} if is_subsampled else {}

    def is_repeatable(seed: int, **params: Any) -> bool:
        seeded_problem = problem.with_required_params(random_state=seed, **params)
        first, second = (
            predict_outputs(seeded_problem.fit_estimator(estimator), problem.X) for _ in range(2)
        )
        return bool(np.allclose(first, second, rtol=1e-4, atol=1e-6))

    if is_repeatable(7, **sampling) or is_repeatable(11, **sampling):
        return
    if not is_subsampled or is_repeatable(7):
        yield Finding(
            "random_state does not seed the row sample",
            "fits of one feature with the same nonzero seed differ",
            ("bagging.seed", "boosting.seed"),
        )
