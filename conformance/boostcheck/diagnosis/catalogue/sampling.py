"""Mutants of row sampling, and of the random seed."""

import secrets

from boostcheck.contract.algorithms import BOOSTERS, HISTOGRAM
from boostcheck.diagnosis.catalogue.loop_patches import patch_loops
from boostcheck.diagnosis.mutant import make_mutant
from boostcheck.diagnosis.patching import make_patch
from boostref import gradient_boosting, histogram_boosting, newton_boosting, ordered_boosting
from boostref.core.random import Generator
from boostref.core.types import RowIndices, Scores


def restore_unsampled_scores(scores: Scores, previous_scores: Scores, rows: RowIndices) -> Scores:
    """Return `scores` for the sampled `rows`, and `previous_scores` for all other rows."""
    sampled_rows = set(rows)
    return [
        [current[row] if row in sampled_rows else previous[row] for row in range(len(current))]
        for current, previous in zip(scores, previous_scores)
    ]


MUTANTS = (
    make_mutant(
        "boosting.subsample",
        "subsample is ignored",
        BOOSTERS,
        make_patch(Generator.sample_fraction, "fraction == 1", "True"),
    ),
    make_mutant(
        "boosting.subsample",
        "subsample selects the first rows, not a random sample",
        BOOSTERS,
        make_patch(Generator.draw_sample, "self.draw_index(len(pool) - index)", "0"),
    ),
    make_mutant(
        "boosting.subsample",
        "every round samples the same rows",
        BOOSTERS,
        make_patch(
            Generator.sample_fraction,
            "self.draw_sample(",
            'Generator(vars(self).setdefault("initial_state", self.state)).draw_sample(',
        ),
    ),
    make_mutant(
        "boosting.subsample",
        "subsample is the fraction of rows excluded, not included",
        BOOSTERS,
        make_patch(
            Generator.sample_fraction, "len(indices), fraction)", "len(indices), 1 - fraction)"
        ),
    ),
    make_mutant(
        "boosting.subsample",
        "only the scores of the sampled rows are updated",
        BOOSTERS,
        *patch_loops(
            "scores = add_tree_predictions(",
            "previous_scores, scores = scores, add_tree_predictions(",
        ),
        *patch_loops(
            "history.record_round(",
            "scores = restore_unsampled_scores(scores, previous_scores, sample.rows)\n"
            "history.record_round(",
            restore_unsampled_scores,
            loops=(gradient_boosting, newton_boosting),
        ),
        *patch_loops(
            "history.record_round(",
            "scores = restore_unsampled_scores(scores, previous_scores, rows)\n"
            "history.record_round(",
            restore_unsampled_scores,
            loops=(histogram_boosting, ordered_boosting),
        ),
    ),
    make_mutant(
        "boosting.subsample",
        "rows are sampled with replacement",
        HISTOGRAM,
        make_patch(
            Generator.draw_sample,
            "return pool[:count]",
            "return [items[self.draw_index(len(items))] for _ in range(count)]",
        ),
    ),
    make_mutant(
        "boosting.seed",
        "random_state is ignored, and every run differs",
        BOOSTERS,
        make_patch(Generator.__init__, "seed % MODULUS", "secrets.randbits(64)", secrets),
    ),
    make_mutant(
        "boosting.seed",
        "a random_state of 0 is treated as no seed",
        BOOSTERS,
        make_patch(
            Generator.__init__, "seed % MODULUS", "seed % MODULUS or secrets.randbits(64)", secrets
        ),
    ),
    make_mutant(
        "boosting.subsample",
        "subsample never selects the last row",
        BOOSTERS,
        make_patch(
            Generator.draw_sample,
            "list(items)",
            "list(items[:-1] if count < len(items) else items)",
        ),
    ),
)
