"""OpenCV's ml module, which is in opencv-contrib since OpenCV 5."""

from types import SimpleNamespace

import cv2
import numpy as np

VERSION = cv2.__version__
FIXED = {"random_forest": {"bootstrap": True}}
LIMITED = {name: {"max_depth": range(1, 26)} for name in ("decision_tree", "random_forest")}


def to_samples(X):
    if np.isnan(X).any():
        raise NotImplementedError("OpenCV's Python interface has no mask of missing values")
    return X.astype(np.float32)


def train_model(model, X, y, task, sample_weight=None):
    """Train `model`, and return its methods. The responses' dtype selects the task."""
    data = cv2.ml.TrainData_create(
        to_samples(X),
        cv2.ml.ROW_SAMPLE,
        y.astype(np.int32 if task == "classification" else np.float32),
        sampleWeights=None if sample_weight is None else sample_weight.astype(np.float32),
    )
    try:
        model.train(data)
    except cv2.error as error:
        raise ValueError(str(error)) from error
    return SimpleNamespace(predict=lambda rows: model.predict(to_samples(rows))[1].ravel())


def configure_trees(model, max_depth):
    model.setMaxDepth(max_depth)
    model.setMinSampleCount(1)
    model.setRegressionAccuracy(0)
    model.setCVFolds(0)
    return model


def decision_tree(X, y, *, task, max_depth, sample_weight):
    model = configure_trees(cv2.ml.DTrees_create(), max_depth)
    return train_model(model, X, y, task, sample_weight)


def random_forest(X, y, *, task, n_estimators, max_features, max_depth, random_state):
    model = configure_trees(cv2.ml.RTrees_create(), max_depth)
    model.setActiveVarCount(max_features)
    model.setTermCriteria((cv2.TERM_CRITERIA_MAX_ITER, n_estimators, 0))
    cv2.setRNGSeed(random_state + 1)
    return train_model(model, X, y, task)


def adaboost(X, y, *, n_estimators, sample_weight):
    model = configure_trees(cv2.ml.Boost_create(), max_depth=1)
    model.setBoostType(cv2.ml.BOOST_DISCRETE)
    model.setWeakCount(n_estimators)
    model.setWeightTrimRate(0)
    methods = train_model(model, X, y, "classification", sample_weight)
    flags = cv2.ml.DTREES_PREDICT_SUM
    methods.predict_raw = lambda rows: model.predict(to_samples(rows), flags=flags)[1].ravel()
    return methods


def k_nearest_neighbours(X, y, *, task, n_neighbors):
    model = cv2.ml.KNearest_create()
    model.setDefaultK(n_neighbors)
    model.setIsClassifier(task == "classification")
    return train_model(model, X, y, task)
