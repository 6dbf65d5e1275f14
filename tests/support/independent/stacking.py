"""Stacking and blending."""

import numpy as np


def fit_stacking(options, X, y, *, task, learners, final_learner, cv, folds, sample_weight):
    if folds is None:
        cv = 3 if options.fault == "cv_ignored" else cv
        folds = np.random.default_rng(0).permutation(len(y)) % cv
    fold_count = cv - (options.fault == "last_fold_omitted")
    partitions = [np.flatnonzero(np.array(folds) == fold) for fold in range(fold_count)]
    refit = task == "classification" or not options.averages_fold_estimators
    return fit_two_level_ensemble(
        options, X, y, partitions, learners, final_learner, sample_weight, refit
    )


def fit_blending(options, X, y, *, task, learners, final_learner, validation_fraction, holdout):
    if options.fault == "validation_fraction_inverted":
        validation_fraction = 1 - validation_fraction
    if holdout is None:
        row_count = int(validation_fraction * len(y))
        holdout = np.sort(np.random.default_rng(0).permutation(len(y))[:row_count])
    refit = options.refits_after_blending
    return fit_two_level_ensemble(
        options, X, y, [np.array(holdout)], learners, final_learner, None, refit
    )


def fit_two_level_ensemble(
    options, X, y, partitions, learners, final_learner, sample_weight, refit
):
    """Fit `final_learner` to the predictions for each partition, held out in turn."""
    fault, all_rows = options.fault, np.arange(len(y))
    weights = np.ones(len(y)) if sample_weight is None else sample_weight

    def fit_base_estimators(rows):
        row_weights = None if fault == "base_estimators_unweighted" else weights[rows]
        estimators = [learner(X[rows], y[rows], sample_weight=row_weights) for learner in learners]
        return lambda table: np.column_stack([estimator(table) for estimator in estimators])

    def select_training_rows(held_out_rows):
        if fault == "in_sample_predictions":
            return all_rows
        if fault == "fitted_to_held_out_rows":
            return held_out_rows
        return np.setdiff1d(all_rows, held_out_rows)

    models = [fit_base_estimators(select_training_rows(rows)) for rows in partitions]
    features = np.vstack([model(X[rows]) for model, rows in zip(models, partitions)])
    rows = np.concatenate(partitions)
    if fault == "features_in_fold_order":
        rows = np.sort(rows)
    final_weights = None if fault == "final_estimator_unweighted" else weights[rows]
    final_estimator = final_learner(features, y[rows], final_weights)
    if fault == "last_fold_predicts":
        models = models[-1:]
    elif refit:
        models = [fit_base_estimators(all_rows)]
    return lambda table: final_estimator(np.mean([model(table) for model in models], axis=0))
