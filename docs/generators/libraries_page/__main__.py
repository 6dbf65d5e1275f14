import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from docs.generators.libraries_page import PAGE_PATH
from docs.generators.libraries_page.library_runs import LIBRARY_TITLES, run_library
from docs.generators.libraries_page.rendering import render_page

parser = argparse.ArgumentParser(prog="python -m docs.generators.libraries_page")
parser.add_argument(
    "report_directory",
    nargs="?",
    type=Path,
    help="write each LIBRARY.json report to this directory, and reuse those that exist",
)
options = parser.parse_args()
with TemporaryDirectory() as temporary_directory:
    report_directory = options.report_directory or Path(temporary_directory)
    runs = [run_library(name, report_directory / f"{name}.json") for name in LIBRARY_TITLES]
PAGE_PATH.write_text(render_page(runs), encoding="utf-8")
