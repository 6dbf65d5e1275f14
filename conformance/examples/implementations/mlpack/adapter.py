"""mlpack's classifiers, through its Python bindings."""

from types import SimpleNamespace

import mlpack
import numpy as np

VERSION = mlpack.__version__
FIXED = {
    # The stump's minimum is 10, and faults/last_threshold.py adds 1 to that of the right leaf.
    "adaboost": {"min_samples_leaf": 11},
    "decision_tree": {"task": "classification"},
    "random_forest": {"task": "classification", "bootstrap": True},
}


def call_binding(name, **arguments):
    """Call a binding on copies of its inputs, which it would otherwise modify."""
    try:
        return getattr(mlpack, name)(**arguments, copy_all_inputs=True, check_input_matrices=True)
    except RuntimeError as error:
        raise ValueError(str(error)) from error


def train_classifier(name, X, labels, **params):
    model = call_binding(f"{name}_train", training=X, labels=labels.astype(int), **params)

    def call_model(method, rows):
        (output,) = call_binding(
            f"{name}_{method}", input_model=model["output_model"], test=rows
        ).values()
        return output

    return SimpleNamespace(
        native=model["output_model"],
        predict=lambda rows: call_model("classify", rows),
        predict_proba=lambda rows: call_model("probabilities", rows),
    )


def adaboost(X, y, *, n_estimators):
    """The score is the difference of the probabilities, whose first column is for y[0]."""
    model = train_classifier("adaboost", X, y > 0, iterations=n_estimators, tolerance=1e-300)
    state = model.native.get_cpp_params()["AdaBoostModel"]["value0"]["smartPointer"]
    alphas = state["ptr_wrapper"]["data"]["alpha"]
    # A last alpha of 0 or 1 marks a stump with the error 1/2 or 0.
    if len(alphas) < n_estimators and alphas[-1] not in (0, 1):
        raise NotImplementedError("mlpack stops once two consecutive errors are equal")
    return SimpleNamespace(
        predict=lambda rows: np.where(model.predict(rows) == 1, 1, -1),
        predict_raw=lambda rows: model.predict_proba(rows) @ [y[0], -y[0]],
    )


def decision_tree(X, y, *, max_depth, min_samples_leaf, sample_weight):
    """maximum_depth counts the levels of nodes, so a stump has 2."""
    return train_classifier(
        "decision_tree",
        X,
        y,
        maximum_depth=max_depth + 1,
        minimum_leaf_size=min_samples_leaf,
        minimum_gain_split=1e-15,
        weights=None if sample_weight is None else sample_weight[:, None],
    )


def random_forest(X, y, *, n_estimators, max_features, max_depth, min_samples_leaf, random_state):
    return train_classifier(
        "random_forest",
        X,
        y,
        num_trees=n_estimators,
        subspace_dim=max_features,
        maximum_depth=max_depth + 1,
        minimum_leaf_size=min_samples_leaf,
        seed=random_state + 1,  # The seed 0 selects the clock.
    )
