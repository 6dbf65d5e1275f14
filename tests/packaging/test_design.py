"""Design rules that a change could violate without changing any result.

import-linter enforces the import layers, with the contracts in pyproject.toml.
"""

import ast
import configparser
import inspect
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import boostref
from boostcheck.clauses import get_clause_index
from boostcheck.runner.collection import collect_cases

PACKAGE_DIRECTORY = Path(__file__).parents[2] / "reference" / "boostref"
SOURCES = {
    path.relative_to(PACKAGE_DIRECTORY).as_posix(): path.read_text(encoding="utf-8")
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
}
ESTIMATORS_PATH = "ecosystem/estimators.py"

ALLOWED_NUMPY_NAMES = {"array", "asarray", "fromiter", "ndarray", "generic", "ma", "float64"}
# Python has no float32 of its own, and the dialects must round as their libraries do.
ALLOWED_NUMPY_NAMES |= {"float32", "nextafter", "errstate"}
ARRAY_ARITHMETIC = {"sum", "cumsum", "prod", "dot", "argsort", "argmax", "argmin", "std", "nonzero"}


def find_forbidden_imports(source):
    allowed = (sys.stdlib_module_names - {"random", "secrets"}) | {"boostref", "numpy"}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            modules = [node.module]
        else:
            continue
        if any(module.partition(".")[0] not in allowed for module in modules):
            yield node.lineno


def find_numpy_arithmetic(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(value=ast.Name("np" | "numpy")) if (
                node.attr not in ALLOWED_NUMPY_NAMES
            ):
                yield node.lineno
            case ast.Call(func=ast.Attribute(attr=method)) if method in ARRAY_ARITHMETIC:
                yield node.lineno
            case ast.BinOp(op=ast.MatMult()):
                yield node.lineno
            case ast.ImportFrom(module=str(module)) if re.match(r"numpy(?!\.typing)", module):
                yield node.lineno


def is_integer_expression(expression):
    """Return whether an expression is syntactically an integer, or a collection of integers."""
    match expression:
        case ast.GeneratorExp(elt=inner) | ast.ListComp(elt=inner) | ast.Subscript(value=inner):
            return is_integer_expression(inner)
        case ast.Name(name) | ast.Attribute(attr=name):
            return name.startswith("is_") or name.removesuffix("s").endswith(
                ("count", "size", "flag")
            )
        case ast.Constant(int()) | ast.Compare() | ast.Call(ast.Name("len" | "int")):
            return True
    return False


def find_float_sums(source):
    """Find the calls of sum() on floats, whose rounding depends on the Python version."""
    nodes = list(ast.walk(ast.parse(source)))
    integer_calls = {
        node.func
        for node in nodes
        if isinstance(node, ast.Call) and any(map(is_integer_expression, node.args[:1]))
    }
    for node in nodes:
        if isinstance(node, ast.Name) and node.id == "sum" and node not in integer_calls:
            yield node.lineno


def find_nested_functions(source):
    for function in ast.walk(ast.parse(source)):
        if isinstance(function, ast.FunctionDef):
            for node in ast.walk(function):
                if isinstance(node, ast.FunctionDef | ast.Lambda) and node is not function:
                    yield node.lineno


def find_tolerance_literals(source):
    """Find the float literals below 1e-3 in functions. A tolerance must be a named constant."""
    for function in ast.walk(ast.parse(source)):
        if isinstance(function, ast.FunctionDef):
            for node in ast.walk(function):
                match node:
                    case ast.Constant(float(value)) if (
                        0 < value < 1e-3 and node not in function.args.kw_defaults
                    ):
                        yield node.lineno


def find_violations(rule, exempt_paths):
    return [
        f"reference/boostref/{name}:{line}"
        for name, source in SOURCES.items()
        if not name.startswith(exempt_paths)
        for line in rule(source)
    ]


@pytest.mark.parametrize(
    ("rule", "exempt_paths"),
    [
        (find_forbidden_imports, (ESTIMATORS_PATH, "ecosystem/plots.py")),
        (find_numpy_arithmetic, (ESTIMATORS_PATH,)),
        (find_float_sums, ()),
        (find_nested_functions, ("validation/", "ecosystem/", "migrate/")),
        (find_tolerance_literals, ()),
    ],
)
def test_reference_has_no_rule_violations(rule, exempt_paths):
    assert len(SOURCES) > 20
    assert find_violations(rule, exempt_paths) == []


@pytest.mark.parametrize(
    ("rule", "source"),
    [
        (find_forbidden_imports, "import scipy.special"),
        (find_forbidden_imports, "from boostcheck import cases"),
        (find_forbidden_imports, "import random"),
        (find_numpy_arithmetic, "np.cumsum(gradients)"),
        (find_numpy_arithmetic, "np.random.default_rng(0)"),
        (find_numpy_arithmetic, "from numpy import exp"),
        (find_numpy_arithmetic, "weights.sum()"),
        (find_numpy_arithmetic, "X @ coefficients"),
        (find_float_sums, "sum(weights)"),
        (find_float_sums, "sum(weights[row] for row in rows)"),
        (find_float_sums, "sum([weights[row] for row in rows])"),
        (find_float_sums, "map(sum, columns)"),
        (find_nested_functions, "def make_scaler(factor): return lambda value: factor * value"),
        (find_tolerance_literals, "def is_zero(value): return abs(value) < 1e-12"),
    ],
)
def test_rule_detects_violation(rule, source):
    assert set(rule(source)) == {1}


class StorageOnlyArray(np.ndarray):
    """An array that stores values, and raises AssertionError on any ufunc."""

    def __array_ufunc__(self, ufunc, *arguments, **options):
        raise AssertionError(f"the reference called ufunc {ufunc.__name__} on an array")


@pytest.fixture
def forbid_array_arithmetic(monkeypatch):
    """Static analysis cannot detect that `a + b` adds arrays, so make array arithmetic raise."""

    def wrap_constructor(constructor):
        return lambda *arguments, **options: constructor(*arguments, **options).view(
            StorageOnlyArray
        )

    constructors = {
        name: wrap_constructor(getattr(np, name)) for name in ("array", "asarray", "fromiter")
    }
    numpy_stub = SimpleNamespace(
        **{name: getattr(np, name) for name in ALLOWED_NUMPY_NAMES} | constructors
    )
    for name, module in list(sys.modules.items()):
        if name.startswith("boostref.") and hasattr(module, "np"):
            monkeypatch.setattr(module, "np", numpy_stub)


def is_algorithm(name):
    value = getattr(boostref, name)
    return inspect.isfunction(value) and list(inspect.signature(value).parameters)[:2] == ["X", "y"]


@pytest.mark.parametrize("name", list(filter(is_algorithm, boostref.__all__)))
def test_algorithm_uses_no_array_arithmetic(name, forbid_array_arithmetic):
    algorithm = getattr(boostref, name)
    accepted = inspect.signature(algorithm).parameters
    X, y = [[row % 7, row % 3] for row in range(30)], [int(row % 7 > 3) for row in range(30)]
    tasks = [{}, {"loss": "log_loss", "task": "classification"}]
    for task in tasks:
        params = task | {"n_estimators": 2, "learners": [boostref.decision_tree] * 2}
        model = algorithm(X, y, **{key: params[key] for key in params if key in accepted})
        assert len(model.predict(X).tolist()) == len(X)


def test_importing_the_reference_loads_only_numpy_and_the_standard_library():
    script = "import numpy, sys; s = {*sys.modules}; import boostref; print(*{*sys.modules} - s)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    packages = {name.partition(".")[0] for name in loaded.decode().split()}
    # The standard library generates this module at build time, and does not list it.
    packages = {name for name in packages if not name.startswith("_sysconfigdata_")}
    assert packages - sys.stdlib_module_names - {"numpy"} == {"boostref"}


def test_every_clause_has_a_case():
    """Only the cases of the default run count, not those that need --explore or --profile."""
    default_cases = [
        case for case in collect_cases().values() if not (case.explore or case.profile)
    ]
    covered = {clause for case in default_cases for clause in case.clauses}
    uncovered = sorted(get_clause_index().keys() - covered)
    assert not uncovered, f"no default case covers clauses {', '.join(uncovered)}"


def test_every_case_references_existing_clauses():
    for case in collect_cases().values():
        assert set(case.clauses) <= get_clause_index().keys(), case.id
        assert case.algorithms, case.id


def test_tox_explore_selects_every_exploratory_case():
    config = configparser.ConfigParser(interpolation=None)
    config.read(Path(__file__).parents[2] / "tox.ini", encoding="utf-8")
    patterns = re.findall(r"--case (\S+)", config["testenv:explore"]["commands"])
    cases = collect_cases().values()
    selected = {case.id for case in cases if any(fnmatchcase(case.id, item) for item in patterns)}
    assert selected >= {case.id for case in cases if case.explore}
