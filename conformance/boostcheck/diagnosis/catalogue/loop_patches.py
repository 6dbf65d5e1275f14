"""Patches of the boosters' loops over rounds, which several catalogue modules share."""

from typing import Any

from boostcheck.diagnosis.patching import SourcePatch, make_patch
from boostref import gradient_boosting, histogram_boosting, newton_boosting, ordered_boosting
from boostref.core.losses.log_loss import compute_newton_step
from boostref.core.losses.squared_error import SquaredError

NODE_WISE_LOOPS = (gradient_boosting, newton_boosting, histogram_boosting)
ALL_LOOPS = (*NODE_WISE_LOOPS, ordered_boosting)

COMPUTE_DERIVATIVES = "loss_function.compute_derivatives(dataset, scores)"

# The reference computes a squared-error leaf of GBDT from the residuals. This patch computes the
# same value as a Newton step, so that a change to the derivatives or to that step reaches the leaf.
LEAVES_FROM_DERIVATIVES = make_patch(
    SquaredError.compute_leaf_values,
    "compute_weighted_mean([residuals[row] for row in rows], weights)",
    "compute_newton_step(derivatives, rows)",
    compute_newton_step,
)


def patch_loops(
    old_text: str, new_text: str, *dependencies: Any, loops: tuple[Any, ...] = ALL_LOOPS
) -> list[SourcePatch]:
    """Return the same patch for each training function in `loops`."""
    return [make_patch(loop, old_text, new_text, *dependencies) for loop in loops]
