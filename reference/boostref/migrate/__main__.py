"""Convert a model pickled by release 0.1.0 to a JSON file that boostref.load reads."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from boostref.ecosystem.storage import from_json, load, save
from boostref.migrate.conversion import convert_to_json, is_estimator
from boostref.migrate.unpickling import read_records
from boostref.validation.json_fields import prefix_errors


def main(arguments: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 if the model was converted, and 2 if nothing was written."""
    parser = argparse.ArgumentParser(prog="python -m boostref.migrate", description=__doc__)
    parser.add_argument("input_path", metavar="OLD.pickle", type=Path, help="the file to read")
    parser.add_argument("output_path", metavar="NEW.json", type=Path, help="the file to write")
    options = parser.parse_args(arguments)
    try:
        migrate_file(options.input_path, options.output_path)
    except (OSError, ValueError) as error:
        print(f"error: {escape_control_characters(str(error))}", file=sys.stderr)
        return 2
    return 0


def migrate_file(input_path: Path, output_path: Path) -> None:
    content = input_path.read_bytes()
    validate_output_path(output_path, input_path)
    with prefix_errors(str(input_path)):
        pickled = read_records(content)
        model = from_json(convert_to_json(pickled))
    save(model, output_path)
    if is_estimator(pickled):
        print(f"note: saved the {pickled.name}'s model_, without its parameters", file=sys.stderr)


def validate_output_path(output_path: Path, input_path: Path) -> None:
    """Allow replacing only an empty file or a saved model, so that `*.pickle` loses nothing."""
    if not output_path.is_file():
        return
    if output_path.samefile(input_path):
        raise ValueError(f"the output {output_path} is the input file; choose another path")
    if output_path.stat().st_size > 0:
        try:
            load(output_path)
        except ValueError:
            raise ValueError(
                f"the output {output_path} exists and is not a saved model; "
                "remove it or choose another path"
            ) from None


def escape_control_characters(text: str) -> str:
    return "".join(
        character if character.isprintable() else ascii(character)[1:-1] for character in text
    )


if __name__ == "__main__":
    sys.exit(main())
