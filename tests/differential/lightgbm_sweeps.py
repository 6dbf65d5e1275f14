"""Differential tests of LightGBM against `histogram_boosting` and against the dialect."""

from dataclasses import replace
from unittest import mock

import numpy as np

import boostref
from boostcheck.contract import get_parameters
from boostref.algorithms.lightgbm.histogram import compute_node_histograms, find_feature_split
from boostref.algorithms.xgboost.objective import exceeds_min_gain
from tests.differential.compare import compute_derivatives, is_gain_tie
from tests.differential.harness import DifferentialTest, main
from tests.differential.problems import draw_random_problem

DISABLED_VALUES = {
    name: parameter.disabled_value
    for name, parameter in get_parameters("histogram_boosting").items()
}


def import_adapter():
    from boostcheck.adapters import lightgbm

    return lightgbm


def match_params(problem, **params):
    """Give every value a bin, since the library's binning differs."""
    data_params = {"sample_weight": problem.sample_weight, "categorical": problem.categorical}
    limits = {"max_bins": len(problem.y), "max_depth": 30, "min_child_weight": 1e-3}
    return replace(
        problem, params=DISABLED_VALUES | data_params | limits | {"loss": problem.loss} | params
    )


def draw_matched_problem(rng):
    """Draw a problem on which the library's estimated row counts do not restrict any split.

    Either all hessians are equal, or `min_child_weight` is so large that no allowed leaf has a
    negative estimate. Categories need equal hessians, as the library skips one estimated at 0 rows.
    Classification is weighted, because otherwise many gains of the first round are tied.
    """
    task = rng.draw_choice("regression", "regression", "binary", "multiclass")
    weighted = task != "regression" or rng.draw_bernoulli(0.4)
    problem = draw_random_problem(
        rng,
        task=task,
        weighted=weighted,
        missing=rng.draw_bernoulli(0.4),
        categories=int(not weighted),
    )
    problem = merge_singleton_categories(problem)
    params = {
        "n_estimators": rng.draw_integer(2, 4),
        "learning_rate": rng.draw_choice(0.1, 0.3),
        "max_leaf_nodes": rng.draw_integer(2, 8),
        "max_depth": rng.draw_choice(2, 3, 30),
    }
    if weighted:
        params["min_child_weight"] = len(problem.y) / (4 if task == "regression" else 24)
    else:
        params["min_samples_leaf"] = rng.draw_choice(1, 3, 6)
    return match_params(problem, **params, **draw_penalties(rng))


def merge_singleton_categories(problem):
    """The library gives no bin to the rarest category if it has under 1% of the rows."""
    X = problem.X.copy()
    for column in (X[:, feature] for feature in problem.categorical):
        column[np.bincount(column.astype(int))[column.astype(int)] == 1] = 0
    return replace(problem, X=X)


def draw_penalties(rng):
    return {
        "reg_lambda": rng.draw_choice(0.0, 0.5, 3.0),
        "reg_alpha": rng.draw_choice(0.0, 0.0, 0.25),
        "gamma": rng.draw_choice(0.0, 0.0, 0.05),
        "max_delta_step": rng.draw_choice(0.0, 0.0, 2.5),
    }


def configure_real_problem(problem):
    limits = {"max_leaf_nodes": 6, "reg_lambda": 1.0, "min_child_weight": len(problem.y) / 50}
    return match_params(problem, n_estimators=10, learning_rate=0.1, **limits)


def fit_histogram_boosting(problem):
    """Rescale the parameters for the library's softmax hessian, K / (K - 1) times the paper's."""
    params = dict(problem.params)
    if problem.task == "multiclass":
        factor = problem.class_count / (problem.class_count - 1)
        for name in ("learning_rate", "reg_lambda", "min_child_weight"):
            params[name] /= factor
        for name in ("gamma", "max_delta_step"):
            params[name] *= factor
    return boostref.histogram_boosting(problem.X, problem.y, min_samples_category=1, **params)


def fit_library(problem):
    """Replace `min_samples_leaf=1` by 0, since 1 can restrict splits on estimated row counts."""
    overrides = {"min_samples_leaf": 0} if problem.params["min_samples_leaf"] == 1 else {}
    return import_adapter().histogram_boosting(problem.X, problem.y, **problem.params | overrides)


DROPPED_FEATURES = "dropped_features"
"""The key under which a node's histograms also store the features that it no longer searches."""


def compute_histograms_with_dropped_features(columns, nodes, derivatives):
    dropped_features = nodes[0].parent_state.get(DROPPED_FEATURES, ())
    node_histograms = compute_node_histograms(columns, nodes, derivatives)
    for histograms in node_histograms:
        histograms[DROPPED_FEATURES] = set(dropped_features)
    return node_histograms


def find_split_or_drop_feature(binned, feature, histograms, total, regularization):
    if feature in histograms[DROPPED_FEATURES]:
        return None
    split = find_feature_split(binned, feature, histograms, total, regularization)
    if split is not None and exceeds_min_gain(split.gain, total, regularization):
        return split
    histograms[DROPPED_FEATURES].add(feature)
    return None


def fit_with_dropped_features(problem):
    """Like the library, do not search a feature below a node where it had no positive gain."""
    with mock.patch.multiple(
        "boostref.algorithms.lightgbm.histogram",
        compute_node_histograms=compute_histograms_with_dropped_features,
        find_feature_split=find_split_or_drop_feature,
    ):
        return fit_histogram_boosting(problem)


def is_tie(problem, difference):
    """Gains from float32 gradients carry a relative error of a few times 6e-8."""
    factor = problem.class_count / (problem.class_count - 1) if problem.task == "multiclass" else 1
    row_derivatives = compute_derivatives(problem, difference.scores, difference.output, factor)
    penalties = {name: problem.params[name] for name in ("reg_lambda", "reg_alpha", "gamma")}
    return is_gain_tie(difference, *row_derivatives, relative=3e-7, **penalties)


def set_objective(problem, rounds, **params):
    params["objective"] = problem.task
    if problem.task == "multiclass":
        params["num_class"] = problem.class_count
    return replace(problem, params=params, rounds=rounds)


PARAMETER_VALUES = {
    "learning_rate": (0.05, 0.3, 0.5, 1.0),
    "num_leaves": (2, 4, 7, 12, 63),
    "max_depth": (1, 2, 3, 5),
    "min_data_in_leaf": (0, 1, 2, 5, 10),
    "min_sum_hessian_in_leaf": (0.01, 0.5, 3.0),
    "lambda_l1": (0.1, 1.0),
    "lambda_l2": (0.5, 5.0),
    "min_gain_to_split": (0.01, 0.5),
    "max_delta_step": (0.3, 2.0),
    "max_bin": (2, 3, 7, 16, 63),
    "min_data_in_bin": (1, 2, 8),
    "feature_pre_filter": (False,),
    "boost_from_average": (False,),
    "feature_fraction": (0.3, 0.6, 0.9),
    "feature_fraction_bynode": (0.5, 0.8),
    "max_cat_to_onehot": (1, 3, 8),
    "max_cat_threshold": (1, 2, 4),
    "min_data_per_group": (1, 5, 20),
    "cat_smooth": (0.5, 1.0, 4.0),
    "cat_l2": (0.0, 1.0),
    "seed": (0, 7, 42, 123456),
}


def draw_dialect_problem(rng):
    """One problem in six has the defaults. The others set each parameter with probability 0.4."""
    categories = rng.draw_choice(0, 0, 1, 2)
    problem = draw_random_problem(
        rng,
        rows=rng.draw_choice(*[(15, 80)] * 4, *[(80, 300)] * 7, (1030, 1400)),
        weighted=rng.draw_bernoulli(0.4),
        missing=rng.draw_bernoulli(0.4),
        discrete=rng.draw_bernoulli(0.5),
        categories=categories,
    )
    rounds = rng.draw_integer(3, 6)
    if rng.draw_bernoulli(1 / 6):
        return set_objective(problem, rounds)
    params = {
        name: rng.draw_choice(*options)
        for name, options in PARAMETER_VALUES.items()
        if rng.draw_bernoulli(0.4)
    }
    goss = {
        "data_sample_strategy": "goss",
        "num_threads": 1,
        "learning_rate": rng.draw_choice(0.5, 1.0),
    }
    params |= rng.draw_choice(
        {},
        {
            "bagging_fraction": rng.draw_choice(0.4, 0.7, 0.97),
            "bagging_freq": rng.draw_choice(1, 2),
        },
        goss | rng.draw_choice({}, {"top_rate": 0.35, "other_rate": 0.3}),
    )
    params |= rng.draw_choice(
        *[{}] * 4,
        {"use_missing": False},
        {"bin_construct_sample_cnt": 60, "enable_bundle": False},
    )
    if problem.task == "binary":
        params |= rng.draw_choice({}, {}, {"scale_pos_weight": 2.5}, {"is_unbalance": True})
    return set_objective(problem, rounds, **params)


def train_on_problem(train, problem):
    data_params = {"sample_weight": problem.sample_weight, "categorical": problem.categorical}
    return train(problem.params, problem.X, problem.y, rounds=problem.rounds, **data_params)


PAPER = DifferentialTest(
    "lightgbm-paper",
    "lightgbm",
    draw_matched_problem,
    configure_real_problem,
    fit_reference=fit_histogram_boosting,
    fit_library=fit_library,
    tolerance=1e-6,  # The library rounds each gradient and hessian to 6e-8.
    is_tie=is_tie,
    fit_with_deviation=fit_with_dropped_features,
)

DIALECT = DifferentialTest(
    "lightgbm-dialect",
    "lightgbm",
    draw_dialect_problem,
    lambda problem: set_objective(problem, rounds=100),
    fit_reference=lambda problem: train_on_problem(boostref.dialects.lightgbm.train, problem),
    fit_library=lambda problem: train_on_problem(import_adapter().train, problem),
    tolerance=1e-12,  # The arithmetic is the same. Only subtracting the base score rounds.
)

if __name__ == "__main__":
    main(PAPER, DIALECT)
