"""The arguments and outputs of XGBRegressor and XGBClassifier."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

from boostcheck.adapters import xgboost as adapter

from .mapping import ParameterMapping, Rule, make_doubled_gamma_rule
from .signature import EstimatorSignature


def list_algorithms(signature: EstimatorSignature) -> list[str]:
    return ["newton_boosting", "histogram_boosting"]


def configure_mapping(mapping: ParameterMapping) -> None:
    names = ("n_estimators", *adapter.UNCHANGED_PARAMETERS, "sample_weight")
    mapping.add_rules({name: Rule(name) for name in names})
    mapping.add_rules(
        {
            "init": Rule("base_score", _convert_init),
            "gamma": make_doubled_gamma_rule("gamma"),
            "max_bins": Rule("max_bin", _convert_max_bins),
            "split_search": Rule("tree_method", _convert_split_search),
            "categorical": Rule("feature_types", _convert_categorical),
            "n_iter_no_change": Rule("early_stopping_rounds", _convert_early_stopping),
            **dict.fromkeys(("X_val", "y_val"), Rule("eval_set", _convert_early_stopping)),
            "sample_weight_val": Rule("sample_weight_eval_set", _convert_early_stopping),
        }
    )
    mapping.constants |= {"n_jobs": 1, "verbose": False}
    if mapping.algorithm == "histogram_boosting":
        mapping.constants |= {"tree_method": "hist", "grow_policy": "lossguide"}
        mapping.rules["max_leaf_nodes"] = Rule("max_leaves")
    else:
        mapping.constants["tree_method"] = "exact"
        mapping.limited["split_search"] = adapter.LIMITED["newton_boosting"]["split_search"]
    for name in ("reg_lambda", "min_child_weight"):  # The library's default for both is 1.
        if name not in mapping.rules:
            mapping.constants[name] = 0.0
    mapping.fit_model = _fit_model


def _convert_init(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    translated = adapter.translate_objective(params["loss"], params["init"], y)
    return {"base_score": translated.get("base_score")}


def _convert_max_bins(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return {"max_bin": max(2, params["max_bins"])}


def _convert_split_search(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return adapter.translate_split_search(params)


def _convert_categorical(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    feature_types = adapter.translate_categorical(X, params["categorical"])
    return feature_types | adapter.UNLIMITED_CATEGORY_PARAMS


def _convert_early_stopping(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    if params["n_iter_no_change"] is None:
        return {}
    return {
        "early_stopping_rounds": params["n_iter_no_change"],
        "eval_set": [(params["X_val"], params["y_val"])],
        "sample_weight_eval_set": [params["sample_weight_val"]],
    }


def _fit_model(estimator: Any, X: Any, y: Any, fit_arguments: Any, params: Any) -> SimpleNamespace:
    booster = estimator.fit(X, y, **fit_arguments).get_booster()
    stops_early = params["n_iter_no_change"] is not None
    model = adapter.XGBoostModel(booster[: booster.best_iteration + 1] if stops_early else booster)
    predict_proba = getattr(estimator, "predict_proba", None)
    predict_margin = partial(estimator.predict, output_margin=True)
    return SimpleNamespace(
        predict=estimator.predict,
        predict_proba=predict_proba,
        predict_raw=predict_margin if predict_proba else estimator.predict,
        staged_predict_raw=model.staged_predict_raw,
        export_trees=model.export_trees,
    )
