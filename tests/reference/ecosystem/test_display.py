"""Models print as readable trees and draw as valid DOT."""

import json
import shutil
import subprocess

import pytest

import boostref
from tests.reference.ecosystem.models import FITS, NUMERIC_ROWS, TARGETS, fit_model, make_deep_tree

requires_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
TREE_MODEL_NAMES = [name for name in FITS if name != "stacking"]


def render_node_labels(dot):
    """Return the node labels that Graphviz renders from `dot`."""
    run = subprocess.run(["dot", "-Tjson"], input=dot.encode(), capture_output=True, check=True)
    nodes = [item for item in json.loads(run.stdout)["objects"] if "nodes" not in item]
    return [step["text"] for node in nodes for step in node["_ldraw_"] if "text" in step]


def test_tree_prints_as_nested_conditions():
    model = boostref.decision_tree([[1], [2], [3], [4], [None]], [0, 1, 8, 8, 0])
    assert str(model).splitlines() == [
        "TreeModel",
        "tree",
        "  if x[0] <= 2.5 or missing:",
        "    if x[0] <= 1.5 or missing: 0",
        "    else: 1",
        "  else: 8",
    ]


@pytest.mark.parametrize(
    ("name", "expected_text"),
    [
        ("gradient", "round 1, class 2, starting from "),
        ("adaboost", "AdaBoostModel, classes ['no', 'yes']\nround 1\n"),
        ("histogram", "if x[0] in ["),
        ("ordered", "derived0(x[0]) <= "),
        ("voting", "estimator 2, weight 0.75, round 2\n"),
        ("forest with a rare class", "only class 'common'"),
    ],
)
def test_text_contains_model_specific_details(name, expected_text):
    assert expected_text in str(fit_model(name)[0])


def test_model_without_trees_prints_repr_and_rejects_export():
    model = boostref.voting(NUMERIC_ROWS, TARGETS)
    assert str(model) == repr(model)
    for export in (boostref.to_text, boostref.to_dot):
        with pytest.raises(TypeError, match="tree-based, not a NearestNeighborsModel"):
            export(model)


def test_deep_tree_exports_to_text_and_dot():
    model = make_deep_tree(5000)
    assert str(model).splitlines()[200:] == ["... boostref.to_text(model) returns the full text"]
    assert boostref.to_text(model).endswith("  [5000] else: -1")
    assert boostref.to_dot(model).count("->") == 10_000


def test_to_dot_selects_trees_by_index():
    model, _ = fit_model("gradient")
    dot = boostref.to_dot(model, trees=[4])
    assert (dot.count("subgraph"), dot.count("round 2, class 1")) == (1, 1)
    with pytest.raises(ValueError, match="trees must be from 0 to 5, not 6"):
        boostref.to_dot(model, trees=[6])


@requires_graphviz
@pytest.mark.slow
@pytest.mark.parametrize("name", TREE_MODEL_NAMES)
def test_graphviz_labels_match_text(name):
    model, _ = fit_model(name)
    labels = render_node_labels(boostref.to_dot(model))
    assert len(labels) >= 3
    assert all(text in boostref.to_text(model) for text in labels)


@requires_graphviz
def test_column_names_are_escaped():
    pandas = pytest.importorskip("pandas")
    name = 'a"]; b -> c \\N &lt; <b>\x1b[2J\n'
    model = boostref.decision_tree(pandas.DataFrame({name: [0, 1]}), [3, 5])
    assert render_node_labels(boostref.to_dot(model)) == [f"x[{name!r}] <= 0.5", "3", "5"]
    assert "\x1b" not in str(model)
