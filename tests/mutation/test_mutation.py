"""Automatic mutation kills incorrect mutants only, and counts every survivor."""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

pytest.importorskip("cosmic_ray")

import boostref
from tests.mutation.automatic import __main__ as command
from tests.mutation.automatic import scoring
from tests.mutation.automatic.loading import load_adapter, read_sources
from tests.mutation.automatic.mutants import (
    INCLUDED_DIRECTORIES,
    generate_mutants,
    mutate_file,
    sample_mutants,
)

pytestmark = pytest.mark.slow

SOURCE = """\
@decorator(3)
def divide_value(value: int | None = 4):
    if value:
        raise ValueError(1 + 2)
    return value / divisor
type Digit = Literal[
    0, 1
]
"""

# MutantRunner forks and changes sys.monitoring, so it runs in a subprocess.
RUNNER_SCRIPT = """
import sys
from tests.mutation.automatic.execution import MutantRunner, collect_test_items
from tests.mutation.automatic.loading import read_sources
from tests.mutation.automatic.mutants import AutomaticMutant

sources, path = read_sources(), "algorithms/adaboost.py"
name = "tree.best-split/replay-on-ties [adaboost]"
runner = MutantRunner(sources, [item for item in collect_test_items() if item.name == name])
for statement in sys.argv[1:]:
    source = sources[path].replace("beta = math.exp(-2 * alpha)", statement)
    print(runner.run_mutant(AutomaticMutant(statement, path, source, range(0)))["outcome"])
"""


def test_only_statements_are_mutated_and_names_contain_the_diff():
    assert {mutant.name: mutant.line_numbers for mutant in mutate_file("a.py", SOURCE)} == {
        "a.py divide_value: if { => not}value:": range(3, 4),
        "a.py divide_value: return value {/ => +} divisor": range(5, 6),
        "a.py divide_value: return value {/ => -} divisor": range(5, 6),
        "a.py divide_value: return value {/ => *} divisor": range(5, 6),
    }


def test_scope_excludes_validation_dialects_text_and_random_numbers():
    included = {"algorithms/a.py", "training/a.py", "models/a.py", "core/a.py"}
    excluded = {"validation/a.py", "dialects/a.py", "models/text.py", "core/random.py"}
    mutants = generate_mutants(dict.fromkeys(included | excluded, SOURCE))
    assert {mutant.path for mutant in mutants} == included


def test_every_file_in_scope_parses_and_sampled_mutants_compile():
    mutants = generate_mutants(read_sources())
    assert {mutant.path.partition("/")[0] + "/" for mutant in mutants} == set(INCLUDED_DIRECTORIES)
    for mutant in sample_mutants(mutants, 100, seed=0):
        compile(mutant.source, mutant.name, "exec")


def test_sample_depends_on_seed_but_not_on_line_numbers():
    def sample_names(source, count, seed):
        mutants = generate_mutants({"core/tree.py": source})
        return [mutant.name for mutant in sample_mutants(mutants, count, seed)]

    source = read_sources()["core/tree.py"]
    expected = sample_names(source, 10, seed=0)
    assert sample_names("\n\n" + source, 20, seed=0)[:10] == expected
    assert sample_names(source, 10, seed=1) != expected


def test_loading_a_mutant_does_not_modify_the_reference():
    sources, path = read_sources(), "algorithms/cart/regression.py"
    sources[path] = sources[path].replace("Leaf(target_sum", "Leaf(-target_sum")
    assert load_adapter(sources).decision_tree([[0]], [3]).predict([[0]]) == [-3]
    assert sys.modules["boostref"] is boostref
    assert boostref.decision_tree([[0]], [3]).predict([[0]]) == [3]


def test_runner_classifies_each_outcome():
    # The referee calls the mutated function too, so the second outcome shows that it has a copy.
    expected = {
        "beta = math.exp(-alpha - alpha)": "survived",
        "beta = math.exp(-alpha)": "wrong result",
        "beta = math.log(-alpha)": "crash",
        "while True: pass": "time-out",
    }
    arguments = [sys.executable, "-c", RUNNER_SCRIPT, *expected]
    output = subprocess.check_output(arguments, cwd=Path(__file__).parents[2], text=True)
    assert output.splitlines() == list(expected.values())


def test_unlabeled_survivors_and_suite_errors_lower_the_score():
    outcomes = {"a": "wrong result", "b": "crash", "c": "suite error"}
    outcomes |= dict.fromkeys("def", "survived")
    categories = scoring.apply_labels(outcomes, {"d": "equivalent", "e": "conforming"})
    assert list(scoring.format_summary(Counter(categories.values())))[-6:] == [
        "    1  unlabeled survivor",
        "all mutants: 2 of 6 killed, 33.3%",
        "also excluding equivalent: 2 of 5 killed, 40.0%",
        "also excluding conforming: 2 of 4 killed, 50.0%",
        "also excluding outside: 2 of 4 killed, 50.0%",
        "also excluding crashes and timeouts: 1 of 3 killed, 33.3%",
    ]


MUTANT_NAME = "core/a.py divide_value: return value {/ => +} divisor"


@pytest.mark.parametrize(
    ("outcome", "labels", "exit_status", "message"),
    [
        ("survived", {}, 0, f"unlabeled survivor: {MUTANT_NAME}"),
        ("survived", {MUTANT_NAME: "real"}, 0, "    1  real"),
        ("crash", {MUTANT_NAME: "real"}, 1, f"was killed: {MUTANT_NAME}"),
        ("crash", {"removed": "real"}, 1, "does not exist: removed"),
        ("suite error", {}, 1, f"suite error: {MUTANT_NAME}"),
    ],
)
def test_command_reports_survivors_and_stale_labels(
    outcome, labels, exit_status, message, tmp_path, monkeypatch, capsys
):
    results_path = tmp_path / "results.jsonl"
    results_path.write_text(json.dumps({"version": 1, "mutant": MUTANT_NAME, "outcome": outcome}))
    monkeypatch.setattr(command, "read_sources", lambda: {"core/a.py": SOURCE})
    monkeypatch.setattr(command, "read_labels", lambda: labels)
    arguments = ["--resume", "--results", str(results_path), "--only", MUTANT_NAME]
    assert command.main(arguments) == exit_status
    assert message in capsys.readouterr().out


def test_every_label_references_existing_mutant():
    labels, sources = scoring.read_labels(), read_sources()
    paths = {name.partition(" ")[0] for name in labels} & sources.keys()
    mutants = generate_mutants({path: sources[path] for path in paths})
    assert labels.keys() <= {mutant.name for mutant in mutants}
