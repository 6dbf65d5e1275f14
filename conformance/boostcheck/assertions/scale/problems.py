"""The small problems that the scale cases enlarge, and the comparison of their outputs."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from boostcheck.assertions.outputs import assert_output, resolve_output_method
from boostcheck.contract import Array, get_parameters, tolerances
from boostcheck.contract.conventions import CONVENTIONS
from boostcheck.datasets.limits import SPLIT_RESTRICTIONS
from boostcheck.datasets.problems import TrainingProblem, supports_regression
from boostcheck.errors import InputRejectedError, Unsupported, WorkerCrashError
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.conventions import detect_candidate_options

type Variant = Literal["plain", "weighted-classes", "missing-values", "categories"]

# Six combinations of two features, with unequal row counts. No two different partitions of a node
# have nearly equal gains, in any variant with its weights; a test perturbs them to confirm it.
CELLS = np.array([[1.0, 1], [1, 2], [2, 1], [2, 2], [3, 1], [3, 2]])
ROWS = np.repeat(CELLS, [2, 5, 3, 6, 4, 3], axis=0)
TARGETS = np.array([-9, -6, 2, 7, 4, 1, 5, 11, 14, 9, -3, 0, -5, 3, -2, -7, 6, 1, 8, 4, 19, 13, 27])
BINARY_LABELS = np.array([0, 0, 1, 1, 0, 1, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 1, 0])
CLASS_LABELS = np.array([0, 1, 1, 1, 2, 1, 1, 2, 2, 0, 0, 0, 1, 0, 0, 0, 2, 1, 2, 2, 1, 0, 2])
WEIGHTS = 0.5 + np.arange(len(ROWS)) ** 2 * 7 % 47 / 16

# With one of these enabled, the model is random, or depends on the absolute number of rows.
SIZE_DEPENDENT_PARAMETERS = {
    *SPLIT_RESTRICTIONS,
    *("reg_lambda", "max_delta_step", "max_features", "mode"),
    *("colsample_bytree", "colsample_bylevel", "colsample_bynode"),
    *("random_strength", "bagging_temperature"),
}


def make_small_problem(estimator: Estimator, variant: Variant) -> TrainingProblem:
    """Return a problem of 23 rows. Each variant but "plain" has weights if they are supported."""
    X, y, is_classification = ROWS.copy(), TARGETS, False
    if not supports_regression(estimator) or (
        variant == "missing-values" and supports_classification(estimator)
    ):
        y, is_classification = BINARY_LABELS, True
    if variant == "weighted-classes":
        # Without weights, two cells of CLASS_LABELS tie. In a fully grown tree each is a leaf, and
        # R's randomForest selects its label at random.
        has_tied_leaves = estimator.supports_value("max_depth", None) and not (
            estimator.supports_value("max_depth", 2)
            or estimator.supports_value("sample_weight", WEIGHTS)
        )
        y = BINARY_LABELS if estimator.traits.has_signed_labels or has_tied_leaves else CLASS_LABELS
        is_classification = True
    problem = TrainingProblem(X, y.astype(np.float64), is_classification).with_preferred_params(
        n_estimators=2, max_depth=2, bootstrap=False
    )
    if variant != "plain" and estimator.supports_value("sample_weight", WEIGHTS):
        problem = problem.with_required_params(sample_weight=WEIGHTS)
    if variant == "categories":
        problem = problem.with_required_params(categorical=[0])
    if variant == "missing-values":
        # The missing values resemble the low values of one feature and the high ones of the other.
        X[:2, 0] = X[-3:, 1] = np.nan
        _skip_if_missing_values_are_unsupported(estimator, problem)
    return problem


def supports_classification(estimator: Estimator) -> bool:
    return (
        estimator.traits.is_classifier_only
        or estimator.supports_value("loss", "log_loss")
        or estimator.supports_value("task", "classification")
    )


def _skip_if_missing_values_are_unsupported(estimator: Estimator, problem: TrainingProblem) -> None:
    """The contract does not require missing values, so any error at the small size is accepted."""
    try:
        predict_all_outputs(problem.fit_estimator(estimator), problem.X)
    except (InputRejectedError, WorkerCrashError, MismatchError):
        raise Unsupported("the implementation does not accept NaN", "missing values") from None


def fit_deterministic_model(estimator: Estimator, problem: TrainingProblem) -> FittedModel:
    """Fit `problem`, or raise Unsupported if the adapter forces sampling, a penalty or a limit."""
    parameters = get_parameters(estimator.algorithm)
    disabled_values: dict[str, Any] = {
        name: parameters[name].disabled_value
        for name in SIZE_DEPENDENT_PARAMETERS & parameters.keys()
    }
    if "bootstrap" in parameters:
        disabled_values["bootstrap"] = False
    params = disabled_values | problem.required_params
    return problem.with_required_params(**params).fit_estimator(estimator)


def predict_all_outputs(model: FittedModel, rows: Array) -> dict[str, Array]:
    """Return each output that the model has. Only a booster's stages are in the contract."""
    methods = {resolve_output_method(model, None): True}
    methods["proba"] = model.is_classifier and model.has_output("proba")
    methods["labels"] = "labels" in methods or model.has_output("predict")
    methods["staged"] = "learning_rate" in model.params and model.has_output("staged")
    return {
        method: np.array(model.compute_output(method, rows))
        for method, is_available in methods.items()
        if is_available
    }


def assert_all_outputs(
    model: FittedModel,
    rows: Array,
    expected_outputs: Mapping[str, Array],
    summary: str,
    term_count: int = 1,
) -> None:
    """Assert outputs whose computation adds up to `term_count` terms."""
    for method, expected in expected_outputs.items():
        tolerance = compute_sum_tolerance(model, term_count, expected)
        assert_output(model, rows, expected, summary, method=method, tolerance=tolerance)


def compute_sum_tolerance(model: FittedModel, term_count: int, expected: Array) -> float:
    """Add the error bound of a sequential sum, half an epsilon for each term, to the tolerance."""
    is_float64 = model.estimator.algorithm in CONVENTIONS["precision"].algorithms and (
        detect_candidate_options(model.estimator, "precision") == ("float64",)
    )
    precision = "float64" if is_float64 else "float32"
    relative_tolerance = (
        tolerances.RELATIVE_TOLERANCE[precision] + term_count * tolerances.EPSILON[precision] / 2
    )
    target_magnitude = 1.0 if model.is_classifier else model.y
    return relative_tolerance * tolerances.compute_magnitude(target_magnitude, expected)
