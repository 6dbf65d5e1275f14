"""Compare the reference with a library on many problems, and record the library's outputs.

A module that defines differential tests calls `main`, which gives it a command line:

    python -m tests.differential.MODULE NAME --count 500 [--first SEED] [--real]
    python -m tests.differential.MODULE NAME --record
"""

import argparse
import importlib
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boostcheck.trees.comparison import are_scores_close, find_first_difference
from tests.differential.problems import REAL_DATASETS, ProblemRng, load_real_problem

RECORDED_DIRECTORY = Path(__file__).parents[2] / "fixtures" / "recorded"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class DifferentialTest:
    """A problem's key is a seed, or the name of a real data set.

    Models need `predict_raw` and `export_trees`. `fit_library` imports the library when called.
    """

    name: str
    library: str
    draw_problem: Callable
    """Takes a ProblemRng and returns a Problem with its `params`."""
    configure_real_problem: Callable
    """Takes a real Problem and returns it with `params`."""
    fit_reference: Callable
    fit_library: Callable
    """Each takes a Problem and returns a model."""
    tolerance: float
    is_tie: Callable = lambda problem, difference: False
    fit_with_deviation: Callable | None = None
    """`fit_reference` with a known deviation injected, to show that it causes a difference."""
    compare_trees: bool = True
    recorded_keys: tuple = tuple(range(8))

    def make_problem(self, key):
        if key in REAL_DATASETS:
            return self.configure_real_problem(load_real_problem(key))
        return self.draw_problem(ProblemRng(key))

    def run_library(self, key):
        """Return the library's raw scores and trees as JSON data."""
        problem = self.make_problem(key)
        model = self.fit_library(problem)
        output = {"key": key, "raw": np.asarray(model.predict_raw(problem.X), float).tolist()}
        return output | ({"trees": model.export_trees()} if self.compare_trees else {})

    def classify_outcome(self, output):
        """Return "same", "tie", "known deviation" or "different", and the location as text."""
        problem = self.make_problem(output["key"])
        verdict, location = self.compare_model(problem, self.fit_reference(problem), output)
        if verdict == "different" and self.fit_with_deviation is not None:
            deviation_verdict, _ = self.compare_model(
                problem, self.fit_with_deviation(problem), output
            )
            return "different" if deviation_verdict == "different" else "known deviation", location
        return verdict, location

    def compare_model(self, problem, model, output):
        if self.compare_trees:
            trees = model.export_trees(), output["trees"]
            difference = find_first_difference(*trees, problem.X, self.tolerance)
            if difference is not None:
                return "tie" if self.is_tie(problem, difference) else "different", str(difference)
        expected = np.array(output["raw"])
        actual = model.predict_raw(problem.X)[: len(expected)]
        verdict = "same" if are_scores_close(actual, expected, self.tolerance) else "different"
        return verdict, f"raw scores are at most {np.abs(actual - expected).max():.1e} apart"

    def assert_agreement(self, key):
        """Assert agreement with the installed library, up to the first tie."""
        verdict, location = self.classify_outcome(self.run_library(key))
        assert verdict != "different", f"{self.name} {key}: {location}"

    def assert_recorded_agreement(self):
        """Assert agreement with the recorded outputs, none of which has a tie."""
        recorded = json.loads(
            (RECORDED_DIRECTORY / f"{self.name}.json").read_text(encoding="utf-8")
        )
        assert recorded["version"] == FORMAT_VERSION
        assert [output["key"] for output in recorded["answers"]] == list(self.recorded_keys)
        for output in recorded["answers"]:
            verdict, location = self.classify_outcome(output)
            assert verdict == "same", f"{self.name} {output['key']}: {location}"

    def record_outputs(self):
        """Store the trees, without gains and covers, and the scores of the first 12 rows."""
        outputs = [self.run_library(key) for key in self.recorded_keys]
        for output in outputs:
            output["raw"] = output["raw"][:12]
            for trees in output.get("trees", {"rounds": []})["rounds"]:
                for node in (node for tree in trees for node in tree):
                    node.pop("gain", None)
                    node.pop("cover", None)
        library = {self.library: importlib.import_module(self.library).__version__}
        recorded = {"version": FORMAT_VERSION, "library": library, "answers": outputs}
        text = json.dumps(recorded, separators=(",", ":")).replace('{"key"', '\n{"key"')
        (RECORDED_DIRECTORY / f"{self.name}.json").write_text(text + "\n", encoding="utf-8")


def main(*tests):
    tests_by_name = {test.name: test for test in tests}
    parser = argparse.ArgumentParser(description="Compare the reference with a library.")
    parser.add_argument("name", choices=tests_by_name)
    parser.add_argument("--count", type=int, default=200, help="the number of random problems")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--real", action="store_true", help="use the real data sets instead")
    parser.add_argument("--record", action="store_true", help="rewrite the recorded outputs")
    options = parser.parse_args()
    test = tests_by_name[options.name]
    if options.record:
        test.record_outputs()
        return
    verdicts = Counter()
    seeds = range(options.first, options.first + options.count)
    for key in REAL_DATASETS if options.real else seeds:
        verdict, location = test.classify_outcome(test.run_library(key))
        verdicts[verdict] += 1
        if verdict != "same" or options.real:
            print(f"{key}: {verdict}: {location}", flush=True)
    print(f"{test.name}: {dict(verdicts)} of {verdicts.total()}")
    raise SystemExit(1 if verdicts["different"] else 0)
