"""One small fit of every type of tree-based model."""

import math
from functools import partial

import boostref
from boostref.core.dataset import Schema
from boostref.core.tree import Branch, Leaf, ThresholdCondition, Tree
from boostref.models.tree_model import TreeModel

COLORS = ["red", "green", None, "blue", ("dark", 1)]
MIXED_ROWS = [
    [COLORS[row % 5], row % 3, math.nan if row % 11 == 0 else row * 7 % 10] for row in range(60)
]
NUMERIC_ROWS = [[row % 5, row % 3, row * 7 % 11] for row in range(60)]
INCOMPLETE_ROWS = [[row % 2, math.nan if row % 5 == 0 else row % 4] for row in range(60)]
TARGETS = [10.0 * (row % 5 == 0) + (row % 5 + row % 3) % 2 * 3 + row % 7 / 4 for row in range(60)]
BINARY_LABELS = ["yes" if value > 3 else "no" for value in TARGETS]
MULTICLASS_LABELS = [int(value) % 3 for value in TARGETS]
IMBALANCED_LABELS = ["rare"] + ["common"] * 59

fit_small_tree = partial(boostref.decision_tree, max_depth=2)
fit_small_booster = partial(boostref.gradient_boosting, n_estimators=2, max_depth=2)
BOOSTER_PARAMS = {"n_estimators": 3, "max_depth": 3}
CLASSIFY = {"task": "classification"}

FITS = {
    "regression tree": (fit_small_tree, INCOMPLETE_ROWS, TARGETS, {}),
    "classification tree": (fit_small_tree, NUMERIC_ROWS, MULTICLASS_LABELS, CLASSIFY),
    "adaboost": (boostref.adaboost, NUMERIC_ROWS, BINARY_LABELS, {"n_estimators": 3}),
    "gradient": (fit_small_booster, NUMERIC_ROWS, MULTICLASS_LABELS, {"loss": "log_loss"}),
    "newton": (
        boostref.newton_boosting,
        INCOMPLETE_ROWS,
        BINARY_LABELS,
        BOOSTER_PARAMS | {"loss": "log_loss"},
    ),
    "histogram": (
        partial(boostref.histogram_boosting, min_samples_leaf=2),
        MIXED_ROWS,
        TARGETS,
        BOOSTER_PARAMS | {"categorical": [0]},
    ),
    "ordered": (
        boostref.ordered_boosting,
        MIXED_ROWS,
        TARGETS,
        BOOSTER_PARAMS | {"categorical": [0, 1]},
    ),
    "ordered with split conditions": (
        boostref.ordered_boosting,
        MIXED_ROWS,
        TARGETS,
        {"n_estimators": 3, "max_depth": 4, "categorical": [0]},
    ),
    "forest": (
        boostref.random_forest,
        NUMERIC_ROWS,
        MULTICLASS_LABELS,
        CLASSIFY | BOOSTER_PARAMS | {"voting": "hard"},
    ),
    "forest with a rare class": (
        boostref.random_forest,
        NUMERIC_ROWS,
        IMBALANCED_LABELS,
        CLASSIFY | {"n_estimators": 2, "samples": [[0, 1, 2], [3, 4]]},
    ),
    "voting": (
        boostref.voting,
        NUMERIC_ROWS,
        TARGETS,
        {"learners": [fit_small_tree, fit_small_booster], "weights": [0.25, 0.75]},
    ),
    "stacking": (
        boostref.stacking,
        NUMERIC_ROWS,
        BINARY_LABELS,
        CLASSIFY | {"learners": [fit_small_tree], "final_learner": fit_small_tree, "cv": 2},
    ),
}


def fit_model(name):
    """Return a model and the rows that it was fitted to."""
    algorithm, X, y, params = FITS[name]
    return algorithm(X, y, **params), X


def make_deep_tree(depth):
    """Return a tree that is a chain of `depth` branches."""
    nodes = []
    for level in range(depth):
        nodes += [
            Branch(ThresholdCondition(0, level + 0.5), 2 * level + 1, 2 * level + 2),
            Leaf(level / 2),
        ]
    return TreeModel(Schema(1, None, {}), None, Tree((*nodes, Leaf(-1.0))))
