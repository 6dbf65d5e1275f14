"""scikit-learn's bagging, forests, voting and stacking. It has no blending or majority vote."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.model_selection import PredefinedSplit


def bagging(
    X: Any,
    y: Any,
    *,
    task: str,
    learner: Any,
    n_estimators: int,
    oob_score: bool,
    sample_weight: Any,
    random_state: int,
) -> Any:
    model = get_ensemble_class("Bagging", task)(
        wrap_learner(learner, task), n_estimators, oob_score=oob_score, random_state=random_state
    )
    return model.fit(X, y, sample_weight=sample_weight)


def random_forest(
    X: Any,
    y: Any,
    *,
    task: str,
    n_estimators: int,
    max_features: int,
    max_depth: int,
    max_leaf_nodes: int,
    min_samples_leaf: int,
    bootstrap: bool,
    oob_score: bool,
    sample_weight: Any,
    random_state: int,
    n_jobs: int = 1,
) -> Any:
    model = get_ensemble_class("RandomForest", task)(
        n_estimators,
        max_features=max_features,
        max_depth=max_depth,
        max_leaf_nodes=max_leaf_nodes,
        min_samples_leaf=min_samples_leaf,
        bootstrap=bootstrap,
        n_jobs=n_jobs,
        oob_score=oob_score,
        random_state=random_state,
    )
    return model.fit(X, y, sample_weight=sample_weight)


def voting(
    X: Any, y: Any, *, task: str, learners: Any, voting: str, weights: Any, sample_weight: Any
) -> Any:
    voting_params = {"voting": voting} if task == "classification" else {}
    model = get_ensemble_class("Voting", task)(
        make_named_estimators(learners, task), weights=weights, **voting_params
    )
    return model.fit(X, y, **make_fit_params(sample_weight))


def stacking(
    X: Any,
    y: Any,
    *,
    task: str,
    learners: Any,
    final_learner: Any,
    cv: int,
    folds: Any,
    sample_weight: Any,
) -> Any:
    splits = cv if folds is None else PredefinedSplit(folds)
    model = get_ensemble_class("Stacking", task)(
        make_named_estimators(learners, task), wrap_learner(final_learner, task), cv=splits
    )
    return model.fit(X, y, **make_fit_params(sample_weight))


def get_ensemble_class(family: str, task: str) -> Any:
    return getattr(ensemble, family + ("Classifier" if task == "classification" else "Regressor"))


def make_fit_params(sample_weight: Any) -> dict[str, Any]:
    return {} if sample_weight is None else {"sample_weight": sample_weight}


def make_named_estimators(learners: Any, task: str) -> list[tuple[str, Any]]:
    return [
        (f"estimator{index}", wrap_learner(learner, task)) for index, learner in enumerate(learners)
    ]


def wrap_learner(learner: Any, task: str) -> LearnerEstimator:
    return (LearnerClassifier if task == "classification" else LearnerRegressor)(learner)


class LearnerEstimator(BaseEstimator):  # type: ignore[misc]
    """Wraps a learner, a function from data to a model, as a scikit-learn estimator."""

    def __init__(self, learner: Any) -> None:
        self.learner = learner

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> LearnerEstimator:
        self.classes_ = np.unique(y)
        self.model_ = self.learner(X, y, sample_weight=sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(X)


class LearnerRegressor(RegressorMixin, LearnerEstimator):  # type: ignore[misc]
    pass


class LearnerClassifier(ClassifierMixin, LearnerEstimator):  # type: ignore[misc]
    def predict_proba(self, X: Any) -> Any:
        return self.model_.predict_proba(X)
