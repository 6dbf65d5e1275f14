"""The generated cases: one for each row of each algorithm's covering array."""

import pytest

from boostcheck.combinations.execution import verify_row
from boostcheck.combinations.space import (
    MAIN_CLAUSES,
    ArrayRow,
    list_enabled_values,
    load_covering_array,
)
from boostcheck.contract.cases import define_case_param
from boostcheck.implementation.estimator import Estimator

REJECTABLE_VALUES = {"constant-features", "saturated", "high-rate"}


def make_case(algorithm: str, row: ArrayRow) -> object:
    values = list_enabled_values(algorithm, row.combination)
    return define_case_param(
        row.case_id,
        row,
        algorithms=[algorithm],
        description=f"A defect under some combination of: {', '.join(values) or 'the defaults'}.",
        allows_rejection=not REJECTABLE_VALUES.isdisjoint(values),
    )


@pytest.mark.parametrize(
    "row",
    [
        make_case(algorithm, row)
        for algorithm in MAIN_CLAUSES
        for row in load_covering_array(algorithm)
    ],
)
def test_combination_gives_correct_model(estimator: Estimator, row: ArrayRow) -> None:
    verify_row(estimator, row)
