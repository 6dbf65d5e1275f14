"""Nearest neighbors, naive Bayes and two linear classifiers."""

import numpy as np


def fit_nearest_neighbors(options, X, y, *, task, n_neighbors):
    norm_order = 1 if options.fault == "manhattan_distance" else 2
    n_neighbors += options.fault == "one_neighbor_too_many"

    def predict_row(row):
        targets = y[np.linalg.norm(X - row, norm_order, axis=1).argsort()[:n_neighbors]]
        return targets.mean() if task == "regression" else np.bincount(targets.astype(int)).argmax()

    return lambda rows: [predict_row(row) for row in rows]


def fit_naive_bayes(options, X, y, *, var_smoothing):
    fault, groups = options.fault, [X[y == label] for label in np.unique(y)]
    smoothing = var_smoothing * (1 if fault == "smoothing_unscaled" else X.var(axis=0).max())

    def compute_joint_scores(rows, group):
        variances = group.var(axis=0, ddof=int(fault == "sample_variance")) + smoothing
        squared_distances = (rows - group.mean(axis=0)) ** 2 / variances
        scores = -(squared_distances + np.log(2 * np.pi * variances)).sum(axis=1) / 2
        scores += 0 if fault == "prior_omitted" else np.log(len(group))
        return np.exp(scores) if fault == "densities_underflow" else scores

    return lambda rows: np.argmax([compute_joint_scores(rows, group) for group in groups], axis=0)


def fit_logistic_regression(options, X, y, *, C):
    def compute_slopes(margins):
        return -1 / (1 + np.exp(margins))

    return fit_linear_model(options, X, y, C, compute_slopes, [0.1] * 400)


def fit_linear_svm(options, X, y, *, C):
    def compute_slopes(margins):
        if options.fault == "squared_hinge":
            return -2 * np.maximum(0, 1 - margins)
        return -1.0 * (margins < 1)

    return fit_linear_model(options, X, y, C, compute_slopes, 0.02 * 0.998 ** np.arange(3000))


def fit_linear_model(options, X, y, C, compute_slopes, step_sizes):
    """Minimize a two-class objective by subgradient descent, given the loss's slope by margin."""
    if y.max() > 1:
        raise NotImplementedError(f"y must have only two classes; it contains label {y.max():g}")
    C = {"c_inverted": 1 / C, "loss_averaged": C / len(y)}.get(options.fault, C)
    penalizes_intercept = options.fault == "intercept_penalized"
    center = 0 if penalizes_intercept else X.mean(axis=0)
    design = np.column_stack([np.ones(len(y)), X - center]) * (2 * y - 1)[:, None]
    penalty = np.array([penalizes_intercept, *[1] * X.shape[1]], dtype=float)
    coefficients = np.zeros(len(penalty))
    for step_size in step_sizes:
        gradient = C * compute_slopes(design @ coefficients) @ design + penalty * coefficients
        coefficients -= step_size * gradient
    return lambda rows: coefficients[0] + (rows - center) @ coefficients[1:]
