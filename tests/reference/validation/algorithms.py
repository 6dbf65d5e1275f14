"""Every model kind as a small `fit(X, y)` function."""

from functools import partial

import pytest

import boostref
from boostref.dialects import catboost, lightgbm, xgboost
from boostref.ecosystem.estimators import Classifier, Regressor

TWO_ROUNDS = {"n_estimators": 2}
EXACT_STEP = {"n_estimators": 1, "learning_rate": 1.0, "min_samples_leaf": 1}
LIGHTGBM_PARAMS = {"min_data_in_leaf": 1, "min_data_in_bin": 1, "min_data_per_group": 1}

fit_exact_histogram = partial(boostref.histogram_boosting, min_samples_category=1, **EXACT_STEP)
"""One unshrunk tree, which reproduces the mean target of each category."""


def fit_regressor(X, y, **parameters):
    return Regressor(**parameters).fit(X, y)


def fit_classifier(X, y, **parameters):
    return Classifier(**parameters).fit(X, y)


BOOSTERS = {
    "gradient_boosting": partial(boostref.gradient_boosting, **TWO_ROUNDS),
    "newton_boosting": partial(boostref.newton_boosting, **TWO_ROUNDS),
    "histogram_boosting": fit_exact_histogram,
    "ordered_boosting": partial(boostref.ordered_boosting, max_depth=2, **TWO_ROUNDS),
}
MODELS_WITH_TASK = {
    "decision_tree": boostref.decision_tree,
    "k_nearest_neighbours": boostref.k_nearest_neighbours,
    "bagging": partial(boostref.bagging, **TWO_ROUNDS),
    "random_forest": partial(boostref.random_forest, **TWO_ROUNDS),
    "voting": boostref.voting,
    "stacking": partial(boostref.stacking, cv=2),
    "blending": partial(boostref.blending, validation_fraction=0.5),
}
REGRESSORS = {
    **BOOSTERS,
    **MODELS_WITH_TASK,
    "linear_regression": boostref.linear_regression,
    "lightgbm": partial(lightgbm.train, LIGHTGBM_PARAMS, rounds=2),
    "xgboost": partial(xgboost.train, {}, rounds=2),
    "catboost": partial(catboost.train, {"depth": 2, "learning_rate": 0.5}, rounds=2),
    "Regressor": partial(fit_regressor, **TWO_ROUNDS),
}
CLASSIFIERS = {
    **{name: partial(fit, loss="log_loss") for name, fit in BOOSTERS.items()},
    **{name: partial(fit, task="classification") for name, fit in MODELS_WITH_TASK.items()},
    "adaboost": partial(boostref.adaboost, **TWO_ROUNDS),
    "stump": boostref.stump,
    "grid_stump": boostref.grid_stump,
    "naive_bayes": boostref.naive_bayes,
    "logistic_regression": boostref.logistic_regression,
    "linear_svm": boostref.linear_svm,
    "Classifier": partial(fit_classifier, **TWO_ROUNDS),
}
ALL_MODELS = REGRESSORS | {f"{name} classifier": fit for name, fit in CLASSIFIERS.items()}


def make_composite_models(learner):
    """Return every ensemble and wrapper around one learner."""
    return {
        "adaboost": partial(boostref.adaboost, learner=learner, **TWO_ROUNDS),
        "bagging": partial(boostref.bagging, learner=learner, **TWO_ROUNDS),
        "voting": partial(boostref.voting, learners=[learner]),
        "stacking": partial(boostref.stacking, learners=[learner], cv=2),
        "blending": partial(boostref.blending, learners=[learner]),
        "Regressor": partial(fit_regressor, algorithm=learner),
        "Classifier": partial(fit_classifier, algorithm=learner),
    }


def parametrize_by_name(argument_name, values):
    return pytest.mark.parametrize(argument_name, values.values(), ids=values.keys())
