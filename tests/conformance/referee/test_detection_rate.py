"""A seeded sample of the measurement whose full results are in docs/referee.md."""

import pytest

from tests.conformance.referee.detection_rate import measure_detection

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("library", ["reference", "sklearn", "xgboost", "lightgbm", "catboost"])
def test_audit_has_no_false_positives_and_detects_mutants(library):
    if library != "reference":
        pytest.importorskip(library)
    counts, errors = measure_detection(library, 12)
    assert errors == []
    assert counts["verified from predictions"] >= 8
    for kind in ("split", "leaf", "stop"):
        assert counts[f"detected {kind}"] == counts[f"injected {kind}"] >= 5
