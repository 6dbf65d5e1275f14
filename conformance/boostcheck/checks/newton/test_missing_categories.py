"""The default direction of missing values in a categorical feature."""

import numpy as np

from boostcheck.assertions.outputs import assert_output
from boostcheck.contract.algorithms import HISTOGRAM
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator
from boostcheck.probing.conventions import detect_convention


@define_case(
    "newton.default-direction/missing-category", algorithms=HISTOGRAM, allows_rejection=True
)
def test_missing_category_follows_learned_direction(estimator: Estimator) -> None:
    """Rows with a missing category are summed into one child, but routed to the other."""
    if detect_convention(estimator, "missing") != "learned":
        estimator.raise_unsupported_error("the default direction of missing values is not learned")
    codes = np.tile([*range(6), np.nan], 4)
    for sign in (1, -1):
        y = sign * np.where(codes % 2 == 0, 4.0, -3.0)
        model = estimator.fit(codes, y, max_depth=1, categorical=[0])
        assert_output(model, codes, y, "NaN is not routed to the leaf of categories 1, 3 and 5")
