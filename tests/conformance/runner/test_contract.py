"""The parameters that an adapter receives, given its signatures and declarations."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.contract.cases import define_case_param
from boostcheck.errors import Unsupported, UsageError
from boostcheck.implementation.connection import Implementation
from boostcheck.probing.conventions import detect_convention
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.runner.collection import collect_cases

X, Y = [0, 1, 2, 3], [0, 1, 5, 6]


def make_estimator(function, name="gradient_boosting", **declarations):
    return create_probed_estimator(
        Implementation.from_adapter(SimpleNamespace(**{name: function}, **declarations)), name
    )


def capture_keywords(keywords, name="gradient_boosting", declared=None, **params):
    """Return the keywords that a function which names `keywords` receives."""
    received = {}
    function = eval(
        f"lambda X, y, {keywords}: capture(locals()) or len", {"capture": received.update}
    )
    declarations = {kind: {name: values} for kind, values in (declared or {}).items()}
    make_estimator(function, name, **declarations).fit(X, Y, **params)
    return {key: value for key, value in received.items() if key not in ("X", "y")}


def test_disabled_limits_are_sent_as_nonbinding_integers():
    assert capture_keywords("max_depth, max_leaf_nodes") == {"max_depth": 3, "max_leaf_nodes": 4}
    assert capture_keywords("max_depth, max_leaf_nodes", max_leaf_nodes=3)["max_depth"] == 2


def test_stump_size_is_translated_to_the_declared_parameter():
    assert capture_keywords("max_leaf_nodes", max_depth=1) == {"max_leaf_nodes": 2}
    assert capture_keywords("max_depth", max_leaf_nodes=2) == {"max_depth": 1}
    assert capture_keywords("max_depth", "adaboost") == {"max_depth": 1}


def test_declared_parameter_is_sent_even_if_it_has_a_default():
    assert capture_keywords("max_depth, reg_lambda=1.0, learning_rate=0.1, record=False") == {
        "max_depth": 3,
        "reg_lambda": 0.0,
        "learning_rate": 1.0,
        "record": False,
    }


def test_undeclared_parameter_supports_only_its_disabled_value():
    assert capture_keywords("max_depth", subsample=1.0, reg_lambda=0.0) == {"max_depth": 3}
    with pytest.raises(Unsupported, match=r"subsample=0\.5"):
        capture_keywords("max_depth", subsample=0.5)


def test_fixed_and_limited_parameters_restrict_supported_values():
    fixed = {"FIXED": {"reg_lambda": 1.0}}
    assert capture_keywords("max_depth", "newton_boosting", fixed, reg_lambda=1.0) == {
        "max_depth": 3
    }
    with pytest.raises(Unsupported, match=r"reg_lambda=0\.0"):
        capture_keywords("max_depth", "newton_boosting", fixed)
    assert capture_keywords("max_depth", declared={"LIMITED": {"max_depth": range(5, 9)}}) == {
        "max_depth": 5
    }
    with pytest.raises(Unsupported, match="max_depth=None"):
        capture_keywords("max_depth", declared={"LIMITED": {"max_depth": range(1, 3)}})


@pytest.mark.parametrize(("depth", "supported"), [(1, [1]), (2, [2]), (None, [None])])
def test_undeclared_max_depth_is_probed(depth, supported):
    estimator = make_estimator(
        lambda X, y: boostref.gradient_boosting(X, y, n_estimators=1, max_depth=depth)
    )
    assert [
        value for value in (1, 2, None) if estimator.supports_value("max_depth", value)
    ] == supported


@pytest.mark.parametrize(
    ("keywords", "declared", "message"),
    [
        ("n_estimator", None, "Did you mean 'n_estimators'"),
        ("lr=0.1", None, "Did you mean 'learning_rate'"),
        ("max_depth", {"FIXED": {"subsampel": 1}}, "Did you mean 'subsample'"),
        ("max_depth", {"LIMITED": {"loss": ["huber"]}}, "no such keyword parameter"),
        ("loss", {"LIMITED": {"loss": "huber"}}, "limited.loss"),
        ("max_depth", {"CONVENTIONS": {"presicion": "float32"}}, "Did you mean 'precision'"),
        ("max_depth", {"CONVENTIONS": {"precision": "float16"}}, "expected one of"),
        ("max_depth", {"CONVENTIONS": {"missing": "median"}}, "removed.*Delete it from"),
    ],
)
def test_invalid_declaration_raises_usage_error(keywords, declared, message):
    with pytest.raises(UsageError, match=message):
        capture_keywords(keywords, declared=declared)


def test_misspelled_function_name_error_includes_suggestion():
    with pytest.raises(UsageError, match="Did you mean 'gradient_boosting'"):
        make_estimator(lambda X, y: len, "gradient_boost")


def test_component_function_is_recognized_by_its_signature():
    def get_supported_functions(bin_edges):
        adapter = SimpleNamespace(adaboost=lambda rows, labels: len, bin_edges=bin_edges)
        return set(Implementation.from_adapter(adapter).capabilities)

    assert (
        get_supported_functions(lambda column, count, pad: [])
        == get_supported_functions(lambda column: [])
        == {"adaboost"}
    )
    assert get_supported_functions(lambda values, max_bins: []) == {"adaboost", "bin_edges"}


def test_algorithm_requires_positional_data_arguments():
    with pytest.raises(UsageError, match=r"must accept the positional arguments \(X, y\)"):
        make_estimator(lambda X, *, max_depth: len)


def test_declared_convention_is_not_probed():
    declared = {"adaboost": {"precision": "float32"}}
    estimator = make_estimator(lambda X, y: 1 / 0, "adaboost", CONVENTIONS=declared)
    assert detect_convention(estimator, "precision") == "float32"


def test_predict_provides_raw_scores_only_for_regression():
    model = SimpleNamespace(predict=lambda rows: rows[:, 0])
    estimator = make_estimator(lambda X, y, max_depth, loss: model)
    assert estimator.fit(X, Y).predict_raw([7]).tolist() == [7]
    classifier = estimator.fit([0, 1], [0, 1], loss="log_loss")
    assert classifier.predict_labels([1]).tolist() == [1]
    with pytest.raises(Unsupported, match="predict_raw"):
        classifier.predict_raw([1])


def test_labels_are_derived_from_raw_scores():
    estimator = make_estimator(lambda X, y: lambda rows: rows[:, 0], "adaboost")
    assert estimator.fit([0, 1], [-1, 1]).predict_labels([-3, 0.2]).tolist() == [-1, 1]


def test_floats_round_trip_through_the_protocol():
    values = [math.nan, math.inf, -math.inf, -0.0, 5e-324, 0.1 + 0.2, 1.7976931348623157e308]
    estimator = make_estimator(
        lambda X, y: SimpleNamespace(predict=len, received=X[:, 0]), "adaboost"
    )
    received = estimator.fit(values, np.ones(len(values))).get_attribute("received")
    assert list(map(repr, received)) == list(map(repr, values))


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ([{"feature": 0, "threshold": 1, "left": 0, "right": 0}], "referenced more than once"),
        ([{"feature": 0, "threshold": 1, "left": 1, "right": 2}], "valid node indices"),
        ([{"feature": 0, "left": 1, "right": 2}], "threshold"),
        ([{"value": math.nan}], "finite"),
        ({"value": 1}, "flat list"),
    ],
)
def test_malformed_trees_are_rejected_before_traversal(tree, message):
    model = SimpleNamespace(predict=len, export_trees=lambda: {"start": [0], "rounds": [[tree]]})
    estimator = make_estimator(lambda X, y: model, "adaboost")
    with pytest.raises(Unsupported, match="export_trees failed"):
        estimator.fit(X, Y).export_trees()
    assert message in estimator.implementation.export_errors["adaboost"]


def test_collection_rejects_a_case_that_is_defined_twice_for_an_algorithm():
    duplicate = define_case_param("boosting.start/twice", 1, algorithms=["gradient_boosting"])

    @pytest.mark.parametrize("value", [duplicate] * 2)
    def run_check(estimator, value):
        pass

    with pytest.raises(ValueError, match="defined twice for gradient_boosting"):
        collect_cases(run_check)
