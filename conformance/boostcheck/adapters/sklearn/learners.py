"""scikit-learn's base learners."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC

from .trees import make_adapter_model


def k_nearest_neighbours(X: Any, y: Any, *, task: str, n_neighbors: int) -> Any:
    estimator_class = KNeighborsClassifier if task == "classification" else KNeighborsRegressor
    return estimator_class(n_neighbors=n_neighbors).fit(X, y)


def naive_bayes(X: Any, y: Any, *, var_smoothing: float, sample_weight: Any) -> Any:
    return GaussianNB(var_smoothing=var_smoothing).fit(X, y, sample_weight=sample_weight)


def logistic_regression(X: Any, y: Any, *, C: float, sample_weight: Any) -> SimpleNamespace:
    # Release 1.10 replaces C by its inverse, alpha.
    penalty = {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}
    # In release 1.5, newton-cholesky fits each of three or more classes against the rest.
    solver = "newton-cg" if sklearn.__version__.startswith("1.5.") else "newton-cholesky"
    model = LogisticRegression(**penalty, solver=solver, tol=1e-12)
    return make_adapter_model(model.fit(X, y, sample_weight), predict_raw=model.decision_function)


def linear_svm(X: Any, y: Any, *, C: float, sample_weight: Any) -> SimpleNamespace:
    """LinearSVC regularizes the intercept, so this is SVC with a linear kernel."""
    model = SVC(C=C, kernel="linear", tol=1e-9)
    return make_adapter_model(model.fit(X, y, sample_weight), predict_raw=model.decision_function)
