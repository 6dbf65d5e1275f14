"""The cases on lower limits, unusual data and random draws each detect their defect."""

import pytest

from boostcheck.diagnosis.patching import make_patch
from boostref import newton_boosting
from boostref.algorithms.catboost.randomization import add_score_noise, draw_bayesian_weights
from boostref.algorithms.learners.linear_algebra import compute_orthonormal_basis
from boostref.algorithms.lightgbm.binning import compute_bin_thresholds
from boostref.algorithms.xgboost.boosting import grow_tree
from boostref.algorithms.xgboost.objective import exceeds_min_gain, satisfies_child_limits
from boostref.core.losses.log_link import LogLinkLoss
from boostref.core.losses.log_loss import BinaryLogLoss, MulticlassLogLoss
from boostref.core.tree import compute_threshold
from boostref.training.early_stopping import EarlyStoppingMonitor
from tests.support.cases import assert_case_fails, assert_case_passes
from tests.support.patched_reference import make_implementation, patch_arguments

NEWTON, HISTOGRAM, ORDERED = "newton_boosting", "histogram_boosting", "ordered_boosting"
MIN_GAIN = "regularization.gamma + tolerance * abs(parent_score)"
DEFECTS = {
    "tree.keeps-splitting/gain-above-its-lower-limit": (
        NEWTON,
        [make_patch(exceeds_min_gain, MIN_GAIN, "1e-5")],
    ),
    "tree.keeps-splitting/replay-outlier-target": (
        NEWTON,
        patch_arguments(
            grow_tree,
            "step = max(map(abs, derivatives.gradients)) / 30000\n"
            "gradients = [step * round(gradient / step) for gradient in derivatives.gradients]\n"
            "derivatives = Derivatives(gradients, derivatives.hessians)",
        ),
    ),
    "data.weights/child-weight-above-its-lower-limit": (
        NEWTON,
        [make_patch(satisfies_child_limits, "regularization.min_child_weight *", "0.01 *")],
    ),
    "loss.binary-log-loss/probability-above-its-lower-limit": (
        NEWTON,
        [
            make_patch(
                BinaryLogLoss.compute_best_constant,
                "math.log(second_weight)",
                "math.log(max(second_weight, 1e-4 * first_weight))",
            )
        ],
    ),
    "boosting.early-stopping/improvement-above-its-lower-limit": (
        NEWTON,
        [make_patch(EarlyStoppingMonitor.add_round, "- 1], self", "- 1] - 1e-4, self")],
    ),
    **{
        f"boosting.early-stopping/loss-of-{loss}": (
            NEWTON,
            [
                make_patch(
                    LogLinkLoss.compute_mean_loss,
                    "self.compute_value(target, score)",
                    "(target - math.exp(score)) ** 2",
                )
            ],
        )
        for loss in ("poisson", "gamma", "tweedie")
    },
    **{
        f"{clause}/more-features-than-rows": (
            algorithm,
            [make_patch(compute_orthonormal_basis, "value / norm", "value")],
        )
        for clause, algorithm in [
            ("logistic.objective", "logistic_regression"),
            ("svm.objective", "linear_svm"),
        ]
    },
    "tree.threshold/tiny-values": (
        NEWTON,
        patch_arguments(compute_threshold, "lower, upper = round(lower, 12), round(upper, 12)"),
    ),
    "boosting.subsample/uniform-despite-weights": (
        NEWTON,
        [
            make_patch(
                newton_boosting,
                "sample_rows(sorted_columns.rows, subsample, rng)",
                "sorted(sorted(sorted_columns.rows, key=lambda row: rng.draw_uniform() "
                "/ dataset.weights[row])[: round(subsample * len(sorted_columns.rows))])",
            )
        ],
    ),
    "newton.column-sampling/one-draw-for-each-level-leaf-wise": (
        NEWTON,
        patch_arguments(
            newton_boosting, "colsample_bylevel, colsample_bynode = 1.0, colsample_bylevel"
        ),
    ),
    **{
        f"newton.column-sampling/node-samples-differ-by-{scope}": (
            NEWTON,
            [
                make_patch(
                    newton_boosting, "column_fractions, rng)", "column_fractions, Generator(1))"
                )
            ],
        )
        for scope in ("round", "class")
    },
    "newton.column-sampling/size-by-node": (
        NEWTON,
        patch_arguments(newton_boosting, "colsample_bynode **= 2"),
    ),
    "newton.column-sampling/one-draw-for-each-node": (
        NEWTON,
        patch_arguments(
            newton_boosting, "colsample_bylevel, colsample_bynode = colsample_bynode, 1.0"
        ),
    ),
    "loss.multiclass-log-loss/probability-above-its-lower-limit": (
        NEWTON,
        [make_patch(MulticlassLogLoss.compute_derivatives, "MIN_HESSIAN", "1e-4")],
    ),
    "histogram.equal-frequency/mostly-missing": (
        HISTOGRAM,
        [make_patch(compute_bin_thresholds, "fsum(weight_by_value.values())", "fsum(weights)")],
    ),
    "ordered.bayesian-bootstrap/faint-noise": (
        ORDERED,
        patch_arguments(draw_bayesian_weights, "temperature = float(temperature > 0)"),
    ),
    "ordered.score-noise/differs-by-round": (
        ORDERED,
        patch_arguments(add_score_noise, "rng = Generator(1)"),
    ),
}


@pytest.mark.parametrize("case_id", DEFECTS)
def test_case_detects_its_defect(case_id):
    algorithm, patches = DEFECTS[case_id]
    assert_case_passes(make_implementation([]), algorithm, case_id)
    assert_case_fails(make_implementation(patches), algorithm, case_id)
