"""Run the libraries and write docs/libraries.md: `python -m docs.generators.libraries_page`."""

from docs.generators import DOCS_DIRECTORY

PAGE_PATH = DOCS_DIRECTORY / "libraries.md"
