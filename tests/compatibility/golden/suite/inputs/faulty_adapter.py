"""An adapter written for release 0.1.0 that gets every verdict, and sends every kind of reply."""

import time

import numpy as np

import boostref

VERSION = "1.2"
FIXED = {"gradient_boosting": {"subsample": 1.0}}
LIMITED = {"gradient_boosting": {"max_depth": range(1, 99), "loss": ["squared_error"]}}
CONVENTIONS = {"gradient_boosting": {"precision": "float64"}}


def gradient_boosting(X, y, *, n_estimators, max_depth, learning_rate, loss):
    """Reject infinities, and build one tree too few when there are more than five rounds."""
    if np.isinf(X).any():
        raise ValueError("X must be finite")
    round_count = n_estimators - (n_estimators > 5)
    return boostref.gradient_boosting(
        X, y, n_estimators=round_count, max_depth=max_depth, learning_rate=learning_rate
    )


def decision_tree(X, y, *, max_depth):
    """Grow one level too many, which fails a smoke test."""
    return boostref.decision_tree(X, y, max_depth=max_depth + 1)


def bootstrap_sample(n_rows, **settings):
    raise RuntimeError("no sample")


def feature_bundles(X, **settings):
    time.sleep(600)


def bayesian_weights(n_rows, **settings):
    """Return a number that release 0.1.0 reports as a suite error."""
    return [10**400] * n_rows


def soft_vote(probabilities, **settings):
    raise RuntimeError("no vote")
