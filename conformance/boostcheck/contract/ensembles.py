"""Bagging, forests, voting, stacking, their component functions, and the base learners.

A learner is serialized as the name of a probe learner in `boostcheck.protocol.learners`.
"""

from boostcheck.contract import parameters as shared
from boostcheck.contract.types import FunctionSpec, Parameter, define_component

WEIGHTS = Parameter("weights", None, "a weight for each base estimator, or None", is_array=True)
LEARNERS = Parameter("learners", ("nearest",), "the learner of each base estimator")
C = Parameter("C", 1.0, "the inverse strength of L2 regularization: minimize C * loss + |w|^2 / 2")

COMMON_PARAMETERS = (shared.TASK, shared.SAMPLE_WEIGHT, shared.RANDOM_STATE)
BAGGING_PARAMETERS = (
    *COMMON_PARAMETERS,
    shared.N_ESTIMATORS,
    Parameter("oob_score", False, "whether to compute out-of-bag predictions and their score"),
    Parameter("samples", None, "each base estimator's row indices, or None to sample them"),
)
STACKING_PARAMETERS = (
    *COMMON_PARAMETERS,
    LEARNERS,
    Parameter(
        "final_learner", "least_squares", "the learner fitted to the base estimators' outputs"
    ),
)

FUNCTIONS = (
    FunctionSpec(
        "bagging",
        (
            *BAGGING_PARAMETERS,
            Parameter("learner", "nearest", "the learner of all base estimators"),
        ),
    ),
    FunctionSpec(
        "random_forest",
        (
            *BAGGING_PARAMETERS,
            shared.MAX_FEATURES,
            shared.MAX_DEPTH,
            *shared.LEAF_LIMITS,
            Parameter("bootstrap", True, "whether each tree is fitted to a bootstrap sample"),
        ),
    ),
    FunctionSpec(
        "voting",
        (
            *COMMON_PARAMETERS,
            LEARNERS,
            WEIGHTS,
            Parameter("voting", "hard", '"hard", "majority" or "soft"'),
        ),
    ),
    FunctionSpec(
        "stacking",
        (
            *STACKING_PARAMETERS,
            Parameter("cv", 5, "the number of folds"),
            Parameter("folds", None, "each row's fold index, 0 to cv - 1, or None to assign them"),
        ),
    ),
    FunctionSpec(
        "blending",
        (
            *STACKING_PARAMETERS,
            Parameter("validation_fraction", 0.25, "the fraction of rows in the holdout set"),
            Parameter(
                "holdout", None, "the row indices of the holdout set, or None to sample them"
            ),
        ),
    ),
    FunctionSpec(
        "k_nearest_neighbours",
        (
            shared.TASK,
            Parameter("n_neighbors", 1, "the number of neighbors"),
            shared.SAMPLE_WEIGHT,
        ),
    ),
    FunctionSpec(
        "naive_bayes",
        (
            Parameter("var_smoothing", 1e-9, "the fraction of the largest variance added to all"),
            shared.SAMPLE_WEIGHT,
        ),
    ),
    FunctionSpec("logistic_regression", (C, shared.SAMPLE_WEIGHT)),
    FunctionSpec("linear_svm", (C, shared.SAMPLE_WEIGHT)),
    define_component(
        "bootstrap_sample", ("n_rows",), "a list of row indices", (shared.RANDOM_STATE,)
    ),
    define_component("average", ("values",), "a number", (WEIGHTS,)),
    define_component("plurality_vote", ("votes",), "a label", (WEIGHTS, shared.RANDOM_STATE)),
    define_component("majority_vote", ("votes",), "a label, or None to reject", (WEIGHTS,)),
    define_component("soft_vote", ("probabilities",), "a probability for each class", (WEIGHTS,)),
)
