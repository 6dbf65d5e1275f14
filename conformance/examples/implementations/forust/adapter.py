"""forust, a histogram booster in Rust that follows XGBoost."""

from importlib.metadata import version
from types import SimpleNamespace

import numpy as np
from forust import GradientBooster

VERSION = version("forust")
OBJECTIVES = {"squared_error": "SquaredLoss", "log_loss": "LogLoss"}
LIMITED = {"histogram_boosting": {"loss": list(OBJECTIVES)}}


def histogram_boosting(
    X, y, *, loss, init, n_estimators, learning_rate, max_depth, max_leaf_nodes, max_bins,
    reg_lambda, reg_alpha, gamma, min_child_weight, max_delta_step, subsample, sample_weight,
    random_state,
):  # fmt: skip
    if loss == "log_loss" and y.max() > 1:
        raise NotImplementedError("forust has no multiclass objective")
    booster = GradientBooster(
        objective_type=OBJECTIVES[loss],
        initialize_base_score=init == "best_constant",
        base_score=0.0,
        iterations=n_estimators,
        learning_rate=learning_rate,
        max_depth=max_depth,
        max_leaves=max_leaf_nodes,
        grow_policy="LossGuide",
        nbins=max_bins,
        l2=reg_lambda,
        l1=reg_alpha,
        gamma=gamma,
        min_leaf_weight=min_child_weight,
        max_delta_step=max_delta_step,
        subsample=subsample,
        seed=random_state,
        parallel=False,
    )
    booster.fit(X, y, sample_weight=sample_weight)
    return SimpleNamespace(predict_raw=lambda rows: booster.predict(np.asarray(rows)))
