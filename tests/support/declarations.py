"""Generate adapters with random FIXED and LIMITED declarations, around real and fake models."""

import inspect
import random
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

import boostref
from boostcheck.contract import get_parameters
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.target import Target
from boostcheck.protocol.learners import resolve_learner_params
from boostcheck.protocol.worker import MODEL_METHODS
from boostcheck.runner.results import RunRecord
from tests.support.cases import list_cases, run_cases

PARAMETER_VALUES = {
    "task": ["regression", "classification"],
    "loss": ["squared_error", "log_loss"],
    "n_estimators": [1, 2, 10, 30, 100],
    "learning_rate": [0.01, 0.1, 0.3, 1.0],
    "init": ["best_constant", "zero"],
    "max_depth": [1, 2, 3, 6],
    "max_leaf_nodes": [2, 5, 31],
    "max_features": [1, 2],
    "max_bins": [2, 16, 255],
    "min_samples_leaf": [1, 5, 20],
    "min_child_weight": [0.001, 1.0, 5.0],
    "reg_lambda": [0.0, 1.0, 3.0, 100.0],
    "reg_alpha": [0.0, 0.5],
    "gamma": [0.0, 0.1, 1000.0],
    "max_delta_step": [0.0, 0.7],
    "subsample": [0.5, 0.8, 1.0],
    "colsample_bytree": [0.5, 1.0],
    "colsample_bynode": [0.5, 1.0],
    "split_search": ["exact", "per_tree", "per_node"],
    "mode": ["plain", "ordered"],
    "split_score": ["l2", "cosine"],
    "random_strength": [0.0, 1.0],
    "bagging_temperature": [0.0, 1.0],
    "random_state": [0, 42],
    "bootstrap": [True, False],
    "learner": ["nearest", "least_squares", "mean"],
    "learners": [["nearest"], ["nearest", "least_squares"], ["mean"]],
    "final_learner": ["nearest", "least_squares"],
    "voting": ["hard", "soft"],
    "cv": [2, 5, 10],
    "validation_fraction": [0.1, 0.5],
    "n_neighbors": [1, 2, 5],
    "var_smoothing": [1e-9, 0.1],
    "C": [0.01, 1.0, 100.0],
}
METHOD_SETS = [MODEL_METHODS, ("predict_raw", "predict", "predict_proba"), ("predict",)]


@dataclass
class Declaration:
    algorithm: str
    keywords: list
    fixed: dict
    limited: dict
    methods: tuple


def generate_declaration(algorithm, seed):
    """Omit, accept, fix or limit each parameter at random."""
    rng = random.Random(f"{algorithm} {seed}")
    declaration = Declaration(algorithm, [], {}, {}, rng.choice(METHOD_SETS))
    restricted_fraction = rng.choice([0.1, 0.3, 0.6])
    for name in get_parameters(algorithm):
        if name not in PARAMETER_VALUES or rng.random() > restricted_fraction:
            if rng.random() < 0.6:
                declaration.keywords.append(name)
            continue
        values = [rng.choice(PARAMETER_VALUES[name]) for _ in range(2)]
        if rng.random() < 0.6:
            declaration.fixed[name] = values[0]
            continue
        declaration.keywords.append(name)
        is_range = type(values[0]) in (int, float) and rng.random() < 0.5
        declaration.limited[name] = {"min": min(values), "max": max(values)} if is_range else values
    is_subsampled = "subsample" in declaration.fixed | declaration.limited
    if algorithm == "histogram_boosting" and not is_subsampled and rng.random() < 0.2:
        declaration.fixed |= {"top_rate": 0.2, "other_rate": 0.3}
    return declaration


def fit_reference(algorithm, X, y, params):
    return getattr(boostref, algorithm)(X, y, **params)


def fit_constant(algorithm, X, y, params):
    return SimpleNamespace(
        **dict.fromkeys(["predict", "predict_raw"], lambda rows: [42] * len(rows))
    )


def fit_uninformative_features(algorithm, X, y, params):
    """Return the best constant, with valid labels, probabilities and trees."""
    return fit_reference(algorithm, np.zeros_like(X), y, params)


def fit_shuffled_targets(algorithm, X, y, params):
    return fit_reference(algorithm, X, np.random.RandomState(0).permutation(y), params)


def fit_shuffled_predictions(algorithm, X, y, params):
    model = fit_reference(algorithm, X, y, params)

    def shuffle_rows(method):
        return lambda rows: method(np.random.RandomState(0).permutation(rows))

    names = [name for name in MODEL_METHODS if name != "export_trees" and hasattr(model, name)]
    return SimpleNamespace(**{name: shuffle_rows(getattr(model, name)) for name in names})


def fit_ignoring_target_order(algorithm, X, y, params):
    """Fit targets that increase with the first feature, whatever the rows' own targets are."""
    ranks = X[:, 0].argsort(kind="stable").argsort()
    return fit_reference(algorithm, X, np.sort(y)[ranks], params)


FAKE_LEARNERS = [
    fit_constant,
    fit_uninformative_features,
    fit_shuffled_targets,
    fit_shuffled_predictions,
    fit_ignoring_target_order,
]


def make_implementation(declaration, fit_model=fit_reference):
    algorithm = declaration.algorithm
    defaults = {name: item.disabled_value for name, item in get_parameters(algorithm).items()}

    def train(X, y, **keywords):
        params = defaults | declaration.fixed | keywords
        is_default = "final_learner" in defaults.keys() - declaration.fixed.keys() - keywords.keys()
        if is_default and params["task"] == "classification":
            params["final_learner"] = "nearest"
        learner_names = {name: value for name, value in params.items() if name not in keywords}
        params |= resolve_learner_params(learner_names | {"task": params.get("task")})
        if params.get("folds") is not None and "cv" not in declaration.fixed | keywords:
            params["cv"] = len(set(params["folds"]))
        if params.get("max_bins", 0) is None and algorithm != "newton_boosting":
            params["max_bins"] = max(2, len(X))
        model = fit_model(algorithm, X, y, params)
        if declaration.methods == MODEL_METHODS:
            return model
        names = [name for name in declaration.methods if hasattr(model, name)]
        return SimpleNamespace(**{name: getattr(model, name) for name in names})

    names = ["X", "y", *declaration.keywords]
    train.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    )
    declarations = {"FIXED": declaration.fixed, "LIMITED": declaration.limited}
    members = {name: {algorithm: values} for name, values in declarations.items()}
    return Implementation.from_adapter(SimpleNamespace(**members, **{algorithm: train}))


def run_until_failure(implementation, algorithm):
    """Return the record of a full run that starts with the evidence cases, as with --fail-fast."""
    run = RunRecord(Target("generated"), supported_functions=[algorithm])
    for result in run_cases(
        implementation,
        algorithm,
        sort_key=lambda case: "/evidence-" not in case.id,
        with_scale=True,
    ):
        run.results.append(result)
        if result.verdict.is_failure:
            break
    run.record_complete_algorithms(list_cases())
    return run
