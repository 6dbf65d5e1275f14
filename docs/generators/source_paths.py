"""Locate a function's file in the repository, wherever its package is installed."""

from collections.abc import Callable


def get_source_path(function: Callable[..., object]) -> str:
    """Return the path of the file that defines `function`, relative to the repository root."""
    directory = "reference" if function.__module__.startswith("boostref.") else "conformance"
    return f"{directory}/{function.__module__.replace('.', '/')}.py"
