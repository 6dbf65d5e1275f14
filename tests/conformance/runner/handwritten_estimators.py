"""Estimator classes with the interfaces of tutorials: no base class, and their own names."""

import numpy as np


def validate_finite(X):
    if not np.isfinite(X).all():
        raise ValueError("X must be finite")


def grow_tree(X, gradients, hessians, depth, min_row_count=2, reg_lambda=0.0, min_gain=0.0):
    """Return a tree as a function of rows. Its gain lacks the factor 1/2."""

    def compute_score(mask):
        return gradients[mask].sum() ** 2 / (hessians[mask].sum() + reg_lambda)

    best_gain, best_split = min_gain + 1e-12 * compute_score(slice(None)), None
    for feature in range(X.shape[1] if depth and len(X) >= min_row_count else 0):
        for threshold in np.unique(X[:, feature])[:-1]:
            mask = X[:, feature] <= threshold
            gain = compute_score(mask) + compute_score(~mask) - compute_score(slice(None))
            if gain > best_gain:
                best_gain, best_split = gain, (feature, threshold)
    if best_split is None:
        value = -gradients.sum() / (hessians.sum() + reg_lambda)
        return lambda rows: np.full(len(rows), value)
    feature, threshold = best_split
    limits = (depth - 1, min_row_count, reg_lambda, min_gain)
    left, right = (
        grow_tree(X[mask], gradients[mask], hessians[mask], *limits)
        for mask in (X[:, feature] <= threshold, X[:, feature] > threshold)
    )
    return lambda rows: np.where(rows[:, feature] <= threshold, left(rows), right(rows))


class GBM:
    """Least squares. `fit` returns None, and nothing names the task."""

    def __init__(self, n_trees=100, lr=0.1, depth=3, min_samples_split=10, plot=False):
        self.n_trees, self.lr, self.depth = n_trees, lr, depth
        self.min_samples_split = min_samples_split

    def fit(self, X, y):
        validate_finite(X)
        self.base_score, self.trees = y.mean(), []
        for _ in range(self.n_trees):
            gradients, hessians = self.predict(X) - y, np.ones(len(y))
            self.trees.append(grow_tree(X, gradients, hessians, self.depth, self.min_samples_split))

    def predict(self, X):
        return self.base_score + self.lr * sum((tree(X) for tree in self.trees), np.zeros(len(X)))


class DeepGBM(GBM):
    """Incorrect: its trees have one level too many."""

    def fit(self, X, y):
        self.depth += 1
        super().fit(X, y)


class Model(GBM):
    """Only its base class identifies the algorithm. No argument has a known name."""

    def __init__(self, size, levels=3, factor=0.1):
        super().__init__(size, factor, levels, 2)


class MyXGBoost:
    """Two classes, 0 and 1. Its parameters belong to `fit`, and it has only `predict_proba`."""

    def fit(self, X, y, boosting_rounds=5, eta=0.3, depth=3, lambda_=1.5, gamma=1.0):
        validate_finite(X)
        self.eta, self.trees = eta, []
        for _ in range(boosting_rounds):
            probabilities = self._compute_probabilities(X)
            derivatives = probabilities - y, probabilities * (1 - probabilities)
            self.trees.append(grow_tree(X, *derivatives, depth, 2, lambda_, gamma))
        return self

    def _compute_probabilities(self, X):
        scores = self.eta * sum((tree(X) for tree in self.trees), np.zeros(len(X)))
        return 1 / (1 + np.exp(-scores))

    predict_proba = _compute_probabilities


class ProbabilityXGBoost(MyXGBoost):
    """Its `predict` returns the probability of class 1."""

    predict, predict_proba = MyXGBoost._compute_probabilities, None


class SignedXGBoost(MyXGBoost):
    """It expects and returns the labels -1 and +1."""

    def fit(self, X, y, boosting_rounds=5, eta=0.3, depth=3, lambda_=1.5):
        super().fit(X, (y + 1) / 2, boosting_rounds, eta, depth, lambda_, 0.0)

    def predict(self, X):
        return np.where(self.predict_proba(X) > 0.5, 1, -1)


class Adaboost:
    """It expects the labels -1 and +1, and has only `predict`."""

    def __init__(self, n_clf=5):
        self.n_clf = n_clf

    def fit(self, X, y):
        validate_finite(X)
        weights, self.stumps = np.full(len(y), 1 / len(y)), []
        stumps = [
            (feature, threshold, sign)
            for feature in range(X.shape[1])
            for threshold in [-np.inf, *np.unique(X[:, feature])[:-1]]
            for sign in (1, -1)
        ]
        is_incorrect = np.array([self._predict_stump(stump, X) != y for stump in stumps])
        for _ in range(self.n_clf):
            index = np.argmin(is_incorrect @ weights)
            error = max(is_incorrect[index] @ weights, 1e-12)
            alpha = np.log((1 - error) / error) / 2
            weights = weights * np.exp(np.where(is_incorrect[index], alpha, -alpha))
            weights /= weights.sum()
            self.stumps.append((alpha, stumps[index]))

    def _predict_stump(self, stump, X):
        feature, threshold, sign = stump
        return np.where(X[:, feature] > threshold, sign, -sign)

    def predict(self, X):
        scores = sum(alpha * self._predict_stump(stump, X) for alpha, stump in self.stumps)
        return np.where(scores > 0, 1, -1)


class BinaryAdaboost(Adaboost):
    """It expects and returns the labels 0 and 1."""

    def fit(self, X, y):
        super().fit(X, 2 * y - 1)

    def predict(self, X):
        return (super().predict(X) + 1) // 2


class Opaque:
    """It cannot be fitted, so no trial fit shows its task."""

    def fit(self, X, y):
        raise RuntimeError("not implemented")

    def predict(self, X):
        return X
