"""The stored covering arrays are complete, and their limits and penalties bind."""

from collections import Counter

import pytest

from boostcheck.adapters import reference
from boostcheck.combinations.space import MAIN_CLAUSES, load_covering_array
from boostcheck.contract.algorithms import TREES
from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator
from boostcheck.paths import get_fixture_path
from fixtures.covering_arrays import find_binding_limits, render_covering_array

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("algorithm", MAIN_CLAUSES)
def test_generator_appends_no_row(algorithm):
    stored = get_fixture_path("combinations", f"{algorithm}.json").read_text(encoding="utf-8")
    assert render_covering_array(algorithm) == stored


@pytest.mark.parametrize("algorithm", TREES)
def test_each_limit_binds_in_most_rows_that_enable_it(algorithm):
    estimator = Estimator(Implementation.from_adapter(reference), algorithm)
    counts = Counter(
        item
        for row in load_covering_array(algorithm)
        for item in find_binding_limits(estimator, row.combination, row.seed).items()
    )
    assert [name for name, _ in counts if counts[name, True] <= counts[name, False]] == [], counts
