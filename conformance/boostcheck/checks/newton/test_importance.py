"""Feature importance by split count, gain and cover."""

from itertools import product

import numpy as np

from boostcheck.assertions.outputs import compute_float32_tolerance
from boostcheck.contract import tolerances
from boostcheck.contract.cases import define_case
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError

X = np.array(list(product([0.0, 1.0], repeat=4)))


@define_case("newton.importance/count-gain-and-cover", algorithms=["newton_importance"])
def test_importance_sums_over_all_splits(estimator: Estimator) -> None:
    """Importance that averages instead of summing, counts rows for hessians, or omits a tree."""
    actual = estimator.call_component(
        X=X,
        y=X @ [0.0, 2, 0, 8],
        sample_weight=np.full(16, 3.0),
        n_estimators=2,
        learning_rate=0.5,
        max_depth=2,
    )
    expected = {"count": [0, 4, 0, 2], "gain": [0, 30, 0, 480], "cover": [0, 96, 0, 96]}
    for kind, totals in expected.items():
        actual_totals = actual.get(kind) if isinstance(actual, dict) else None
        if not tolerances.is_close(actual_totals, totals, compute_float32_tolerance(totals)):
            raise MismatchError(
                f"the {kind!r} importance is {actual_totals!r:.60}; expected {totals}",
                lines=[
                    "each tree splits on feature 3 (hessian 48), then twice on feature 1 (24 each)",
                    "gains of tree 1: 48 * 4**2 / 2 = 384 and twice 24 * 1**2 / 2 = 12",
                    "tree 2 has half the residuals, and so a quarter of the gains",
                ],
                method="call",
                expected=totals,
                actual=actual_totals,
            )
