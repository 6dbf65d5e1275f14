"""A file that cannot be read is a ValueError that names the file and the location."""

import json
import pickle
import random
import re

import pytest

import boostref
from boostcheck.scoring.corpus import load_corpus
from boostcheck.scoring.probing_rows import RowGroup
from boostref.validation.limits import MAX_MODEL_FILE_BYTES

CORPUS = load_corpus()
FUZZED_NAMES = [
    *("lightgbm-categories", "lightgbm-zero-as-missing", "lightgbm-one-vs-all"),
    *("xgboost-categories", "xgboost-vector-leaves", "xgboost-release-2.1-dart"),
    *("catboost-combinations", "catboost-one-hot", "catboost-lossguide", "catboost-logloss"),
]
JSON_VALUES = [None, True, -1, 0, 1, 2, 2**31, 10**400, 0.5, 1e308, float("nan"), "", "1", [], {}]
JSON_VALUES += [[[]], [0], {"type": []}, "99999999999"]
TEXT_TOKENS = ["", "-1", "0", "1", "3", "-9", "4294967296", "9" * 5000, "nan", "inf", "1e999", "x"]


def read_corpus_text(name):
    return CORPUS[name].path.read_text(encoding="utf-8")


def assert_rejected(path, content, pattern, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(ValueError, match=f"^{re.escape(str(path))}: .*{pattern}"):
        boostref.import_model(path, **options)


@pytest.mark.parametrize(
    ("name", "old_pattern", "new_text", "message"),
    [
        ("lightgbm-regression", r"left_child=-?\d+", "left_child=0", r"tree 0: line 19: .*cycle"),
        ("lightgbm-regression", r"left_child=-?\d+", "left_child=9", "line 19: left_child: "),
        ("lightgbm-regression", r"num_leaves=5", "num_leaves=2000000000", "expected 2000000000"),
        ("lightgbm-regression", r"leaf_value=\S+", "leaf_value=nan", "leaf_value: .*finite"),
        ("lightgbm-regression", r"split_feature=\d", "split_feature=2", "from 0 to 1, not '2'"),
        ("lightgbm-regression", r"is_linear=0", "is_linear=1", "linear_tree"),
        ("lightgbm-regression", r"=regression", "=novel", "line 7: objective: 'novel' is not"),
        ("lightgbm-regression", r"version=v4", "version=v5", "line 2: version: 'v5'"),
        ("lightgbm-regression", r"(?s)Tree=2.*(?=end of trees)", "", "tree_sizes: expected 2"),
        ("lightgbm-regression", r"null", "__import__('os')", r"line \d+: not valid JSON"),
        ("xgboost-regression", r'"left_children":\[1', '"left_children":[0', "tree 0: .*cycle"),
        ("xgboost-regression", r'"gbtree"', '"gblinear"', "not 'gblinear'"),
        ("xgboost-regression", r"reg:squarederror", "reg:novel", "objective: 'reg:novel' is not"),
        ("xgboost-regression", r'"num_class":"0"', '"num_class":"999999999"', "num_class: "),
        ("xgboost-logistic", r'"base_score":"[^"]*"', '"base_score":"[2E0]"', "base_score: "),
        ("xgboost-vector-leaves", "squarederror", "expectileerror", "more than one expectile"),
        ("catboost-regression", r'"split_index":\d+', '"split_index":99', "tree 0: splits: item 0"),
        ("catboost-regression", r'"float_features"', '"text_features"', "'text_features' is not"),
        ("catboost-counters", r'(?<="ctr_type":)"\w+"', '"FeatureFreq"', "not 'FeatureFreq'"),
        ("catboost-multiclass", r'"classes_count":0', '"classes_count":5', "classes_count"),
    ],
)
def test_edited_file_is_rejected(name, old_pattern, new_text, message, tmp_path):
    text, count = re.subn(old_pattern, new_text, read_corpus_text(name))
    assert count > 0
    assert_rejected(tmp_path / "model", text, message)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", 'line 1: expected "tree" or a JSON object'),
        (pickle.dumps(print), "a pickle"),
        (b"{L\x00\x00", "UBJSON"),
        (b"CBM1\x00", 'format="json"'),
        ("tree\n".encode("utf-16"), "UTF-16"),
        (b"tree\n\xff", "byte 5"),
        (b"[" * 200_000, "nesting depth"),
        (b'{"tree_info": []}', "dump_model"),
        (b'{"format": "boostref-model"}', "boostref.load"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_kind_of_file_is_named(content, message, tmp_path):
    assert_rejected(tmp_path / "model", content, message)


def test_file_of_another_format_is_rejected(tmp_path):
    text = read_corpus_text("xgboost-dart")
    assert_rejected(tmp_path / "model", text, 'expected "tree"', format="lightgbm_text")
    assert_rejected(tmp_path / "model", text, '"features_info" is missing', format="catboost_json")
    with pytest.raises(ValueError, match="format must be None or one of"):
        boostref.import_model(tmp_path / "model", format="onnx")


def test_oversized_file_and_directory_are_rejected_without_reading(tmp_path):
    with (tmp_path / "model").open("wb") as file:
        file.truncate(MAX_MODEL_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="model: the file has 268,435,457 bytes"):
        boostref.import_model(tmp_path / "model")
    with pytest.raises(ValueError, match="regular file"):
        boostref.import_model(tmp_path)


@pytest.mark.parametrize("name", ["lightgbm-categories", "xgboost-dart", "catboost-logloss"])
def test_truncated_file_is_rejected(name, tmp_path):
    text = read_corpus_text(name).rstrip()
    for length in range(1, len(text), len(text) // 40):
        assert_rejected(tmp_path / "model", text[:length], r"line \d+")


def list_json_slots(container):
    for key in container if isinstance(container, dict) else range(min(len(container), 3)):
        yield container, key
        if isinstance(container[key], dict | list) and key != "data_processing_options":
            yield from list_json_slots(container[key])


def mutate_text(text, rng):
    """Replace or delete one JSON value, or one token of the trees of a LightGBM file."""
    if text.startswith("tree"):
        token = rng.choice(list(re.finditer(r"[^\s=:]+", text[: text.index("end of trees")])))
        return text[: token.start()] + rng.choice(TEXT_TOKENS) + text[token.end() :]
    stored = json.loads(text)
    container, key = rng.choice(list(list_json_slots(stored)))
    if rng.random() < 0.2:
        del container[key]
    else:
        container[key] = rng.choice(JSON_VALUES)
    return json.dumps(stored)


def count_rejected_mutations(name, seeds, path):
    """Assert that each mutated file is rejected by name, or gives a model that can be used."""
    text, rows = read_corpus_text(name), CORPUS[name].get_rows(RowGroup.ORDINARY).rows
    messages = []
    for seed in seeds:
        path.write_text(mutate_text(text, random.Random(seed)), encoding="utf-8")
        try:
            model = boostref.import_model(path)
        except ValueError as error:
            messages.append(str(error))
            continue
        assert boostref.to_text(model)
        if model.schema.feature_count == rows.shape[1]:
            assert len(model.predict(rows)) == len(rows)
    assert [text for text in messages if not text.startswith(f"{path}: ") or len(text) > 600] == []
    return len(messages)


@pytest.mark.parametrize("name", FUZZED_NAMES)
@pytest.mark.parametrize("seeds", [range(25), pytest.param(range(25, 200), marks=pytest.mark.slow)])
def test_mutated_file_is_read_or_rejected(name, seeds, tmp_path):
    assert count_rejected_mutations(name, seeds, tmp_path / "model") > 0
