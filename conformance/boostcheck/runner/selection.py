"""Select the cases of a run from its filters."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from boostcheck.contract import FUNCTIONS
from boostcheck.contract.cases import Case
from boostcheck.errors import UsageError, format_suggestion


@dataclass(frozen=True)
class Selection:
    """A case must match one entry of each list that is not empty."""

    algorithms: Sequence[str] = ()
    clauses: Sequence[str] = ()
    cases: Sequence[str] = ()
    replayed_cases: Collection[tuple[str, str]] = ()
    explore: bool = False
    profile: str | None = None
    level: str | None = None

    def is_enabled(self, case: Case) -> bool:
        """Return whether `explore` and `profile` enable `case`, regardless of the filters."""
        return (self.explore or not case.explore) and case.profile in (None, self.profile)

    def is_selected(self, case: Case, algorithm: str) -> bool:
        if algorithm not in case.algorithms:
            return False
        if self.replayed_cases and (case.id, algorithm) not in self.replayed_cases:
            return False
        return (
            (
                self.is_enabled(case)
                or bool(self.replayed_cases)
                or (case.explore and case.id in self.cases)
            )
            and self.level in (None, case.level)
            and (not self.algorithms or algorithm in self.algorithms)
            and (not self.cases or any(fnmatchcase(case.id, pattern) for pattern in self.cases))
            and (
                not self.clauses
                or any(_has_matching_clause(pattern, case) for pattern in self.clauses)
            )
        )

    def validate_patterns(self, cases: Collection[Case]) -> None:
        """Raise UsageError for a filter that matches nothing, since it is probably misspelled."""
        case_ids = [case.id for case in cases]
        for name in self.algorithms:
            if name not in FUNCTIONS:
                raise UsageError(
                    f"unknown --algorithm {name!r}.{format_suggestion(name, FUNCTIONS)}"
                )
        for pattern in [*self.cases, *(id for id, _ in self.replayed_cases)]:
            if not any(fnmatchcase(id, pattern) for id in case_ids):
                raise UsageError(
                    f"no case matches {pattern!r}.{format_suggestion(pattern, case_ids)}"
                )
        for pattern in self.clauses:
            if not any(_has_matching_clause(pattern, case) for case in cases):
                suggestion = format_suggestion(
                    pattern, {clause for case in cases for clause in case.clauses}
                )
                raise UsageError(f"no case has a clause that matches {pattern!r}.{suggestion}")
        profiles = sorted({case.profile for case in cases if case.profile})
        if self.profile and self.profile not in profiles:
            profile_names = ", ".join(profiles) or "none"
            raise UsageError(
                f"unknown --profile {self.profile!r}. Valid profiles: {profile_names}."
            )


def _has_matching_clause(pattern: str, case: Case) -> bool:
    return any(
        fnmatchcase(clause, pattern) or clause.startswith(f"{pattern}.") for clause in case.clauses
    )
