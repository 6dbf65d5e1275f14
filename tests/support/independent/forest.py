"""Bootstrap sampling, and a random forest with out-of-bag estimates."""

from types import SimpleNamespace

import numpy as np

from tests.support.independent.tree import compute_thresholds


def draw_bootstrap_sample(options, n_rows, *, random_state):
    rng, fault = np.random.default_rng(random_state), options.fault
    if fault == "sampled_without_replacement":
        return rng.permutation(n_rows)
    if fault == "63_percent_without_replacement":
        return rng.permutation(n_rows)[: round(0.632 * n_rows)]
    index_limit = n_rows - (fault == "last_row_never_drawn")
    rows = rng.integers(index_limit, size=n_rows - (fault == "one_draw_too_few"))
    return np.unique(rows) if fault == "duplicates_removed" else rows


def fit_tree(options, X, targets, weights, rng, max_features, max_depth, min_samples_leaf):
    """Return a least-squares tree as a function of one row. Classes are one-hot `targets`."""
    fault, feature_count, permutations = options.fault, X.shape[1], {}
    max_depth += fault == "one_level_too_deep"
    min_size = 1 if fault == "min_samples_leaf_ignored" else min_samples_leaf

    def draw_features(depth):
        if fault == "features_drawn_with_replacement":
            return rng.integers(feature_count, size=max_features)
        keys = {"features_drawn_per_tree": 0, "features_drawn_per_level": depth}
        key = keys.get(fault, len(permutations))
        if key not in permutations:
            skips_last = fault == "last_feature_skipped" and feature_count > 1
            permutations[key] = rng.permutation(feature_count - skips_last)
        if fault == "max_features_ignored":
            return permutations[key]
        return permutations[key][: max_features + (fault == "one_feature_too_many")]

    def find_best_split(rows, feature, mean):
        """Return (gain, feature, threshold), or None."""
        order = rows[np.argsort(X[rows, feature], kind="stable")]
        values, left_weights = X[order, feature], np.cumsum(weights[order])
        left_sums = np.cumsum(weights[order, None] * (targets[order] - mean), axis=0)
        indices = np.flatnonzero(values[1:] > values[:-1])
        indices = indices[(indices + 1 >= min_size) & (len(rows) - indices - 1 >= min_size)]
        if not len(indices):
            return None
        right_weights = left_weights[-1] - left_weights[indices]
        gains = (left_sums[indices] ** 2).sum(axis=1) / left_weights[indices] / right_weights
        index = indices[gains.argmax()]
        return gains.max(), feature, compute_thresholds(options, values[index], values[index + 1])

    def grow_node(rows, depth):
        mean = np.average(targets[rows], axis=0, weights=weights[rows])
        is_split_allowed = depth < max_depth and np.ptp(targets[rows], axis=0).any()
        features = draw_features(depth) if is_split_allowed else ()
        splits = [split for feature in features if (split := find_best_split(rows, feature, mean))]
        if not splits:
            return lambda row: mean
        _, feature, threshold = max(splits, key=lambda split: split[0])
        is_left = X[rows, feature] <= threshold
        left, right = grow_node(rows[is_left], depth + 1), grow_node(rows[~is_left], depth + 1)
        return lambda row: left(row) if row[feature] <= threshold else right(row)

    return grow_node(np.flatnonzero(weights), 0)


def fit_random_forest(
    options,
    X,
    y,
    *,
    task,
    n_estimators,
    max_features,
    max_depth,
    min_samples_leaf,
    sample_weight,
    random_state,
):
    fault, row_count = options.fault, len(y)
    rng = np.random.default_rng({"unseeded": None, "seed_ignored": 0}.get(fault, random_state))
    is_unweighted = sample_weight is None or fault == "sample_weight_ignored"
    weights = np.ones(row_count) if is_unweighted else sample_weight
    forest = Forest(options, X, y, task == "classification")
    targets = np.eye(int(y.max()) + 1)[y.astype(int)] if forest.is_classifier else y[:, None]
    for _ in range(n_estimators):
        seed = 0 if fault == "same_sample_for_all_trees" else rng.integers(2**31)
        rows = draw_bootstrap_sample(options, row_count, random_state=seed)
        tree_weights = weights[rows]
        if options.uses_weighted_bootstrap:
            rows = rng.choice(row_count, row_count, p=weights / weights.sum())
            tree_weights = np.ones(row_count)
        tree_targets = targets[rows]
        if forest.is_classifier and fault == "classes_matched_by_index":
            tree_targets = tree_targets[:, np.argsort(~tree_targets.any(axis=0), kind="stable")]
        feature_rng = np.random.default_rng(1) if fault == "same_features_for_all_trees" else rng
        limits = max_features, max_depth, min_samples_leaf
        tree = fit_tree(options, X[rows], tree_targets, tree_weights, feature_rng, *limits)
        forest.trees.append(tree)
        forest.samples.append(rows)
    model = SimpleNamespace(predict=forest.predict, oob_score_=forest.compute_oob_score)
    if options.has_optional_outputs:
        model.oob_prediction_ = forest.compute_oob_prediction
        model.predict_proba, model.estimators_samples_ = forest.aggregate_outputs, forest.samples
    return model


class Forest:
    """An output is a row of class probabilities, or a row that holds one regression value."""

    def __init__(self, options, X, y, is_classifier):
        self.options, self.fault, self.is_classifier = options, options.fault, is_classifier
        self.X, self.y, self.trees, self.samples = X, y, [], []

    def predict(self, X):
        if self.is_classifier and self.fault == "labels_averaged":
            return self.compute_tree_outputs(X).argmax(axis=2).mean(axis=0).round()
        return self.decode_outputs(self.aggregate_outputs(X))

    def compute_tree_outputs(self, X):
        outputs = np.array([[tree(row) for row in X] for tree in self.trees])
        if self.is_classifier and self.options.uses_hard_votes:
            return np.eye(outputs.shape[2])[outputs.argmax(axis=2)]
        return outputs

    def aggregate_outputs(self, X):
        outputs = self.compute_tree_outputs(X)
        if self.fault == "last_tree_omitted" and len(outputs) > 1:
            outputs = outputs[:-1]
        aggregate = np.median if self.fault == "median_for_mean" else np.mean
        return aggregate(outputs, axis=0)

    def decode_outputs(self, outputs):
        return outputs.argmax(axis=1) if self.is_classifier else outputs[:, 0]

    def compute_score(self, outputs, rows=slice(None)):
        predictions, y = self.decode_outputs(outputs)[rows], self.y[rows]
        if self.is_classifier:
            return (predictions == y).mean()
        error = ((predictions - y) ** 2).mean()
        return error if self.fault == "oob_score_is_error" else 1 - error / y.var()

    def compute_oob_masks(self):
        masks = np.array([~np.isin(range(len(self.y)), rows) for rows in self.samples])
        masks[0] |= self.fault == "oob_uses_one_in_bag_tree"
        masks |= self.fault == "oob_uses_all_trees"
        return ~masks if self.fault == "oob_mask_inverted" else masks

    def compute_oob_outputs(self):
        masks = self.compute_oob_masks()[:, :, None]
        counts = len(masks) if self.fault == "oob_divided_by_tree_count" else masks.sum(axis=0)
        return (self.compute_tree_outputs(self.X) * masks).sum(axis=0) / counts

    def compute_oob_prediction(self):
        outputs = self.compute_oob_outputs()
        return outputs if self.is_classifier else self.decode_outputs(outputs)

    def compute_oob_score(self):
        if self.fault == "oob_score_averaged_over_trees":
            outputs, masks = self.compute_tree_outputs(self.X), self.compute_oob_masks()
            return np.mean(list(map(self.compute_score, outputs, masks)))
        return self.compute_score(self.compute_oob_outputs())
