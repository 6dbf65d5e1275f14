import argparse
from pathlib import Path

from docs.generators import REPOSITORY_ROOT
from docs.generators.book.build import build_book

parser = argparse.ArgumentParser(
    prog="python -m docs.generators.book", description="Build the book."
)
parser.add_argument("output_directory", nargs="?", type=Path, default=REPOSITORY_ROOT / "site")
output_directory = parser.parse_args().output_directory
build_book(output_directory)
print(f"Wrote {output_directory / 'index.html'}")
