"""An engine gives the scores that each library gave for the files of the corpus."""

from typing import Any

import numpy as np
import pytest

from boostcheck.assertions.scoring import EngineRun
from boostcheck.contract.algorithms import ENGINE
from boostcheck.contract.cases import define_case_param
from boostcheck.implementation.estimator import Estimator
from boostcheck.scoring.corpus import CorpusModel, load_corpus
from boostcheck.scoring.probing_rows import RowGroup
from boostref.dialects.float32 import FLOAT32_MAX

CORPUS = load_corpus()
EDGE_MODELS = [model for model in CORPUS.values() if RowGroup.ADJACENT in model.stored_groups]
NUMERIC_BATCH_MODELS = ("lightgbm-missing", "xgboost-regression", "catboost-nan-max")
CATEGORY_BATCH_MODELS = ("lightgbm-categories", "xgboost-categories", "catboost-one-hot")


def define_corpus_case(model: CorpusModel, suffix: str, description: str, **options: Any) -> Any:
    return define_case_param(
        f"{model.clauses[0]}/{model.name}{suffix}",
        model,
        algorithms=ENGINE,
        clauses=model.clauses,
        description=description,
        **options,
    )


def define_batch_case(name: str, suffix: str, *groups: RowGroup) -> Any:
    return define_case_param(
        f"scoring.batch/{name}{suffix}",
        (CORPUS[name], groups),
        algorithms=ENGINE,
        description="The code for one row, or for a large batch, routes a row differently.",
    )


@pytest.mark.parametrize(
    "model", [define_corpus_case(model, "", model.description) for model in CORPUS.values()]
)
def test_ordinary_and_boundary_rows(estimator: Estimator, model: CorpusModel) -> None:
    run = EngineRun(estimator, model)
    run.assert_scores(run.get_rows(RowGroup.ORDINARY, RowGroup.BOUNDARY))


@pytest.mark.parametrize(
    "model",
    [
        define_corpus_case(
            model, "-adjacent-floats", "A threshold or a value is rounded to another precision."
        )
        for model in EDGE_MODELS
    ],
)
def test_adjacent_floats(estimator: Estimator, model: CorpusModel) -> None:
    run = EngineRun(estimator, model)
    run.assert_scores(run.get_rows(RowGroup.ORDINARY, RowGroup.ADJACENT))


@pytest.mark.parametrize(
    "model",
    [
        define_corpus_case(
            model,
            "-extreme-values",
            "An infinity, or a negative, fractional or huge category id, is misrouted.",
            allows_rejection=True,
        )
        for model in EDGE_MODELS
    ],
)
def test_extreme_values(estimator: Estimator, model: CorpusModel) -> None:
    run = EngineRun(estimator, model)
    recorded = run.get_rows(RowGroup.ORDINARY, RowGroup.EXTREME)
    # An engine that rejects infinities is still checked on the other rows.
    run.assert_scores(recorded.select_rows(~(np.abs(recorded.rows) > FLOAT32_MAX).any(axis=1)))
    run.assert_scores(recorded)


@pytest.mark.parametrize(
    "batch",
    [
        *(
            define_batch_case(name, "", RowGroup.ORDINARY, RowGroup.BOUNDARY)
            for name in NUMERIC_BATCH_MODELS + CATEGORY_BATCH_MODELS
        ),
        *(
            define_batch_case(name, "-adjacent-floats", RowGroup.ADJACENT)
            for name in NUMERIC_BATCH_MODELS
        ),
    ],
)
def test_batch_invariance(
    estimator: Estimator, batch: tuple[CorpusModel, tuple[RowGroup, ...]]
) -> None:
    model, groups = batch
    run = EngineRun(estimator, model)
    run.assert_batch_invariance(run.get_rows(*groups))
