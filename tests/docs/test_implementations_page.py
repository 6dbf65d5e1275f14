"""The rules of `tox -e implementations`, on synthetic reports. No implementation is installed."""

from dataclasses import replace
from pathlib import Path

import pytest

from docs.generators.implementations_page import PAGE_PATH
from docs.generators.implementations_page.assessment import (
    Assessment,
    list_cause_rate_errors,
    parse_confirmation,
)
from docs.generators.implementations_page.environments import INSTALLERS
from docs.generators.implementations_page.manifests import Fault, Manifest, read_manifests

FAULT = Fault("depth.py", "Too deep.", "one stump", ["cart"], ["tree.max-depth/*"], ["too deep"])
MANIFEST = Manifest(Path("lib"), "Lib", "PyPI", ["lib"], "adapter.py", "", faults=[FAULT])


def make_failure(**fields):
    return {
        "case": "tree.max-depth/stump",
        "algorithm": "cart",
        "level": "core",
        "verdict": "fail",
        "message": "3 leaves",
        "likely_cause": None,
    } | fields


def make_assessment(*results, output="x 1 2\nexpected 4 4\nactual 0 8\n", exit_status=1):
    report = {"exit_status": exit_status, "results": results}
    return Assessment(MANIFEST, report, {"depth.py": parse_confirmation(output)})


def test_failure_is_confirmed_by_its_case_or_by_its_cause():
    by_cause = make_failure(case="tree.gini/weights", likely_cause="too deep (same outputs)")
    passed = make_failure(case="tree.gini/two-classes", verdict="pass")
    assessment = make_assessment(make_failure(), by_cause, passed)
    assert assessment.list_errors() == []
    assert len(assessment.select_failures(FAULT)) == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"case": "tree.gini/weights"}, "core case tree.gini/weights [cart] has no confirmation"),
        ({"case": "tree.gini/weights", "verdict": "crash"}, "has no confirmation"),
        ({"algorithm": "adaboost"}, "[adaboost] has no confirmation"),
        ({"likely_cause": "too shallow"}, "names a cause that no fault has: too shallow"),
    ],
)
def test_unconfirmed_failure_or_incorrect_cause_is_an_error(fields, message):
    (error,) = make_assessment(make_failure(), make_failure(**fields)).list_errors()
    assert message in error


def test_fault_that_is_not_reproduced_is_an_error():
    (error,) = make_assessment(make_failure(), output="expected 4\nactual 4.000001").list_errors()
    assert "prints equal expected and actual values" in error
    (error,) = make_assessment(exit_status=0).list_errors()
    assert "no failing case matches" in error


def test_inconclusive_run_is_an_error():
    (error,) = make_assessment(make_failure(), exit_status=2).list_errors()
    assert "exited with status 2" in error


def test_cause_must_be_named_for_60_percent_of_faults():
    named = make_assessment(make_failure(likely_cause="too deep"))
    unnamed = replace(named, manifest=replace(MANIFEST, faults=[replace(FAULT, causes=[])]))
    assert list_cause_rate_errors([named] * 3 + [unnamed] * 2) == []
    assert "1 of 2 faults" in list_cause_rate_errors([named, unnamed])[0]


@pytest.mark.parametrize("manifest", read_manifests(), ids=lambda manifest: manifest.name)
def test_manifest_matches_its_files_and_the_page(manifest):
    assert manifest.registry in INSTALLERS
    assert (manifest.directory / manifest.adapter).is_file()
    scripts = {path for path in manifest.directory.glob("faults/*") if path.is_file()}
    assert scripts == {manifest.get_script_path(fault) for fault in manifest.faults}
    assert not any("boostcheck" in path.read_text(encoding="utf-8") for path in scripts)
    page = PAGE_PATH.read_text(encoding="utf-8")
    assert f"## {manifest.title}\n" in page
    assert all(fault.summary in page for fault in manifest.faults)
