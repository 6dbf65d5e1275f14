"""`boostcheck run MODULE:CLASS`: inference, the mapping, overrides and error messages."""

import random
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from boostcheck.adapters.estimator.names import find_loss
from boostcheck.adapters.estimator.overrides import parse_value
from boostcheck.errors import Unsupported
from boostcheck.implementation.class_overrides import ClassOverrides
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.target import Target
from boostcheck.runner.collection import collect_cases
from boostcheck.runner.execution import run_case
from boostcheck.runner.results import Verdict

MODULE = Path(__file__).with_name("handwritten_estimators.py")
MODEL_OPTIONS = ("--map", "n_estimators=size", "--map", "learning_rate=factor")


@pytest.fixture(autouse=True)
def restore_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def start_class(name, module=MODULE, **overrides):
    target = Target(
        f"{module}:{name}", in_process=True, class_overrides=ClassOverrides(**overrides)
    )
    return target.start_implementation()


@pytest.mark.parametrize(
    ("name", "algorithm", "case_id", "text"),
    [
        ("GBM", "gradient_boosting", "tree.prediction/one-row", "min_samples_split=2"),
        ("MyXGBoost", "newton_boosting", "loss.binary-log-loss/replay-two-classes", "doubled"),
        (
            "ProbabilityXGBoost",
            "newton_boosting",
            "loss.binary-log-loss/start-and-one-step",
            "predict returns probabilities",
        ),
        ("SignedXGBoost", "newton_boosting", "loss.binary-log-loss/rare-class", "labels: -1, +1"),
        ("Adaboost", "adaboost", "tree.prediction/any-batch", "labels: -1, +1"),
        ("BinaryAdaboost", "adaboost", "tree.prediction/any-batch", "labels: 0, 1"),
    ],
)
def test_correct_class_is_mapped_and_passes(name, algorithm, case_id, text):
    with start_class(name) as implementation:
        assert list(implementation.capabilities) == [algorithm]
        assert text in "\n".join(implementation.mapping_lines)
        result = run_case(collect_cases()[case_id], Estimator(implementation, algorithm))
        assert result.verdict is Verdict.PASS, result.message


@pytest.mark.parametrize("name", ["Adaboost", "BinaryAdaboost"])
def test_labels_are_converted_in_both_directions(name):
    with start_class(name) as implementation:
        model = Estimator(implementation, "adaboost").fit(range(5), [-1, -1, 1, 1, -1])
        assert model.predict_labels([0, 3]).tolist() == [-1, 1]


def test_log_odds_are_derived_only_where_precise():
    with start_class("MyXGBoost") as implementation:
        estimator = Estimator(implementation, "newton_boosting")
        params = {"loss": "log_loss", "max_depth": 1}
        model = estimator.fit([0, 1], [0, 1], **params)
        np.testing.assert_allclose(model.predict_raw([0, 1]), [-2, 2], rtol=1e-12)
        with pytest.raises(Unsupported, match="add decision_function"):
            estimator.fit([0, 1], [0, 1], learning_rate=10, **params).predict_raw([0])
        with pytest.raises(Unsupported, match="two classes only"):
            estimator.fit([0, 1, 2], [0, 1, 2], **params)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("BoostedTrees", "eta=1, depth=1", "gradient_boosting"),
        ("GradientBoosting", "lr=1, l2=1", "newton_boosting"),
        ("GBDT", "lr=1, n_bins=9", "histogram_boosting"),
        ("Random_Forest", "n_trees=1", "random_forest"),
        ("Ensemble", "n_trees=1, mtry=1", "random_forest"),
        ("CART", "", "decision_tree"),
        ("RegressionTree", "depth=1", "decision_tree"),
        ("BaggedTrees", "n_trees=1", "bagging"),
    ],
)
def test_algorithm_is_inferred(tmp_path, name, arguments, expected):
    path = tmp_path / "estimators.py"
    path.write_text(
        f"class {name}:\n    def __init__(self, {arguments}): ...\n"
        "    def fit(self, X, y): ...\n    def predict(self, X): ...\n"
    )
    with start_class(name, path, task="regression") as implementation:
        assert list(implementation.capabilities) == [expected]


def test_mapping_is_in_every_report(run_command, tmp_path):
    outcome = run_command(f"{MODULE}:GBM", "--html", "report.html")
    assert set(outcome.verdicts.values()) == {"pass", "unsupported"}
    html = (tmp_path / "report.html").read_text().replace("&gt;", ">")
    for text in (outcome.text, "\n".join(outcome.data["mapping"]), html):
        assert "n_estimators -> n_trees, learning_rate -> lr, max_depth -> depth" in text
        assert "unmapped, at their defaults (see --map, --set): plot=False" in text


def test_set_fixes_a_mapped_parameter():
    with start_class("GBM", constants=("lr=0.5", "hessian_floor=0.001")) as implementation:
        estimator = Estimator(implementation, "gradient_boosting")
        assert not estimator.supports_value("learning_rate", 1.0)
        assert estimator.capabilities.fixed_limits == {"hessian_floor": 0.001}
        model = estimator.fit([0, 1], [0, 8], learning_rate=0.5)
        assert model.predict_raw([0, 1]).tolist() == [2, 6]


def test_rerun_line_keeps_the_overrides(run_command):
    outcome = run_command(f"{MODULE}:Model", *MODEL_OPTIONS, "--set", "levels=0", "--keep-going")
    assert outcome.status == 1
    line = next(line for line in outcome.text.splitlines() if "rerun:" in line)
    arguments = shlex.split(line.partition("boostcheck run")[2])
    rerun = run_command(*arguments)
    assert (rerun.status, list(rerun.verdicts.values())) == (1, ["fail"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Model"], "add --set size=VALUE or --map PARAMETER=size"),
        (["Opaque"], "add --algorithm NAME"),
        (["Opaque", "--algorithm", "gradient_boosting"], "add --task regression"),
        (["GMB"], "has no class 'GMB'"),
        (["grow_tree"], "must be a class; actual a function"),
        (["GBM", "--algorithm", "voting"], "cannot be checked as --algorithm voting"),
        (["GBM", "--map", "n_trees=n_estimators"], "the form is --map PARAMETER=ARGUMENT"),
        (["GBM", "--map", "max_depth=dept"], "Did you mean 'depth'?"),
        (["GBM", "--set", "plt=1"], "Did you mean 'plot'?"),
        (["GBM", "--set", "depth=deep"], "not a valid value of the parameter max_depth"),
        (["GBM", "--set", "max_depth=2"], "the class's name for it is depth"),
        (["GBM", "--set", "depth"], "expected the form ARGUMENT=VALUE"),
        (["Adaboost", "--task", "regression"], "classification only"),
    ],
)
def test_usage_error_names_the_option(run_command, arguments, message):
    outcome = run_command(f"{MODULE}:{arguments[0]}", *arguments[1:])
    assert outcome.status == 2
    assert message in outcome.text


def test_class_options_are_rejected_for_an_adapter(run_command):
    outcome = run_command("reference", "--set", "depth=1")
    assert outcome.status == 2
    assert "--set applies only to an estimator class" in outcome.text


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("reg:squarederror", "squared_error"),
        ("regression_l1", "absolute_error"),
        ("binary:logistic", "log_loss"),
        ("MSE", "squared_error"),
        ("reg:squaredlogerror", None),
        ("exponential", None),
    ],
)
def test_loss_names_are_recognized(name, expected):
    assert find_loss(name) == expected


def test_any_text_is_a_value():
    values = ["3", "false", "None", "exact", "'3'"]
    assert list(map(parse_value, values)) == [3, False, None, "exact", "3"]
    rng = random.Random(0)
    for _ in range(500):
        parse_value("".join(rng.choices("(){}[],:-1e. a\0", k=rng.randrange(8))))


@pytest.mark.slow
def test_class_runs_in_parallel_and_under_pytest(tmp_path):
    target, case_id = f"{MODULE}:Model", "tree.max-depth/wiring-a-stump-is-depth-1"
    options = [*MODEL_OPTIONS, "--map", "max_depth=levels", "--case", case_id]
    plugin = ["-p", "boostcheck.plugin", "--pyargs", "boostcheck.checks.general.test_smoke"]
    for arguments in (
        ["boostcheck", "run", target, "-j", "2"],
        ["pytest", "-p", "no:cacheprovider", *plugin, f"--implementation={target}"],
    ):
        process = subprocess.run(
            [sys.executable, "-m", *arguments, *options],
            capture_output=True,
            text=True,
            cwd=tmp_path,
        )
        assert process.returncode == 0, process.stdout
        assert "max_depth -> levels" in process.stdout


def test_incorrect_class_fails():
    with start_class("DeepGBM") as implementation:
        case = collect_cases()["tree.max-depth/wiring-a-stump-is-depth-1"]
        result = run_case(case, Estimator(implementation, "gradient_boosting"))
    assert result.verdict is Verdict.FAIL
    assert "off by one" in result.message
