"""The arguments and outputs of scikit-learn's boosters, trees, forests and bagging."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sklearn import ensemble, tree

from boostcheck.adapters.sklearn import MAX_BINS_RANGE, boosting
from boostcheck.adapters.sklearn.ensembles import wrap_learner
from boostcheck.adapters.sklearn.trees import wrap_decision_tree

from .mapping import ParameterMapping, Rule, add_alias_rules, add_disabled_values
from .overrides import REGRESSION_LOSSES
from .signature import EstimatorSignature

# For each algorithm: its classes, and the function that makes an adapter's model of one.
FAMILIES: dict[str, tuple[tuple[type, ...], Any]] = {
    "adaboost": ((ensemble.AdaBoostClassifier,), boosting.wrap_adaboost),
    "gradient_boosting": (
        (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier),
        boosting.wrap_gradient_boosting,
    ),
    "histogram_boosting": (
        (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier),
        boosting.wrap_histogram_boosting,
    ),
    "decision_tree": (
        (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
        wrap_decision_tree,
    ),
    "random_forest": ((ensemble.RandomForestRegressor, ensemble.RandomForestClassifier), None),
    "bagging": ((ensemble.BaggingRegressor, ensemble.BaggingClassifier), None),
}


def list_algorithms(signature: EstimatorSignature) -> list[str]:
    return [
        algorithm
        for algorithm, (classes, _) in FAMILIES.items()
        if issubclass(signature.estimator_class, classes)
    ]


def configure_mapping(mapping: ParameterMapping) -> None:
    (family,) = list_algorithms(mapping.signature)
    wrap_estimator = FAMILIES[family][1]
    add_alias_rules(mapping)
    if family != "bagging" and "max_features" in mapping.rules:  # An integer is a count.
        mapping.rules["max_features"] = Rule("max_features")
    if family == "adaboost":
        mapping.constants |= boosting.DISCRETE_ADABOOST_PARAMS
    elif family == "gradient_boosting":
        mapping.add_rules({"init": Rule("init", _convert_init)})
        if not mapping.is_classifier:
            mapping.add_rules({"loss": Rule("loss"), "alpha": Rule("alpha")})
            mapping.limited["loss"] = REGRESSION_LOSSES
    elif family == "histogram_boosting":
        mapping.limited["max_bins"] = MAX_BINS_RANGE
        if boosting.ACCEPTS_VALIDATION_SET:
            mapping.constants["tol"] = 0.0
            mapping.add_rules(
                {name: Rule(name) for name in ("X_val", "y_val", "sample_weight_val")}
            )
            mapping.add_rules(
                {"n_iter_no_change": Rule("n_iter_no_change", _convert_early_stopping)}
            )
    elif family == "bagging":
        mapping.add_rules({"learner": Rule("estimator", _convert_learner)})
    add_disabled_values(mapping)
    mapping.constants.pop("n_iter_no_change", None)  # HistGradientBoosting rejects None.

    def fit_model(estimator: Any, X: Any, y: Any, fit_arguments: Any, params: Any) -> Any:
        estimator.fit(X, y, **fit_arguments)
        return wrap_estimator(estimator) if wrap_estimator else estimator

    mapping.fit_model = fit_model


def _convert_init(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return {"init": "zero" if params["init"] == "zero" else None}


def _convert_early_stopping(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    round_count = params["n_iter_no_change"]
    if round_count is None:
        return dict.fromkeys(("X_val", "y_val", "sample_weight_val"))
    return {"early_stopping": True, "n_iter_no_change": round_count}


def _convert_learner(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return {"estimator": wrap_learner(params["learner"], params["task"])}
