"""Each library that the `libraries` extra lists for this Python can be imported.

Other tests skip a library that is absent, so without this test a broken installation would pass.
"""

import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PYPROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
REQUIREMENTS = [
    requirement
    for requirement in map(Requirement, PYPROJECT["project"]["optional-dependencies"]["libraries"])
    if requirement.marker is None or requirement.marker.evaluate()
]
MODULE_NAMES = {"scikit-learn": "sklearn"}


@pytest.mark.parametrize("requirement", REQUIREMENTS, ids=lambda requirement: requirement.name)
def test_library_imports_with_required_version(requirement):
    module = import_module(MODULE_NAMES.get(requirement.name, requirement.name))
    assert requirement.specifier.contains(module.__version__, prereleases=True)
