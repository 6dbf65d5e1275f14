"""Parameters that several algorithms share."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from boostcheck.contract.types import Array, Parameter


def _count_distinct_rows(X: Array) -> int:
    """Rows are compared as bytes, so that NaN equals NaN."""
    rows = np.ascontiguousarray(X).view((np.void, X.shape[1] * X.itemsize))
    return len(set(rows.ravel().tolist()))


def _get_nonbinding_depth(X: Array, params: Mapping[str, Any]) -> int:
    leaf_count = _count_distinct_rows(X)
    return max(1, min(leaf_count, params.get("max_leaf_nodes") or leaf_count) - 1)


def _get_nonbinding_leaf_count(X: Array, params: Mapping[str, Any]) -> int:
    leaf_count = _count_distinct_rows(X)
    return max(2, min(leaf_count, 1 << (params.get("max_depth") or leaf_count)))


def _get_nonbinding_bin_count(X: Array, params: Mapping[str, Any]) -> int:
    return max((len(np.unique(column)) for column in X.T), default=2)


def _get_nonbinding_feature_count(X: Array, params: Mapping[str, Any]) -> int:
    return int(X.shape[1])


ARGUMENT_TYPES = {"prior": float, "prior_weight": float, "max_bins": int, "n_rows": int}
"""The type of each scalar positional argument of a component function."""

TASK = Parameter("task", "regression", '"regression" or "classification"')
LOG_LINK_LOSSES = ("poisson", "gamma", "tweedie")
"""The losses under which `predict` is the exponential of the raw score."""

LOSS = Parameter(
    "loss",
    "squared_error",
    '"squared_error", "log_loss", "absolute_error", "quantile" or "huber"',
    opt_in_values=LOG_LINK_LOSSES,
)
N_ESTIMATORS = Parameter("n_estimators", 1, "the number of boosting rounds or base estimators")
LEARNING_RATE = Parameter("learning_rate", 1.0, "the multiplier of each round's contribution")
INIT = Parameter("init", "best_constant", 'the base score: "best_constant" or "zero"')
MAX_DEPTH = Parameter(
    "max_depth",
    None,
    "the maximum tree depth; a stump has depth 1",
    get_nonbinding_limit=_get_nonbinding_depth,
)
MAX_LEAF_NODES = Parameter(
    "max_leaf_nodes",
    None,
    "the maximum number of leaves per tree",
    get_nonbinding_limit=_get_nonbinding_leaf_count,
)
MAX_FEATURES = Parameter(
    "max_features",
    None,
    "the number of features sampled per node",
    get_nonbinding_limit=_get_nonbinding_feature_count,
)
MAX_BINS = Parameter(
    "max_bins",
    None,
    "the maximum number of bins per feature",
    get_nonbinding_limit=_get_nonbinding_bin_count,
    min_nonbinding_limit=255,
)
MIN_SAMPLES_LEAF = Parameter("min_samples_leaf", 1, "the minimum number of rows in a leaf")
MIN_CHILD_WEIGHT = Parameter("min_child_weight", 0.0, "the minimum hessian sum in a leaf")
REG_LAMBDA = Parameter("reg_lambda", 0.0, "the L2 penalty on leaf values")
REG_ALPHA = Parameter("reg_alpha", 0.0, "the L1 penalty on leaf values")
GAMMA = Parameter("gamma", 0.0, "the minimum split gain; the gain includes the factor 1/2")
MAX_DELTA_STEP = Parameter(
    "max_delta_step", 0.0, "the maximum absolute leaf value; 0 disables the limit"
)
SUBSAMPLE = Parameter("subsample", 1.0, "the fraction of rows sampled per round")
SAMPLE_WEIGHT = Parameter("sample_weight", None, "a weight for each row, or None", is_array=True)
CATEGORICAL = Parameter("categorical", (), "indices of the columns that hold category codes")
RANDOM_STATE = Parameter("random_state", 0, "the random seed")

N_JOBS = Parameter("n_jobs", 1, "the number of training threads")
"""An opt-in parameter of every function."""

CLASS_WEIGHT = Parameter(
    "class_weight", None, "a dict from label to a multiplier of sample_weight, or None"
)
MONOTONIC_CST = Parameter(
    "monotonic_cst", None, "for each feature -1 (decreasing), 0 or 1 (increasing); or None"
)
# In a case, init_model is a dict: the arguments and parameters in which the earlier fit differs.
INIT_MODEL = Parameter(
    "init_model", None, "an earlier result of this function, to add n_estimators rounds to; or None"
)
OPT_IN_BOOSTING = (
    Parameter("tweedie_variance_power", 1.5, "the power of the Tweedie loss, between 1 and 2"),
    Parameter("offset", None, "a term added to each training row's score, or None", is_array=True),
    Parameter("offset_val", None, "the validation rows' offsets, or None", is_array=True),
    CLASS_WEIGHT,
    INIT_MODEL,
)

EARLY_STOPPING = (
    Parameter("X_val", None, "validation rows, or None", is_array=True),
    Parameter("y_val", None, "validation targets, or None", is_array=True),
    Parameter("sample_weight_val", None, "validation weights, or None", is_array=True),
    Parameter(
        "n_iter_no_change",
        None,
        "rounds without improvement before stopping, or None",
        is_optional_integer=True,
    ),
)
BOOSTING = (
    LOSS,
    N_ESTIMATORS,
    LEARNING_RATE,
    MAX_DEPTH,
    INIT,
    SUBSAMPLE,
    SAMPLE_WEIGHT,
    RANDOM_STATE,
    *EARLY_STOPPING,
)
LEAF_LIMITS = (MAX_LEAF_NODES, MIN_SAMPLES_LEAF)
REGULARIZATION = (REG_LAMBDA, REG_ALPHA, GAMMA, MIN_CHILD_WEIGHT, MAX_DELTA_STEP)
