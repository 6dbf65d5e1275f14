"""An imported model prints, draws, saves and exports its trees as any booster does."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

import boostref
from boostcheck.scoring.corpus import load_corpus
from boostcheck.scoring.probing_rows import RowGroup
from boostcheck.trees.traversal import predict_raw_scores
from boostref.formats.catboost.features import hash_category

CORPUS = load_corpus()
SMALL_NAMES = [name for name in CORPUS if not name.endswith("-long")]


def import_corpus_model(name):
    return boostref.import_model(CORPUS[name].path)


@pytest.mark.parametrize("name", SMALL_NAMES)
def test_model_survives_saving_and_has_every_view(name):
    model, rows = import_corpus_model(name), CORPUS[name].get_rows(*RowGroup).rows
    loaded = boostref.from_json(boostref.to_json(model))
    assert loaded == model == pickle.loads(pickle.dumps(model))
    assert loaded.parameters == model.parameters != {}
    assert np.array_equal(loaded.predict(rows), model.predict(rows))
    assert np.array_equal(list(model.staged_predict_raw(rows))[-1], model.predict_raw(rows))
    tree_count = len(model.rounds) * len(model.base_scores)
    assert boostref.to_text(model).count("\nround ") == tree_count
    assert boostref.to_dot(model).count("subgraph") == tree_count
    assert model.importance(kind="count").shape == (rows.shape[1],)


@pytest.mark.parametrize(
    "name",
    [
        "lightgbm-regression",
        "lightgbm-categories",
        "xgboost-regression",
        "xgboost-categories",
        "xgboost-dart",
        "catboost-nan-max",
        "catboost-multiclass",
    ],
)
def test_exported_trees_give_the_library_scores_on_unrounded_rows(name):
    recorded = CORPUS[name].get_rows(RowGroup.ORDINARY, RowGroup.BOUNDARY, RowGroup.ADJACENT)
    scores = predict_raw_scores(import_corpus_model(name).export_trees(), recorded.rows)
    assert scores.reshape(len(scores), -1) == pytest.approx(recorded.raw_scores, abs=1e-6)


def test_text_names_outputs_and_the_zero_as_missing_feature():
    assert "round 2, output 1\n" in str(import_corpus_model("xgboost-vector-leaves"))
    assert "if zero_as_missing(x[0]) <= " in str(import_corpus_model("lightgbm-zero-as-missing"))


def test_stored_kind_is_unknown_to_release_0_1_0():
    """That release ignores unknown keys of a known kind, so the kind itself must be new."""
    assert (
        json.loads(boostref.to_json(import_corpus_model("lightgbm-poisson")))["kind"] == "imported"
    )


def test_changed_model_is_not_saved_as_its_source():
    model = import_corpus_model("lightgbm-regression")
    with pytest.raises(ValueError, match="changed after import_model"):
        boostref.to_json(replace(model, rounds=model.rounds[:1]))


def test_parameters_are_those_of_the_file():
    assert import_corpus_model("lightgbm-binary").parameters["sigmoid"] == "0.75"
    assert import_corpus_model("xgboost-parallel-trees").parameters["num_parallel_tree"] == "2"
    assert import_corpus_model("catboost-lossguide").parameters["flat_params"]["max_leaves"] == 5


@pytest.mark.parametrize("name", ["lightgbm-categories", "xgboost-dart", "catboost-one-hot"])
def test_crlf_and_byte_order_mark_change_nothing(name, tmp_path):
    path = tmp_path / "model"
    path.write_bytes(b"\xef\xbb\xbf" + CORPUS[name].path.read_bytes().replace(b"\n", b"\r\n"))
    expected = import_corpus_model(name)
    assert boostref.import_model(path) == expected
    assert boostref.import_model(str(path), format=CORPUS[name].format) == expected


def test_vector_leaves_without_leaf_weights_are_read_from_base_weights(tmp_path):
    stored = json.loads(CORPUS["xgboost-vector-leaves"].path.read_text(encoding="utf-8"))
    for tree in stored["learner"]["gradient_booster"]["model"]["trees"]:
        weights = tree.pop("leaf_weights")
        for node_id, left_id in enumerate(tree["left_children"]):
            if left_id == -1:
                start, tree["right_children"][node_id] = 2 * tree["right_children"][node_id], -1
                tree["base_weights"][2 * node_id : 2 * node_id + 2] = weights[start : start + 2]
    (tmp_path / "model.json").write_text(json.dumps(stored), encoding="utf-8")
    expected = import_corpus_model("xgboost-vector-leaves")
    assert boostref.import_model(tmp_path / "model.json") == expected


@pytest.mark.parametrize("value", [float("nan"), 0.5, None])
def test_catboost_category_must_be_a_string_or_an_integer(value):
    with pytest.raises(ValueError, match="X column 0 is categorical, so for CatBoost"):
        import_corpus_model("catboost-one-hot").predict([[value, 0.0, 1]])


def test_category_hash_is_the_one_that_catboost_wrote():
    assert [hash_category(text) for text in ("u", "vé", "35")] == [
        1981898051,
        310585111,
        1551952625,
    ]
