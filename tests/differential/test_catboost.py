"""`ordered_boosting` against CatBoost, with matched parameters and the rows in input order.

The best score of every level must equal the one that the library logs. After every round each
training row must have the library's raw score, which requires the same partition into leaves.
"""

import math
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

import boostref
from boostcheck.trees.comparison import are_scores_close
from boostref.algorithms.catboost import oblivious_tree
from boostref.algorithms.catboost.split_scoring import collect_leaf_samples, score_thresholds
from boostref.core.tree import Branch
from tests.differential.catboost_replay import TIE_TOLERANCE, fit_with_log
from tests.differential.harness import DifferentialTest, main
from tests.differential.problems import draw_random_problem
from tests.differential.test_catboost_dialect import LOSSES

TOLERANCE = 1e-7
"""The library rounds its penalty to float32, by up to 6e-8, and logs scores to ten digits."""

PRIOR = 0.3712
"""With a round prior, statistics would fall on thresholds, where the two differ in < and <=."""


def build_library_params(problem):
    params = problem.params
    mean_weight = 1 if problem.sample_weight is None else problem.sample_weight.mean()
    counter = [f"Borders:Prior={PRIOR}:CtrBorderCount={min(255, params['max_bins'])}"]
    return {
        "loss_function": LOSSES[problem.task],
        "boost_from_average": False,
        "boosting_type": params["mode"].title(),
        "score_function": params["split_score"].title(),
        "leaf_estimation_method": params["leaf_step"].title(),
        "leaf_estimation_iterations": 1,
        "learning_rate": params["learning_rate"],
        "depth": params["max_depth"],
        "l2_leaf_reg": params["reg_lambda"] / mean_weight,
        "border_count": params["max_bins"],
        "max_ctr_complexity": params["max_combination"],
        "one_hot_max_size": params["max_one_hot"],
        "simple_ctr": counter,
        "combinations_ctr": counter,
        "model_size_reg": 0,
        "has_time": True,
        "bootstrap_type": "No",
        "random_strength": 0,
    }


def fit_reference(problem):
    """Return the model, and the best score of each level of each tree."""
    best_scores = [[]]

    def start_level(*arguments):
        best_scores[-1].append(-math.inf)
        return collect_leaf_samples(*arguments)

    def record_scores(*arguments):
        scores = score_thresholds(*arguments)
        best_scores[-1][-1] = max([best_scores[-1][-1], *scores])
        return scores

    with mock.patch.multiple(
        oblivious_tree, collect_leaf_samples=start_level, score_thresholds=record_scores
    ):
        model = boostref.ordered_boosting(
            problem.X,
            problem.y,
            loss=problem.loss,
            init="zero",
            n_estimators=problem.rounds,
            sample_weight=problem.sample_weight,
            categorical=problem.categorical,
            shuffle=False,
            prior=PRIOR,
            callback=lambda _: best_scores.append([]),
            **problem.params,
        )
    return model, best_scores


class MatchedComparison(DifferentialTest):
    def run_library(self, key):
        problem = self.make_problem(key)
        model, log = fit_with_log(problem, build_library_params(problem))
        stages = np.stack(list(model.staged_predict_raw(problem.X)), axis=1)
        return {"key": key, "raw": stages.tolist(), "log": log}

    def classify_outcome(self, library_output):
        """A tie is a level at which a split has the same score as one that divides no leaf."""
        problem, expected = (
            self.make_problem(library_output["key"]),
            np.array(library_output["raw"]),
        )
        model, best_scores = fit_reference(problem)
        stages = model.staged_predict_raw(problem.X[: len(expected)])
        rounds = zip(stages, best_scores, library_output["log"])
        for round_index, (actual, scores, tree) in enumerate(rounds):
            depth = min(len(scores), len(tree["scores"]))
            if not are_scores_close(scores[:depth], np.array(tree["scores"][:depth]), TOLERANCE):
                details = f"split scores are {scores}, expected {tree['scores']}"
                return "different", f"round index {round_index}: {details}"
            if not are_scores_close(actual, expected[:, round_index], TOLERANCE):
                has_zero_gain = depth > 1 and math.isclose(
                    *scores[depth - 2 : depth], rel_tol=TIE_TOLERANCE
                )
                library_depth = len(tree["scores"]) - (tree["dropped"] is not None)
                is_tie = (
                    has_zero_gain and count_levels(model.trees[round_index][0]) != library_depth
                )
                details = f"round index {round_index}: raw scores differ from the library's"
                return "tie" if is_tie else "different", details
        return "same", f"raw scores agree in all {problem.rounds} rounds"


def count_levels(tree):
    return len({node.condition for node in tree.nodes if isinstance(node, Branch)})


def apply_params(problem, **overrides):
    """Use gradient steps for multiclass, where the library's Newton step uses the full hessian."""
    defaults = {
        "mode": "plain",
        "split_score": "cosine",
        "leaf_step": "gradient" if problem.task == "multiclass" else "newton",
        "learning_rate": 0.25,
        "max_depth": 3,
        "reg_lambda": 3,
        "max_bins": 255 if problem.categorical else 1024,
        "max_combination": 1,
        "max_one_hot": 2,
    }
    return replace(problem, params=defaults | overrides, rounds=5)


def draw_params(rng, problem, **overrides):
    return apply_params(
        problem,
        split_score=rng.draw_choice("l2", "cosine"),
        learning_rate=rng.draw_choice(0.125, 0.25, 0.5),
        max_depth=rng.draw_integer(1, 3),
        reg_lambda=rng.draw_choice(0.5, 1, 3),
        **overrides,
    )


def draw_plain_problem(rng):
    data_options = {name: rng.draw_bernoulli(0.4) for name in ("weighted", "missing", "discrete")}
    return draw_params(rng, draw_random_problem(rng, rows=(80, 200), **data_options))


def draw_ordered_problem(rng):
    """For log loss, the library's supporting models use an approximate logarithm or leak."""
    problem = draw_random_problem(
        rng, task="regression", rows=(80, 200), missing=rng.draw_bernoulli(0.4)
    )
    return draw_params(rng, problem, mode="ordered")


def draw_statistics_problem(rng):
    """The library binarizes the target, which leaves a target of 0 and 1 unchanged."""
    problem = draw_random_problem(
        rng, task="binary", rows=(80, 200), categories=rng.draw_integer(1, 3)
    )
    problem = replace(problem, task=rng.draw_choice("binary", "regression"))
    mode = rng.draw_choice("plain", "ordered") if problem.task == "regression" else "plain"
    size_limits = {
        "max_combination": rng.draw_choice(1, 2, 3),
        "max_one_hot": rng.draw_choice(2, 3),
    }
    return draw_params(rng, problem, mode=mode, **size_limits)


def round_features_to_float32(problem):
    return replace(problem, X=problem.X.astype(np.float32).astype(float))


def configure_plain_problem(problem):
    return apply_params(replace(round_features_to_float32(problem), categorical=()))


def configure_ordered_problem(problem):
    """Keep 500 rows, above which the library's first body is longer than one row."""
    problem = replace(round_features_to_float32(problem), task="regression", categorical=())
    rows = np.arange(len(problem.y))[::-1][:500]
    return apply_params(replace(problem, X=problem.X[rows], y=problem.y[rows]), mode="ordered")


def configure_statistics_problem(problem):
    """Binarize the target at its median."""
    y = (problem.y > np.median(problem.y)) | (problem.y == problem.y.max())
    return apply_params(
        replace(round_features_to_float32(problem), y=y * 1.0, task="binary"), max_combination=2
    )


COMPARISONS = [
    MatchedComparison(
        name, "catboost", draw, configure, None, None, TOLERANCE, recorded_keys=(0, 1, 2, 3)
    )
    for name, draw, configure in [
        ("catboost-plain", draw_plain_problem, configure_plain_problem),
        ("catboost-ordered", draw_ordered_problem, configure_ordered_problem),
        ("catboost-statistics", draw_statistics_problem, configure_statistics_problem),
    ]
]


@pytest.mark.parametrize("key", [*range(100, 108), "penguin-mass"])
@pytest.mark.parametrize("comparison", COMPARISONS, ids=lambda comparison: comparison.name)
def test_ordered_boosting_matches_library_trees(comparison, key):
    pytest.importorskip("catboost")
    comparison.assert_agreement(key)


@pytest.mark.parametrize("comparison", COMPARISONS, ids=lambda comparison: comparison.name)
def test_ordered_boosting_matches_recorded_outputs(comparison):
    comparison.assert_recorded_agreement()


if __name__ == "__main__":
    main(*COMPARISONS)
