"""Measure the referee's false positives on random data with ties, and its detection rate.

python -m tests.conformance.referee.detection_rate 500 xgboost lightgbm catboost sklearn
"""

import sys
from collections import Counter

from boostcheck.contract.algorithms import REPLAYABLE
from boostcheck.contract.conventions import CONVENTIONS
from boostcheck.datasets.generator import generate_problem, make_rng
from boostcheck.errors import InputRejectedError, Unsupported
from boostcheck.implementation.connection import Implementation
from boostcheck.probing.conventions import detect_candidate_options
from boostcheck.probing.undeclared_parameters import create_probed_estimator
from boostcheck.referee import EXEMPTIONS, audit_fitted_model
from boostcheck.referee.estimators import list_model_configs
from boostcheck.referee.models import read_training_data, replay_trees
from tests.conformance.referee.random_parameters import add_random_params, choose_class_count
from tests.conformance.referee.tree_mutation import LEAF_CLAUSES, TreeMutator

# A violation that these exemptions remove is a true positive: the library deviates from a clause.
KNOWN_EXEMPTIONS = {
    ("lightgbm", "gradient_boosting"): list(EXEMPTIONS),
    ("lightgbm", "histogram_boosting"): list(EXEMPTIONS),
    ("sklearn", "histogram_boosting"): ["drops-unsplit-trees"],
}


def generate_tied_problem(estimator, seed):
    rng = make_rng(seed)

    def draw_choice(values):
        return values[rng.randint(len(values))]

    learns_missing = estimator.algorithm in CONVENTIONS["missing"].algorithms
    learns_missing = learns_missing and "refused" not in detect_candidate_options(
        estimator, "missing"
    )
    problem = generate_problem(
        seed,
        row_count=draw_choice(range(8, 61)),
        feature_count=draw_choice(range(1, 5)),
        level_count=draw_choice(range(2, 8)),
        class_count=choose_class_count(estimator, draw_choice),
        with_ties=True,
        weighted=draw_choice([False, True]),
        missing_fraction=draw_choice([0, 0, 0.2]) * learns_missing,
    )
    return add_random_params(problem, estimator, draw_choice)


def measure_detection(library, model_count, first_seed=0):
    """Return the count of each outcome, and a message for each false positive or missed fault."""
    counts, errors = Counter(), []
    with Implementation.from_adapter(f"boostcheck.adapters.{library}") as implementation:
        algorithms = [name for name in REPLAYABLE if name in implementation.capabilities]
        seed = first_seed
        while counts["models"] < model_count:
            estimator = create_probed_estimator(implementation, algorithms[seed % len(algorithms)])
            try:
                model = generate_tied_problem(estimator, seed).fit_estimator(estimator)
            except InputRejectedError:
                counts["rejected by the library"] += 1
            else:
                counts["models"] += 1
                for error in audit_model_and_mutants(model, library, make_rng(seed), counts):
                    errors.append(f"seed {seed}, {estimator.algorithm}: {error}")
            implementation.release_models()
            seed += 1
    return counts, errors


def audit_model_and_mutants(model, library, rng, counts):
    result, exemptions = audit_fitted_model(model), ()
    if not result:
        known_exemptions = KNOWN_EXEMPTIONS.get((library, model.call.function), [])
        candidate_exemptions = [[name] for name in known_exemptions] + [known_exemptions]
        exemptions = next(
            (
                candidate
                for candidate in candidate_exemptions
                if audit_fitted_model(model, exemptions=candidate)
            ),
            (),
        )
        result = audit_fitted_model(model, exemptions=exemptions)
        if exemptions:
            counts[f"true positives: {' and '.join(exemptions)}"] += 1
    if not result:
        if library in DEVIATION_CLASSIFIERS and (
            cause := DEVIATION_CLASSIFIERS[library](model, result.finding)
        ):
            counts[f"true positives: {cause}"] += 1
        else:
            yield f"false positive: {result}"
        return
    counts["splits"] += result.split_count
    counts["leaves"] += result.leaf_count
    if not exemptions:
        try:
            prediction_result = audit_fitted_model(model, use_trees=False)
        except Unsupported:
            counts["undecided from predictions"] += 1
        else:
            counts["verified from predictions"] += 1
            if not prediction_result:
                yield f"false positive from predictions: {prediction_result}"
    if model.call.function != "adaboost":
        yield from inject_mutations(model, list_model_configs(model, exemptions), rng, counts)


def classify_lightgbm_deviation(model, violation):
    """Identify the two known deviations in which LightGBM computes an incorrect value."""
    params, first_tree = model.params, model.export_trees()["rounds"][0][violation.output or 0]
    is_value = violation.clause in LEAF_CLAUSES | {"boosting.start"}
    is_quantile = params["loss"] in ("absolute_error", "quantile")
    if is_value and is_quantile and params["sample_weight"] is not None:
        return "weighted quantile"
    if is_value and params["init"] == "zero" and violation.round == len(first_tree) == 1:
        return "an unsplit first tree holds the best constant"
    return None


DEVIATION_CLASSIFIERS = {"lightgbm": classify_lightgbm_deviation}


def inject_mutations(model, configs, rng, counts):
    trees, params = model.export_trees(), model.params
    dataset = read_training_data(model.call.function, model.X, model.y, params)
    config = next(
        candidate for candidate in configs if replay_trees(trees, dataset, params, [candidate])
    )
    mutator = TreeMutator(trees, 1 + rng.randint(len(trees["rounds"])), dataset, config)
    for kind in ("split", "leaf", "stop"):
        if not (mutations := list(getattr(mutator, f"iterate_{kind}_mutations")())):
            continue
        mutation = mutations[rng.randint(len(mutations))]
        mutant = mutator.apply_mutation(*mutation)
        violation = replay_trees(mutant.trees, dataset, params, [config]).finding
        counts[f"injected {kind}"] += 1
        is_round_correct = violation and violation.round == mutant.round
        if (
            is_round_correct
            and violation.clause in mutant.clauses
            and mutant.node in (None, violation.node)
        ):
            counts[f"detected {kind}"] += 1
        elif kind != "leaf" and mutator.is_split_optional(mutation[0]):
            counts[f"missed {kind}: row counts are estimated"] += 1
        else:
            yield f"{kind} fault at round {mutant.round}, node {mutant.node}: reported {violation}"


if __name__ == "__main__":
    failed = False
    for name in sys.argv[2:]:
        counts, errors = measure_detection(name, int(sys.argv[1]))
        print(name, dict(sorted(counts.items())), *errors, f"{len(errors)} errors", sep="\n")
        failed |= bool(errors)
    sys.exit(failed)
