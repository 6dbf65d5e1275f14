"""Install and check the third-party implementations, and write docs/implementations.md.

Run it with `tox -e implementations`.
"""

from docs.generators import DOCS_DIRECTORY, REPOSITORY_ROOT

PAGE_PATH = DOCS_DIRECTORY / "implementations.md"
EXAMPLES_DIRECTORY = REPOSITORY_ROOT / "conformance" / "examples" / "implementations"
