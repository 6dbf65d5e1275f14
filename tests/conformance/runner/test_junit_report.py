"""The JUnit XML report."""

import re
from xml.etree import ElementTree

BASE_SCORE_CASE = "boosting.start/small"


def test_junit_report_has_counts_and_failure_text(run_command, adapter_without_base_score):
    run_command(adapter_without_base_score, "--junit", "reports/junit.xml")
    root = ElementTree.parse("reports/junit.xml").getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["6", "2", "0"]
    assert [suite.get("skipped") for suite in root] == ["1", "2"]
    assert "expected  10  12" in root.find(f".//testcase[@name='{BASE_SCORE_CASE}']/failure").text


def test_junit_report_conforms_to_junit_10_xsd(run_command, write_adapter, tmp_path):
    """The schema allows these attributes on each element, and requires those in the first set."""
    totals = {"name", "tests", "failures", "errors"}
    outcome_rule = (set(), {"type", "message"}, set())
    rules = {  # Required attributes, optional attributes, child elements.
        "testsuites": (set(), totals | {"time"}, {"testsuite"}),
        "testsuite": (totals, {"time", "skipped"}, {"testcase"}),
        "testcase": ({"name"}, {"time", "classname"}, {"failure", "error", "skipped"}),
    } | dict.fromkeys(["failure", "error", "skipped"], outcome_rule)
    (tmp_path / "stale.toml").write_text(
        'version = 1\ndeviation = [{cases = ["x"], versions = "*", reason = "r", input = "i"}]'
    )
    path = write_adapter("return model if learning_rate == 1 else 1 / 0")
    run_command(path, "--junit", "junit.xml", "--deviations", "stale.toml")
    elements = list(ElementTree.parse("junit.xml").iter())
    assert {element.tag for element in elements} == rules.keys()
    for element in elements:
        required, optional, children = rules[element.tag]
        assert required <= element.attrib.keys() <= required | optional
        assert {child.tag for child in element} <= children
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))
