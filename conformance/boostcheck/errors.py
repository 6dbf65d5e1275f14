"""The exceptions that end a request or a run, and helpers that format their messages."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class UsageError(Exception):
    """The run cannot start: bad options, a malformed file, or an adapter that does not load."""


class Unsupported(Exception):
    """The case requires a capability that the implementation lacks.

    `missing_capability` names it, so that reports can count the cases that require it.
    """

    def __init__(self, reason: str, missing_capability: str = "") -> None:
        super().__init__(reason)
        self.missing_capability = missing_capability


class InputRejectedError(Exception):
    """The implementation rejected the input, as a Python adapter does by raising ValueError."""


class WorkerCrashError(Exception):
    """The implementation raised an unexpected error, exited, or violated the protocol."""


class WorkerTimeoutError(Exception):
    """The implementation did not reply within the timeout."""


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Return ' Did you mean ...?' for the closest of `known_names`, or '' if none is close."""
    matches = get_close_matches(name, list(known_names), 1)
    return "".join(f" Did you mean {close_match!r}?" for close_match in matches)


def escape_control_characters(text: str) -> str:
    """Escape control characters other than newlines, so that a terminal interprets none."""
    return re.sub(
        r"[^\n -~]",
        lambda match: match[0] if match[0].isprintable() else ascii(match[0])[1:-1],
        text,
    )
