"""Trees, boosting and forests in numpy, written from the clauses alone.

The model that wrote it had seen neither the reference nor the suite. It uses common conventions:
small epsilons, clipped probabilities, `<` thresholds, constant stumps, ties broken by the last
candidate, and numpy's medians and quantiles. The suite then detected two faults, which are fixed
here: a midpoint that could equal the lower value, and bins that ignored weights.
"""

import heapq
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

EPS = 1e-12


def get_weights(y, sample_weight):
    return np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)


def drop_zero_weight_rows(X, y, sample_weight):
    w = get_weights(y, sample_weight)
    return X[w > 0], y[w > 0], w[w > 0]


def compute_quantile(values, w, alpha):
    if np.all(w == w[0]):
        return np.quantile(values, alpha)
    order = np.argsort(values)
    total = np.cumsum(w[order])
    return values[order][np.searchsorted(total, alpha * total[-1])]


def compute_threshold(low, high):
    """Return a threshold t with low < t <= high, even if the midpoint rounds to `low`."""
    with np.errstate(invalid="ignore"):
        midpoint = low / 2 + high / 2
    return np.where(low < midpoint, midpoint, high)


def find_last_argmax(values):
    return len(values) - 1 - np.argmax(values[::-1])


def sample_indices_by_fraction(rng, items, fraction):
    if fraction >= 1:
        return items
    return np.sort(rng.choice(items, max(1, int(fraction * len(items))), replace=False))


@dataclass
class Node:
    rows: np.ndarray
    depth: int
    value: np.ndarray
    split: tuple = None
    left: "Node" = None
    right: "Node" = None


def compute_left_mask(x, split):
    _, condition, missing_left = split
    is_left = np.isin(x, condition) if isinstance(condition, np.ndarray) else x < condition
    return np.where(np.isnan(x), missing_left, is_left)


def predict_tree(root, X):
    outputs = np.empty((len(X), len(root.value)))
    stack = [(root, np.arange(len(X)))]
    while stack:
        node, rows = stack.pop()
        if node.left is None:
            outputs[rows] = node.value
        elif len(rows):
            left = compute_left_mask(X[rows, node.split[0]], node.split)
            stack += [(node.left, rows[left]), (node.right, rows[~left])]
    return outputs


@dataclass
class TreeGrower:
    """Grows one tree, best leaf first, on gradients (n, K) and hessians (n,)."""

    max_depth: int = None
    max_leaf_nodes: int = None
    min_samples_leaf: int = 1
    max_features: int = None
    reg_lambda: float = 0.0
    reg_alpha: float = 0.0
    gamma: float = 0.0
    min_child_weight: float = 0.0
    max_delta_step: float = 0.0
    colsample_bytree: float = 1.0
    colsample_bylevel: float = 1.0
    colsample_bynode: float = 1.0
    categorical: tuple = ()

    def compute_leaf_weight(self, G, H):
        shrunk = np.sign(G) * np.maximum(np.abs(G) - self.reg_alpha, 0)
        w = -shrunk / (H + self.reg_lambda + EPS)
        return np.clip(w, -self.max_delta_step, self.max_delta_step) if self.max_delta_step else w

    def compute_score(self, sums):
        G, H = sums[..., :-2], sums[..., -2:-1]
        w = self.compute_leaf_weight(G, H)
        return -(G * w + (H + self.reg_lambda) * w**2 / 2 + self.reg_alpha * np.abs(w)).sum(-1)

    def find_best_split(self, x, stats, feature):
        is_missing = np.isnan(x)
        values, value_indices = np.unique(x[~is_missing], return_inverse=True)
        if len(values) < 2:
            return None
        sums = np.column_stack(
            [np.bincount(value_indices, column) for column in stats[~is_missing].T]
        )
        if feature in self.categorical:
            order = np.argsort(sums[:, 0] / (sums[:, -2] + EPS))
            values, sums = values[order], sums[order]
        total, left = stats.sum(0), np.cumsum(sums, 0)[:-1]
        if is_missing.any():
            left = np.vstack([left, left + stats[is_missing].sum(0)])
        right = total - left
        gain = self.compute_score(left) + self.compute_score(right) - self.compute_score(total)
        min_child_sums = np.minimum(left, right)
        is_valid = min_child_sums[:, -1] >= self.min_samples_leaf
        is_valid &= min_child_sums[:, -2] >= self.min_child_weight
        best_index = find_last_argmax(np.where(is_valid, gain, -np.inf))
        if not is_valid[best_index]:
            return None
        missing_left, split_index = divmod(best_index, len(values) - 1)
        if feature in self.categorical:
            condition = values[: split_index + 1]
        else:
            condition = float(compute_threshold(values[split_index], values[split_index + 1]))
        return gain[best_index], (feature, condition, bool(missing_left))

    def grow_tree(self, X, g, h, rows, rng, compute_leaf_value=None):
        stats = np.column_stack([g, h, np.ones(len(h))])
        tree_features = sample_indices_by_fraction(
            rng, np.arange(X.shape[1]), self.colsample_bytree
        )
        level_features, heap = {}, []

        def make_node(rows, depth):
            sums = stats[rows].sum(0)
            value = (
                compute_leaf_value(rows)
                if compute_leaf_value
                else self.compute_leaf_weight(sums[:-2], sums[-2])
            )
            node = Node(rows, depth, np.atleast_1d(value))
            if len(rows) < 2 or (self.max_depth is not None and depth >= self.max_depth):
                return node
            if depth not in level_features:
                level_features[depth] = sample_indices_by_fraction(
                    rng, tree_features, self.colsample_bylevel
                )
            features = sample_indices_by_fraction(rng, level_features[depth], self.colsample_bynode)
            if self.max_features is not None and self.max_features < len(features):
                features = rng.choice(features, self.max_features, replace=False)
            best_gain = self.gamma + EPS
            for feature in features:
                candidate = self.find_best_split(X[rows, feature], stats[rows], feature)
                if candidate and candidate[0] >= best_gain:
                    best_gain, node.split = candidate
            if node.split:
                heapq.heappush(heap, (-best_gain, -rows[0], -depth, node))
            return node

        root, leaf_count = make_node(rows, 0), 1
        while heap and (self.max_leaf_nodes is None or leaf_count < self.max_leaf_nodes):
            node = heapq.heappop(heap)[-1]
            left = compute_left_mask(X[node.rows, node.split[0]], node.split)
            node.left = make_node(node.rows[left], node.depth + 1)
            node.right = make_node(node.rows[~left], node.depth + 1)
            leaf_count += 1
        return root


def fit_cart(X, targets, w, grower, rng):
    def compute_mean(rows):
        return np.average(targets[rows], axis=0, weights=w[rows])

    root = grower.grow_tree(X, -targets * w[:, None], w, np.flatnonzero(w > 0), rng, compute_mean)
    return lambda X_new: predict_tree(root, X_new)


def encode_targets(y, task):
    return y[:, None] if task == "regression" else np.eye(int(y.max()) + 1)[y.astype(int)]


def make_model(predict_outputs, task):
    if task == "regression":
        return SimpleNamespace(predict=lambda X_new: predict_outputs(X_new)[:, 0])
    return SimpleNamespace(
        predict=lambda X_new: predict_outputs(X_new).argmax(1), predict_proba=predict_outputs
    )


def decision_tree(X, y, *, task, sample_weight, random_state, **limits):
    rng, w = np.random.default_rng(random_state), get_weights(y, sample_weight)
    return make_model(fit_cart(X, encode_targets(y, task), w, TreeGrower(**limits), rng), task)


def adaboost(X, y, *, n_estimators, learning_rate, sample_weight):
    X, y, w = drop_zero_weight_rows(X, y, sample_weight)
    w, stumps = w / w.sum(), []
    for _ in range(n_estimators):
        best = (np.inf,)
        for feature, x in enumerate(X.T):
            values, value_indices = np.unique(x, return_inverse=True)
            thresholds = np.r_[-np.inf, compute_threshold(values[:-1], values[1:])]
            error = w[y < 0].sum() + np.r_[0, np.cumsum(np.bincount(value_indices, w * y))[:-1]]
            for sign, errors in ((1, error), (-1, 1 - error)):
                i = find_last_argmax(-errors)
                if errors[i] <= best[0]:
                    best = (errors[i], feature, thresholds[i], sign)
        error, feature, threshold, sign = best
        if error >= 0.5:
            break
        alpha = learning_rate * np.log((1 - error + 1e-10) / (error + 1e-10)) / 2
        stumps.append((feature, threshold, sign * alpha))
        w = w * np.exp(-alpha * y * np.where(X[:, feature] < threshold, -sign, sign))
        w /= w.sum()

    def predict_raw(X_new):
        return sum(
            (np.where(X_new[:, j] < threshold, -weight, weight) for j, threshold, weight in stumps),
            np.zeros(len(X_new)),
        )

    return SimpleNamespace(
        predict_raw=predict_raw, predict=lambda X_new: np.where(predict_raw(X_new) >= 0, 1, -1)
    )


def compute_probabilities(F):
    if F.shape[1] == 1:
        p = 1 / (1 + np.exp(-np.clip(F, -500, 500)))
    else:
        p = np.exp(F - F.max(1, keepdims=True))
        p /= p.sum(1, keepdims=True)
    return np.clip(p, 1e-15, 1 - 1e-15)


class Loss:
    def __init__(self, name, y, alpha=0.9):
        self.name, self.alpha, self.delta = name, alpha, None
        self.level = alpha if name == "quantile" else 0.5
        class_count = int(y.max()) + 1 if name == "log_loss" else 0
        self.output_count = class_count if class_count > 2 else 1

    def encode_targets(self, y):
        return np.eye(self.output_count)[y.astype(int)] if self.output_count > 1 else y[:, None]

    def compute_base_scores(self, Y, w):
        mean = np.average(Y, axis=0, weights=w)
        if self.name == "squared_error":
            return mean
        if self.name == "log_loss":
            p = np.clip(mean, 1e-15, 1 - 1e-15)
            return np.log(p) if self.output_count > 1 else np.log(p / (1 - p))
        return np.array([compute_quantile(Y[:, 0], w, self.level)])

    def compute_derivatives(self, Y, F, w):
        if self.name == "log_loss":
            p = compute_probabilities(F)
            return p - Y, p * (1 - p)
        g = F - Y
        if self.name == "absolute_error":
            g = np.sign(g)
        elif self.name == "quantile":
            g = np.where(Y > F, -self.alpha, 1 - self.alpha)
        elif self.name == "huber":
            self.delta = compute_quantile(np.abs(g[:, 0]), w, self.alpha)
            g = np.clip(g, -self.delta, self.delta)
        return g, np.ones_like(g)

    def compute_leaf_value(self, residual, g, h, w):
        if self.name in ("squared_error", "log_loss"):
            factor = (self.output_count - 1) / self.output_count if self.output_count > 1 else 1
            return -factor * (w @ g) / (w @ h + EPS)
        center = compute_quantile(residual, w, self.level)
        if self.name == "huber":
            center += np.average(np.clip(residual - center, -self.delta, self.delta), weights=w)
        return center

    def compute_mean_loss(self, Y, F, w):
        r = (Y - F)[:, 0]
        if self.name == "log_loss":
            p = compute_probabilities(F)
            row_losses = -np.log(
                (p * Y).sum(1) if self.output_count > 1 else np.where(Y > 0, p, 1 - p)[:, 0]
            )
        elif self.name == "squared_error":
            row_losses = r**2 / 2
        elif self.name == "huber":
            inner = np.minimum(np.abs(r), self.delta)
            row_losses = inner * (np.abs(r) - inner / 2)
        else:
            row_losses = np.maximum(self.level * r, (self.level - 1) * r)
        return np.average(row_losses, weights=w)


class Booster:
    def __init__(self, loss, base_scores, transform):
        self.loss, self.base_scores, self.transform, self.rounds = loss, base_scores, transform, []

    def predict_raw(self, X):
        X = self.transform(X)
        F = np.tile(self.base_scores, (len(X), 1))
        for learning_rate, trees in self.rounds:
            F += learning_rate * np.hstack([predict_tree(tree, X) for tree in trees])
        return F if F.shape[1] > 1 else F[:, 0]

    def predict(self, X):
        return self.predict_raw(X)


class Classifier(Booster):
    def predict_proba(self, X):
        p = compute_probabilities(self.predict_raw(X).reshape(len(X), -1))
        return p if p.shape[1] > 1 else np.hstack([1 - p, p])

    def predict(self, X):
        return self.predict_proba(X).argmax(1)


def draw_goss_sample(g, top_rate, other_rate, rng):
    row_count = len(g)
    order = np.argsort(-np.abs(g).sum(1))
    top, others = np.split(order, [max(1, int(top_rate * row_count))])
    sampled = rng.choice(others, min(len(others), int(other_rate * row_count)), replace=False)
    scale = np.ones(row_count)
    if len(sampled):
        scale[sampled] = (1 - top_rate) / other_rate
    return np.sort(np.r_[top, sampled]), scale


def fit_booster(X, y, w, params, is_newton, transform=lambda X: X):
    config = SimpleNamespace(**{"alpha": 0.9, "top_rate": 1.0, **params})
    grower = TreeGrower(**{k: v for k, v in params.items() if k in TreeGrower.__dataclass_fields__})
    rng, loss = np.random.default_rng(config.random_state), Loss(config.loss, y, config.alpha)
    X, Y = transform(X), loss.encode_targets(y)
    base_scores = (
        np.zeros(loss.output_count) if config.init == "zero" else loss.compute_base_scores(Y, w)
    )
    model = (Classifier if config.loss == "log_loss" else Booster)(loss, base_scores, transform)
    F = np.tile(base_scores, (len(y), 1))
    stops_early = config.X_val is not None and config.n_iter_no_change is not None
    best_loss, best_round = np.inf, 0
    for round_number in range(1, config.n_estimators + 1):
        g, h = loss.compute_derivatives(Y, F, w)
        if config.top_rate < 1:
            rows, scale = draw_goss_sample(g * w[:, None], config.top_rate, config.other_rate, rng)
        else:
            rows, scale = sample_indices_by_fraction(rng, np.arange(len(y)), config.subsample), 1
        trees = []
        for gk, hk, residual in zip(g.T, h.T, (Y - F).T, strict=True):

            def compute_leaf_value(rows, g=gk, h=hk, residual=residual):
                return loss.compute_leaf_value(residual[rows], g[rows], h[rows], w[rows])

            if is_newton:
                trees.append(grower.grow_tree(X, gk * w * scale, hk * w * scale, rows, rng))
            else:
                trees.append(grower.grow_tree(X, gk * w, w, rows, rng, compute_leaf_value))
        F += config.learning_rate * np.hstack([predict_tree(tree, X) for tree in trees])
        model.rounds.append((config.learning_rate, trees))
        if stops_early:
            F_val = model.predict_raw(config.X_val).reshape(len(config.y_val), -1)
            validation_loss = loss.compute_mean_loss(
                loss.encode_targets(config.y_val), F_val, config.sample_weight_val
            )
            if validation_loss < best_loss:
                best_loss, best_round = validation_loss, round_number
            elif round_number - best_round >= config.n_iter_no_change:
                break
    if stops_early:
        del model.rounds[best_round:]
    return model


def gradient_boosting(X, y, *, sample_weight, **params):
    return fit_booster(*drop_zero_weight_rows(X, y, sample_weight), params, is_newton=False)


def newton_boosting(X, y, *, sample_weight, **params):
    if params["split_search"] != "exact":
        raise NotImplementedError(
            f"split_search must be 'exact'; actual {params['split_search']!r}"
        )
    return fit_booster(*drop_zero_weight_rows(X, y, sample_weight), params, is_newton=True)


def compute_bin_thresholds(x, w, max_bins):
    x, w = x[~np.isnan(x)], w[~np.isnan(x)]
    values = np.unique(x)
    if len(values) <= max_bins:
        return compute_threshold(values[:-1], values[1:])
    return np.unique([compute_quantile(x, w, step / max_bins) for step in range(1, max_bins)])


def histogram_boosting(X, y, *, sample_weight, max_bins, **params):
    X, y, w = drop_zero_weight_rows(X, y, sample_weight)
    numeric_features = [j for j in range(X.shape[1]) if j not in params["categorical"]]
    bin_thresholds = {j: compute_bin_thresholds(X[:, j], w, max_bins) for j in numeric_features}

    def bin_features(X_new):
        X_new = np.array(X_new, float)
        for j, thresholds in bin_thresholds.items():
            X_new[:, j] = np.where(
                np.isnan(X_new[:, j]), np.nan, np.digitize(X_new[:, j], thresholds)
            )
        return X_new

    return fit_booster(X, y, w, params, is_newton=True, transform=bin_features)


def fit_bagging(X, y, fit_estimator, task, sample_weight, rng, n_estimators, oob_score, samples):
    row_count = len(y)
    if samples is None:
        row_probabilities = None if sample_weight is None else sample_weight / sample_weight.sum()
        samples = [
            rng.choice(row_count, row_count, p=row_probabilities) for _ in range(n_estimators)
        ]
        sample_weight = None
    samples = [np.asarray(rows, int) for rows in samples]
    estimators = [
        fit_estimator(rows, None if sample_weight is None else sample_weight[rows])
        for rows in samples
    ]
    model = make_model(
        lambda X_new: np.mean([estimator(X_new) for estimator in estimators], 0), task
    )
    model.estimators_samples_ = samples
    if oob_score:
        draw_counts = np.array([np.bincount(rows, minlength=row_count) for rows in samples])
        oob_masks = draw_counts[:, :, None] == 0
        with np.errstate(invalid="ignore"):
            oob = (oob_masks * [estimator(X) for estimator in estimators]).sum(0) / oob_masks.sum(0)
        has_estimate = ~np.isnan(oob[:, 0])
        oob_weights = None if sample_weight is None else sample_weight[has_estimate]
        if task == "regression":
            model.oob_prediction_ = oob[:, 0]
            error = np.average((oob[:, 0] - y)[has_estimate] ** 2, weights=oob_weights)
            model.oob_score_ = 1 - error / np.cov(y[has_estimate], aweights=oob_weights, ddof=0)
        else:
            model.oob_decision_function_ = oob
            model.oob_score_ = np.average(
                oob[has_estimate].argmax(1) == y[has_estimate], weights=oob_weights
            )
    return model


def bagging(X, y, *, task, sample_weight, random_state, n_estimators, oob_score, samples, learner):
    def fit_estimator(rows, w):
        estimator = learner(X[rows], y[rows], sample_weight=w)
        if task == "regression":
            return lambda X_new: np.asarray(estimator.predict(X_new), float)[:, None]
        return lambda X_new: np.eye(int(y.max()) + 1)[np.asarray(estimator.predict(X_new), int)]

    rng = np.random.default_rng(random_state)
    return fit_bagging(
        X, y, fit_estimator, task, sample_weight, rng, n_estimators, oob_score, samples
    )


def random_forest(
    X,
    y,
    *,
    task,
    sample_weight,
    random_state,
    n_estimators,
    oob_score,
    samples,
    bootstrap,
    **limits,
):
    rng, targets = np.random.default_rng(random_state), encode_targets(y, task)

    def fit_estimator(rows, w):
        return fit_cart(X[rows], targets[rows], get_weights(rows, w), TreeGrower(**limits), rng)

    if samples is None and not bootstrap:
        samples = [np.arange(len(y))] * n_estimators
    return fit_bagging(
        X, y, fit_estimator, task, sample_weight, rng, n_estimators, oob_score, samples
    )
