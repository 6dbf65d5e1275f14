"""The profile "catboost": the same model as CatBoost 1.2.10 from the same parameters and seed."""

import pytest

from boostcheck.assertions.profiles import CompatibilityCase, LibraryProfile
from boostcheck.implementation.estimator import Estimator
from boostref.dialects import catboost

# The library sums in float64, but rounds Bayesian weights and the softmax L2 term to float32.
PROFILE = LibraryProfile("catboost", catboost.train, tolerance=1e-8)

# Shallow trees have no zero-gain levels, whose splits would depend on rounding error.
SMALL_TREES = {"depth": 3, "border_count": 16}
DETERMINISTIC = SMALL_TREES | {"bootstrap_type": "No", "random_strength": 0, "learning_rate": 0.3}
BINARY = {"loss_function": "Logloss"}
SOFTMAX = {"loss_function": "MultiClass"}
ORDERED = {"boosting_type": "Ordered"}

CASES = [
    PROFILE.make_case(
        "ordered.symmetric/catboost-defaults",
        "A default parameter value differs from the library's.",
        CompatibilityCase({}),
    ),
    PROFILE.make_case(
        "histogram.bins/catboost-greedy-log-sum",
        "GreedyLogSum borders differ, or the NaN border does not count toward border_count.",
        CompatibilityCase(DETERMINISTIC | {"border_count": 11}, missing=True),
    ),
    PROFILE.make_case(
        "histogram.bins/catboost-uniform-missing-highest",
        "Uniform borders differ, or nan_mode is ignored.",
        CompatibilityCase(
            DETERMINISTIC | {"feature_border_type": "Uniform", "nan_mode": "Max"}, missing=True
        ),
    ),
    PROFILE.make_case(
        "ordered.cosine-score/catboost-weighted-penalty",
        "l2_leaf_reg is not scaled by the mean weight, or the split score uses hessians.",
        CompatibilityCase(DETERMINISTIC | BINARY | {"l2_leaf_reg": 10}, "binary", weighted=True),
    ),
    PROFILE.make_case(
        "newton.leaf-value/catboost-several-steps",
        "With leaf_estimation_iterations=3, the Newton steps or their backtracking differ.",
        CompatibilityCase(DETERMINISTIC | BINARY | {"leaf_estimation_iterations": 3}, "binary"),
    ),
    PROFILE.make_case(
        "loss.multiclass-log-loss/catboost-full-matrix",
        "Splits differ between classes, or leaf values use only the hessian's diagonal.",
        CompatibilityCase(
            DETERMINISTIC | SOFTMAX | {"score_function": "L2"}, "multiclass", weighted=True
        ),
    ),
    PROFILE.make_case(
        "ordered.doubling/catboost-has-time",
        "The body and tail row ranges, or their L2 regularization, differ.",
        CompatibilityCase(DETERMINISTIC | ORDERED | {"has_time": True}, weighted=True),
    ),
    PROFILE.make_case(
        "ordered.permutations/catboost-ordered",
        "Ordered mode generates different permutations from random_seed.",
        CompatibilityCase(DETERMINISTIC | ORDERED | BINARY | {"random_seed": 5}, "binary"),
    ),
    PROFILE.make_case(
        "ordered.statistic/catboost-counters",
        "The target statistics, their priors, their bins or the model_size_reg penalty differ.",
        CompatibilityCase(
            DETERMINISTIC | {"has_time": True, "model_size_reg": 0.2}, rounds=5, categories=7
        ),
    ),
    PROFILE.make_case(
        "ordered.combinations/catboost-shuffled",
        "The target statistics use different permutations or feature combinations.",
        CompatibilityCase(
            SMALL_TREES | BINARY | {"max_ctr_complexity": 4}, "binary", rounds=5, categories=7
        ),
    ),
    PROFILE.make_case(
        "ordered.score-noise/catboost-two-stages",
        "The random_strength noise or the rsm feature sample differs.",
        CompatibilityCase(DETERMINISTIC | {"random_strength": 2, "rsm": 0.7, "random_seed": 1}),
    ),
    PROFILE.make_case(
        "ordered.bayesian-bootstrap/catboost-factors",
        "The Bayesian bootstrap generates different weights from the seed.",
        CompatibilityCase(DETERMINISTIC | {"bootstrap_type": "Bayesian"}),
    ),
    PROFILE.make_case(
        "boosting.subsample/catboost-bernoulli",
        "The Bernoulli row sample differs, or leaf values use only the sampled rows.",
        CompatibilityCase(DETERMINISTIC | {"bootstrap_type": "Bernoulli"}),
    ),
    PROFILE.make_case(
        "boosting.subsample/catboost-minimal-variance",
        "Minimal variance sampling selects different rows or assigns different weights.",
        CompatibilityCase(DETERMINISTIC | {"bootstrap_type": "MVS", "subsample": 0.5}),
    ),
]


@pytest.mark.parametrize("compatibility_case", CASES)
def test_model_matches_catboost(
    estimator: Estimator, compatibility_case: CompatibilityCase
) -> None:
    PROFILE.assert_model_matches_dialect(estimator, compatibility_case)
