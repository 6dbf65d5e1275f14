"""Differential tests of whole fits against scikit-learn, on its bundled datasets.

Only training rows are compared: two features with the same partition of a node are tied.
"""

import numpy as np
import pytest

import boostref

pytest.importorskip("sklearn")
from sklearn import datasets, ensemble, tree

TOLERANCES = {"rtol": 0, "atol": 1e-6}


def load_dataset(name):
    """Return features that float32 holds exactly, targets, and weights that leave no ties."""
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    weights = np.random.RandomState(0).uniform(0.5, 2, len(y))
    return X.astype(np.float32).astype(np.float64), y, weights


@pytest.mark.slow
def test_default_gbdt_matches_sklearn():
    X, y = datasets.load_diabetes(return_X_y=True)
    sklearn_model = ensemble.GradientBoostingRegressor(random_state=0).fit(X, y)
    np.testing.assert_allclose(
        boostref.gradient_boosting(X, y).predict(X), sklearn_model.predict(X), **TOLERANCES
    )


@pytest.mark.parametrize(
    "params",
    [
        {"loss": "squared_error", "init": "zero"},
        {"loss": "squared_error", "max_depth": None, "max_leaf_nodes": 9},
        {"loss": "huber", "alpha": 0.8},
        # Gradients that take only two values often tie. At this rate these fits have no tie.
        {"loss": "absolute_error", "init": "zero", "learning_rate": 0.5**0.5},
        {"loss": "quantile", "alpha": 0.3, "init": "zero", "learning_rate": 0.5**0.5},
    ],
    ids=str,
)
def test_weighted_regression_losses_match_sklearn(params):
    X, y, weights = load_dataset("diabetes")
    params = {"n_estimators": 8, "min_samples_leaf": 10, **params}
    reference_model = boostref.gradient_boosting(X, y, sample_weight=weights, **params)
    sklearn_model = ensemble.GradientBoostingRegressor(**params, random_state=0).fit(X, y, weights)
    assert len(np.unique(reference_model.predict(X))) > 20
    np.testing.assert_allclose(reference_model.predict(X), sklearn_model.predict(X), **TOLERANCES)


@pytest.mark.parametrize("name", ["breast_cancer", "wine"])
def test_log_loss_matches_sklearn(name):
    X, y, weights = load_dataset(name)
    params = {"n_estimators": 5, "min_samples_leaf": 10, "max_depth": 2, "loss": "log_loss"}
    reference_model = boostref.gradient_boosting(X, y, sample_weight=weights, **params)
    sklearn_model = ensemble.GradientBoostingClassifier(**params, random_state=0).fit(X, y, weights)
    np.testing.assert_allclose(
        reference_model.predict_proba(X), sklearn_model.predict_proba(X), **TOLERANCES
    )


@pytest.mark.parametrize("limit", [{"max_depth": 5}, {"max_leaf_nodes": 12}], ids=str)
def test_regression_tree_matches_sklearn(limit):
    X, y, weights = load_dataset("diabetes")
    reference_model = boostref.decision_tree(
        X, y, sample_weight=weights, min_samples_leaf=3, **limit
    )
    sklearn_model = tree.DecisionTreeRegressor(min_samples_leaf=3, random_state=0, **limit)
    np.testing.assert_allclose(
        reference_model.predict(X), sklearn_model.fit(X, y, weights).predict(X), **TOLERANCES
    )


@pytest.mark.parametrize("name", ["breast_cancer", "wine"])
def test_classification_tree_matches_sklearn(name):
    X, y, weights = load_dataset(name)
    limits = {"max_depth": 3, "min_samples_leaf": 8}
    reference_model = boostref.decision_tree(
        X, y, task="classification", sample_weight=weights, **limits
    )
    sklearn_model = tree.DecisionTreeClassifier(**limits, random_state=0).fit(X, y, weights)
    np.testing.assert_allclose(
        reference_model.predict_proba(X), sklearn_model.predict_proba(X), **TOLERANCES
    )


@pytest.mark.parametrize("rate", [1.0, 0.5])
@pytest.mark.slow
def test_adaboost_with_gini_stumps_matches_sklearn(rate):
    def fit_gini_stump(X, y, sample_weight):
        return boostref.decision_tree(
            X, y, task="classification", max_depth=1, sample_weight=sample_weight
        )

    X, y, weights = load_dataset("breast_cancer")
    params = {"n_estimators": 10, "learning_rate": rate}
    reference_model = boostref.adaboost(
        X, y, learner=fit_gini_stump, sample_weight=weights, **params
    )
    sklearn_model = ensemble.AdaBoostClassifier(**params, random_state=0).fit(X, y, weights)
    # scikit-learn's alpha lacks the 1/2, and its score is twice the weighted mean vote.
    np.testing.assert_allclose(
        2 * np.array(reference_model.alphas), sklearn_model.estimator_weights_, **TOLERANCES
    )
    np.testing.assert_allclose(
        2 * reference_model.predict_raw(X) / sum(reference_model.alphas),
        sklearn_model.decision_function(X),
        **TOLERANCES,
    )
