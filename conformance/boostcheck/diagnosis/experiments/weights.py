"""Find the splits that rows of weight 0 hide."""

from collections.abc import Iterator, Sequence

import numpy as np

from boostcheck.datasets.generator import make_rng
from boostcheck.datasets.problems import supports_regression
from boostcheck.diagnosis.experiments.finding import Finding
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import Call
from boostcheck.probing.limits import fit_stump, predict_outputs

GROUP_SIZE = 32
WEIGHT_DRAW_COUNT = 16


def check_weightless_child(estimator: Estimator, calls: Sequence[Call]) -> Iterator[Finding]:
    """Add rows of weight 0 inside the range of x, and then beyond it, where they can be a child."""
    affected_calls = tuple(
        call
        for call in calls
        if call.params.get("sample_weight") is not None and not np.all(call.params["sample_weight"])
    )

    def count_lost_splits(weightless_value: float) -> int:
        x = np.repeat([1, 2, weightless_value], GROUP_SIZE)
        weights = make_rng(98).uniform(1, 4, (WEIGHT_DRAW_COUNT, len(x))) * np.isin(x, (1, 2))
        is_classification = not supports_regression(estimator)
        models = (
            fit_stump(estimator, x, x > 1, is_classification, sample_weight=row_weights)
            for row_weights in weights
        )
        return sum(not np.ptp(predict_outputs(model, [1, 2])) for model in models)

    if not affected_calls or count_lost_splits(1.25):
        return
    if lost_count := count_lost_splits(0) + count_lost_splits(3):
        yield Finding(
            "a split that leaves one child with no weight can win the search",
            f"rows of weight 0 beyond the others hide a step of y in {lost_count} of "
            f"{2 * WEIGHT_DRAW_COUNT} fits, and never if they are between the others",
            ("data.zero-weight",),
            calls=affected_calls,
        )
