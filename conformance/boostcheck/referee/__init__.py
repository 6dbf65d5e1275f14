"""The referee: verify a model by replaying its own splits, so that ties cause no false positives.

`audit` verifies a trained model, and `verify_model` a model of the implementation under test.
docs/referee.md describes the method and its limits.
"""

from boostcheck.referee.config import EXEMPTIONS
from boostcheck.referee.estimators import audit_fitted_model, verify_model
from boostcheck.referee.limits import DataLimits, get_data_limits
from boostcheck.referee.models import audit
from boostcheck.referee.violations import AuditResult, Violation

__all__ = [
    "EXEMPTIONS",
    "AuditResult",
    "DataLimits",
    "Violation",
    "audit",
    "audit_fitted_model",
    "get_data_limits",
    "verify_model",
]
