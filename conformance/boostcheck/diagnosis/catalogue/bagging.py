"""Mutants of bagging and random forests."""

import random
import secrets

from boostcheck.diagnosis.mutant import make_mutant
from boostcheck.diagnosis.patching import make_patch
from boostref.algorithms.cart.decision_tree import decision_tree
from boostref.algorithms.cart.feature_sampling import FeatureSampler, is_constant_feature
from boostref.algorithms.cart.regression import compute_regression_gain, find_regression_split
from boostref.algorithms.ensembles.bagging import (
    bagging,
    bootstrap_sample,
    compute_oob_score,
    evaluate_out_of_bag,
)
from boostref.algorithms.ensembles.base_estimator import BaseEstimator
from boostref.algorithms.ensembles.random_forest import random_forest

FOREST = ("random_forest",)
BAGGING_ALGORITHMS = ("bagging", *FOREST)
SAMPLING_ALGORITHMS = (*BAGGING_ALGORITHMS, "bootstrap_sample")
BOOTSTRAP_DRAWS = "[rng.draw_index(int(n_rows)) for _ in range(n_rows)]"
SIZE_FACTOR = " * left_weight * right_weight / (left_weight + right_weight)"
OUT_OF_BAG = "oob_prediction or oob_score"

MUTANTS = (
    make_mutant(
        "bagging.bootstrap",
        "bootstrap samples are drawn without replacement",
        SAMPLING_ALGORITHMS,
        make_patch(bootstrap_sample, BOOTSTRAP_DRAWS, "rng.draw_permutation(range(n_rows))"),
    ),
    make_mutant(
        "bagging.bootstrap",
        "the last row is never drawn",
        SAMPLING_ALGORITHMS,
        make_patch(bootstrap_sample, "int(n_rows)", "max(1, n_rows - 1)"),
    ),
    make_mutant(
        "bagging.bootstrap",
        "bootstrap samples have half as many draws as rows",
        SAMPLING_ALGORITHMS,
        make_patch(bootstrap_sample, "range(n_rows)", "range(0, n_rows, 2)"),
    ),
    make_mutant(
        "bagging.members",
        "all base estimators use the same sample",
        BAGGING_ALGORITHMS,
        make_patch(bagging, "random_state=sample_seed", "random_state=random_state"),
    ),
    make_mutant(
        "bagging.members",
        "a row drawn several times counts once",
        BAGGING_ALGORITHMS,
        make_patch(bagging, "learner, dataset, rows", "learner, dataset, sorted(set(rows))"),
    ),
    make_mutant(
        "bagging.combine",
        "the last base estimator has weight zero",
        BAGGING_ALGORITHMS,
        make_patch(bagging, "(1.0,) * n_estimators", "(1.0,) * max(1, n_estimators - 1) + (0.0,)"),
    ),
    make_mutant(
        "bagging.weights",
        "bagging ignores sample_weight",
        BAGGING_ALGORITHMS,
        make_patch(bagging, "X, y, sample_weight, task", "X, y, None, task"),
    ),
    make_mutant(
        "bagging.weights",
        "the weights set the draws, and are also passed to the base estimators",
        BAGGING_ALGORITHMS,
        make_patch(
            bagging,
            "rows = [dataset.rows[draw] for draw in draws]",
            "rows = [dataset.rows[draw] for draw in draws] if sample_weight is None else "
            "random.Random(sample_seed).choices(\n"
            "    dataset.rows, [sample_weight[row] for row in dataset.rows], k=len(draws))",
            random,
        ),
    ),
    make_mutant(
        "bagging.seed",
        "bagging draws different samples on every run",
        BAGGING_ALGORITHMS,
        make_patch(bagging, "Generator(random_state)", "Generator(secrets.randbits(64))", secrets),
    ),
    make_mutant(
        "bagging.seed",
        "bagging draws the same samples for every seed",
        BAGGING_ALGORITHMS,
        make_patch(bagging, "Generator(random_state)", "Generator(0)"),
    ),
    make_mutant(
        "bagging.out-of-bag",
        "out-of-bag predictions use in-bag estimators",
        BAGGING_ALGORITHMS,
        make_patch(evaluate_out_of_bag, " - set(sample)", ""),
        shown_by=OUT_OF_BAG,
    ),
    make_mutant(
        "bagging.out-of-bag",
        "out-of-bag predictions use only the last estimator",
        BAGGING_ALGORITHMS,
        make_patch(
            evaluate_out_of_bag, "row_outputs[row].append(output)", "row_outputs[row] = [output]"
        ),
        shown_by=OUT_OF_BAG,
    ),
    make_mutant(
        "bagging.out-of-bag-score",
        "the out-of-bag score is the error rate",
        BAGGING_ALGORITHMS,
        make_patch(compute_oob_score, "label == data", "label != data"),
        shown_by=OUT_OF_BAG,
    ),
    make_mutant(
        "bagging.out-of-bag-score",
        "out-of-bag R squared does not center the targets",
        BAGGING_ALGORITHMS,
        make_patch(compute_oob_score, "(target - mean) ** 2", "target**2"),
        shown_by=OUT_OF_BAG,
    ),
    make_mutant(
        "ensemble.absent-class",
        "base estimators' probabilities are matched by column index, not by label",
        FOREST,
        make_patch(
            BaseEstimator.predict_probabilities, "zip(column_labels, row)", "zip(classes, row)"
        ),
    ),
    make_mutant(
        "forest.features-per-node",
        "features are drawn once for each tree",
        FOREST,
        make_patch(FeatureSampler.draw_features, "self.rng.", "Generator(self.rng.state)."),
    ),
    make_mutant(
        "forest.features-per-node",
        "a node draws one feature too many",
        FOREST,
        make_patch(FeatureSampler.draw_features, ">= self.max_features", "> self.max_features"),
    ),
    make_mutant(
        "forest.features-per-node",
        "every tree draws the same features",
        FOREST,
        make_patch(decision_tree, "Generator(random_state)", "Generator(0)"),
    ),
    make_mutant(
        "forest.features-per-node",
        "the trees share 32 seeds for their feature samples",
        FOREST,
        make_patch(bagging, "draw_index(SEED_LIMIT)", "draw_index(32)"),
    ),
    make_mutant(
        "forest.features-per-node",
        "a node whose sampled features are all constant predicts NaN",
        ("decision_tree", *FOREST),
        make_patch(FeatureSampler.draw_features, " and can_split:", ":"),
        make_patch(
            find_regression_split,
            "splits = []",
            "splits = []\n"
            "if all(is_constant_feature(node, index) for index in features):\n"
            "    for row in node.rows if len(features) < len(node.columns) else ():\n"
            "        targets[row] = float('nan')",
            is_constant_feature,
        ),
    ),
    make_mutant(
        "forest.trees",
        "a forest scores a split by the difference of the child means, ignoring their sizes",
        FOREST,
        make_patch(compute_regression_gain, SIZE_FACTOR, ""),
    ),
    make_mutant(
        "forest.trees",
        "a forest's split gain lacks its denominator, and so prefers children of equal size",
        FOREST,
        make_patch(compute_regression_gain, SIZE_FACTOR, " * (left_weight * right_weight) ** 2"),
    ),
    make_mutant(
        "forest.trees",
        "a forest ignores min_samples_leaf",
        FOREST,
        make_patch(random_forest, "=min_samples_leaf", "=1"),
    ),
    make_mutant(
        "forest.trees",
        "a forest's trees are one level too shallow",
        FOREST,
        make_patch(random_forest, "=max_depth", "=max_depth and max(1, max_depth - 1)"),
    ),
    make_mutant(
        "forest.trees",
        "bootstrap=False is ignored",
        FOREST,
        make_patch(random_forest, "if not bootstrap", "if False"),
    ),
)
