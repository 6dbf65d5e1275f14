"""Detect a library default that an adapter neither disables nor declares."""

import math

from boostcheck.contract.fixed_limits import get_fixed_limits
from boostcheck.errors import InputRejectedError, Unsupported
from boostcheck.implementation.estimator import Estimator
from boostcheck.implementation.failures import MismatchError
from boostcheck.probing import limits

MEASUREMENTS = {
    "reg_lambda": limits.measure_reg_lambda,
    "learning_rate": limits.measure_learning_rate,
    "min_samples_leaf": limits.measure_min_samples_leaf,
    "min_child_weight": limits.measure_min_child_weight,
    "min_samples_bin": limits.measure_min_samples_bin,
    "hessian_floor": limits.measure_hessian_floor,
}


def assert_disabled_if_undeclared(estimator: Estimator, name: str) -> None:
    """Assert that the model does not behave as if the undeclared parameter `name` were enabled."""
    if name not in MEASUREMENTS or estimator.capabilities.is_declared(name):
        return
    value = _measure_value(estimator, name)
    disabled_value = estimator.capabilities.get_parameter(name).disabled_value
    if value is not None and not math.isclose(
        value, disabled_value, rel_tol=limits.DETECTION_TOLERANCE
    ):
        raise MismatchError(
            _format_undeclared_value(name, value),
            lines=[
                f"an undeclared parameter must have its disabled value, {disabled_value:g}",
                f"accept {name} as a keyword, or {_format_declaration(estimator, name, value)}",
            ],
        )


def assert_fixed_limit(estimator: Estimator, name: str) -> None:
    """Assert that a limit of `FIXED_LIMITS` has its declared value, or else is disabled."""
    limit = get_fixed_limits(estimator.algorithm)[name]
    declared_value = estimator.capabilities.fixed_limits.get(name)
    estimator.avoids_fixed_limits = False
    value = _measure_value(estimator, name)
    if value is None and declared_value is None:
        raise Unsupported(f"the smoke test is inconclusive: no value of {name} explains its fits")
    if value is None:
        raise MismatchError(
            f"the adapter declares {name}={declared_value:g}, "
            f"but no value of {name} explains the fits of the smoke test",
            lines=[f"{name} is {limit.description}"],
        )
    if declared_value is None and value != limit.disabled_value:
        summary = _format_undeclared_value(name, value)
    elif declared_value is not None and not math.isclose(value, declared_value, rel_tol=0.05):
        summary = (
            f"the model behaves as if {name} were {value:g}, "
            f"but the adapter declares {declared_value:g}"
        )
    else:
        return
    hint = f"disable it in the library, or {_format_declaration(estimator, name, value)}"
    raise MismatchError(
        summary,
        lines=[
            f"{name} is {limit.description}",
            f"remove {name} from FIXED" if value == limit.disabled_value else hint,
        ],
    )


def _measure_value(estimator: Estimator, name: str) -> float | None:
    try:
        return MEASUREMENTS[name](estimator)
    except (InputRejectedError, MismatchError) as error:
        raise Unsupported(f"the smoke test is inconclusive: {error}") from None


def _format_undeclared_value(name: str, value: float) -> str:
    return f"the model behaves as if {name} were {value:.4g}, but the adapter does not declare it"


def _format_declaration(estimator: Estimator, name: str, value: float) -> str:
    return f'declare FIXED = {{"{estimator.algorithm}": {{"{name}": {value:.4g}}}}}'
