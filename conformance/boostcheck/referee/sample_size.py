"""Detect whether `subsample` draws the rounded count of rows, or that count only on average."""

from collections.abc import Callable

from boostcheck.datasets.generator import generate_problem
from boostcheck.errors import InputRejectedError, Unsupported
from boostcheck.implementation.estimator import Estimator, FittedModel
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing.cache import run_probe_once
from boostcheck.referee.violations import AuditResult

# Independent draws give 5 of 10 rows in all 12 rounds with a probability of 5e-8.
PROBE_PARAMS = {"subsample": 0.5, "n_estimators": 12}


def detect_fixed_sample_size(
    estimator: Estimator, audit_with_fixed_size: Callable[[FittedModel], AuditResult]
) -> bool:
    """Return whether every round of a probe fit is correct on exactly half of the rows."""

    def probe_sample_size(probe_estimator: Estimator) -> bool:
        problem = generate_problem(1, row_count=10, feature_count=1, level_count=200)
        problem = problem.with_required_params(**PROBE_PARAMS)
        problem = problem.with_preferred_params(max_depth=1, learning_rate=0.125)
        try:
            return bool(audit_with_fixed_size(problem.fit_estimator(probe_estimator)))
        except (Unsupported, InputRejectedError, MismatchError):
            return False

    return run_probe_once(estimator, "fixed sample size", probe_sample_size)
