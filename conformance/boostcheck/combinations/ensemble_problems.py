"""Build the problem of a combination for a function that the referee does not replay."""

from dataclasses import replace

import numpy as np

from boostcheck.combinations.factors import Scales
from boostcheck.combinations.problems import compute_params, get_data_traits
from boostcheck.combinations.space import Combination
from boostcheck.datasets.generator import assign_classes, generate_problem, make_rng
from boostcheck.datasets.problems import TrainingProblem
from boostcheck.implementation.estimator import Estimator

ROW_COUNT = 48
ESTIMATOR_COUNT = 4
OUT_OF_BAG_ESTIMATOR_COUNT = 20
"""With drawn samples. Some row is then in every sample with a probability of about 0.005."""


def build_ensemble_problem(
    estimator: Estimator, combination: Combination, seed: int
) -> TrainingProblem:
    """Trees get binary features, on which no convention about thresholds has an effect."""
    traits, rng = get_data_traits(combination), make_rng(seed + 1)
    has_trees = "tree-size" in combination
    problem = generate_problem(
        seed,
        row_count=ROW_COUNT,
        level_count=2 if has_trees else 64,
        class_count=0,
        weighted=traits.is_weighted,
    )
    if traits.class_count:
        problem = assign_classes(problem, traits.class_count)
    if "max_features" in combination and combination["max_features"].params:
        # Every sample of all columns but one then has a copy of the best column.
        problem = replace(problem, X=np.tile(problem.X, 2))
    if "vote" in combination and traits.class_count:
        noise = rng.randint(traits.class_count, size=problem.X.shape)
        votes = np.where(rng.uniform(size=noise.shape) < 0.4, problem.y[:, None], noise)
        problem = replace(problem, X=np.column_stack([votes, np.arange(ROW_COUNT)]))
    scales = Scales(ROW_COUNT, problem.X.shape[1], depth=2)
    params = compute_params(estimator, combination, scales)
    has_drawn_oob = params.get("oob_score") and not traits.has_samples
    count = OUT_OF_BAG_ESTIMATOR_COUNT if has_drawn_oob else ESTIMATOR_COUNT
    params.setdefault("n_estimators", estimator.get_nearest_value("n_estimators", count))
    row_indices = rng.permutation(ROW_COUNT)
    arrays = {}
    if traits.has_samples:
        # Each row is omitted from one of the first samples, so that it is out of bag.
        arrays["samples"] = [
            rng.choice(np.flatnonzero((row_indices + index) % ESTIMATOR_COUNT), ROW_COUNT).tolist()
            for index in range(params["n_estimators"])
        ]
    if "cv" in params:
        arrays["folds"] = (row_indices % params["cv"]).tolist()
    if "validation_fraction" in params:
        arrays["holdout"] = row_indices[: round(params["validation_fraction"] * ROW_COUNT)].tolist()
    return problem.with_required_params(**arrays).with_preferred_params(**params, random_state=seed)
