"""The argument parser of the `boostcheck` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from boostcheck.cli.commands import (
    audit_model_file,
    export_fixtures,
    print_comparison,
    print_explanation,
    run_checks,
    write_starter_adapter,
)
from boostcheck.runner.options import add_options


def parse_arguments(arguments: Sequence[str]) -> argparse.Namespace:
    """Parse the command line. If it is invalid, remove the earlier reports that it names."""
    try:
        return build_parser().parse_args(arguments)
    except SystemExit as exit_request:
        if exit_request.code and "run" in arguments[:1]:
            _remove_requested_reports(arguments[1:])
        raise


def _remove_requested_reports(arguments: Sequence[str]) -> None:
    from boostcheck.runner.outputs import list_named_paths, list_reports, remove_stale_reports

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for option in ("--json", "--junit", "--html"):
        parser.add_argument(option, nargs="?", type=Path)
    options, other_arguments = parser.parse_known_args(arguments)
    remove_stale_reports(list_reports(options), list_named_paths(other_arguments))


class VersionAction(argparse.Action):
    """Prints the version. argparse's own action would import boostref for every command."""

    def __call__(self, parser: argparse.ArgumentParser, *args: object, **kwargs: object) -> None:
        from boostref import __version__

        print(f"boostcheck {__version__}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="boostcheck",
        description="Check an implementation of boosting against the specification.",
    )
    parser.add_argument(
        "--version", action=VersionAction, nargs=0, help="print the version and exit"
    )
    commands = parser.add_subparsers(required=True, metavar="{run,audit,diff,explain,init,export}")

    command = commands.add_parser(
        "run",
        help="run the conformance suite on an implementation",
        epilog="Exit status: 0 at least one case passed and none failed; 1 a failure, crash, "
        "timeout or stale deviation; 2 a usage error, an adapter that fails to load, or no case "
        "passed; 130 interrupted.",
    )
    command.set_defaults(action=run_checks)
    add_argument = command.add_argument
    add_argument(
        "implementation",
        nargs="?",
        metavar="ADAPTER",
        help="reference, lightgbm, xgboost, catboost, sklearn, a .py file, a module name, "
        "or an estimator class as MODULE:CLASS or FILE.py:CLASS",
    )
    add_options(add_argument)
    add_argument("-x", "--fail-fast", action="store_true", help="stop at the first failure")
    add_argument(
        "-j", "--jobs", type=int, default=1, metavar="N", help="run algorithms in N processes"
    )
    add_argument("-v", "--verbose", action="store_true", help="show every failure in full")
    add_argument("--json", type=Path, metavar="FILE", help="write every result as JSON")
    add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    add_argument("--html", type=Path, metavar="FILE", help="write a self-contained HTML report")
    add_argument("--save", type=Path, metavar="DIRECTORY", help="save each failure, for --replay")
    add_argument(
        "--draft-deviations", type=Path, metavar="FILE", help="list the failures in a new TOML file"
    )

    command = commands.add_parser(
        "audit",
        help="verify that a model file is what its library should have trained on a data set",
        epilog="Exit status: 0 verified; 1 a violation; 2 cannot be decided; 130 interrupted.",
    )
    command.set_defaults(action=audit_model_file)
    add_argument = command.add_argument
    add_argument(
        "model", type=Path, metavar="MODEL", help="LightGBM text, XGBoost JSON or CatBoost JSON"
    )
    add_argument("data", type=Path, metavar="DATA.csv", help="the training rows, in their order")
    add_argument("--target", required=True, metavar="COLUMN", help="the column of labels")
    add_argument("--weight", metavar="COLUMN", help="the column of sample weights")
    add_argument(
        "--params",
        type=Path,
        metavar="FILE.json",
        help="the parameters that MODEL does not store, by the library's names",
    )
    add_argument(
        "--features",
        nargs="+",
        metavar="COLUMN",
        help="the column of each feature, in training order; by default they match by name",
    )
    add_argument(
        "--classes",
        nargs="+",
        metavar="LABEL",
        help="the labels of class 0, 1, ...; default sorted",
    )

    command = commands.add_parser(
        "diff",
        help="compare two JSON reports",
        epilog="Exit status: 0 no regression; 1 a regression; 2 a report that cannot be read.",
    )
    command.set_defaults(action=print_comparison)
    command.add_argument("old_report", type=Path, metavar="OLD.json")
    command.add_argument("new_report", type=Path, metavar="NEW.json")
    command.add_argument("-v", "--verbose", action="store_true", help="show every changed case")

    command = commands.add_parser("explain", help="show a clause, a case or a worked example")
    command.set_defaults(action=print_explanation)
    command.add_argument("name", nargs="?", metavar="CLAUSE_OR_CASE", help="omit it for a list")

    command = commands.add_parser("init", help="write a starter adapter")
    command.set_defaults(action=write_starter_adapter)
    command.add_argument("path", nargs="?", type=Path, default=Path("adapter.py"), metavar="FILE")
    command.add_argument(
        "--algorithm",
        action="append",
        metavar="NAME",
        help="default gradient_boosting; may be repeated",
    )

    command = commands.add_parser(
        "export", help="export the vectors and model files for another test runner"
    )
    command.set_defaults(action=export_fixtures)
    command.add_argument(
        "output_directory",
        nargs="?",
        type=Path,
        default=Path("boostcheck-vectors"),
        metavar="DIRECTORY",
    )
    return parser
