"""Build the configuration of a replay from an algorithm, its parameters and its conventions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from boostcheck.contract import PARAMETERS, Array
from boostcheck.contract.algorithms import (
    BOOSTERS,
    GRADIENT,
    HISTOGRAM,
    ORDERED,
    SECOND_ORDER,
    get_traits,
)
from boostcheck.contract.parameters import LOG_LINK_LOSSES
from boostcheck.errors import Unsupported
from boostcheck.implementation.capabilities import is_equal
from boostcheck.trees.traversal import RowIndices
from boostref.algorithms.xgboost.objective import Regularization

# The parameters that a replay supports. Any other must have its disabled value.
SUPPORTED_PARAMETERS = {
    *("task", "loss", "alpha", "init", "n_estimators", "learning_rate", "sample_weight"),
    *("max_depth", "max_leaf_nodes", "min_samples_leaf", "min_child_weight", "max_bins"),
    *("reg_lambda", "reg_alpha", "gamma", "max_delta_step", "split_score", "random_state"),
    *("X_val", "y_val", "sample_weight_val", "n_iter_no_change"),
    *("subsample", "top_rate", "other_rate", "bootstrap", "max_features", "split_search"),
    *("colsample_bytree", "colsample_bylevel", "colsample_bynode", "categorical"),
    *("mode", "shuffle", "max_one_hot", "max_combination"),
    *("bagging_temperature", "random_strength", "oob_score"),
    *("tweedie_variance_power", "offset", "offset_val", "class_weight", "monotonic_cst"),
    "init_model",
}

ROBUST_LOSSES = ("absolute_error", "quantile", "huber")

# Deviations from the clauses that a caller may exempt from verification.
EXEMPTIONS = {
    "abandons-features": "a feature with no gain in a node is excluded from that node's subtree",
    "drops-unsplit-trees": "a tree without a split has leaf value 0, regardless of its gradients",
}

# The reference's options, which are also used where a convention does not apply to an algorithm.
DEFAULT_OPTIONS = {
    "precision": "float64",
    "start": "best_constant",
    "start_log_loss": "best_constant",
    "start_multiclass": "best_constant",
    "start_quantile": "best_constant",
    "start_huber": "median",
    "start_log_link": "best_constant",
    "start_offset": "best_constant",
    "log_link_step": "newton",
    "monotone_bounds": "midpoint",
    "neighbours": "column",
    "split_score": "newton",
    "gain_scale": "half",
    "gamma": "stops",
    "penalty_scale": "absolute",
    "leaf_rows": "counted",
    "smallest_leaf": "counted",
    "leaf_step": "line_search",
    "newton_steps": "one",
    "impurity": "gini",
    "softmax_hessian": "plain",
    "multiclass_trees": "per_class",
    "quantile": "lower",
    "huber_delta": "quantile",
    "missing": "learned",
    "missing_split": "tried",
    "adaboost_score": "half",
    "stump": "error",
    "perfect_vote": "continues",
}
DEFAULT_OPTIONS_BY_ALGORITHM = {
    # No clause requires CART to try the split of missing from present values.
    "decision_tree": {"split_score": "least_squares", "missing_split": "not_tried"},
    "gradient_boosting": {
        "missing_split": "not_tried",
        "split_score": "least_squares",
        "softmax_hessian": "friedman",
        "log_link_step": "minimizer",
    },
    "ordered_boosting": {"split_score": "variance", "multiclass_trees": "shared"},
}

type OptionLookup = Callable[[str], Sequence[str]]
"""Maps a convention to its candidate options; none selects the default."""


@dataclass(frozen=True)
class VerifierConfig:
    """`loss` is "gini" for a classification tree. `regularization` is in the units of clauses."""

    algorithm: str
    loss: str
    alpha: float
    learning_rate: float
    max_depth: int | None
    max_leaves: int | None
    max_bins: int | None
    regularization: Regularization
    conventions: Mapping[str, str]
    exemptions: frozenset[str]
    params: Mapping[str, Any]
    has_fixed_sample_size: bool = False
    """Whether `subsample` is known to give the rounded count, and not only on average."""
    has_unknown_supporting_models: bool = False
    """Whether an ordered mode meets a row sample or target statistics. No clause determines its
    supporting models then."""

    def get_option(self, name: str) -> str:
        return self.conventions.get(name) or get_default_option(self.algorithm, name)

    def format_row_sampling(self) -> str:
        """Return the parameters that sample rows, or an empty string."""
        names = "subsample", "top_rate", "other_rate", "bootstrap"
        disabled_params = fill_disabled_values({})
        return " and ".join(
            f"{name}={self.params[name]}"
            for name in names
            if self.params[name] != disabled_params[name]
        )

    def list_binned_features(self, X: Array) -> list[int]:
        """Return the numeric features with more than `max_bins` values among all the rows."""
        return [
            feature
            for feature, column in enumerate(X.T)
            if self.max_bins
            and feature not in self.params["categorical"]
            and len(np.unique(column[~np.isnan(column)])) > self.max_bins
        ]

    def list_statistic_features(self, X: Array, rows: RowIndices) -> list[int]:
        """Return the categorical features that ordered boosting replaces by target statistics."""
        features = []
        for feature in self.params["categorical"] if self.algorithm in ORDERED else ():
            column, max_one_hot = X[:, feature], self.params["max_one_hot"]
            if len(np.unique(column[rows][~np.isnan(column[rows])])) > max_one_hot:
                features.append(feature)
            elif len(np.unique(column)) > max_one_hot:
                raise Unsupported(
                    f"feature {feature} exceeds max_one_hot={max_one_hot} only if NaN or rows of "
                    "weight 0 count, which is unspecified"
                )
        return features

    @property
    def is_constrained(self) -> bool:
        return any(self.params["monotonic_cst"] or ())

    @property
    def has_random_splits(self) -> bool:
        return bool(self.params["bagging_temperature"] or self.params["random_strength"])

    @property
    def allows_any_split(self) -> bool:
        return self.has_random_splits or self.has_unknown_supporting_models

    @property
    def is_randomized(self) -> bool:
        """Whether the seed may affect more than tie-breaking."""
        params = self.params
        fractions = [value for name, value in params.items() if name.startswith("colsample")]
        uses_order = params["mode"] != "plain" or len(params["categorical"]) > 0
        is_shuffled = self.algorithm in ORDERED and params["shuffle"] and uses_order
        samples_features = min(fractions) < 1 or params["max_features"]
        return bool(
            self.format_row_sampling() or self.has_random_splits or samples_features or is_shuffled
        )

    @property
    def precision(self) -> str:
        return self.get_option("precision")

    @cached_property
    def has_estimated_row_counts(self) -> bool:
        return "estimated" in (self.get_option("leaf_rows"), self.get_option("smallest_leaf"))

    @property
    def base_score_option(self) -> str:
        """The option of the convention that determines the base score for this loss."""
        options = [option for name, option in self.conventions.items() if name.startswith("start")]
        return "zero" if "zero" in options or not options else options[0]

    def get_offsets(self, row_count: int, name: str = "offset") -> Array:
        """Return the parameter `name` with shape (rows, outputs), or one column of zeros."""
        offsets = self.params[name]
        return np.zeros((row_count, 1)) if offsets is None else np.reshape(offsets, (row_count, -1))

    @property
    def split_clause(self) -> str:
        if self.algorithm in SECOND_ORDER:
            return "newton.gain"
        return "tree.gini" if self.loss == "gini" else "tree.best-split"


def get_default_option(algorithm: str, name: str) -> str:
    return DEFAULT_OPTIONS_BY_ALGORITHM.get(algorithm, {}).get(name, DEFAULT_OPTIONS[name])


def fill_disabled_values(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return every parameter of the contract, with its disabled value unless it is in `params`."""
    disabled_params = {name: parameter.disabled_value for name, parameter in PARAMETERS.items()}
    return disabled_params | {"bootstrap": False} | dict(params)


def compute_row_weights(params: Mapping[str, Any], y: Any) -> Any:
    """Return `sample_weight` times the weight of each row's class, or None if there is neither."""
    weights = params.get("sample_weight")
    if params.get("class_weight") is None:
        return weights
    class_weights = np.array(params["class_weight"])[np.unique(y, return_inverse=True)[1]]
    return class_weights if weights is None else class_weights * weights


def skip_unsupported_parameters(algorithm: str, params: Mapping[str, Any]) -> None:
    """Raise Unsupported if no fit with `params` can be replayed, whatever its data."""
    for name, value in params.items():
        if name not in SUPPORTED_PARAMETERS and not is_equal(
            value, PARAMETERS[name].disabled_value
        ):
            raise Unsupported(f"the verifier does not support {name}={value!r}")
    is_forest = algorithm == "random_forest"
    is_robust = params["loss"] in ROBUST_LOSSES
    unsupported_combinations = {
        f"loss={params['loss']!r} in {algorithm}": is_robust and algorithm not in GRADIENT,
        "subsample < 1 with top_rate < 1": max(params["subsample"], params["top_rate"]) < 1,
        "top_rate < 1 with other_rate=0": params["top_rate"] < 1 and not params["other_rate"],
        "a forest with task='classification'": is_forest and params["task"] == "classification",
        "bootstrap=True with min_samples_leaf > 1": (
            params["bootstrap"] and params["min_samples_leaf"] > 1
        ),
        "init_model with other changes than n_estimators": (
            not _changes_only_round_count(params["init_model"])
        ),
        "init_model with X_val or an ordered mode": params["init_model"] is not None
        and (params["X_val"] is not None or params["mode"] != "plain"),
        "column names in categorical": any(isinstance(name, str) for name in params["categorical"]),
    }
    for combination, is_present in unsupported_combinations.items():
        if is_present:
            raise Unsupported(f"the verifier does not support {combination}")


def _changes_only_round_count(init_model: Mapping[str, Any] | None) -> bool:
    return init_model is None or (
        init_model.keys() <= {"n_estimators", "init_model"}
        and _changes_only_round_count(init_model.get("init_model"))
    )


def list_candidate_configs(
    algorithm: str,
    params: Mapping[str, Any],
    X: Array,
    y: Array,
    get_options: OptionLookup,
    exemptions: frozenset[str] = frozenset(),
) -> list[VerifierConfig]:
    """Return one configuration for each combination of candidate options of the relevant
    conventions.
    """
    effective_params = fill_disabled_values(params)
    skip_unsupported_parameters(algorithm, effective_params)
    effective_params["sample_weight"] = compute_row_weights(effective_params, y)
    if algorithm == "random_forest":
        if (tree_count := effective_params["n_estimators"]) != 1:
            raise Unsupported(f"the verifier supports a forest of 1 tree; actual {tree_count}")
        algorithm = "decision_tree"
    names = _get_relevant_conventions(algorithm, effective_params, X, y)
    candidate_options = {
        name: get_options(name) or [get_default_option(algorithm, name)] for name in names
    }
    if effective_params["init"] == "zero":
        candidate_options |= {name: ["zero"] for name in names if name.startswith("start")}
    if effective_params["split_score"] == "cosine":
        candidate_options["split_score"] = ["cosine"]
    return [
        _build_config(
            algorithm, effective_params, dict(zip(candidate_options, combination)), exemptions
        )
        for combination in product(*candidate_options.values())
    ]


def _get_relevant_conventions(
    algorithm: str, params: Mapping[str, Any], X: Array, y: Array
) -> list[str]:
    """Return only the conventions that affect this fit, since each may require a probe."""
    if get_traits(algorithm).is_stump_vote:
        return ["precision", "adaboost_score", "stump", "perfect_vote"]
    loss, is_booster = params["loss"], algorithm in BOOSTERS
    is_classifier, is_weighted = loss == "log_loss", params["sample_weight"] is not None
    is_multiclass = is_classifier and y.max() > 1
    is_regularized = any(params[name] for name in ("reg_lambda", "reg_alpha", "max_delta_step"))
    has_log_link = loss in LOG_LINK_LOSSES
    has_loss_hessians = is_classifier or has_log_link
    has_unequal_hessians = has_loss_hessians or is_weighted or params["top_rate"] < 1
    is_robust = loss in ROBUST_LOSSES
    relevance = {
        "precision": True,
        "start": is_booster and loss == "squared_error" and params["offset"] is None,
        "start_log_loss": is_classifier and not is_multiclass,
        "start_multiclass": is_multiclass,
        "start_quantile": is_robust and loss != "huber",
        "start_huber": loss == "huber",
        "start_log_link": has_log_link,
        "start_offset": params["offset"] is not None,
        "log_link_step": has_log_link,
        "monotone_bounds": params["monotonic_cst"] is not None and params["max_depth"] != 1,
        "neighbours": algorithm in HISTOGRAM and params["max_bins"] is not None,
        "split_score": has_loss_hessians or is_regularized or params["mode"] != "plain",
        "gain_scale": params["gamma"] > 0,
        "gamma": params["gamma"] > 0,
        "penalty_scale": is_regularized and is_weighted,
        "smallest_leaf": has_unequal_hessians and params["min_samples_leaf"] == 1,
        "leaf_rows": has_unequal_hessians and params["min_samples_leaf"] > 1,
        "leaf_step": has_loss_hessians or is_robust,
        "newton_steps": has_loss_hessians and not is_multiclass,
        "impurity": params["task"] == "classification",
        "softmax_hessian": is_multiclass,
        "multiclass_trees": is_multiclass,
        "quantile": loss in ("quantile", "huber"),
        "huber_delta": loss == "huber",
        "missing": np.isnan(X).any(),
        "missing_split": np.isnan(X).any(),
    }
    return [name for name, is_relevant in relevance.items() if is_relevant]


def _build_config(
    algorithm: str,
    params: Mapping[str, Any],
    conventions: dict[str, str],
    exemptions: frozenset[str],
) -> VerifierConfig:
    scale = (
        np.mean(params["sample_weight"]) if conventions.get("penalty_scale") == "mean_weight" else 1
    )
    regularization = Regularization(
        reg_lambda=float(params["reg_lambda"] * scale),
        reg_alpha=params["reg_alpha"],
        max_delta_step=params["max_delta_step"],
        gamma=params["gamma"] / (2 if conventions.get("gain_scale") == "whole" else 1),
        min_child_weight=params["min_child_weight"],
        min_samples_leaf=params["min_samples_leaf"],
    )
    return VerifierConfig(
        algorithm,
        "gini" if params["task"] == "classification" else params["loss"],
        params["alpha"],
        params["learning_rate"],
        params["max_depth"],
        params["max_leaf_nodes"],
        params["max_bins"],
        regularization,
        conventions,
        exemptions,
        params,
    )
