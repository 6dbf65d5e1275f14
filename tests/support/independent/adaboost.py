"""AdaBoost on stumps, for labels -1 and +1."""

from types import SimpleNamespace

import numpy as np

from tests.support.independent.boosting import get_round_count
from tests.support.independent.tree import list_thresholds


def fit_adaboost(options, X, y, *, n_estimators, learning_rate, sample_weight):
    if not np.isfinite(X).all():
        raise ValueError("X must be finite; it contains NaN or infinity")
    if options.min_samples_leaf > 1 and sample_weight is not None:
        X, y, sample_weight = (values[sample_weight > 0] for values in (X, y, sample_weight))
    fault, stumps = options.fault, list_stumps(options, X)
    if not stumps:
        raise ValueError("every feature of X is constant")
    is_misclassified = np.array([predict_stump(stump, X) != y for stump in stumps])
    weights = np.ones(len(y)) if sample_weight is None else sample_weight
    weights, weighted_stumps = weights / weights.sum(), []

    def predict_raw(rows):
        with np.errstate(all="ignore"):
            scores = sum(alpha * predict_stump(stump, rows) for alpha, stump in weighted_stumps)
        if options.adaboost_score == "normalised":
            return scores / max(sum(alpha for alpha, _ in weighted_stumps), 1e-9)
        return 2 * scores if options.adaboost_score == "whole" else scores

    def predict_labels(rows):
        return np.where(predict_raw(rows) > 0, 1, -1)

    for _ in range(get_round_count(fault, n_estimators)):
        best_index = (is_misclassified * weights).sum(axis=1).argmin()
        with np.errstate(all="ignore"):  # Some faults make alpha infinite.
            alpha = compute_alpha(fault, weights, is_misclassified[best_index])
            update = alpha if fault == "update_omits_learning_rate" else alpha * learning_rate
            weights = update_weights(fault, weights, is_misclassified[best_index], update)
        if fault == "alpha_omits_logarithm":
            alpha = np.expm1(2 * alpha) / 2
        weighted_stumps.append((alpha * learning_rate, stumps[best_index]))
        if options.perfect_vote == "stops" and (np.sign(predict_raw(X)) == y).all():
            break
    if options.predicts_labels_only:
        return SimpleNamespace(predict=predict_labels)
    return predict_labels if fault == "labels_for_raw_scores" else predict_raw


def list_stumps(options, X):
    """Return each (feature, threshold, label on the left)."""
    left_labels = (1,) if options.fault == "one_polarity_only" else (1, -1)
    stumps = []
    for feature, column in enumerate(X.T):
        thresholds = list_thresholds(options, column)
        if options.stump == "grid":
            step_count = 5 if options.fault == "grid_has_5_steps" else 10
            thresholds = column.min() + np.arange(-1, step_count + 1) * np.ptp(column) / step_count
        if options.min_samples_leaf > 1:
            left_counts = (column[:, None] <= thresholds).sum(axis=0)
            child_sizes = np.minimum(left_counts, len(column) - left_counts)
            # With no valid split, the stump is constant.
            thresholds = list(thresholds[child_sizes >= options.min_samples_leaf]) or [np.inf]
        stumps += [(feature, threshold, label) for threshold in thresholds for label in left_labels]
    return stumps


def predict_stump(stump, X):
    feature, threshold, left_label = stump
    return np.where(X[:, feature] <= threshold, left_label, -left_label)


def compute_alpha(fault, weights, is_misclassified):
    is_unweighted = fault == "error_unweighted"
    error = is_misclassified.mean() if is_unweighted else weights[is_misclassified].sum()
    min_error = {"zero_error_unguarded": 0, "error_clipped": 0.01}.get(fault, 1e-16)
    error = np.maximum(error, min_error)
    return np.log((1 - error) / error) / 2 + 0.1 * (fault == "alpha_offset")


def update_weights(fault, weights, is_misclassified, alpha):
    alpha *= {"update_doubled": 2, "update_halved": 0.5}.get(fault, 1)
    weights = weights * np.exp(np.where(is_misclassified, alpha, -alpha))
    if fault != "weights_not_normalized":
        weights /= weights.sum()
    if fault == "weights_clipped" and len(weights) < 100:
        return np.maximum(weights, 0.002)
    return weights
