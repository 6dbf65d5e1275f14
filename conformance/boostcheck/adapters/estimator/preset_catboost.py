"""The arguments and outputs of CatBoostRegressor and CatBoostClassifier."""

from __future__ import annotations

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from boostcheck.adapters import catboost as adapter

from .mapping import ParameterMapping, Rule
from .signature import EstimatorSignature

MODEL_METHODS = ("predict_raw", "staged_predict_raw", "export_trees")


def list_algorithms(signature: EstimatorSignature) -> list[str]:
    return ["ordered_boosting"]


def configure_mapping(mapping: ParameterMapping) -> None:
    names = adapter.LIBRARY_PARAMETER_NAMES
    mapping.add_rules({name: Rule(argument) for name, argument in names.items()})
    mapping.add_rules(
        {
            "init": Rule("boost_from_average", _convert_init),
            "max_bins": Rule("border_count", _convert_max_bins),
            "mode": Rule("boosting_type", lambda X, y, p: {"boosting_type": p["mode"].title()}),
            "split_score": Rule(
                "score_function", lambda X, y, p: {"score_function": p["split_score"].title()}
            ),
            "shuffle": Rule("has_time", lambda X, y, p: {"has_time": not p["shuffle"]}, "negated"),
            "bagging_temperature": Rule(
                "bagging_temperature", lambda X, y, p: adapter.translate_bootstrap(p)
            ),
            # `adapter.fit_with_pools` passes these.
            **{
                name: Rule(argument, lambda X, y, p: {}, "in a Pool")
                for name, argument in [
                    ("sample_weight", "sample_weight"),
                    ("categorical", "cat_features"),
                    *((name, "eval_set") for name in ("X_val", "y_val", "sample_weight_val")),
                ]
            },
            "n_iter_no_change": Rule("early_stopping_rounds", lambda X, y, p: {}, "in fit"),
        }
    )
    mapping.constants |= adapter.BASE_PARAMS | adapter.DISABLED_FEATURE_PARAMS
    limits = adapter.LIMITED["ordered_boosting"]
    mapping.limited |= {name: values for name, values in limits.items() if name != "loss"}
    mapping.fit_model = _fit_model


def _convert_init(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return adapter.translate_objective(params["loss"], params["init"], y)


def _convert_max_bins(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return adapter.translate_max_bins(X, params.get("categorical", ()), params["max_bins"])


def _fit_model(estimator: Any, X: Any, y: Any, fit_arguments: Any, params: Any) -> SimpleNamespace:
    model = adapter.fit_with_pools(estimator, X, y, params, **fit_arguments)
    return SimpleNamespace(
        predict=model.predict,
        predict_proba=model.predict_proba if hasattr(estimator, "predict_proba") else None,
        **{name: getattr(model, name) for name in MODEL_METHODS},
    )
