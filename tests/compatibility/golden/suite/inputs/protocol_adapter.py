"""An adapter with constant results, for the protocol transcript."""

import math

VERSION = "1.2"
FIXED = {"decision_tree": {"min_samples_leaf": 1}}
LIMITED = {"decision_tree": {"max_depth": range(1, 9)}}
CONVENTIONS = {"decision_tree": {"precision": "float64"}}


class Model:
    non_finite_values = (math.nan, math.inf, -math.inf)

    def predict_raw(self, rows):
        return [10.0 if row[0] <= 0.5 else 12.0 for row in rows]

    def staged_predict_raw(self, rows):
        return [self.predict_raw(rows)]

    def predict(self, rows):
        raise ValueError("rows are rejected")

    def predict_proba(self, rows):
        raise RuntimeError("no probabilities")

    def export_trees(self):
        root = {"feature": 0, "threshold": 0.5, "missing": "right", "left": 1, "right": 2}
        return {"start": [0.0], "rounds": [[[root, {"value": 10.0}, {"value": 12.0}]]]}


def decision_tree(X, y, *, max_depth, sample_weight=None):
    return Model()


def average(values, *, weights):
    return [sum(column) / len(column) for column in zip(*values)]


def bagging(X, y, *, learner):
    return learner(X, y)
