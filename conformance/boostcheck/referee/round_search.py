"""Replay a fit with hidden state, by a depth-first search over each round's explanations."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace

from boostcheck.errors import Unsupported
from boostcheck.referee.violations import AuditResult, SpecViolationError, Violation

MAX_STATES = 500

type Explanation[State] = tuple[State, int, int]
"""The state after a round, and the split count and leaf count of the round's tree."""


def search_rounds[State: Hashable](
    initial_state: State,
    round_count: int,
    explain_round: Callable[[int, State], Iterator[Explanation[State]]],
) -> AuditResult:
    """`explain_round` raises SpecViolationError if it has nothing to yield.

    If no sequence of states explains every round, the violation is that of the latest round.
    """
    stack = [(explain_round(1, initial_state), 0, 0)]
    visited: set[tuple[int, State]] = set()
    failures: list[tuple[Violation, int, int]] = []
    while stack:
        explanations, split_count, leaf_count = stack[-1]
        round_number = len(stack)
        try:
            explanation = next(explanations, None)
        except SpecViolationError as error:
            failures.append((replace(error.violation, round=round_number), split_count, leaf_count))
            explanation = None
        if explanation is None:
            stack.pop()
            continue
        state, counts = explanation[0], (split_count + explanation[1], leaf_count + explanation[2])
        if round_number == round_count:
            return AuditResult(None, *counts)
        if (round_number, state) not in visited:
            visited.add((round_number, state))
            stack.append((explain_round(round_number + 1, state), *counts))
        if len(visited) > MAX_STATES + round_count:
            raise Unsupported(f"more than {MAX_STATES} training states match the first rounds")
    return AuditResult(*max(failures, key=lambda failure: failure[0].round))
