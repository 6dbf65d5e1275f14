"""A short adapter, with the booster that it wraps: `boostcheck run adapter.py`."""

import numpy as np


def gradient_boosting(X, y, *, n_estimators, max_depth, learning_rate):
    return Booster(n_estimators, max_depth, learning_rate).fit(X, y).predict


class Booster:
    """Least-squares boosting. Replace it with your own library."""

    def __init__(self, n_estimators, max_depth, learning_rate):
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate

    def fit(self, X, y):
        if not np.isfinite(X).all():
            raise ValueError("X must be finite; it contains NaN or infinity")
        self.base_score, self.trees = y.mean(), []
        for _ in range(self.n_estimators):
            self.trees.append(grow_tree(X, y - self.predict(X), self.max_depth))
        return self

    def predict(self, X):
        scores = np.full(len(X), self.base_score)
        for tree in self.trees:
            scores += self.learning_rate * tree(X)
        return scores


def grow_tree(X, residuals, max_depth):
    """Return a regression tree, as a function of rows."""
    mean = residuals.mean()
    splits = [split for j in range(X.shape[1]) for split in iterate_splits(X, j, residuals - mean)]
    gain, feature, threshold = max(splits, default=(0, 0, 0))
    if max_depth == 0 or gain <= 0:
        return lambda rows: np.full(len(rows), mean)
    goes_left = X[:, feature] <= threshold
    left, right = (
        grow_tree(X[mask], residuals[mask], max_depth - 1) for mask in (goes_left, ~goes_left)
    )
    return lambda rows: np.where(rows[:, feature] <= threshold, left(rows), right(rows))


def iterate_splits(X, feature, centered_residuals):
    """Yield (gain, feature, threshold) for each split between two distinct values."""
    sorted_indices = np.argsort(X[:, feature])
    values, row_count = X[sorted_indices, feature], len(X)
    prefix_sums = np.cumsum(centered_residuals[sorted_indices])
    for i in np.flatnonzero(values[:-1] < values[1:]):
        yield prefix_sums[i] ** 2 * row_count / ((i + 1) * (row_count - i - 1)), feature, values[i]
