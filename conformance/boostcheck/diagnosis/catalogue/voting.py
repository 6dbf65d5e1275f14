"""Mutants of voting, averaging, stacking and blending."""

import statistics

from boostcheck.diagnosis.mutant import make_mutant
from boostcheck.diagnosis.patching import make_patch
from boostref.algorithms.ensembles.aggregation import (
    average,
    average_outputs,
    find_majority_index,
    find_plurality_index,
    read_estimator_weights,
    soft_vote,
)
from boostref.algorithms.ensembles.stacking import blending, fit_final_estimator, stacking
from boostref.algorithms.ensembles.voting import predict_outputs, voting

VOTING = ("voting",)
STACKING = ("stacking",)
BLENDING = ("blending",)

MUTANTS = (
    make_mutant(
        "voting.average",
        "predictions are aggregated by their median",
        (*VOTING, "average"),
        make_patch(
            average,
            "compute_weighted_mean(predictions, estimator_weights)",
            "statistics.median(predictions)",
            statistics,
        ),
        make_patch(
            average_outputs,
            "compute_weighted_mean(values, estimator_weights)",
            "statistics.median(values)",
            statistics,
        ),
    ),
    make_mutant(
        "voting.weighted-average",
        "the weighted sum is divided by the number of base estimators",
        (*VOTING, "average"),
        make_patch(
            read_estimator_weights, "= math.fsum(estimator_weights)", "= len(estimator_weights)"
        ),
        make_patch(
            average,
            "compute_weighted_mean(predictions, estimator_weights)",
            "math.fsum(a * b for a, b in zip(predictions, estimator_weights))",
        ),
        make_patch(
            average_outputs,
            "compute_weighted_mean(values, estimator_weights)",
            "math.fsum(a * b for a, b in zip(values, estimator_weights))",
        ),
    ),
    make_mutant(
        "voting.weighted-vote",
        "the base estimators' weights are ignored",
        (*VOTING, "plurality_vote", "majority_vote"),
        make_patch(read_estimator_weights, "read_weights(weights,", "read_weights(None,"),
    ),
    make_mutant(
        "voting.plurality",
        "without a majority, any label that has a vote may win",
        (*VOTING, "plurality_vote"),
        make_patch(
            find_plurality_index,
            "= max(fractions)",
            "= max(fractions) if max(fractions) >= 0.5 else 1e-9",
        ),
    ),
    make_mutant(
        "voting.tie-break",
        "a tie-break always selects the first label",
        (*VOTING, "plurality_vote"),
        make_patch(find_plurality_index, "rng.draw_index(len(tied_indices))", "0"),
    ),
    make_mutant(
        "voting.majority",
        "exactly half counts as a majority",
        (*VOTING, "majority_vote"),
        make_patch(
            find_majority_index, "is_greater(fraction, 0.5)", "not is_greater(0.5, fraction)"
        ),
    ),
    make_mutant(
        "voting.soft",
        "a soft vote counts the base estimators' labels",
        (*VOTING, "soft_vote"),
        make_patch(predict_outputs, 'voting == "soft"', "False"),
        make_patch(
            soft_vote,
            "average_outputs(outputs,",
            "average_outputs([[float(p == max(row)) for p in row] for row in outputs],",
        ),
    ),
    make_mutant(
        "voting.members",
        "a voting ensemble's learners do not receive sample_weight",
        VOTING,
        make_patch(voting, "X, y, sample_weight, task", "X, y, None, task"),
    ),
    make_mutant(
        "stacking.out-of-fold",
        "the final learner is trained on in-sample predictions",
        STACKING,
        make_patch(stacking, "excluded_rows=fold", "excluded_rows=[]"),
    ),
    make_mutant(
        "stacking.out-of-fold",
        "base estimators are fitted to their fold, not to the other rows",
        STACKING,
        make_patch(stacking, "excluded_rows=fold", "excluded_rows=set(dataset.rows) - set(fold)"),
    ),
    make_mutant(
        "stacking.prediction",
        "the last fold's base estimators predict new rows",
        STACKING,
        make_patch(
            stacking, "fit_base_estimators(learners, dataset, excluded_rows=[])", "estimators"
        ),
    ),
    make_mutant(
        "stacking.final",
        "second-level features stay in fold order, misaligned with their targets",
        STACKING,
        make_patch(
            stacking,
            "final_learner, features,",
            "final_learner, dict(zip(dataset.rows, features.values())),",
        ),
    ),
    make_mutant(
        "stacking.final",
        "the final learner does not receive sample_weight",
        STACKING + BLENDING,
        make_patch(fit_final_estimator, "table=table,", "table=table, weights=[1.0] * len(table),"),
    ),
    make_mutant(
        "blending.held-out",
        "blending's base estimators are fitted to the held-out rows too",
        BLENDING,
        make_patch(blending, "excluded_rows=holdout_rows", "excluded_rows=[]"),
    ),
    make_mutant(
        "blending.held-out",
        "validation_fraction is the fraction of training rows",
        BLENDING,
        make_patch(blending, "dataset, validation_fraction", "dataset, 1 - validation_fraction"),
    ),
)
