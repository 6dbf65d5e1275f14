"""The arguments and outputs of LGBMRegressor and LGBMClassifier."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

from boostcheck.adapters import lightgbm as adapter
from boostcheck.adapters.lightgbm.model import DETERMINISTIC_PARAMS, LightGBMModel

from .mapping import ParameterMapping, Rule, make_doubled_gamma_rule
from .overrides import REGRESSION_LOSSES
from .signature import EstimatorSignature

ARGUMENT_NAMES = {
    "max_leaf_nodes": "num_leaves",
    "min_samples_leaf": "min_child_samples",
    **{name: name for name in ("n_estimators", "learning_rate", "max_depth", "random_state")},
    **{name: name for name in ("reg_lambda", "reg_alpha", "max_delta_step", "alpha")},
    "sample_weight": "sample_weight",
}


def list_algorithms(signature: EstimatorSignature) -> list[str]:
    is_classifier = signature.has_method("predict_proba")
    return ["histogram_boosting"] if is_classifier else ["histogram_boosting", "gradient_boosting"]


def configure_mapping(mapping: ParameterMapping) -> None:
    mapping.add_rules({name: Rule(argument) for name, argument in ARGUMENT_NAMES.items()})
    mapping.add_rules(
        {
            "init": Rule("boost_from_average", _convert_init),
            "subsample": Rule("subsample", _convert_subsample, "with subsample_freq"),
            "gamma": make_doubled_gamma_rule("min_split_gain"),
            "min_child_weight": Rule("min_child_weight", _convert_min_child_weight),
            "max_bins": Rule("max_bin_by_feature", _convert_max_bins),
            "categorical": Rule("categorical_feature", _convert_categorical),
            **{name: Rule(name, _convert_goss) for name in ("top_rate", "other_rate")},
            "n_iter_no_change": Rule("early_stopping_round", _convert_early_stopping),
            **dict.fromkeys(("X_val", "y_val"), Rule("eval_set", _convert_early_stopping)),
            "sample_weight_val": Rule("eval_sample_weight", _convert_early_stopping),
        }
    )
    mapping.constants |= DETERMINISTIC_PARAMS | {"n_jobs": 1}
    del mapping.constants["num_threads"]
    if "max_bins" not in mapping.rules:
        # An exact algorithm has no parameter for the bins or the hessian limit.
        mapping.constants |= {"min_child_weight": 0.0, "min_data_in_bin": 1}
        mapping.compute_constants = _compute_exact_search_arguments
    if mapping.algorithm == "gradient_boosting" and not mapping.is_classifier:
        mapping.rules["loss"] = Rule(
            "objective", lambda X, y, params: adapter.translate_objective(params["loss"], y)
        )
        mapping.limited["loss"] = REGRESSION_LOSSES
    mapping.fit_model = _fit_model


def _convert_max_bins(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return adapter.translate_max_bins(X, params)


def _convert_init(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return {"boost_from_average": params["init"] == "best_constant"}


def _convert_subsample(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return {"subsample": params["subsample"], "subsample_freq": int(params["subsample"] < 1)}


def _convert_min_child_weight(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    limits = adapter.translate_leaf_limits(X, {"min_child_weight": 0.0, **params})
    return {"min_child_weight": limits["min_sum_hessian_in_leaf"]}


def _compute_exact_search_arguments(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **adapter.translate_max_bins(X, {"max_bins": len(X)}),
        **_convert_min_child_weight(X, y, params),
    }


def _convert_categorical(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    columns = list(params["categorical"])
    return {"categorical_feature": columns, **adapter.UNREGULARIZED_CATEGORY_PARAMS}


def _convert_goss(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    return adapter.translate_goss(params)


def _convert_early_stopping(X: Any, y: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    if params["n_iter_no_change"] is None:
        return {}
    return {
        "early_stopping_round": params["n_iter_no_change"],
        "eval_set": [(params["X_val"], params["y_val"])],
        "eval_sample_weight": [params["sample_weight_val"]],
    }


def _fit_model(estimator: Any, X: Any, y: Any, fit_arguments: Any, params: Any) -> SimpleNamespace:
    round_counts: list[int] = []

    def record_round_count(environment: Any) -> None:
        round_counts.append(environment.model.current_iteration())

    def compute_base_scores() -> Any:
        """Fit a model with no splits: the library folds the base scores into its first trees."""
        if params["init"] == "zero":
            return 0.0
        arguments = estimator.get_params() | {"n_estimators": 1, "min_split_gain": 1e300}
        no_split_estimator = type(estimator)(**arguments).fit(X, y, **fit_arguments)
        return no_split_estimator.predict(X[:1], raw_score=True)

    estimator.fit(X, y, callbacks=[record_round_count], **fit_arguments)
    model = LightGBMModel(
        estimator.booster_, round_counts[: estimator.best_iteration_ or None], compute_base_scores
    )
    predict_proba = getattr(estimator, "predict_proba", None)
    return SimpleNamespace(
        predict=estimator.predict,
        predict_proba=predict_proba,
        predict_raw=partial(estimator.predict, raw_score=True)
        if predict_proba
        else estimator.predict,
        staged_predict_raw=model.staged_predict_raw,
        export_trees=model.export_trees,
    )
