"""Yggdrasil Decision Forests. Its max_depth counts the levels of nodes, so a stump has 2."""

from types import SimpleNamespace

import numpy as np
import ydf
from yggdrasil_decision_forests.learner.abstract_learner_pb2 import TrainingConfig
from yggdrasil_decision_forests.learner.gradient_boosted_trees.gradient_boosted_trees_pb2 import (
    gradient_boosted_trees_config,
)

VERSION = ydf.__version__
LIMITED = {
    "gradient_boosting": {"loss": ["squared_error", "log_loss", "absolute_error"]},
    "newton_boosting": {"loss": ["squared_error", "log_loss"]},
    "histogram_boosting": {"loss": ["squared_error", "log_loss"]},
}
FIXED = {
    "gradient_boosting": {"hessian_floor": 0.001},
    "newton_boosting": {"hessian_floor": 0.001},
    "histogram_boosting": {"hessian_floor": 0.001, "min_samples_bin": 3},
}
ydf.verbose(0)


def to_columns(X):
    return {f"x{index}": np.ascontiguousarray(column) for index, column in enumerate(X.T)}


def train_model(learner_class, X, y, is_classifier, max_depth, sample_weight, **params):
    """Return the model's prediction function, whose columns are in the order of the labels."""
    columns = to_columns(X) | {"y": y.astype(int) if is_classifier else y}
    if sample_weight is not None:
        columns["weight"] = sample_weight
    model = learner_class(
        label="y",
        task=ydf.Task.CLASSIFICATION if is_classifier else ydf.Task.REGRESSION,
        weights=None if sample_weight is None else "weight",
        max_depth=max_depth + 1,
        num_threads=1,
        **params,
    ).train(columns)

    def predict(rows):
        outputs = model.predict(to_columns(rows), num_threads=1)
        if outputs.ndim == 1:
            return outputs
        return outputs[:, np.argsort([int(label) for label in model.label_classes()])]

    return predict


def train_booster(X, y, loss, n_estimators, learning_rate, max_depth, sample_weight, **params):
    if loss == "absolute_error":
        params["loss"] = "MEAN_AVERAGE_ERROR"
    # By default a log-loss leaf is clipped to 5, and no constructor argument changes that.
    config = TrainingConfig()
    config.Extensions[gradient_boosted_trees_config].clamp_leaf_logit = np.inf
    predict_raw = train_model(
        ydf.GradientBoostedTreesLearner, X, y, loss == "log_loss", max_depth, sample_weight,
        num_trees=n_estimators, shrinkage=learning_rate, apply_link_function=False,
        validation_ratio=0.0, early_stopping="NONE", extra_training_config=config, **params,
    )  # fmt: skip
    return SimpleNamespace(predict_raw=predict_raw)


def gradient_boosting(
    X, y, *, loss, n_estimators, learning_rate, max_depth, max_leaf_nodes, min_samples_leaf,
    subsample, sample_weight, random_state,
):  # fmt: skip
    return train_booster(
        X, y, loss, n_estimators, learning_rate, max_depth, sample_weight,
        min_examples=min_samples_leaf, subsample=subsample, random_seed=random_state,
        **get_growth_params(X, max_depth, max_leaf_nodes),
    )  # fmt: skip


def get_growth_params(X, max_depth, max_leaf_nodes):
    if max_leaf_nodes >= min(2**max_depth, len(np.unique(X, axis=0))):
        return {}
    return {"growing_strategy": "BEST_FIRST_GLOBAL", "max_num_nodes": max_leaf_nodes}


def newton_boosting(
    X, y, *, loss, n_estimators, learning_rate, max_depth, min_samples_leaf, reg_lambda,
    reg_alpha, min_child_weight, sample_weight,
):  # fmt: skip
    return train_booster(
        X, y, loss, n_estimators, learning_rate, max_depth, sample_weight,
        use_hessian_gain=True, min_examples=min_samples_leaf, l2_regularization=reg_lambda,
        l1_regularization=reg_alpha, min_sum_hessian_in_leaf=min_child_weight,
    )  # fmt: skip


def histogram_boosting(
    X, y, *, loss, n_estimators, learning_rate, max_depth, max_bins, reg_lambda, sample_weight
):
    if max_bins >= max(len(np.unique(column)) for column in X.T):
        max_bins += 4  # ydf reserves two thresholds around 0 and two around the mean.
    return train_booster(
        X, y, loss, n_estimators, learning_rate, max_depth, sample_weight,
        discretize_numerical_columns=True, num_discretized_numerical_bins=max_bins,
        min_examples=1, l2_regularization=reg_lambda,
    )  # fmt: skip


def random_forest(
    X, y, *, task, n_estimators, max_features, max_depth, min_samples_leaf, bootstrap,
    sample_weight, random_state,
):  # fmt: skip
    predict = train_model(
        ydf.RandomForestLearner, X, y, task == "classification", max_depth, sample_weight,
        num_trees=n_estimators, num_candidate_attributes=max_features,
        min_examples=min_samples_leaf, bootstrap_training_dataset=bootstrap,
        winner_take_all=False, compute_oob_performances=False, random_seed=random_state,
    )  # fmt: skip
    if task == "regression":
        return SimpleNamespace(predict=predict)

    def predict_proba(rows):
        outputs = predict(rows)
        return outputs if outputs.ndim == 2 else np.column_stack([1 - outputs, outputs])

    return SimpleNamespace(predict_raw=predict_proba, predict_proba=predict_proba)


def decision_tree(X, y, *, task, max_depth, min_samples_leaf, sample_weight):
    return random_forest(
        X, y, task=task, n_estimators=1, max_features=X.shape[1], max_depth=max_depth,
        min_samples_leaf=min_samples_leaf, bootstrap=False, sample_weight=sample_weight,
        random_state=0,
    )  # fmt: skip
