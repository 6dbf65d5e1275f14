"""The paths of the suite's data, in an installed wheel and in a checkout."""

from pathlib import Path

PACKAGE_DIRECTORY = Path(__file__).resolve().parent


def get_fixture_path(*parts: str) -> Path:
    """Return a path under fixtures/, which a wheel includes inside the package."""
    packaged_directory = PACKAGE_DIRECTORY / "fixtures"
    root = (
        packaged_directory
        if packaged_directory.is_dir()
        else PACKAGE_DIRECTORY.parents[1] / "fixtures"
    )
    return root.joinpath(*parts)
