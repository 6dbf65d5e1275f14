"""The options of a run, which `boostcheck run` and plain pytest share."""

import argparse
import math
from collections.abc import Callable
from typing import Any

from boostcheck.contract.levels import Level


def parse_seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number of seconds")
    return float(text)


def _make_value_option(metavar: str, help: str, **keywords: Any) -> dict[str, Any]:
    return {"metavar": metavar, "help": help, **keywords}


def _make_repeatable_option(metavar: str, help: str) -> dict[str, Any]:
    return _make_value_option(metavar, f"{help}; may be repeated", action="append", default=[])


def _make_flag_option(help: str) -> dict[str, Any]:
    return {"action": "store_true", "help": help}


OPTIONS = {
    "--command": _make_value_option(
        "COMMAND", "start this worker, in any language, instead of an adapter"
    ),
    "--python": _make_value_option(
        "PATH", "run the adapter under another Python, which needs only numpy"
    ),
    "--in-process": _make_flag_option(
        "run the adapter in this process, for a debugger; no timeout"
    ),
    "--time-limit": _make_value_option(
        "SECONDS", "the timeout for each request", type=parse_seconds
    ),
    "--algorithm": _make_repeatable_option(
        "NAME", "run only this algorithm or component function; check a class as this algorithm"
    ),
    "--clause": _make_repeatable_option(
        "ID", "run only the cases of this clause, section or pattern"
    ),
    "--case": _make_repeatable_option(
        "ID", "run only this case, or those that match a pattern with *"
    ),
    "--level": {
        "choices": [level.value for level in Level],
        "help": "run only the cases on ordinary finite data, or only the numerical edge cases",
    },
    "--replay": _make_repeatable_option(
        "PATH", "run only this saved failure, or a directory of them"
    ),
    "--explore": _make_flag_option("also search for failures with Hypothesis, and shrink them"),
    "--profile": _make_value_option("NAME", "also check compatibility with this library's dialect"),
    "--keep-going": _make_flag_option("run an algorithm's cases even if its smoke tests fail"),
    "--deviations": _make_repeatable_option(
        "FILE", "accept the known deviations listed in this TOML file"
    ),
    "--no-deviations": _make_flag_option("ignore the deviations that are shipped for a library"),
    "--task": {
        "choices": ["regression", "classification"],
        "help": "for a class: the task that it performs",
    },
    "--labels": {
        "choices": ["indices", "signs"],
        "help": "for a classifier class: it expects the labels 0, 1, ..., or -1 and +1",
    },
    "--map": _make_repeatable_option(
        "PARAMETER=ARGUMENT", "for a class: pass the contract's parameter as this argument"
    ),
    "--set": _make_repeatable_option(
        "ARGUMENT=VALUE", "for a class: pass this constant to its constructor or its fit"
    ),
}


def add_options(add_option: Callable[..., object]) -> None:
    for name, keywords in OPTIONS.items():
        add_option(name, **keywords)


def format_arguments(options: argparse.Namespace) -> list[str]:
    """Return the command-line arguments that set the shared options to these values."""
    arguments = []
    for name in OPTIONS:
        option_value = getattr(options, name[2:].replace("-", "_"))
        for value in option_value if isinstance(option_value, list) else [option_value]:
            if value:
                arguments.append(name if value is True else f"{name}={value}")
    return arguments
