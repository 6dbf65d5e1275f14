"""A regression tree on gradients and hessians, grown best leaf first."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    feature: int
    threshold: float
    missing_left: bool


@dataclass(eq=False)
class Node:
    rows: np.ndarray
    depth: int
    gain: float = -math.inf
    split: Split | None = None
    children: tuple = ()


def compute_thresholds(options, lower, upper):
    """Return a threshold between each `lower` and `upper`. Values up to it go left."""
    below_upper = np.nextafter(upper, -np.inf)
    midpoint = np.minimum(lower / 2 + upper / 2, below_upper)
    match options.fault:
        case "threshold_rounded":
            return midpoint.round(4)
        case "midpoint_unguarded":
            with np.errstate(all="ignore"):
                return (lower.astype(options.precision) + upper.astype(options.precision)) / 2
        case "threshold_floored":
            return np.maximum(lower, np.floor(midpoint))
        case "threshold_at_one_third":
            return lower + (upper - lower) / 3
    return {
        "at_most_midpoint": midpoint,
        "below_midpoint": np.maximum(lower, np.nextafter(midpoint, -np.inf)),
        "below_upper": below_upper,
        "at_most_lower": lower,
    }[options.threshold]


def list_thresholds(options, column):
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    if options.fault == "at_most_100_thresholds" and len(values) > 100:
        values = values[:: len(values) // 100 + 1]
    thresholds = compute_thresholds(options, values[:-1], values[1:])
    if options.min_samples_bin > 1:
        return thresholds[list_bin_ends(counts[:-1], options.min_samples_bin)]
    match options.fault:
        case "first_threshold_skipped" if len(thresholds) > 2:
            return thresholds[1:]
        case "last_threshold_skipped" if len(thresholds) > 1:
            return thresholds[:-1]
        case "threshold_at_mean" if len(thresholds):
            return np.array([max(column.mean(), thresholds[0])])
    return thresholds


def list_bin_ends(counts, min_samples_bin):
    """Return the index of the last value of each bin, for values with the row `counts`."""
    indices, row_count = [], 0
    for index, count in enumerate(counts):
        row_count += count
        if row_count >= min_samples_bin:
            indices.append(index)
            row_count = 0
    return indices


def compute_left_mask(X, feature, threshold, missing_left):
    return (X[:, feature] <= threshold) | (np.isnan(X[:, feature]) & missing_left)


class Tree:
    """`gradients` and `hessians` are already multiplied by `weights`."""

    def __init__(self, options, params, X, gradients, hessians, weights):
        self.options, self.fault, self.params, self.X = options, options.fault, params, X
        self.gradients, self.hessians, self.weights = gradients, hessians, weights
        scale = weights.mean() if options.penalty_scale == "mean_weight" else 1
        self.reg_lambda = params.reg_lambda * scale
        self.root = self.make_node(np.flatnonzero(weights > 0), depth=0)
        self.grow_leaves()
        if options.gamma == "prunes":
            self.prune_node(self.root)

    def grow_leaves(self):
        leaves = [self.root]
        while len(leaves) < self.params.max_leaf_nodes:
            splittable = [leaf for leaf in leaves if self.is_splittable(leaf)]
            if not splittable:
                return
            node = self.select_leaf(splittable)
            is_left = compute_left_mask(self.X[node.rows], *node.split)
            node.children = tuple(
                self.make_node(node.rows[mask], node.depth + 1) for mask in (is_left, ~is_left)
            )
            leaves.remove(node)
            leaves += node.children

    def is_splittable(self, node):
        min_gain = 1e-3 if self.fault == "small_gains_ignored" else 0
        is_pruned_later = self.options.gamma == "prunes"
        if self.fault == "zero_error_split_rejected" and node.split:
            is_left, gradients = compute_left_mask(self.X[node.rows], *node.split), self.gradients
            if not any(np.ptp(gradients[node.rows[mask]]) for mask in (is_left, ~is_left)):
                return False
        return node.gain > min_gain and (is_pruned_later or self.is_gain_above_gamma(node))

    def is_gain_above_gamma(self, node):
        scale = {"half": 0.5, "whole": 1}[self.options.gain_scale]
        gamma = self.params.gamma * (2 if self.fault == "gamma_per_child" else 1)
        return node.gain * scale > gamma

    def select_leaf(self, leaves):
        if self.fault == "leaves_split_breadth_first":
            return leaves[0]
        if self.fault == "leaves_ranked_by_gain_per_row":
            return max(leaves, key=lambda leaf: leaf.gain / len(leaf.rows))
        if self.fault == "leaves_ranked_by_own_score":
            return max(leaves, key=lambda leaf: self.compute_scores(leaf, leaf.rows >= 0))
        return max(leaves, key=lambda leaf: leaf.gain)

    def prune_node(self, node):
        for child in node.children:
            self.prune_node(child)
        if not any(child.children for child in node.children) and not self.is_gain_above_gamma(
            node
        ):
            node.children = ()

    def make_node(self, rows, depth):
        """Return a leaf with its best split, if it has one."""
        node = Node(rows, depth)
        splits = list(self.iterate_splits(rows)) if self.is_split_allowed(node) else []
        if splits:
            X = self.X[rows]
            gains = self.compute_gains(
                node, np.array([compute_left_mask(X, *split) for split in splits])
            )
            best_indices = np.flatnonzero(gains == gains.max())
            best_index = best_indices[-1 if self.options.ties == "highest" else 0]
            node.gain, node.split = gains[best_index], splits[best_index]
        return node

    def is_split_allowed(self, node):
        gradients, max_depth = self.gradients[node.rows], self.params.max_depth
        match self.fault:
            case "one_level_too_deep":
                max_depth += 1
            case "leaf_limit_adds_level" if self.params.max_leaf_nodes < min(
                2**max_depth, len(np.unique(self.X, axis=0))
            ):
                max_depth += 1
            case "one_level_too_shallow":
                max_depth -= 1
            case "depth_capped_at_5":
                max_depth = min(max_depth, 5)
            case "two_rows_never_split" if len(node.rows) < 3 and node.depth > 1:
                return False
            case "close_targets_treated_as_equal" if np.allclose(gradients, gradients[0], 1e-3):
                return False
        return node.depth < max_depth

    def iterate_splits(self, rows):
        features = range(self.X.shape[1])
        if self.fault == "last_feature_skipped":
            features = features[:-1] or features
        if self.fault == "at_most_64_features":
            features = features[:64]
        for feature in features:
            column = self.X[rows, feature]
            has_missing = np.isnan(column).any()
            tries_left = has_missing and self.fault != "missing_always_right"
            if self.options.neighbours == "column":
                column = self.X[:, feature]
            if self.options.min_samples_bin > 1:
                column = self.X[self.weights > 0, feature]
            for threshold in list_thresholds(self.options, column):
                yield Split(feature, threshold, missing_left=False)
                if tries_left:
                    yield Split(feature, threshold, missing_left=True)
            if has_missing and self.options.missing_split == "tried":
                yield Split(feature, math.inf, missing_left=False)

    def compute_gains(self, node, left_masks):
        """Return twice the gain of each row of `left_masks`, or -inf if it is invalid or zero."""
        child_masks = np.array([left_masks, ~left_masks])
        is_valid = self.is_within_child_limits(node, child_masks).all(axis=0)
        parent_mask = np.ones(len(node.rows), bool)
        parent_score = self.compute_scores(node, parent_mask, is_parent=True)
        with np.errstate(divide="ignore", invalid="ignore"):  # An empty child is invalid.
            scores = self.compute_scores(node, child_masks).sum(axis=0)
            if self.options.split_score == "cosine" and self.reg_lambda:
                G = sum_masked_values(self.gradients[node.rows], child_masks)
                W = sum_masked_values(self.weights[node.rows], child_masks)
                squared_norms = (W * (G / (W + self.reg_lambda)) ** 2).sum(axis=0)
                scores = np.where(scores != 0, scores**2 / squared_norms, 0)
        gains = scores - parent_score
        return np.where(is_valid & (gains > 1e-13 * parent_score), gains, -np.inf)

    def is_within_child_limits(self, node, masks):
        row_counts = masks.sum(axis=-1)
        hessian_sums = sum_masked_values(self.hessians[node.rows], masks)
        sizes, min_size = row_counts, self.params.min_samples_leaf
        if self.options.leaf_rows == "estimated":
            sizes = np.floor(len(node.rows) * hessian_sums / self.hessians[node.rows].sum() + 0.5)
        match self.fault:
            case "min_samples_leaf_counts_weight" if min_size > 1:
                sizes = sum_masked_values(self.weights[node.rows], masks)
            case "min_samples_leaf_exclusive" if min_size > 1:
                min_size += 1
            case "right_child_needs_extra_row":
                sizes = sizes - [[0], [1]]
            case "min_child_weight_counts_rows":
                hessian_sums = row_counts
            case "min_child_weight_includes_lambda":
                hessian_sums += self.reg_lambda
        has_min_weight = hessian_sums >= self.params.min_child_weight
        return (row_counts > 0) & (sizes >= min_size) & has_min_weight

    def compute_scores(self, node, masks, is_parent=False):
        """Return twice the decrease of the objective, for a leaf of each mask's rows."""
        gradients = self.gradients
        hessians = self.hessians if self.options.split_score == "newton" else self.weights
        if self.fault == "split_search_unweighted":
            gradients, hessians = gradients / np.maximum(self.weights, 1e-9), np.ones(len(hessians))
        G, H = (
            sum_masked_values(gradients[node.rows], masks),
            sum_masked_values(hessians[node.rows], masks),
        )
        omits_lambda = (
            self.fault == "gain_omits_lambda"
            or (self.fault == "gain_omits_lambda_from_depth_3" and node.depth >= 3)
            or (self.fault == "parent_score_omits_lambda" and is_parent)
        )
        H += 0 if omits_lambda else self.reg_lambda
        if self.fault == "gain_omits_l1" and self.params.reg_alpha:
            return G * G / H
        step = self.compute_step(G, H)
        if self.fault == "gain_omits_l1_term":
            return -2 * G * step - H * step * step
        if self.fault == "gain_omits_max_delta_step":
            step = -self.apply_soft_threshold(G) / H
        return -2 * self.apply_soft_threshold(G) * step - H * step * step

    def apply_soft_threshold(self, G):
        if self.fault == "l1_crosses_zero":
            return G - np.sign(G) * self.params.reg_alpha
        return np.sign(G) * np.maximum(abs(G) - self.params.reg_alpha, 0)

    def compute_step(self, G, H):
        max_step = self.params.max_delta_step or math.inf
        min_step = -math.inf if self.fault == "max_delta_step_one_sided" else -max_step
        return np.clip(-self.apply_soft_threshold(G) / H, min_step, max_step)

    def predict_values(self, X, compute_leaf_value, node=None):
        """Return `compute_leaf_value(tree, rows)` of the leaf that each row of `X` reaches."""
        node = node or self.root
        if not node.children:
            return np.full(len(X), compute_leaf_value(self, node.rows))
        split = node.split
        if self.fault == "default_direction_not_stored":
            split = split._replace(missing_left=False)
        child_values = [
            self.predict_values(X, compute_leaf_value, child) for child in node.children
        ]
        return np.where(compute_left_mask(X, *split), *child_values)


def sum_masked_values(values, masks):
    return (values * masks).sum(axis=-1)
