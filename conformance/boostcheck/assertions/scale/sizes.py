"""Run a check at increasing sizes, without requesting a size that could cause a timeout."""

import contextlib
from collections.abc import Callable, Sequence
from math import isqrt
from time import monotonic

from boostcheck.errors import Unsupported
from boostcheck.implementation.failures import MismatchError

TIMEOUT_FRACTION = 0.5
"""The fraction of the timeout that the predicted duration of a check may reach."""
MIN_GROWTH_FACTOR = 1.2
OVERHEAD_FRACTION = 0.2
"""A duration below this fraction of the limit may be fixed overhead, or another process's load."""


def verify_sizes(
    verify_size: Callable[[int], None], sizes: Sequence[int], exponent: float, timeout: float
) -> None:
    """Call `verify_size` with each of the ascending `sizes`, or raise Unsupported.

    The duration is assumed to grow at most as `size ** exponent`. If that bound for the next size
    exceeds the limit, an intermediate size is measured first. Mismatches at intermediate sizes are
    ignored, so that a failure does not depend on the speed of the machine.
    """
    max_seconds = TIMEOUT_FRACTION * timeout
    size = sizes[0]
    seconds = _measure_seconds(verify_size, size)
    if len(sizes) > 1 and seconds > OVERHEAD_FRACTION * max_seconds:
        seconds = _measure_seconds(verify_size, size)  # The first call may have run probes.
    for next_size in sizes[1:]:
        while (max_size := size * (max_seconds / seconds) ** (1 / exponent)) < next_size:
            linear_seconds = (seconds - OVERHEAD_FRACTION * max_seconds) * next_size / size
            if max_size < max(MIN_GROWTH_FACTOR * size, size + 1) or linear_seconds > max_seconds:
                raise Unsupported(
                    f"size {size} took {seconds:.1f} s, so size {next_size} could exceed the "
                    f"timeout of {timeout:g} s",
                    missing_capability="a larger --time-limit",
                )
            size = min(
                int(max_size), max(isqrt(size * next_size), int(MIN_GROWTH_FACTOR * size) + 1)
            )
            start_time = monotonic()
            with contextlib.suppress(MismatchError):
                verify_size(size)
            seconds = monotonic() - start_time
        size = next_size
        seconds = _measure_seconds(verify_size, size)


def _measure_seconds(verify_size: Callable[[int], None], size: int) -> float:
    start_time = monotonic()
    verify_size(size)
    return monotonic() - start_time
