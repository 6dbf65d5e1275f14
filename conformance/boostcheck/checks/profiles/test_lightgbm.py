"""The profile "lightgbm": the same model as LightGBM 4.7.0 from the same parameters and seed."""

from typing import Any

import pytest

from boostcheck.assertions.profiles import CompatibilityCase, LibraryProfile
from boostcheck.implementation.estimator import Estimator
from boostref.dialects import lightgbm
from boostref.models.booster import Booster


def train_single_threaded_model(params: dict[str, Any], *data: Any, **options: Any) -> Booster:
    """Train with num_threads=1, which the profile assumes: GOSS depends on the thread count."""
    return lightgbm.train(params | {"num_threads": 1}, *data, **options)


# The library sums in float64, so a compatible implementation differs only by summation order.
PROFILE = LibraryProfile("lightgbm", train_single_threaded_model, tolerance=1e-9)

SMALL_TREES = {"num_leaves": 6, "min_data_in_leaf": 5, "learning_rate": 0.5}
GOSS = SMALL_TREES | {"data_sample_strategy": "goss", "top_rate": 0.3, "other_rate": 0.2}
BINARY = {"objective": "binary"}
SOFTMAX = {"objective": "multiclass", "num_class": 3}

CASES = [
    PROFILE.make_case(
        "tree.leaf-wise/lightgbm-defaults",
        "A default parameter value differs from the library's.",
        CompatibilityCase({}),
    ),
    PROFILE.make_case(
        "histogram.equal-frequency/lightgbm-bins",
        "max_bin is not divided by sign or excludes the NaN bin, or binning uses the weights.",
        CompatibilityCase(SMALL_TREES | {"max_bin": 9}, weighted=True, missing=True),
    ),
    PROFILE.make_case(
        "histogram.bins/lightgbm-binning-sample",
        "The bin_construct_sample_cnt rows that determine the bins differ.",
        CompatibilityCase(SMALL_TREES | {"bin_construct_sample_cnt": 50, "enable_bundle": False}),
    ),
    PROFILE.make_case(
        "newton.gain/lightgbm-penalties",
        "Regularization is scaled differently, or a feature with no valid split is re-evaluated.",
        CompatibilityCase(
            {"min_data_in_leaf": 2, "lambda_l1": 0.3, "lambda_l2": 2, "min_gain_to_split": 0.2},
            rounds=6,
        ),
    ),
    PROFILE.make_case(
        "newton.max-step/lightgbm-clipped-leaves",
        "Leaf values are not clipped to max_delta_step, or gains ignore the clipping.",
        CompatibilityCase(SMALL_TREES | {"max_delta_step": 1.5, "max_depth": 2}),
    ),
    PROFILE.make_case(
        "tree.min-samples-leaf/lightgbm-estimated-rows",
        "min_data_in_leaf uses exact row counts; the library estimates them from hessians.",
        CompatibilityCase(SMALL_TREES | BINARY | {"min_data_in_leaf": 12}, "binary", weighted=True),
    ),
    PROFILE.make_case(
        "loss.multiclass-log-loss/lightgbm-hessian",
        "The hessian omits the factor K / (K - 1), or the base score differs.",
        CompatibilityCase(SMALL_TREES | SOFTMAX | {"num_leaves": 3}, "multiclass", weighted=True),
    ),
    PROFILE.make_case(
        "newton.default-direction/lightgbm-nan-as-zero",
        "With use_missing=False, NaN is not treated as zero.",
        CompatibilityCase(SMALL_TREES | {"use_missing": False}, missing=True),
    ),
    PROFILE.make_case(
        "histogram.category-split/lightgbm-one-against-the-rest",
        "A feature with 3 categories does not use one-vs-rest splits.",
        CompatibilityCase(SMALL_TREES, categories=3),
    ),
    PROFILE.make_case(
        "histogram.category-split/lightgbm-smoothed",
        "cat_smooth, cat_l2 or min_data_per_group is applied differently.",
        CompatibilityCase(SMALL_TREES | {"min_data_per_group": 10}, n_rows=240, categories=9),
    ),
    PROFILE.make_case(
        "boosting.subsample/lightgbm-bagging",
        "bagging_fraction samples different rows, or bagging_freq selects different rounds.",
        CompatibilityCase(SMALL_TREES | {"bagging_fraction": 0.6, "bagging_freq": 2, "seed": 42}),
    ),
    PROFILE.make_case(
        "newton.column-sampling/lightgbm-features",
        "Trees or nodes sample different features, or the first sample is not discarded.",
        CompatibilityCase(SMALL_TREES | {"feature_fraction": 0.75, "feature_fraction_bynode": 0.6}),
    ),
    PROFILE.make_case(
        "histogram.goss-sample/lightgbm-gradient-times-hessian",
        "GOSS starts in a different round, or ranks rows by gradient without the hessian.",
        CompatibilityCase(GOSS | BINARY, "binary", rounds=4, weighted=True),
    ),
    PROFILE.make_case(
        "histogram.goss-sample/lightgbm-blocks-of-rows",
        "Each block of 1024 rows does not use a separate random generator.",
        CompatibilityCase(GOSS, n_rows=1100),
    ),
]


@pytest.mark.parametrize("compatibility_case", CASES)
def test_model_matches_lightgbm(
    estimator: Estimator, compatibility_case: CompatibilityCase
) -> None:
    PROFILE.assert_model_matches_dialect(estimator, compatibility_case)
