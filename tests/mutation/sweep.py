"""Run the suite on the catalogue's mutants: `python -m tests.mutation.sweep [PATTERN ...]`."""

import sys
from collections import Counter

from boostcheck.contract import ALGORITHMS
from boostcheck.diagnosis.catalogue import scale
from boostcheck.runner.results import Verdict
from tests.support.cases import run_cases
from tests.support.patched_reference import ACCESS_LEVELS, FULL, PREDICTIONS, make_implementation

OWN_CLAUSE = "fails its clause"
OTHER_CLAUSE = "fails another clause"
CRASH = "only crashes"
UNDETECTED = "undetected"


def list_target_functions(mutant, access):
    """Return the algorithms and component functions in which `mutant` must be detected."""
    if access == FULL:
        return list(mutant.algorithms)
    return [] if mutant.shown_by else [name for name in mutant.algorithms if name in ALGORITHMS]


def run_mutant(mutant, algorithm, access, accepted_outcomes=(OWN_CLAUSE,)):
    """Run the cases of the mutant's clause and then the others, until the outcome is accepted."""

    def get_sort_key(case):
        """The generated cases are slower, and can fail any clause."""
        if "combination-" in case.id:
            return 2
        if mutant.clause in case.clauses:
            return 0 if case.clauses[0] == mutant.clause else 1
        return 3

    implementation = make_implementation(mutant.patches, access)
    results = run_cases(
        implementation,
        algorithm,
        sort_key=get_sort_key,
        with_scale=mutant in scale.MUTANTS,
    )
    outcome = UNDETECTED
    for result in results:
        if result.verdict is Verdict.FAIL:
            is_own_clause = mutant.clause in (result.clause, *result.clauses)
            outcome = OWN_CLAUSE if is_own_clause else OTHER_CLAUSE
            if outcome in accepted_outcomes:
                break
        elif result.verdict.is_failure and outcome == UNDETECTED:
            outcome = CRASH
    return outcome


def find_detection_errors(mutant):
    """Return a message for each algorithm and access level at which `mutant` is not detected."""
    # A clause about stages or a component function has no case for a model that only predicts.
    accepted_outcomes = {FULL: [OWN_CLAUSE], PREDICTIONS: [OWN_CLAUSE, OTHER_CLAUSE]}
    return [
        f"{algorithm}, {access}: {outcome}"
        for access, accepted in accepted_outcomes.items()
        for algorithm in list_target_functions(mutant, access)
        if (outcome := run_mutant(mutant, algorithm, access, accepted)) not in accepted
    ]


def main(patterns):
    # Imported here so that check_module works while another catalogue module is out of date.
    from boostcheck.diagnosis.registry import MUTANTS

    mutants = [
        mutant
        for mutant in MUTANTS.values()
        if not patterns or any(pattern in f"{mutant.clause} {mutant.name}" for pattern in patterns)
    ]
    outcome_counts = {access: Counter() for access in ACCESS_LEVELS}
    for mutant in mutants:
        for access in ACCESS_LEVELS:
            for algorithm in list_target_functions(mutant, access):
                outcome = run_mutant(mutant, algorithm, access)
                outcome_counts[access][outcome] += 1
                if outcome != OWN_CLAUSE:
                    fields = outcome, mutant.clause, mutant.name, algorithm, access
                    print(*fields, sep=" | ", flush=True)
    for access, counts in outcome_counts.items():
        mutant_count = sum(bool(list_target_functions(mutant, access)) for mutant in mutants)
        print(f"{access}: {mutant_count} mutants, {counts.total()} pairs: {dict(counts)}")


if __name__ == "__main__":
    main(sys.argv[1:])
