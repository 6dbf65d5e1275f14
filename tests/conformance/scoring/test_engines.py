"""The cases for inference engines: who receives them, the declarations, and the failure text."""

from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.cli import main
from boostcheck.contract.levels import Level, get_level
from boostcheck.diagnosis.registry import MUTANTS
from boostcheck.implementation.connection import Implementation
from boostcheck.runner.results import Verdict
from boostcheck.scoring.corpus import load_corpus
from boostcheck.scoring.probing_rows import RowGroup
from boostref.core.tree import Branch, ThresholdCondition
from fixtures.generators.models.catalogue import CATALOGUE
from tests.support.cases import assert_case_fails, assert_no_case_fails, run_case_by_id, run_cases
from tests.support.patched_reference import make_implementation

CORPUS = load_corpus()
REGRESSION_CASE = "scoring.lightgbm-comparison/lightgbm-regression"


def make_engine(import_model, **declarations):
    return Implementation.from_adapter(SimpleNamespace(import_model=import_model, **declarations))


def import_with_float32_input(path, *, format):
    model = boostref.import_model(path, format=format)
    return lambda rows: model.predict_raw(np.float32(rows).astype(float)).astype(np.float32)


def test_corpus_has_the_models_of_the_catalogue():
    expected = {entry.name: (entry.clauses, entry.description) for entry in CATALOGUE}
    assert {name: (model.clauses, model.description) for name, model in CORPUS.items()} == expected


@pytest.mark.parametrize("name", ["lightgbm-missing", "xgboost-regression", "catboost-regression"])
def test_rows_have_every_threshold_and_its_adjacent_floats(name):
    rows = CORPUS[name].get_rows(*RowGroup).rows
    for (tree,) in boostref.import_model(CORPUS[name].path).rounds:
        for node_id, node in zip(tree.node_ids, tree.nodes):
            if isinstance(node, Branch) and isinstance(node.condition, ThresholdCondition):
                threshold = tree.file_thresholds[node_id]
                expected = {threshold}
                for dtype in (np.float32, np.float64):
                    with np.errstate(over="ignore"):
                        expected.update(
                            np.nextafter(dtype(threshold), dtype([-np.inf, np.inf])).tolist()
                        )
                assert expected <= set(rows[:, node.condition.feature].tolist())


def test_reference_passes_with_evidence():
    results = list(run_cases(make_engine(boostref.import_model), "import_model"))
    assert {result.verdict for result in results} == {Verdict.PASS}
    assert any(result.is_evidence for result in results)


@pytest.mark.parametrize(
    ("mutant", "case_id", "message", "clause"),
    [
        (
            "zero is compared with the threshold where the missing type is Zero",
            "scoring.lightgbm-missing-zero/lightgbm-zero-as-missing",
            r"tree 0, node \d \(feature \d, threshold .*\): 0.0 must go",
            "scoring.lightgbm-missing-zero",
        ),
        (
            "a value within 1e-35 of zero is not read as zero",
            REGRESSION_CASE,
            r"threshold -1.0000000180025095e-35\): -1.0000000180025095e-35 must go right",
            "scoring.lightgbm-zero-band",
        ),
        (
            "a negative XGBoost category is read as a missing value",
            "scoring.xgboost-category-set/xgboost-categories-extreme-values",
            r"category ids \[.*\]\): -[\d.]+ must go left",
            "scoring.xgboost-category-id",
        ),
        (
            "a base_score that is a probability is added as a raw score",
            "scoring.xgboost-link/xgboost-logistic",
            "every row differs by the same amount",
            "scoring.xgboost-base-score",
        ),
        (
            "NaN goes right in a call with 256 rows or more",
            "scoring.batch/catboost-nan-max",
            r"(?s)call with 2100 rows.*tree \d, node \d+ .*nan must go left",
            "scoring.batch",
        ),
    ],
)
def test_failure_names_the_tree_node_and_clause(mutant, case_id, message, clause):
    implementation = make_implementation(MUTANTS[mutant].patches)
    assert assert_case_fails(implementation, "import_model", case_id, message).clause == clause


def test_float32_input_must_be_declared():
    engine = make_engine(import_with_float32_input)
    assert_case_fails(
        engine, "import_model", "scoring.lightgbm-layout/lightgbm-long", 'declare "precision'
    )
    conventions = {"import_model": {"feature_precision": "float32"}}
    engine = make_engine(import_with_float32_input, CONVENTIONS=conventions)
    assert_no_case_fails(engine, "import_model", "scoring.lightgbm-comparison/", min_pass_count=3)


def test_limited_formats_are_not_sent():
    engine = make_engine(
        boostref.import_model, LIMITED={"import_model": {"format": ["xgboost_json"]}}
    )
    assert run_case_by_id(engine, "import_model", REGRESSION_CASE).verdict is Verdict.UNSUPPORTED


def test_unrelated_helper_named_import_model_is_ignored():
    engine = make_engine(lambda name, device: None, gradient_boosting=lambda X, y: None)
    assert list(engine.capabilities) == ["gradient_boosting"]


def test_thresholds_are_core_and_adjacent_floats_are_edge_cases():
    assert get_level(REGRESSION_CASE) is Level.CORE
    assert get_level(f"{REGRESSION_CASE}-adjacent-floats") is Level.EDGE


def test_export_writes_the_corpus_and_can_be_repeated(tmp_path):
    assert [main(["export", str(tmp_path)]) for _ in range(2)] == [0, 0]
    for model in CORPUS.values():
        assert (tmp_path / "models" / model.path.name).read_bytes() == model.path.read_bytes()
        assert (tmp_path / "models" / f"{model.name}.scores.json").is_file()


@pytest.mark.slow
def test_engine_that_supports_no_file_is_inconclusive(tmp_path):
    path = tmp_path / "adapter.py"
    path.write_text("def import_model(path, *, format):\n    raise NotImplementedError\n")
    assert main(["run", str(path), "--in-process"]) == 2
