"""The entry point of the `boostcheck` command."""

import signal
import sys
from collections.abc import Sequence

from boostcheck.cli.parser import parse_arguments
from boostcheck.cli.streams import wrap_standard_streams
from boostcheck.errors import UsageError, escape_control_characters


def main(arguments: Sequence[str] | None = None) -> int:
    with wrap_standard_streams():
        try:
            options = parse_arguments(sys.argv[1:] if arguments is None else arguments)
            status: int = options.action(options)
        except UsageError as error:
            print(escape_control_characters(f"boostcheck: {error}"), file=sys.stderr)
            return 2
        except KeyboardInterrupt:
            return 128 + signal.SIGINT
    return status
