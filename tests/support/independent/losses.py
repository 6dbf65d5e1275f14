"""The base scores, derivatives and leaf values of each loss."""

import numpy as np


def compute_quantile(options, values, weights, level):
    if options.fault == "quantile_unweighted":
        weights = np.ones(len(values))
    if options.median == "midpoint" and (weights == 1).all():
        return np.quantile(values, level)
    order = np.argsort(values)
    cumulative_weights = np.cumsum(weights[order])
    side = "right" if options.median == "upper" else "left"
    index = np.searchsorted(cumulative_weights, level * cumulative_weights[-1], side)
    return values[order][index]


def compute_probabilities(options, scores):
    if scores.shape[1] == 1 or options.fault == "sigmoid_for_softmax":
        return (1 + np.tanh(scores / 2)) / 2
    return np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)


class Loss:
    """The loss `params.loss` on the training targets, at the scores of one round."""

    def __init__(self, options, params, y, weights):
        self.options, self.fault, self.name = options, options.fault, params.loss
        self.y, self.weights, self.alpha = y, weights, params.alpha
        self.level = params.alpha if self.name == "quantile" else 0.5
        if self.fault == "quantile_level_inverted":
            self.level = 1 - self.level

    def compute_base_scores(self):
        y = self.y
        weights = np.ones(len(y)) if self.fault == "base_score_unweighted" else self.weights
        if self.name == "log_loss":
            fractions = np.bincount(y.astype(int), weights) / weights.sum()
            scores = np.log(fractions if len(fractions) > 2 else fractions[1:] / fractions[0])
            if self.fault == "base_score_is_one_half":
                return np.full(len(scores), 0.5)
            return fractions[-len(scores) :] if self.fault == "base_score_is_fraction" else scores
        if self.fault == "base_score_is_midrange":
            return np.array([(y.min() + y.max()) / 2])
        if self.name == "squared_error" or self.fault == "base_score_is_mean":
            return np.array([np.average(y, weights=weights)])
        return np.array([compute_quantile(self.options, y, weights, self.level)])

    def compute_huber_delta(self, residuals):
        if self.name != "huber":
            return 0
        return compute_quantile(self.options, np.abs(residuals), self.weights, self.alpha)

    def compute_derivatives(self, scores, class_index):
        """Return the gradients and hessians, multiplied by the weights."""
        if self.name == "log_loss":
            return self.compute_log_loss_derivatives(scores, class_index)
        residuals = self.y - scores[:, 0]
        if self.fault == "gradients_clipped":
            residuals = np.clip(residuals, -1e6, 1e6)
        if self.fault == "gradient_doubled":
            residuals = 2 * residuals
        delta = self.compute_huber_delta(residuals)
        signs = residuals if self.fault == "residuals_for_signs" else np.sign(residuals)
        negative_gradients = {
            "squared_error": residuals,
            "absolute_error": signs,
            "quantile": np.where(residuals > 0, self.level, self.level - 1),
            "huber": np.clip(residuals, -delta, delta),
        }
        return -negative_gradients[self.name] * self.weights, self.weights

    def compute_log_loss_derivatives(self, scores, class_index):
        output_count = scores.shape[1]
        p = compute_probabilities(self.options, scores)[:, class_index]
        if self.fault == "probabilities_clipped":
            p = np.clip(p, 0.01, 0.99)
        hessians = np.maximum(p * (1 - p), 1e-16)
        if output_count > 1:
            factors = {"plain": 1, "doubled": 2, "friedman": output_count / (output_count - 1)}
            is_fixed = self.fault == "softmax_factor_fixed"
            hessians *= 1.5 if is_fixed else factors[self.options.softmax_hessian]
        match self.fault:
            case "hessian_constant":
                hessians = np.full(len(p), 0.25)
            case "hessian_is_probability":
                hessians = np.maximum(p, 1e-16)
        gradients = p - (self.y == (class_index if output_count > 1 else 1))
        hessian_weights = 1 if self.fault == "hessian_unweighted" else self.weights
        return gradients * self.weights, hessians * hessian_weights

    def compute_leaf_value(self, residuals, tree, rows):
        gradients, weights = tree.gradients[rows], self.weights[rows]
        if self.fault == "leaf_is_midrange":
            return -(gradients.min() + gradients.max()) / 2
        is_gradient_mean = self.options.leaf_step == "gradient_mean"
        if self.name in ("squared_error", "log_loss") or is_gradient_mean:
            denominator = (weights if is_gradient_mean else tree.hessians[rows]).sum()
            denominator = max(denominator, self.options.hessian_floor)
            denominator += 0 if self.fault == "leaf_omits_lambda" else tree.reg_lambda
            step = tree.compute_step(gradients.sum(), denominator)
            return 0.9 * step if self.fault == "leaf_scaled_down" else step
        center = compute_quantile(self.options, residuals[rows], weights, self.level)
        delta = self.compute_huber_delta(residuals)
        return center + np.average(
            np.clip(residuals[rows] - center, -delta, delta), weights=weights
        )
