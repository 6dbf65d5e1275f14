"""The generators of the book and of the manual's tables. Run them from the repository root."""

from pathlib import Path

DOCS_DIRECTORY = Path(__file__).parents[1]
REPOSITORY_ROOT = DOCS_DIRECTORY.parent
