"""Measure the referee's false positives on random combinations of parameters and data traits.

python -m tests.conformance.referee.combinations 300 reference xgboost lightgbm catboost sklearn
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from boostcheck.contract import get_parameters
from boostcheck.contract.algorithms import REGULARIZED, TREES
from boostcheck.datasets.generator import generate_problem, make_rng
from boostcheck.errors import InputRejectedError, Unsupported
from boostcheck.implementation.connection import Implementation
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.referee import audit_fitted_model, get_data_limits
from tests.conformance.referee.detection_rate import KNOWN_EXEMPTIONS

# Each group is drawn with probability 0.3, if the adapter supports its values.
PARAMETER_GROUPS = [
    [{"subsample": 0.5}, {"subsample": 0.75}, {"top_rate": 0.25, "other_rate": 0.4}],
    [{"loss": "log_loss"}, {"task": "classification"}],
    [{"loss": "log_loss"}, {"loss": "absolute_error"}, {"loss": "huber"}, {"loss": "quantile"}],
    [{"n_iter_no_change": 1, "n_estimators": 5}, {"n_iter_no_change": 2, "n_estimators": 6}],
    [{"categorical": (0,)}, {"categorical": (0, 2)}],
    [{"categorical": (1,)}],
    [{"max_one_hot": 4}],
    [{"colsample_bytree": 0.7}, {"max_features": 2}],
    [{"colsample_bylevel": 0.5}, {"max_features": 1}],
    [{"colsample_bynode": 0.5}],
    [{"max_bins": 3}, {"max_bins": 5}],
    [{"split_search": "per_tree"}, {"split_search": "per_node"}],
    [{"mode": "ordered"}, {"mode": "prefix"}],
    [{"shuffle": False}],
    [{"shuffle": False}, {"bagging_temperature": 1.0}, {"random_strength": 1.0}],
    [{"split_score": "cosine"}],
    [{"reg_lambda": 1.5}],
    [{"reg_alpha": 0.25}, {"gamma": 0.125}, {"max_delta_step": 1.5}],
    [{"min_samples_leaf": 2}, {"min_child_weight": 0.4}, {"max_leaf_nodes": 3}],
    [{"init": "zero"}, {"bootstrap": False}],
]


def draw_params(estimator, rng):
    params = {"random_state": int(rng.randint(100))}
    for group in PARAMETER_GROUPS:
        values, is_drawn = group[rng.randint(len(group))], rng.uniform() < 0.3
        if is_drawn and all(estimator.supports_value(*item) for item in values.items()):
            params |= values
    if estimator.algorithm == "newton_boosting" and "max_bins" in params:
        params.setdefault("split_search", "per_tree")
    parameters = get_parameters(estimator.algorithm)
    return {name: value for name, value in params.items() if name in parameters}


def generate_combination(estimator, seed):
    """Return a problem within the referee's data limits, or raise Unsupported."""
    rng = make_rng(seed)
    params = draw_params(estimator, rng)
    limits = get_data_limits(estimator, params)
    is_classification = params.get("loss") == "log_loss" or "task" in params
    accepts_missing = estimator.algorithm in REGULARIZED and "refused" not in (
        detect_candidate_options(estimator, "missing")
    )
    row_count = min(24, limits.max_rows or 24)
    problem = generate_problem(
        seed,
        row_count=row_count + 6,
        level_count=min(12, limits.max_distinct_values or 12),
        class_count=min(rng.randint(2, 4), limits.max_classes or 3) * is_classification,
        with_ties=rng.uniform() < 0.2,
        weighted=rng.uniform() < 0.5 and estimator.supports_value("sample_weight", np.ones(1)),
        missing_fraction=0.15 * (rng.uniform() < 0.4) * accepts_missing,
    )
    for feature in params.get("categorical", ()):
        codes = rng.randint(min(5, limits.max_categories or 5), size=len(problem.X))
        has_missing = np.isnan(problem.X[:, feature]).any()
        problem.X[:, feature] = np.where(has_missing & (codes == 0), np.nan, 3 * codes)
    validation = problem.select_rows(np.arange(row_count, row_count + 6))
    problem = problem.select_rows(np.arange(row_count))
    if is_classification:
        problem = replace(problem, y=np.unique(problem.y, return_inverse=True)[1] * 1.0)
    if "n_iter_no_change" in params:
        params |= {
            "X_val": validation.X,
            "y_val": rng.permutation(problem.y)[:6] if seed % 2 else problem.y[:6],
            "sample_weight_val": validation.required_params.get("sample_weight"),
        }
    if limits.max_rounds:
        params["n_estimators"] = limits.max_rounds
    return problem.with_required_params(**params).with_preferred_params(
        max_depth=min(rng.randint(2, 4), limits.max_depth or 3), alpha=0.75
    )


def iterate_outcomes(implementation, seeds, library=""):
    """Yield each fit's seed and problem, and its AuditResult or the error that ends the audit."""
    names = (*TREES, "random_forest")
    algorithms = [name for name in names if name in implementation.capabilities]
    for seed in seeds:
        estimator = create_probed_estimator(implementation, algorithms[seed % len(algorithms)])
        exemptions = KNOWN_EXEMPTIONS.get((library, estimator.algorithm), ())
        try:
            model = generate_combination(estimator, seed).fit_estimator(estimator)
        except (Unsupported, InputRejectedError):
            continue
        for use_trees in (True, False):
            try:
                outcome = audit_fitted_model(model, exemptions=exemptions, use_trees=use_trees)
            except Unsupported as error:
                outcome = error
            yield seed, model, outcome
            if exemptions and use_trees and outcome and not is_correct_without_exemptions(model):
                break  # Exemptions need exported trees.
        implementation.release_models()


def is_correct_without_exemptions(model):
    try:
        return bool(audit_fitted_model(model))
    except Unsupported:
        return False


def main(fit_count, *libraries):
    for library in libraries:
        counts = Counter()
        with Implementation.from_adapter(f"boostcheck.adapters.{library}") as implementation:
            for seed, _, outcome in iterate_outcomes(
                implementation, range(int(fit_count)), library
            ):
                is_unsupported = isinstance(outcome, Unsupported)
                kind = "unsupported" if is_unsupported else "passed" if outcome else "failed"
                counts[kind] += 1
                if kind != "passed":
                    print(f"{library}, seed {seed}: {outcome}")
        print(library, dict(counts))


if __name__ == "__main__":
    main(*sys.argv[1:])
