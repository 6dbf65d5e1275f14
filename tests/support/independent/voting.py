"""Averaging and voting."""

import numpy as np


def normalize_weights(options, weights, estimator_count):
    if weights is None or options.fault == "estimator_weights_ignored":
        return np.full(estimator_count, 1 / estimator_count)
    return weights if options.fault == "weights_not_normalized" else weights / weights.sum()


def compute_average(options, values, *, weights):
    if options.fault == "median_for_mean":
        return np.median(values)
    return normalize_weights(options, weights, len(values)) @ values


def compute_plurality_vote(options, votes, *, weights, random_state):
    labels = np.unique(votes)
    fractions = (votes == labels[:, None]) @ normalize_weights(options, weights, len(votes))
    tied_labels = labels[np.isclose(fractions, fractions.max())]
    if options.fault == "tie_selects_lowest_label":
        return tied_labels[0]
    if options.fault == "tie_includes_all_labels" and len(tied_labels) > 1:
        tied_labels = labels
    seed = None if options.fault == "unseeded" else random_state
    return np.random.default_rng(seed).choice(tied_labels)


def compute_majority_vote(options, votes, *, weights):
    label = compute_plurality_vote(options, votes, weights=weights, random_state=0)
    fraction = normalize_weights(options, weights, len(votes))[votes == label].sum()
    if fraction > 0.5 or (fraction == 0.5 and options.fault == "half_counts_as_majority"):
        return label
    return 0 if options.fault == "rejection_is_label_0" else options.rejection_value


def compute_soft_vote(options, probabilities, *, weights):
    if options.fault == "soft_vote_counts_labels":
        probabilities = np.eye(3)[probabilities.argmax(axis=1)]
    return normalize_weights(options, weights, len(probabilities)) @ probabilities


def fit_voting(options, X, y, *, task, learners, voting, weights, sample_weight, random_state):
    if options.fault == "base_estimators_unweighted":
        sample_weight = None
    estimators = [learner(X, y, sample_weight=sample_weight) for learner in learners]

    def predict_row(row):
        if voting == "soft":
            probabilities = np.array([model.predict_proba([row])[0] for model in estimators])
            return compute_soft_vote(options, probabilities, weights=weights).argmax()
        predictions = np.array([estimator([row])[0] for estimator in estimators])
        if task == "regression":
            return compute_average(options, predictions, weights=weights)
        if voting == "majority":
            return compute_majority_vote(options, predictions, weights=weights)
        return compute_plurality_vote(
            options, predictions, weights=weights, random_state=random_state
        )

    return lambda rows: [predict_row(row) for row in rows]
