"""The names that implementations give to the contract's parameters and losses."""

from __future__ import annotations

import re
from typing import Any

# For each parameter of the contract, its other names, in order of precedence.
PARAMETER_ALIASES = {
    "n_estimators": (
        "n_trees num_trees ntrees ntree tree_count number_of_trees trees num_estimators "
        "max_estimators n_rounds num_rounds nrounds num_round rounds num_boost_round "
        "num_boost_rounds boosting_rounds n_boosting_rounds n_stages iterations n_iterations "
        "num_iterations max_iter n_iter n_iters num_iter n_learners num_learners n_weak_learners "
        "n_stumps num_stumps n_clf n_clfs n_classifiers num_classifiers n_models epochs n_epochs "
        "m t"
    ),
    "learning_rate": "lr eta shrinkage shrinkage_rate learn_rate learningrate step_size nu rate",
    "max_depth": "depth tree_depth max_tree_depth maxdepth depth_limit",
    "max_leaf_nodes": "num_leaves max_leaves n_leaves max_leafs",
    "min_samples_leaf": (
        "min_data_in_leaf min_child_samples min_leaf min_leaf_size min_leaf_samples "
        "min_sample_leaf min_samples_per_leaf leaf_size"
    ),
    "min_child_weight": "min_sum_hessian_in_leaf min_sum_hessian min_hessian min_hessian_sum",
    "reg_lambda": "lambda lambda_l2 l2 l2_reg l2_regularization l2_leaf_reg lam lamb lambd lmbda",
    "reg_alpha": "lambda_l1 l1 l1_reg l1_regularization",
    "gamma": "min_split_loss min_split_gain min_gain_to_split min_gain",
    "max_delta_step": "",
    "subsample": "bagging_fraction subsample_rate subsample_ratio row_subsample sample_rate",
    "colsample_bytree": "feature_fraction colsample col_subsample subsample_cols",
    "colsample_bylevel": "",
    "colsample_bynode": "feature_fraction_bynode",
    "max_features": "n_features n_feature n_feats num_features mtry",
    "max_bins": "max_bin n_bins num_bins nbins bins",
    "top_rate": "",
    "other_rate": "",
    "random_strength": "",
    "bagging_temperature": "",
    "bootstrap": "",
    "oob_score": "",
    "loss": "objective loss_function loss_fn loss_type task",
    "random_state": "seed random_seed",
    "sample_weight": "sample_weights weights weight w",
}
PARAMETER_SYNONYMS = {
    alias: name for name, aliases in PARAMETER_ALIASES.items() for alias in aliases.split()
}

# The value that disables an argument to which no parameter of the algorithm is mapped. An alias
# has the value of the name that it stands for.
DISABLED_VALUES: dict[str, Any] = {
    "min_samples_split": 2,
    "min_sample_split": 2,
    "min_split": 2,
    **dict.fromkeys(("min_samples", "min_size", "min_samples_leaf", "min_data_in_bin"), 1),
    **dict.fromkeys(("min_impurity", "min_impurity_decrease", "min_impurity_split"), 0.0),
    **dict.fromkeys(("min_info_gain", "min_weight_fraction_leaf", "ccp_alpha"), 0.0),
    **dict.fromkeys(("reg_lambda", "reg_alpha", "gamma", "min_child_weight"), 0.0),
    "max_delta_step": 0.0,
    **dict.fromkeys(("subsample", "colsample_bytree", "colsample_bylevel"), 1.0),
    "colsample_bynode": 1.0,
    "early_stopping": False,
    **dict.fromkeys(("early_stopping_rounds", "n_iter_no_change", "class_weight"), None),
    "random_state": 0,
    "verbose": 0,
}

# The first pattern that matches the name of a loss or a task determines the loss.
LOSS_PATTERNS = {
    "huber": r"^huber",
    "quantile": r"quantile|pinball",
    "absolute_error": r"absolute|mae|l1$|^lad$",
    "log_loss": r"log_?(loss|istic|it)|^log$|entropy|bce|deviance|binary|binomial|bernoulli"
    r"|classif|softmax|softprob|multi_?(class|nomial)",
    "squared_error": r"square(?!d?_?log)|mse|l2$|^ls$|gaussian|regress|^reg$",
}


def get_canonical_name(argument: str) -> str:
    """Return the contract's name for an argument such as `lr` or `lambda_`, or else its own."""
    name = argument.strip("_").lower()
    return PARAMETER_SYNONYMS.get(name, name)


def find_argument(parameter: str, arguments: list[str]) -> str | None:
    """Return the argument whose name has the highest precedence for `parameter`, if any."""
    arguments_by_name = {argument.strip("_").lower(): argument for argument in reversed(arguments)}
    names = [parameter, *PARAMETER_ALIASES[parameter].split()]
    return next((arguments_by_name[name] for name in names if name in arguments_by_name), None)


def find_loss(value: Any) -> str | None:
    """Return the contract's loss for the name of a loss, or for a loss function or object."""
    name = value if isinstance(value, str) else getattr(value, "__name__", type(value).__name__)
    matches = (loss for loss, pattern in LOSS_PATTERNS.items() if re.search(pattern, name.lower()))
    return next(matches, None)
