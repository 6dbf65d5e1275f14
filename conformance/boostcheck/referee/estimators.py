"""Verify a model of the implementation under test, from its trees or from its predictions."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from boostcheck.contract import Array
from boostcheck.contract.algorithms import get_traits
from boostcheck.contract.conventions import CONVENTIONS
from boostcheck.contract.tolerances import compute_absolute_tolerance
from boostcheck.errors import Unsupported
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.evidence import record_evidence
from boostcheck.implementation.failures import MismatchError, TreeLocation
from boostcheck.probing.conventions import detect_candidate_options, detect_convention
from boostcheck.probing.precision import compute_score_tolerance
from boostcheck.referee import validation
from boostcheck.referee.config import VerifierConfig, list_candidate_configs
from boostcheck.referee.exports import verify_exported_scores, verify_tree_shapes
from boostcheck.referee.models import read_training_data, replay_trees
from boostcheck.referee.predictions import (
    infer_base_scores,
    predict_scores,
    predict_stages,
    refit_model,
    skip_if_fits_differ,
)
from boostcheck.referee.proposals import ThresholdQuery
from boostcheck.referee.record import TrainingRecord
from boostcheck.referee.replay import replay_training
from boostcheck.referee.sample_size import detect_fixed_sample_size
from boostcheck.referee.violations import AuditResult, Violation
from boostref.core.dataset import Dataset


def verify_model(model: FittedModel, *, exemptions: Iterable[str] = ()) -> FittedModel:
    """Return `model`, or raise MismatchError if it violates a clause."""
    result = audit_fitted_model(model, exemptions=exemptions)
    if result.finding:
        raise convert_to_mismatch_error(result.finding, model)
    if not result.leaf_count:
        model.estimator.raise_unsupported_error(
            "the specification does not determine round 1 on this data set"
        )
    if model.has_output("raw") or not model.traits.is_stump_vote:  # A guess may match labels.
        scores = predict_scores(model, model.X)
        record_evidence(model, scores, compute_absolute_tolerance("float32", model.y, scores))
    return model


def audit_fitted_model(
    model: FittedModel, *, exemptions: Iterable[str] = (), use_trees: bool = True
) -> AuditResult:
    """Audit a model under its implementation's conventions, using its trees if it exports them."""
    configs = list_model_configs(model, exemptions)
    if configs[0].params["subsample"] < 1 and detect_fixed_sample_size(
        model.estimator, _audit_with_fixed_sample_size
    ):
        configs = [replace(config, has_fixed_sample_size=True) for config in configs]
    if model.params.get("X_val") is None:
        return _replay_model(model, configs, use_trees, model.X[:0])[0]
    rows = validation.make_query_rows(model)
    full_model = refit_model(model, **validation.NO_VALIDATION)
    result, stages = _replay_model(full_model, configs, use_trees, rows)
    if result.finding:
        return result
    return replace(result, finding=validation.verify_kept_rounds(model, rows, stages, configs))


def _audit_with_fixed_sample_size(model: FittedModel) -> AuditResult:
    configs = [replace(config, has_fixed_sample_size=True) for config in list_model_configs(model)]
    return _replay_model(model, configs, True, model.X[:0])[0]


def _replay_model(
    model: FittedModel, configs: list[VerifierConfig], use_trees: bool, query_rows: Array
) -> tuple[AuditResult, Array]:
    """Also return the scores of `query_rows` at each stage, unless there is a violation."""
    algorithm, params = configs[0].algorithm, model.params
    dataset = read_training_data(algorithm, model.X, model.y, params)
    is_exportable = algorithm == model.call.function and not model.traits.is_stump_vote
    uses_statistics = configs[0].list_statistic_features(
        model.X, np.array(dataset.get_training_rows())
    )
    trees = _export_trees(model) if use_trees and is_exportable and not uses_statistics else None
    if trees is None:
        return _replay_predictions(model, dataset, configs, query_rows)
    violation = verify_tree_shapes(trees, algorithm, dataset) or verify_exported_scores(
        trees, model.X, predict_scores(model, model.X), configs[0].precision
    )
    result = AuditResult(violation) if violation else replay_trees(trees, dataset, params, configs)
    if result.finding or not len(query_rows):
        return result, query_rows
    base_scores = np.tile(trees["start"], (len(query_rows), 1))
    return result, np.array([base_scores, *predict_stages(model, query_rows)])


def _replay_predictions(
    model: FittedModel, dataset: Dataset, configs: list[VerifierConfig], query_rows: Array
) -> tuple[AuditResult, Array]:
    config, row_count = configs[0], len(model.X)
    has_shared_thresholds = config.params["split_search"] != "per_node"
    binned_features = config.list_binned_features(model.X) if has_shared_thresholds else []
    query = ThresholdQuery(model.X, binned_features)
    stages = np.array(predict_stages(model, np.concatenate([model.X, query_rows, query.rows])))
    base_scores = np.zeros_like(stages[:1])
    if not model.traits.is_stump_vote:
        base_scores += infer_base_scores(model, stages[0, :row_count], dataset, configs)[0]
    training_stages, query_stages, threshold_stages = np.split(
        np.concatenate([base_scores, stages]), [row_count, row_count + len(query_rows)], axis=1
    )
    labels_only = model.traits.is_stump_vote and not model.has_output("raw")
    record = TrainingRecord(list(training_stages), None, labels_only)
    if binned_features:
        tolerance = compute_score_tolerance(model, stages)
        thresholds = [
            [query.find_thresholds(values, tolerance) for values in contributions.T]
            for contributions in np.diff(threshold_stages, axis=0)
        ]
        record = replace(record, thresholds=thresholds)
    result = replay_training(record, dataset, configs)
    if result.finding and not get_traits(config.algorithm).is_single_tree:
        skip_if_fits_differ(model, config)
    return result, query_stages


def _export_trees(model: FittedModel) -> dict[str, Any] | None:
    """Return None if the model exports no trees, or none for its kind of features."""
    try:
        return model.export_trees()
    except Unsupported:
        return None


def list_model_configs(model: FittedModel, exemptions: Iterable[str] = ()) -> list[VerifierConfig]:
    get_options = partial(_detect_options, model.estimator)
    arguments = model.call.function, model.params, model.X, model.y
    return list_candidate_configs(*arguments, get_options, frozenset(exemptions))


def convert_to_mismatch_error(violation: Violation, model: FittedModel) -> MismatchError:
    tree, node_index = violation.verified_tree or (None, None)
    location = TreeLocation(
        violation.round, violation.output, tree, node_index, violation.expected_node
    )
    return MismatchError(
        violation.summary,
        model=model,
        lines=violation.lines,
        clause=violation.clause,
        actual_trees=_export_trees(model),
        location=location if violation.round else None,
    )


def _detect_options(estimator: Estimator, name: str) -> tuple[str, ...]:
    if name == "precision":
        return (detect_convention(estimator, name),)
    if estimator.algorithm not in CONVENTIONS[name].algorithms:
        return ()
    return detect_candidate_options(estimator, name) or tuple(CONVENTIONS[name].options)
