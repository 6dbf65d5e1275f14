"""Run the default cases on a sample of automatic mutants, and print the mutation score."""

import argparse
import json
from collections import Counter
from pathlib import Path

from tests.mutation.automatic.execution import MutantRunner, collect_test_items
from tests.mutation.automatic.loading import read_sources
from tests.mutation.automatic.mutants import generate_mutants, sample_mutants
from tests.mutation.automatic.scoring import (
    FORMAT_VERSION,
    KILLED_OUTCOMES,
    UNLABELED,
    apply_labels,
    find_errors,
    format_summary,
    read_labels,
)


def main(arguments=None):
    options, sources, labels = build_parser().parse_args(arguments), read_sources(), read_labels()
    all_mutants = generate_mutants(sources)
    sample = sample_mutants(all_mutants, options.count, options.seed)
    mutants = [mutant for mutant in sample if options.only in mutant.name]
    if not mutants:
        raise SystemExit(f"--only {options.only!r} matches none of {len(sample)} sampled mutants")

    should_append = options.resume or options.survivors
    recorded = read_outcomes(options.results) if should_append and options.results.exists() else {}
    if options.survivors:
        recorded = {name: value for name, value in recorded.items() if value in KILLED_OUTCOMES}
    outcomes = {mutant.name: recorded[mutant.name] for mutant in mutants if mutant.name in recorded}
    pending = [mutant for mutant in mutants if mutant.name not in outcomes]
    print(f"{len(mutants)} of {len(all_mutants)} mutants, {len(pending)} to run", flush=True)
    if pending:
        runner = MutantRunner(sources, collect_test_items())
        outcomes |= run_mutants(runner, pending, options.results, should_append)

    categories = apply_labels(outcomes, labels)
    unlabeled = [f"{UNLABELED}: {name}" for name in categories if categories[name] == UNLABELED]
    errors = find_errors(outcomes, labels, {mutant.name for mutant in all_mutants})
    print("", *unlabeled, *format_summary(Counter(categories.values())), *errors, sep="\n")
    return 1 if errors else 0


def build_parser():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation.automatic", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=600, help="the sample size")
    add("--seed", type=int, default=0, help="the seed of the sample")
    add("--results", type=Path, default=Path("build/mutation.jsonl"), help="the results file")
    add("--resume", action="store_true", help="skip the mutants in the results file")
    add("--survivors", action="store_true", help="skip the killed mutants in the results file")
    add("--only", default="", metavar="TEXT", help="run only the mutants whose name contains TEXT")
    return parser


def read_outcomes(results_path):
    """Return the last outcome of each mutant in a results file."""
    records = map(json.loads, results_path.read_text("utf-8").splitlines())
    return {
        item["mutant"]: item["outcome"] for item in records if item["version"] == FORMAT_VERSION
    }


def run_mutants(runner, mutants, results_path, should_append):
    """Return each mutant's outcome, and write it to `results_path` as soon as it is known."""
    outcomes = {}
    results_path.parent.mkdir(parents=True, exist_ok=True)
    with results_path.open("a" if should_append else "w", encoding="utf-8") as results_file:
        for mutant in mutants:
            record = {"version": FORMAT_VERSION, "mutant": mutant.name} | runner.run_mutant(mutant)
            outcomes[mutant.name] = record["outcome"]
            print(json.dumps(record), file=results_file, flush=True)
            print(f"{record['outcome']:13}{mutant.name}", flush=True)
    return outcomes


if __name__ == "__main__":
    raise SystemExit(main())
