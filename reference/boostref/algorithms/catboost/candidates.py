"""The features that a level of an oblivious tree may split: Algorithm 2's candidate splits.

A candidate gives every training row a value, and has thresholds at which those may be split.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from boostref.algorithms.catboost.categorical_candidates import (
    OneHotCandidate,
    StatisticCandidate,
    TargetStatisticCandidate,
    list_distinct_codes,
    list_target_encodings,
)
from boostref.algorithms.catboost.feature_combinations import (
    list_combinations,
    list_used_combinations,
)
from boostref.algorithms.lightgbm.binning import compute_bin_thresholds
from boostref.core.dataset import Dataset
from boostref.core.tree import SplitCondition, ThresholdCondition
from boostref.core.types import Column
from boostref.models.category_features import CategoryFeature


@dataclass(frozen=True)
class NumericCandidate:
    """A numeric feature. A missing value counts as minus infinity: no direction is learned."""

    feature: int
    thresholds: tuple[float, ...]

    def compute_values(self, dataset: Dataset) -> Column:
        return [
            -math.inf if math.isnan(value) else value for value in dataset.columns[self.feature]
        ]

    def make_condition(self, threshold_index: int) -> SplitCondition:
        return ThresholdCondition(self.feature, self.thresholds[threshold_index], missing_left=True)


type Candidate = NumericCandidate | OneHotCandidate | StatisticCandidate


class CandidateFeatures:
    """The candidates of a training set whose rows all have positive weight."""

    def __init__(
        self,
        dataset: Dataset,
        max_bins: int,
        max_one_hot: int,
        max_combination: int,
        prior: float | None,
        prior_weight: float,
    ) -> None:
        self.input_count = len(dataset.columns)
        self.max_combination = max_combination
        self.input_candidates: list[Candidate] = []
        self.statistic_features: list[int] = []
        """The categorical features that have too many values for one-hot encoding."""
        for feature, column in enumerate(dataset.columns):
            if feature not in dataset.schema.categories:
                thresholds = compute_bin_thresholds(column, dataset.weights, max_bins)
                if any(map(math.isnan, column)):
                    thresholds.insert(0, -math.inf)  # This separates the missing values.
                self.input_candidates.append(NumericCandidate(feature, tuple(thresholds)))
            elif len(codes := list_distinct_codes(column)) <= max_one_hot:
                self.input_candidates += [OneHotCandidate(feature, code) for code in codes]
            else:
                self.statistic_features.append(feature)
        self.target_encodings = []
        if self.statistic_features:
            self.target_encodings = list_target_encodings(dataset, max_bins, prior, prior_weight)

    def list_level_candidates(
        self, splits: Sequence[SplitCondition], derived_features: Sequence[CategoryFeature]
    ) -> list[Candidate]:
        """Return the candidates for the level below `splits`."""
        if not self.statistic_features:
            return self.input_candidates
        used = list_used_combinations(splits, derived_features, self.input_count)
        candidates = list(self.input_candidates)
        for combination in list_combinations(used, self.statistic_features, self.max_combination):
            for thresholds, class_index, prior in self.target_encodings:
                candidates.append(
                    TargetStatisticCandidate(combination, thresholds, class_index, prior)
                )
        return candidates
