"""Gradient boosting and Newton boosting, as one loop over rounds."""

import math
from functools import partial
from types import SimpleNamespace

import numpy as np

from tests.support.independent.losses import Loss, compute_probabilities
from tests.support.independent.tree import Tree

DEFAULT_PARAMS = {
    "loss": "squared_error",
    "alpha": 0.9,
    "init": "best_constant",
    "sample_weight": None,
    "max_leaf_nodes": math.inf,
    "min_samples_leaf": 1,
    "n_iter_no_change": None,
} | dict.fromkeys(["reg_lambda", "reg_alpha", "gamma", "min_child_weight", "max_delta_step"], 0)


def fit_booster(options, X, y, **params):
    """Return a function from rows to raw scores."""
    for name, value in options.fixed_params.items():
        if params[name] != value:
            raise NotImplementedError(f"{name} must be {value}; actual {params[name]}")
    if options.requires_finite_input and not np.isfinite(X).all():
        raise ValueError("X must be finite; it contains NaN or infinity")
    params, fault = SimpleNamespace(**DEFAULT_PARAMS | params), options.fault
    round_values = partial(round_to_precision, options)
    X, weights = read_features(options, X), read_weights(fault, params.sample_weight, len(y))
    loss = Loss(options, params, round_values(y), weights)
    base_scores = loss.compute_base_scores() * ("zero" not in (options.start, params.init))
    scores = np.tile(base_scores, (len(y), 1))
    fitted_trees, validation_losses = [], []

    def predict_raw(rows):
        total = np.tile(base_scores * (fault != "base_score_omitted"), (len(rows), 1))
        for class_index, learning_rate, predict_tree in fitted_trees:
            step = learning_rate * predict_tree(read_features(options, rows))
            total[:, class_index] = round_values(total[:, class_index] + step)
        if fault == "probabilities_for_raw_scores" and params.loss == "log_loss":
            total = compute_probabilities(options, total)
        return total if len(base_scores) > 1 else total[:, 0]

    for round_index in range(get_round_count(fault, params.n_estimators)):
        learning_rate = get_learning_rate(fault, params.learning_rate, round_index)
        training_rate = 1 if fault == "learning_rate_only_in_prediction" else learning_rate
        if fault == "scores_stale_after_20_rounds" and round_index >= 20:
            training_rate = 0
        round_scores = scores if fault == "scores_updated_within_round" else scores.copy()
        compute_leaf_value = partial(loss.compute_leaf_value, loss.y - round_scores[:, 0])
        for class_index in range(len(base_scores)):
            derivatives = map(round_values, loss.compute_derivatives(round_scores, class_index))
            tree = Tree(options, params, X, *derivatives, weights)
            predict_tree = partial(tree.predict_values, compute_leaf_value=compute_leaf_value)
            fitted_trees.append((class_index, learning_rate, predict_tree))
            step = training_rate * predict_tree(X)
            scores[:, class_index] = round_values(scores[:, class_index] + step)
        if params.n_iter_no_change:
            validation_losses.append(compute_validation_loss(params, predict_raw(params.X_val)))
            if is_early_stopping_triggered(fault, validation_losses, params.n_iter_no_change):
                del fitted_trees[count_retained_rounds(options, validation_losses) :]
                break
    return predict_raw


def round_to_precision(options, values):
    return values.astype(options.precision).astype(float)


def read_features(options, X):
    if options.missing == "refused" and np.isnan(X).any():
        raise ValueError(f"X must not contain NaN; actual NaN count {np.isnan(X).sum()}")
    fill_value = {"lowest": -1e300, "zero": 0.0}.get(options.missing, np.nan)
    return np.where(np.isnan(X), fill_value, round_to_precision(options, X))


def read_weights(fault, sample_weight, row_count):
    is_unweighted = sample_weight is None or fault == "sample_weight_ignored"
    weights = np.ones(row_count) if is_unweighted else sample_weight
    return weights * (np.arange(row_count) < 1024) if fault == "at_most_1024_rows" else weights


def get_round_count(fault, n_estimators):
    if fault == "at_most_100_rounds":
        return min(n_estimators, 100)
    return n_estimators + (fault == "one_round_too_many")


def get_learning_rate(fault, learning_rate, round_index):
    match fault:
        case "learning_rate_compounds":
            return learning_rate ** (round_index + 1)
        case "learning_rate_compounds_from_1":
            return learning_rate**round_index
        case "learning_rate_decays":
            return learning_rate / (round_index + 1)
        case "first_tree_unscaled" if round_index == 0:
            return 1
    return learning_rate


def compute_validation_loss(params, scores):
    if params.loss == "log_loss":
        row_losses = np.logaddexp(0, scores) - params.y_val * scores
    else:
        row_losses = (scores - params.y_val) ** 2
    return np.average(row_losses, weights=params.sample_weight_val)


def is_early_stopping_triggered(fault, losses, n_iter_no_change):
    no_change_count = len(losses) - 1 - np.argmin(losses)
    if fault == "no_change_count_never_reset":
        no_change_count = np.sum(losses > np.minimum.accumulate(losses))
    return no_change_count >= n_iter_no_change + (fault == "stops_one_round_late")


def count_retained_rounds(options, losses):
    if options.early_stopping == "last":
        return len(losses)
    return np.argmin(losses) + 1 + (options.fault == "one_round_kept_after_best")
