"""Measure how closely the ensembles and learners agree with scikit-learn.

`python -m tests.reference.ensembles.agreement` prints the tables of docs/ensembles.md.
"""

from functools import partial

import numpy as np
from sklearn import datasets
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split

import boostref
from boostcheck.adapters import sklearn as sklearn_adapter
from boostcheck.adapters.sklearn.ensembles import get_ensemble_class

DATASET_TASKS = {
    "breast cancer": "classification",
    "wine": "classification",
    "diabetes": "regression",
}


def make_problem(seed, class_count):
    """Return tie-free rows, targets, weights (for odd seeds), and query rows."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 3)) * [1, 3, 0.5] + [0, 5, -2]
    y = X @ rng.normal(size=3) + 2 * rng.normal(size=80)
    if class_count:
        y = (y.argsort().argsort() * class_count // 80).astype(float)
    weights = rng.uniform(0.2, 3, 60) if seed % 2 else None
    return X[:60], y[:60], weights, X[60:]


def get_task(class_count):
    return "classification" if class_count else "regression"


def compute_max_difference(reference_model, sklearn_model, rows, method):
    return np.abs(
        getattr(reference_model, method)(rows) - getattr(sklearn_model, method)(rows)
    ).max()


def compare_with_adapter(name, class_count, method, seed, weighted=True, **params):
    X, y, weights, rows = make_problem(seed, class_count)
    if weighted:
        params["sample_weight"] = weights
    reference_model, sklearn_model = (
        getattr(module, name)(X, y, **params) for module in (boostref, sklearn_adapter)
    )
    return compute_max_difference(reference_model, sklearn_model, rows, method)


def compare_aggregation(name, class_count, method, seed, **params):
    """Both sides use boostref's learners, so that only their aggregation is compared."""
    task = get_task(class_count)
    parametric_learner = boostref.naive_bayes if class_count else boostref.linear_regression
    tree = partial(boostref.decision_tree, task=task, max_depth=2)
    learners = [tree, partial(boostref.k_nearest_neighbours, task=task), parametric_learner]
    if name == "stacking":
        final_learner = boostref.logistic_regression if class_count else boostref.linear_regression
        folds = np.random.default_rng(seed).permutation(60) % 3
        params = {"final_learner": final_learner, "cv": 3, "folds": folds}
    return compare_with_adapter(
        name, class_count, method, seed, task=task, learners=learners, **params
    )


def compare_least_squares(seed):
    X, y, weights, rows = make_problem(seed, 0)
    reference_model = boostref.linear_regression(X, y, sample_weight=weights)
    return compute_max_difference(
        reference_model, LinearRegression().fit(X, y, weights), rows, "predict"
    )


def fit_on_identical_samples(name, class_count, seed, feature_count=1, **tree_limits):
    """Fit both to the samples that scikit-learn drew, on values that are exact in float32."""
    X, y, _, rows = make_problem(seed, class_count)
    X, rows = (table[:, :feature_count].astype(np.float32).astype(float) for table in (X, rows))
    task, params = get_task(class_count), {"n_estimators": 40, "oob_score": True, **tree_limits}
    sklearn_class = get_ensemble_class("Bagging" if name == "bagging" else "RandomForest", task)
    sklearn_model = sklearn_class(random_state=seed, **params).fit(X, y)
    reference_model = getattr(boostref, name)(
        X, y, task=task, samples=sklearn_model.estimators_samples_, **params
    )
    return reference_model, sklearn_model, X, rows


def compare_ensemble(name, class_count, seed):
    """On one feature, no tie between splits changes a full tree's predictions."""
    reference_model, sklearn_model, _, rows = fit_on_identical_samples(name, class_count, seed)
    out_of_bag = (
        sklearn_model.oob_decision_function_ if class_count else sklearn_model.oob_prediction_
    )
    return max(
        compute_max_difference(
            reference_model, sklearn_model, rows, "predict_proba" if class_count else "predict"
        ),
        np.abs(reference_model.oob_prediction - out_of_bag).max(),
        abs(reference_model.oob_score - sklearn_model.oob_score_),
    )


def compare_trees(seed):
    """Features with the same partition of a node tie, so compare each tree on its own sample."""
    reference_model, sklearn_model, X, _ = fit_on_identical_samples(
        "random_forest", 0, seed, feature_count=3, max_depth=3
    )
    return max(
        compute_max_difference(estimator.model, tree, X[list(sample)], "predict")
        for estimator, tree, sample in zip(
            reference_model.estimators, sklearn_model.estimators_, reference_model.samples
        )
    )


WEIGHT_PARAMS = {"weights": [1.0, 1.3, 1.7]}
NEIGHBOR_PARAMS = {"weighted": False, "n_neighbors": 3}
ROUNDING_TOLERANCE = 1e-11
"""The same arithmetic in a different order, on values up to about 30."""

# name: (the largest difference on one problem, the tolerance)
COMPARISONS = {
    "weighted average": (
        partial(compare_aggregation, "voting", 0, "predict", voting="hard", **WEIGHT_PARAMS),
        ROUNDING_TOLERANCE,
    ),
    "weighted vote": (
        partial(compare_aggregation, "voting", 3, "predict", voting="hard", **WEIGHT_PARAMS),
        0,
    ),
    "soft vote": (
        partial(compare_aggregation, "voting", 3, "predict_proba", voting="soft", **WEIGHT_PARAMS),
        ROUNDING_TOLERANCE,
    ),
    "stacking, regression": (
        partial(compare_aggregation, "stacking", 0, "predict"),
        ROUNDING_TOLERANCE,
    ),
    "stacking, 2 classes": (
        partial(compare_aggregation, "stacking", 2, "predict_proba"),
        ROUNDING_TOLERANCE,
    ),
    "stacking, 3 classes": (
        partial(compare_aggregation, "stacking", 3, "predict_proba"),
        ROUNDING_TOLERANCE,
    ),
    **{
        f"k-NN, {get_task(class_count)}": (
            partial(
                compare_with_adapter,
                "k_nearest_neighbours",
                class_count,
                "predict_proba" if class_count else "predict",
                task=get_task(class_count),
                **NEIGHBOR_PARAMS,
            ),
            ROUNDING_TOLERANCE,
        )
        for class_count in (0, 3)
    },
    # scikit-learn leaves the weights out of the variance that sets the smoothing of 1e-9.
    "naive Bayes": (
        partial(compare_with_adapter, "naive_bayes", 3, "predict_proba", var_smoothing=1e-9),
        1e-6,
    ),
    **{
        f"logistic regression, {class_count} classes": (
            partial(
                compare_with_adapter, "logistic_regression", class_count, "predict_proba", C=2.0
            ),
            1e-9,  # Its solver stops at a gradient of 1e-12 a row.
        )
        for class_count in (2, 3)
    },
    # libsvm caches its kernel in float32, and the features' offset of 5 magnifies that.
    "linear SVM": (partial(compare_with_adapter, "linear_svm", 2, "predict_raw", C=0.5), 2e-3),
    "linear regression": (compare_least_squares, ROUNDING_TOLERANCE),
    **{
        f"{name}, {get_task(class_count)}": (
            partial(compare_ensemble, name, class_count),
            ROUNDING_TOLERANCE,
        )
        for name in ("bagging", "random_forest")
        for class_count in (0, 3)
    },
    "random_forest, each tree": (compare_trees, ROUNDING_TOLERANCE),
}


def compute_test_scores(name, dataset_name, seed_count, n_estimators):
    """Return boostref's and scikit-learn's test accuracy or R squared, for each seed's split."""
    task = DATASET_TASKS[dataset_name]
    X, y = getattr(datasets, "load_" + dataset_name.replace(" ", "_"))(return_X_y=True)
    sklearn_class = get_ensemble_class("Bagging" if name == "bagging" else "RandomForest", task)
    scores = []
    for seed in range(seed_count):
        X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=seed)
        params = {"n_estimators": n_estimators, "random_state": seed}
        predictions = getattr(boostref, name)(X_train, y_train, task=task, **params).predict(X_test)
        accuracy = np.mean(predictions == y_test)
        reference_score = (
            accuracy
            if task != "regression"
            else 1 - np.mean((predictions - y_test) ** 2) / y_test.var()
        )
        scores.append(
            (reference_score, sklearn_class(**params).fit(X_train, y_train).score(X_test, y_test))
        )
    return np.array(scores)


def main():
    for name, (compare, tolerance) in COMPARISONS.items():
        print(f"| {name} | {max(map(compare, range(30))):.0e} | {tolerance:.0e} |", flush=True)
    for name in ("bagging", "random_forest"):
        for dataset_name in DATASET_TASKS:
            scores = compute_test_scores(name, dataset_name, seed_count=20, n_estimators=20)
            reference_score, sklearn_score = scores.mean(axis=0)
            error = np.diff(scores).std(ddof=1) / len(scores) ** 0.5
            print(
                f"| {name} | {dataset_name} "
                f"| {reference_score:.3f} | {sklearn_score:.3f} | {error:.3f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
