"""Run each probe once for each algorithm of an implementation."""

from collections.abc import Callable
from typing import Any, cast
from weakref import WeakKeyDictionary

from boostcheck.implementation.connection import Implementation
from boostcheck.implementation.estimator import Estimator

_RESULTS: WeakKeyDictionary[Implementation, dict[tuple[str, str], Any]] = WeakKeyDictionary()


def run_probe_once[Result](
    estimator: Estimator, name: str, probe: Callable[[Estimator], Result]
) -> Result:
    """Return the result of `probe`, which is cached under `name`.

    It gets a separate estimator, which keeps its calls out of the current case's failure details.
    """
    results, key = _RESULTS.setdefault(estimator.implementation, {}), (estimator.algorithm, name)
    if key not in results:
        results[key] = probe(Estimator(estimator.implementation, estimator.algorithm))
    return cast("Result", results[key])
