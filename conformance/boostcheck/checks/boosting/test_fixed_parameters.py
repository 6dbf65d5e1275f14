"""A booster's final predictions, at whatever parameter values its adapter supports.

Two cases have one binary feature. Every tree then has the same split, whatever its size limits,
bins, mode or split score, so each group's score follows a recurrence. With row sampling, the false
positive rate is at most 1e-7.
"""

import math
from itertools import product
from typing import Any

import numpy as np

from boostcheck.assertions.evidence import (
    Expectation,
    assert_predictions,
    compute_group_size,
    get_supported_params,
    make_group_indices,
)
from boostcheck.assertions.grid_boosting import (
    Grid,
    compute_boosted_scores,
    compute_round_tolerance,
)
from boostcheck.contract import Array
from boostcheck.contract.algorithms import BOOSTERS
from boostcheck.contract.cases import define_case
from boostcheck.contract.conventions import CONVENTIONS
from boostcheck.datasets.generator import make_rng
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.conventions import detect_candidate_options

TREE_PARAMETERS = ("init", "random_state", "min_samples_leaf", "min_child_weight", "reg_lambda")
TWO_GROUP_PARAMETERS = (
    *("subsample", "top_rate", "other_rate", "reg_alpha", "gamma", "max_delta_step"),
    *("colsample_bytree", "colsample_bylevel", "colsample_bynode", "split_search"),
    *("mode", "split_score", "shuffle", "random_strength", "bagging_temperature"),
    *("alpha", "max_one_hot", "max_combination"),
)
MIN_LEAF_SIZE = 20
MIN_CERTAIN_GAIN = 1e-4
"""A hundred times XGBoost's minimum gain."""


def get_boosting_params(estimator: Estimator, *names: str) -> dict[str, Any]:
    preferred = {"n_estimators": 3, "learning_rate": 0.5, "max_depth": 2, "max_bins": 255}
    params = get_supported_params(
        estimator, *TREE_PARAMETERS, *names, **preferred, max_leaf_nodes=64
    )
    if params.get("other_rate"):  # The two rates of GOSS must sum to at most 1.
        params |= get_supported_params(estimator, top_rate=(1 - params["other_rate"]) / 2)
    elif params.get("top_rate", 1) < 1:
        params |= get_supported_params(estimator, other_rate=(1 - params["top_rate"]) / 2)
    return params


def get_sample_fraction(params: dict[str, Any]) -> float:
    """Return a lower bound on the probability that a round uses a given row."""
    return float(params["subsample"] * (params["other_rate"] if params["top_rate"] < 1 else 1))


def list_base_scores(estimator: Estimator, init: str, convention: str, best: float) -> list[float]:
    options = ["zero"] if init == "zero" else detect_candidate_options(estimator, convention)
    return [0.0 if option == "zero" else best for option in options]


def skip_unless(estimator: Estimator, condition: bool, missing_capability: str) -> None:
    if not condition:
        estimator.raise_unsupported_error(f"requires {missing_capability}", missing_capability)


def compute_residuals(residuals: Array, counts: Any, params: dict[str, Any]) -> Array:
    """Return each group's final residual, if its leaf has `counts` rows in every round."""
    max_step = params["max_delta_step"] or math.inf
    for _ in range(params["n_estimators"]):
        steps = np.clip(residuals * counts / (counts + params["reg_lambda"]), -max_step, max_step)
        residuals = residuals - params["learning_rate"] * steps
    return residuals


@define_case("boosting.additive/evidence-two-groups", algorithms=BOOSTERS)
def test_regression_scores_follow_recurrence(estimator: Estimator) -> None:
    """Predictions that ignore the targets, the round count, the learning rate or the penalty."""
    params = get_boosting_params(estimator, *TWO_GROUP_PARAMETERS)
    max_step, penalty = params["max_delta_step"], max(params["gamma"] ** 0.5, params["reg_alpha"])
    max_rate = 1 if max_step or params["reg_lambda"] else 2
    skip_unless(estimator, params["learning_rate"] <= max_rate, f"learning_rate <= {max_rate}")
    scale = 4 * max_step or 64
    if penalty and max_step:  # Every step is then clipped, and every split gains more than gamma.
        scale *= 1 + params["n_estimators"] * params["learning_rate"]
        scale += params["gamma"] / max_step + params["reg_alpha"]
    elif penalty:  # The effects of gamma and reg_alpha are then below the tolerance.
        scale = 2**17 * max(1, penalty)
    min_count = max(
        MIN_LEAF_SIZE, params["min_samples_leaf"], params["min_child_weight"], params["reg_lambda"]
    )
    fraction = get_sample_fraction(params)
    sizes = compute_group_size(min_count + 1, fraction, 4 * params["n_estimators"]) * np.array(
        [1, 2]
    )
    groups = make_group_indices(sizes)
    # GOSS scales up the sampled rows, to the total weight of all rows.
    count_bounds = [sizes] if fraction == 1 else [np.full(2, min_count), np.full(2, sizes.sum())]
    for targets in scale * np.array([[-1.0, 2.0], [2.0, -1.5]]):
        model = estimator.fit(groups, targets[groups], **params)
        tolerance = compute_round_tolerance(params["n_estimators"], targets)
        expectations = []
        for base_score in list_base_scores(estimator, params["init"], "start", model.y.mean()):
            bounds = [compute_residuals(targets - base_score, n, params) for n in count_bounds]
            scores, radii = targets - np.mean(bounds, axis=0), np.ptp(bounds, axis=0) / 2
            expectations.append(Expectation(scores[groups], tolerance + radii[groups]))
        summary = (
            f"after {params['n_estimators']} rounds at learning_rate={params['learning_rate']:g}, "
            "the scores of two groups with constant targets are incorrect"
        )
        assert_predictions(model, expectations, summary)


def compute_log_odds(
    base_score: float, fractions: Array, sizes: Any, params: dict[str, Any], leaf_step: str
) -> tuple[Array, float]:
    """Return each group's final score and its tolerance. `fractions` are those of class 1.

    Near the optimum a split may gain too little, and later rounds stay about as near.
    """
    scores, optimum = np.full(2, base_score), np.log(fractions / (1 - fractions))
    tolerance = compute_round_tolerance(params["n_estimators"], optimum)
    for _ in range(params["n_estimators"]):
        probabilities = 1 / (1 + np.exp(-scores))
        sums, hessians = sizes * (fractions - probabilities), sizes * probabilities
        hessians = hessians * (1 - probabilities)
        for weights in (hessians, sizes):
            gain = (sums**2 / (weights + params["reg_lambda"])).sum()
            if gain - sums.sum() ** 2 / (weights.sum() + params["reg_lambda"]) < MIN_CERTAIN_GAIN:
                return optimum, tolerance + 2 * np.abs(optimum - scores).max()
        weights = sizes if leaf_step == "gradient_mean" else hessians
        scores = scores + params["learning_rate"] * sums / (weights + params["reg_lambda"])
    return scores, tolerance


@define_case("loss.binary-log-loss/evidence-two-groups", algorithms=BOOSTERS)
def test_log_odds_follow_recurrence(estimator: Estimator) -> None:
    """Scores or labels of two classes that ignore the targets or the parameters."""
    params = get_boosting_params(estimator, *TWO_GROUP_PARAMETERS)
    params["loss"] = "log_loss"
    skip_unless(estimator, estimator.supports_value("loss", "log_loss"), "loss='log_loss'")
    # A row's hessian is about 0.1 at the optimum.
    min_count = max(80, 4 * params["min_samples_leaf"], 16 * params["min_child_weight"])
    fraction = get_sample_fraction(params)
    size = compute_group_size(min_count, fraction, 4 * params["n_estimators"])
    sizes = 8 * math.ceil(size / 8) * np.array([1, 3])
    subgroups = make_group_indices(np.outer(sizes // 8, [7, 1]).ravel())
    groups = subgroups // 2
    has_recurrence = (
        fraction == 1
        and params["learning_rate"] <= 1
        and not any(params[name] for name in ("gamma", "reg_alpha", "max_delta_step"))
    )
    has_leaf_step = estimator.algorithm in CONVENTIONS["leaf_step"].algorithms
    leaf_steps = detect_candidate_options(estimator, "leaf_step") if has_leaf_step else ("",)
    may_iterate = estimator.algorithm in CONVENTIONS["newton_steps"].algorithms and (
        "several" in detect_candidate_options(estimator, "newton_steps")
    )
    assumption = "a leaf takes several Newton steps" if may_iterate else ""
    for labels in np.array([[1, 0, 0, 1], [0, 1, 1, 0]]):
        model = estimator.fit(groups, labels[subgroups], **params)
        if not has_recurrence:
            assert_predictions(
                model,
                [Expectation(labels[2 * groups])],
                "the predicted label is not that of 7 in 8 equal rows",
                method="labels",
                assumption="the declared parameters keep the scores near the base score",
            )
            continue
        prior, fractions = model.y.mean(), (7 * labels[::2] + labels[1::2]) / 8
        base_scores = list_base_scores(
            estimator, params["init"], "start_log_loss", math.log(prior / (1 - prior))
        )
        results = [
            compute_log_odds(base_score, fractions, sizes, params, leaf_step)
            for base_score, leaf_step in product(base_scores, leaf_steps)
        ]
        summary = f"after {params['n_estimators']} rounds of log loss on two groups, the "
        if model.has_output("raw"):
            expectations = [Expectation(scores[groups], error) for scores, error in results]
            assert_predictions(
                model,
                expectations,
                summary + "scores differ from the recurrence",
                assumption=assumption,
            )
        else:  # A tolerance of 1 accepts either label.
            expectations = [
                Expectation(1.0 * (scores > 0)[groups], 1.0 * (abs(scores) <= error)[groups])
                for scores, error in results
            ]
            summary += "labels differ from the recurrence"
            assert_predictions(model, expectations, summary, method="labels", assumption=assumption)


def make_grid(seed: int, min_count: int) -> Grid:
    rng = make_rng(seed)
    cells = np.array(list(product(range(6), range(5))), dtype=np.float64)
    targets = 64.0 * rng.randint(-400, 1000, len(cells))
    return Grid(cells, 1.0 * min_count * rng.randint(1, 5, len(cells)), targets)


@define_case(
    "boosting.rounds/evidence-final-scores", algorithms=BOOSTERS, clauses=["tree.best-split"]
)
def test_final_scores_match_independent_training(estimator: Estimator) -> None:
    """An incorrect split or leaf in any round, even if `n_estimators` is fixed."""
    params = get_boosting_params(estimator)
    skip_unless(estimator, params["learning_rate"] <= 2, "learning_rate <= 2")
    skip_unless(estimator, (params["max_bins"] or math.inf) >= 32, "max_bins >= 32")
    min_count = math.ceil(max(params["min_samples_leaf"], 1.01 * params["min_child_weight"]))
    skip_unless(estimator, min_count <= 50, "min_samples_leaf <= 50")
    is_symmetric = estimator.traits.has_symmetric_trees
    for seed in range(4):  # Use the first grid that has no near-tie, or else the last.
        grid = make_grid(seed, min_count)
        mean = float(np.average(grid.targets, weights=grid.counts))
        results = [
            compute_boosted_scores(grid, base_score, params, is_symmetric)
            for base_score in list_base_scores(estimator, params["init"], "start", mean)
        ]
        if max(result.tolerance for result in results) < 0.01 * grid.targets.std():
            break
    cell_indices = make_group_indices(grid.counts.astype(int))
    model = estimator.fit(grid.cells[cell_indices], grid.targets[cell_indices], **params)
    has_newton_gain = not params["reg_lambda"] or (
        not is_symmetric
        and set(detect_candidate_options(estimator, "split_score")) <= {"newton", "variance"}
    )
    assert_predictions(
        model,
        [Expectation(np.take(values, cell_indices), tolerance) for values, tolerance in results],
        f"after {params['n_estimators']} rounds, the scores differ from least-squares boosting",
        assumption="" if has_newton_gain else "the split score is not G^2 / (H + reg_lambda)",
    )
