"""The profile "xgboost": the same model as XGBoost 3.5.1 from the same parameters and seed."""

import pytest

from boostcheck.assertions.profiles import CompatibilityCase, LibraryProfile
from boostcheck.implementation.estimator import Estimator
from boostref.dialects import xgboost

# The library stores scores in float32, which adds a relative error of up to 6e-8 per round.
PROFILE = LibraryProfile("xgboost", xgboost.train, tolerance=1e-5)

SMALL_TREES = {"max_depth": 3}
EXACT = SMALL_TREES | {"tree_method": "exact"}
APPROX = SMALL_TREES | {"tree_method": "approx", "max_bin": 8}
BINARY = {"objective": "binary:logistic"}
SOFTMAX = {"objective": "multi:softprob", "num_class": 3}
COLUMNS = {"colsample_bytree": 0.8, "colsample_bylevel": 0.7, "seed": 3}

CASES = [
    PROFILE.make_case(
        "newton.gain/xgboost-defaults",
        "A default parameter value differs from the library's.",
        CompatibilityCase({}),
    ),
    PROFILE.make_case(
        "tree.threshold/xgboost-exact",
        "Exact search breaks ties differently, or computes different thresholds.",
        CompatibilityCase(EXACT | BINARY, "binary"),
    ),
    PROFILE.make_case(
        "newton.default-direction/xgboost-exact",
        "Exact search selects a different default direction for missing values.",
        CompatibilityCase(EXACT, missing=True, weighted=True),
    ),
    PROFILE.make_case(
        "newton.default-direction/xgboost-hist",
        "Histogram search selects a different default direction for missing values.",
        CompatibilityCase(SMALL_TREES | BINARY, "binary", missing=True, weighted=True),
    ),
    PROFILE.make_case(
        "newton.gamma/xgboost-exact-prunes",
        "Exact search stops at gamma instead of pruning, or its gain has the factor 1/2.",
        CompatibilityCase(EXACT | {"max_depth": 6, "gamma": 1.0}),
    ),
    PROFILE.make_case(
        "newton.gamma/xgboost-hist-stops",
        "Histogram search prunes instead of stopping, or its gain has the factor 1/2.",
        CompatibilityCase({"gamma": 1.0}),
    ),
    PROFILE.make_case(
        "newton.l1/xgboost-penalties-together",
        "alpha, lambda, max_delta_step and min_child_weight are combined differently.",
        CompatibilityCase(
            SMALL_TREES | {"alpha": 2, "lambda": 3, "max_delta_step": 1, "min_child_weight": 5}
        ),
    ),
    PROFILE.make_case(
        "loss.multiclass-log-loss/xgboost-softmax",
        "The softmax hessian is not |p - y|, or the base scores are not centered.",
        CompatibilityCase(SMALL_TREES | SOFTMAX, "multiclass", weighted=True),
    ),
    PROFILE.make_case(
        "boosting.start/xgboost-scale-pos-weight",
        "The intercept is not the log odds of the rows reweighted by scale_pos_weight.",
        CompatibilityCase(SMALL_TREES | BINARY | {"scale_pos_weight": 3}, "binary", weighted=True),
    ),
    PROFILE.make_case(
        "sketch.merge/xgboost-hist-cuts",
        "The quantile sketch is merged or pruned differently.",
        CompatibilityCase(SMALL_TREES | {"max_bin": 5}, n_rows=600, weighted=True),
    ),
    PROFILE.make_case(
        "newton.proposal/xgboost-approx",
        "Split candidates are not recomputed from each tree's hessians.",
        CompatibilityCase(APPROX | BINARY, "binary", weighted=True, missing=True),
    ),
    PROFILE.make_case(
        "tree.leaf-wise/xgboost-lossguide",
        "grow_policy=lossguide splits different leaves.",
        CompatibilityCase({"grow_policy": "lossguide", "max_leaves": 7, "max_depth": 0}),
    ),
    PROFILE.make_case(
        "tree.leaf-wise/xgboost-depthwise-budget",
        "With max_leaves, depthwise growth does not split nodes in level order.",
        CompatibilityCase({"max_leaves": 6, "colsample_bynode": 0.8}),
    ),
    PROFILE.make_case(
        "boosting.subsample/xgboost-exact",
        "The exact method samples different rows or columns from the seed.",
        CompatibilityCase(EXACT | COLUMNS | {"subsample": 0.6}),
    ),
    PROFILE.make_case(
        "boosting.subsample/xgboost-hist",
        "The hist method samples different rows or columns from the seed.",
        CompatibilityCase(SMALL_TREES | SOFTMAX | COLUMNS | {"subsample": 0.6}, "multiclass"),
    ),
    PROFILE.make_case(
        "newton.column-sampling/xgboost-approx",
        "The approx method samples different rows or columns from the seed.",
        CompatibilityCase(APPROX | COLUMNS | {"subsample": 0.6, "colsample_bynode": 0.6}),
    ),
]


@pytest.mark.parametrize("compatibility_case", CASES)
def test_model_matches_xgboost(estimator: Estimator, compatibility_case: CompatibilityCase) -> None:
    PROFILE.assert_model_matches_dialect(estimator, compatibility_case)
