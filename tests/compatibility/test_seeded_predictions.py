"""Seeded fits give the outputs of release 0.1.0, except those listed in corrections.toml."""

import math

import pytest

from tests.compatibility import outputs
from tests.compatibility.fits import FITS


@pytest.mark.parametrize("fit_id", FITS)
def test_fit_matches_recording(fit_id):
    actual = outputs.collect_outputs(FITS[fit_id])
    differences = list(outputs.find_differences(actual, outputs.read_expected_outputs(fit_id)))
    assert not differences, (
        f"{len(differences)} values differ; first, {differences[0]}\nIf that is deliberate, run: "
        f'python -m tests.compatibility.record_models correct "REASON" {fit_id}'
    )


def test_every_recording_has_a_fit():
    paths = (outputs.GOLDEN_DIRECTORY / "predictions").iterdir()
    assert {key for path in paths for key in outputs.read_json(path)} == {"origin", *FITS}


def test_every_correction_is_listed_and_differs_from_release():
    corrections = outputs.read_corrections()
    paths = outputs.GOLDEN_DIRECTORY.glob("corrections/*.json")
    assert {path.stem for path in paths} == corrections.keys()
    for fit_id, reasons in corrections.items():
        assert reasons, fit_id
        release_outputs = outputs.read_release_outputs(fit_id)
        assert any(
            outputs.find_differences(outputs.read_expected_outputs(fit_id), release_outputs)
        ), fit_id


@pytest.mark.parametrize(
    "actual", [{"raw": [1 + 1e-11]}, {"raw": [math.nan]}, {"raw": [1.0, 1.0]}, {"raw": None}, {}]
)
def test_comparison_detects_difference(actual):
    assert any(outputs.find_differences(actual, {"raw": [1.0]}))
