"""The stored vectors, which need only predictions. Those that probe conventions run first."""

import pytest

from boostcheck.assertions.vectors import assert_vector
from boostcheck.contract.cases import define_case_param
from boostcheck.implementation.estimator import Estimator
from boostcheck.vectors.loading import Vector, load_vectors

VECTORS = [
    define_case_param(
        vector.id,
        vector,
        algorithms=vector.algorithms,
        clauses=vector.clauses,
        description=vector.description,
        allows_rejection=vector.allows_rejection,
    )
    for vector in load_vectors()
    if not vector.has_mode_parameter  # checks/ordered/test_modes.py runs those.
]


@pytest.mark.parametrize("vector", VECTORS)
def test_output_matches_vector(estimator: Estimator, vector: Vector) -> None:
    assert_vector(estimator, vector)
