"""The penguins fixture has the rows and the attribution of its source."""

import json

from fixtures.generators.files import FIXTURES_DIRECTORY


def test_fixture_has_license_categories_and_missing_values():
    penguins = json.loads((FIXTURES_DIRECTORY / "penguins.json").read_bytes())
    assert penguins["credit"]["licence"] == "CC0-1.0"
    assert len(penguins["rows"]) == 344
    assert {row[0] for row in penguins["rows"]} == {"Adelie", "Chinstrap", "Gentoo"}
    assert sum(row.count(None) for row in penguins["rows"]) == 19
