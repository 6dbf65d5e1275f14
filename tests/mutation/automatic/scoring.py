"""Compute the mutation score, with each survivor classified by its label in survivors.toml."""

import tomllib
from pathlib import Path

from tests.mutation.automatic.execution import CRASH, INCORRECT, SUITE_ERROR, SURVIVED, TIMEOUT

FORMAT_VERSION = 1
LABELS_PATH = Path(__file__).with_name("survivors.toml")
EQUIVALENT, CONFORMING, OUTSIDE, REAL = LABELS = ("equivalent", "conforming", "outside", "real")
UNLABELED = "unlabeled survivor"
KILLED_OUTCOMES = (INCORRECT, CRASH, TIMEOUT)


def read_labels(path=LABELS_PATH):
    """Return the label of each listed survivor, by mutant name."""
    document = tomllib.loads(path.read_text("utf-8"))
    if (version := document.pop("version")) != FORMAT_VERSION:
        raise ValueError(f"{path} has version {version}; expected {FORMAT_VERSION}")
    if unknown := document.keys() - set(LABELS):
        raise ValueError(f"{path} has label {min(unknown)!r}; expected one of {', '.join(LABELS)}")
    return {
        name: label
        for label, entries in document.items()
        for entry in entries
        for name in entry["mutants"]
    }


def apply_labels(outcomes, labels):
    """Return `outcomes` with each survivor's outcome replaced by its label."""
    return {
        name: labels.get(name, UNLABELED) if outcome == SURVIVED else outcome
        for name, outcome in outcomes.items()
    }


def find_errors(outcomes, labels, mutant_names):
    """Return a message for each check that raised an exception, and for each stale label."""
    errors = [f"{SUITE_ERROR}: {name}" for name in outcomes if outcomes[name] == SUITE_ERROR]
    for name in labels:
        if name not in mutant_names:
            errors.append(f"{LABELS_PATH.name} lists a mutant that does not exist: {name}")
        elif outcomes.get(name) in KILLED_OUTCOMES:
            errors.append(f"{LABELS_PATH.name} lists a mutant that was killed: {name}")
    return errors


def format_summary(counts):
    """Yield each category's count, then the scores. Unlabeled survivors are in every total."""
    for category in (*KILLED_OUTCOMES, SUITE_ERROR, *LABELS, UNLABELED):
        yield f"{counts[category]:5}  {category}"
    killed_count, total_count = sum(counts[outcome] for outcome in KILLED_OUTCOMES), counts.total()
    yield _format_score("all mutants", killed_count, total_count)
    for label in (EQUIVALENT, CONFORMING, OUTSIDE):
        total_count -= counts[label]
        yield _format_score(f"also excluding {label}", killed_count, total_count)
    total_count -= counts[CRASH] + counts[TIMEOUT]
    yield _format_score("also excluding crashes and timeouts", counts[INCORRECT], total_count)


def _format_score(title, killed_count, total_count):
    score = killed_count / max(total_count, 1)
    return f"{title}: {killed_count} of {total_count} killed, {score:.1%}"
