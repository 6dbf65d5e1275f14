"""Every public function documents each of its parameters in a Google-style Args section."""

import inspect
import re

import pytest

import boostref
from boostref import dialects

PUBLIC_FUNCTIONS = {
    name: getattr(boostref, name) for name in boostref.__all__ if name != "dialects"
} | {
    f"dialects.{name}.train": getattr(dialects, name).train
    for name in ("catboost", "lightgbm", "xgboost")
}


def assert_parameters_documented(function):
    section = re.search(r"^Args:\n((?: {4}.*\n?)+)", inspect.getdoc(function) or "", re.MULTILINE)
    documented = re.findall(r"^ {4}\**(\w+): \S", section[1], re.MULTILINE) if section else []
    assert documented == [name for name in inspect.signature(function).parameters if name != "self"]


@pytest.mark.parametrize("name", PUBLIC_FUNCTIONS)
def test_function_documents_parameters_in_order(name):
    assert_parameters_documented(PUBLIC_FUNCTIONS[name])


@pytest.mark.parametrize("class_name", ["Classifier", "Regressor"])
def test_estimator_documents_parameters_in_order(class_name):
    pytest.importorskip("sklearn")
    estimator_class = getattr(pytest.importorskip("boostref.ecosystem.estimators"), class_name)
    assert_parameters_documented(estimator_class)
    for method_name in ("fit", "predict", "predict_proba", "get_params", "set_params"):
        if hasattr(estimator_class, method_name):
            assert_parameters_documented(getattr(estimator_class, method_name))
