"""The result of an experiment."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from boostcheck.implementation.failures import Call


@dataclass(frozen=True)
class Finding:
    """A fault that an experiment has shown.

    Attributes:
        cause: What is incorrect, phrased to follow "likely cause:".
        evidence: The observation that shows it.
        clauses: The clauses whose failures it explains. If empty, any clause.
        required_params: The values that a fit must have to be affected.
        enabled_parameter: A parameter that a fit must enable to be affected.
        is_symptom: Whether another fault can have this effect too.
        calls: If not empty, the only fits that are affected.
    """

    cause: str
    evidence: str
    clauses: tuple[str, ...] = ()
    required_params: Mapping[str, Any] = field(default_factory=dict)
    enabled_parameter: str | None = None
    calls: tuple[Call, ...] = ()
    is_symptom: bool = False

    def can_affect_call(self, call: Call) -> bool:
        return (
            all(call.params.get(name) == value for name, value in self.required_params.items())
            and self.enabled_parameter in (None, *call.list_enabled_parameters())
            and (not self.calls or any(call is affected for affected in self.calls))
        )
