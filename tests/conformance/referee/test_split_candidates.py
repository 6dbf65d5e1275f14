"""The candidates of `FeatureGrid.list_splits` equal those of an enumeration of conditions."""

from dataclasses import replace

import numpy as np
import pytest

from boostcheck.referee import split_candidates
from boostcheck.referee.config import list_candidate_configs
from boostcheck.referee.gradient_statistics import COUNT, build_gradient_statistics
from boostcheck.referee.split_candidates import MISSING_SIDES, FeatureGrid
from boostcheck.referee.split_scoring import SplitScorer
from boostcheck.trees.traversal import compute_left_mask


def make_scorer(seed, missing_option):
    """Return a scorer of 12 rows with repeated and missing values, and the rows of one node."""
    rng = np.random.RandomState(seed)
    X = rng.randint(4, size=(12, 5)).astype(np.float64)
    X[rng.uniform(size=X.shape) < [0, 0.2, 0.6, 1, 0]] = np.nan
    [config] = list_candidate_configs("newton_boosting", {}, X, X[:, 0], lambda name: ())
    config = replace(config, conventions={**config.conventions, "missing": missing_option})
    gradients, hessians = rng.normal(size=(12, 1)), rng.uniform(1, 2, size=(12, 1))
    statistics = build_gradient_statistics(
        gradients, hessians, 0.0, 0.0, config.regularization, "float64"
    )
    scorer = SplitScorer(FeatureGrid(X, np.arange(12), config), statistics, config)
    return scorer, np.sort(rng.permutation(12)[: rng.randint(1, 13)])


def list_left_rows(conditions, X, rows):
    masks = [(node["feature"], compute_left_mask(node, X, rows)) for node in conditions]
    return [(feature, tuple(rows[mask])) for feature, mask in masks if 0 < mask.sum() < len(rows)]


@pytest.mark.parametrize("max_block_entries", [1, 200, split_candidates.MAX_BLOCK_ENTRIES])
@pytest.mark.parametrize("missing_option", MISSING_SIDES)
def test_candidates_are_all_partitions_with_their_sums(
    missing_option, max_block_entries, monkeypatch
):
    monkeypatch.setattr(split_candidates, "MAX_BLOCK_ENTRIES", max_block_entries)
    for seed in range(25):
        scorer, rows = make_scorer(seed, missing_option)
        X, entries = scorer.grid.X, scorer.statistics.entries
        candidates = scorer.grid.list_splits(rows, entries[rows])
        conditions = [candidates.get_condition(index) for index in range(len(candidates.left))]
        actual = list_left_rows(conditions, X, rows)
        assert len(set(actual)) == len(conditions)
        for left, (_, left_rows) in zip(candidates.left, actual):
            np.testing.assert_allclose(left, entries[list(left_rows)].sum(axis=0), atol=1e-12)

        all_conditions = [
            {"feature": feature, "threshold": threshold, "missing": "left" if is_left else "right"}
            for feature in range(X.shape[1])
            for threshold in range(-1 if missing_option == "lowest" else 0, 4)
            for is_left in MISSING_SIDES[missing_option]
        ]
        expected = set(list_left_rows(all_conditions, X, rows))
        if missing_option == "learned":  # The split of the missing values has two mirror images.
            expected -= {
                (feature, tuple(rows[np.isnan(X[rows, feature])])) for feature in range(X.shape[1])
            }
        assert set(actual) == expected


def test_score_of_a_split_does_not_depend_on_the_cache():
    for seed in range(25):
        (scorer, rows), (fresh_scorer, _) = (make_scorer(seed, "learned") for _ in range(2))
        candidates = scorer.score_splits(rows).candidates
        for index in range(len(candidates.left)):
            condition = candidates.get_condition(index)
            actual, expected = (
                item.score_split(condition, rows) for item in (scorer, fresh_scorer)
            )
            assert actual.left[0, COUNT] == expected.left[0, COUNT]
            assert actual.gain == pytest.approx(expected.gain, abs=1e-12)
            assert actual.is_allowed == expected.is_allowed
