"""Gaussian naive Bayes, on inputs with hand-computed priors, means and variances."""

from typing import Any

import numpy as np

from boostcheck.assertions.outputs import assert_output, compute_float32_tolerance
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator, FittedModel

NAIVE_BAYES = ("naive_bayes",)


def assert_posterior(model: FittedModel, priors: list[float], means: Any, variances: Any) -> None:
    """Compare with Bayes' rule on a line of rows, dense enough that labels alone detect errors."""
    x = np.linspace(-6, 12, 181)
    rows = np.column_stack([x, 1 + x / 4])
    deviations = rows[:, None] - np.array(means)
    joint = priors * np.exp(-(deviations**2 / variances + np.log(variances)).sum(axis=2) / 2)
    posterior = joint / joint.sum(axis=1, keepdims=True)
    lines = [f"priors {priors}, means {means}, variances {variances}"]
    if model.has_output("proba"):
        summary = "predict_proba differs from the Gaussian posterior"
        assert_output(model, rows, posterior, summary, method="proba", lines=lines)
    is_untied = np.ptp(np.sort(posterior)[:, -2:], axis=1) > compute_float32_tolerance(1.0)
    summary = "the predicted label is not the class with the highest posterior probability"
    assert_output(model, rows[is_untied], posterior.argmax(axis=1)[is_untied], summary, lines=lines)


@define_case("bayes.posterior/unequal-classes", algorithms=NAIVE_BAYES, clauses=["bayes.estimates"])
def test_posterior_uses_class_priors_and_variances(estimator: Estimator) -> None:
    """The prior or normalizing factor is omitted, or variances are pooled or divided by n - 1."""
    X = [[0, 0], [2, 2], [2, 1], [6, 5], [2, 5], [6, 1], [7, 2], [9, 3]]
    model = estimator.fit(X, [0, 0, 1, 1, 1, 1, 2, 2])
    means, variances = [[1, 1], [4, 3], [8, 2.5]], [[1, 1], [4, 4], [1, 0.25]]
    assert_posterior(model, [0.25, 0.5, 0.25], means, variances)


@define_case("bayes.estimates/row-weights", algorithms=NAIVE_BAYES)
def test_estimates_use_sample_weight(estimator: Estimator) -> None:
    """The priors, the means or the variances ignore `sample_weight`."""
    X = [[0, 0], [4, 4], [4, 1], [8, 3]]
    model = estimator.fit(X, [0, 0, 1, 1], sample_weight=[3, 1, 1, 1])
    assert_posterior(model, [2 / 3, 1 / 3], [[1, 1], [6, 2]], [[3, 3], [4, 1]])


@define_case("bayes.estimates/smoothing", algorithms=NAIVE_BAYES)
def test_smoothing_scales_with_largest_variance(estimator: Estimator) -> None:
    """`var_smoothing` is ignored, is absolute, or is scaled by each feature's variance."""
    model = estimator.fit([[0, 1], [4, 0], [4, 1], [4, 2]], [0, 1, 1, 1], var_smoothing=1.0)
    assert_posterior(model, [0.25, 0.75], [[0, 1], [4, 1]], [[3, 3], [3, 3 + 2 / 3]])


@define_case("bayes.estimates/smoothing-ignores-offsets", algorithms=NAIVE_BAYES)
def test_smoothing_is_translation_invariant(estimator: Estimator) -> None:
    """`var_smoothing` is scaled by a feature's magnitude instead of its variance."""
    model = estimator.fit([[4, 1], [8, 0], [8, 1], [8, 2]], [0, 1, 1, 1], var_smoothing=1.0)
    assert_posterior(model, [0.25, 0.75], [[4, 1], [8, 1]], [[3, 3], [3, 3 + 2 / 3]])


@define_case("bayes.posterior/many-features", algorithms=NAIVE_BAYES)
def test_posterior_does_not_underflow(estimator: Estimator) -> None:
    """The product of the feature densities underflows."""
    model = estimator.fit(np.repeat([[0], [2], [4], [6]], 500, axis=1), [0, 0, 1, 1])
    rows = np.repeat([[2.5], [3.5]], 500, axis=1)
    summary = "the labels are incorrect with 500 features, where both densities are below 1e-400"
    assert_output(model, rows, [0, 1], summary)
