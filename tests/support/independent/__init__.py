"""An implementation in numpy that shares no code with the reference or the exact solver.

`make_adapter()` is correct. `make_adapter("base_score_omitted", precision="float32")` has one
fault, and one convention that differs from the defaults in `Options`.
"""

from functools import partial
from types import SimpleNamespace

from tests.support.independent import adaboost, boosting, forest, learners, stacking, voting
from tests.support.independent.options import Options

BOOSTER_FUNCTIONS = {
    "gradient_boosting": boosting.fit_booster,
    "newton_boosting": boosting.fit_booster,
    "adaboost": adaboost.fit_adaboost,
}
ENSEMBLE_FUNCTIONS = {
    "bootstrap_sample": forest.draw_bootstrap_sample,
    "random_forest": forest.fit_random_forest,
    "average": voting.compute_average,
    "plurality_vote": voting.compute_plurality_vote,
    "majority_vote": voting.compute_majority_vote,
    "soft_vote": voting.compute_soft_vote,
    "voting": voting.fit_voting,
    "stacking": stacking.fit_stacking,
    "blending": stacking.fit_blending,
    "k_nearest_neighbours": learners.fit_nearest_neighbors,
    "naive_bayes": learners.fit_naive_bayes,
    "logistic_regression": learners.fit_logistic_regression,
    "linear_svm": learners.fit_linear_svm,
}


def make_adapter(fault="", **conventions):
    """Return an adapter with every function. Its boosters return only raw scores."""
    options = Options(fault, **conventions)
    functions = BOOSTER_FUNCTIONS | ENSEMBLE_FUNCTIONS
    return SimpleNamespace(**{name: partial(fit, options) for name, fit in functions.items()})


def make_minimal_adapter(fault="", **conventions):
    """Return the boosters as a first adapter has them: few parameters, and finite input only."""
    adapter = make_adapter(fault, requires_finite_input=True, **conventions)

    def fit_gradient_boosting(X, y, *, n_estimators, learning_rate, max_depth):
        return adapter.gradient_boosting(
            X, y, n_estimators=n_estimators, learning_rate=learning_rate, max_depth=max_depth
        )

    def fit_newton_boosting(X, y, *, loss, n_estimators, learning_rate, max_depth, reg_lambda):
        if loss == "log_loss" and y.max() > 1:
            raise NotImplementedError(
                f"loss='log_loss' supports only two classes; y contains label {y.max():g}"
            )
        params = {"n_estimators": n_estimators, "learning_rate": learning_rate}
        return adapter.newton_boosting(
            X, y, loss=loss, max_depth=max_depth, reg_lambda=reg_lambda, **params
        )

    def fit_adaboost(X, y, *, n_estimators):
        return adapter.adaboost(
            X, y, n_estimators=n_estimators, learning_rate=1, sample_weight=None
        )

    return SimpleNamespace(
        gradient_boosting=fit_gradient_boosting,
        newton_boosting=fit_newton_boosting,
        adaboost=fit_adaboost,
    )
