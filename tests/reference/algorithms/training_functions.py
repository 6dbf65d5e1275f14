"""Every tree-based algorithm as a small regressor and a small classifier, for shared tests."""

from functools import partial

import pytest

import boostref

ROUNDS = {"n_estimators": 3}
BOOSTERS = {
    "gradient": partial(boostref.gradient_boosting, **ROUNDS),
    "newton": partial(boostref.newton_boosting, **ROUNDS),
    "approximate": partial(boostref.newton_boosting, split_search="per_node", **ROUNDS),
    "histogram": partial(boostref.histogram_boosting, min_samples_leaf=1, **ROUNDS),
    "symmetric": partial(boostref.ordered_boosting, **ROUNDS),
    "ordered": partial(boostref.ordered_boosting, mode="ordered", **ROUNDS),
}
REGRESSORS = {**BOOSTERS, "tree": boostref.decision_tree}
CLASSIFIERS = {
    **{name: partial(fit, loss="log_loss") for name, fit in BOOSTERS.items()},
    "tree": partial(boostref.decision_tree, task="classification"),
    "adaboost": partial(boostref.adaboost, **ROUNDS),
}

# One round of these, without regularization or limits, reproduces the targets of distinct rows.
UNREGULARIZED_ROUND = {"n_estimators": 1, "learning_rate": 1.0, "max_depth": None}
INTERPOLATORS = {
    "tree": boostref.decision_tree,
    "gradient": partial(boostref.gradient_boosting, **UNREGULARIZED_ROUND),
    "newton": partial(boostref.newton_boosting, reg_lambda=0, **UNREGULARIZED_ROUND),
    "histogram": partial(boostref.histogram_boosting, min_samples_leaf=1, **UNREGULARIZED_ROUND),
}


def parametrize_fit(training_functions):
    return pytest.mark.parametrize(
        "fit", training_functions.values(), ids=training_functions.keys()
    )
