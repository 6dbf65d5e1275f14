import argparse
import json
from pathlib import Path

from docs.generators.implementations_page import PAGE_PATH
from docs.generators.implementations_page.assessment import (
    Assessment,
    list_cause_rate_errors,
    parse_confirmation,
)
from docs.generators.implementations_page.environments import Environment
from docs.generators.implementations_page.manifests import read_manifests
from docs.generators.implementations_page.rendering import render_page

manifests = read_manifests()
parser = argparse.ArgumentParser(prog="python -m docs.generators.implementations_page")
parser.add_argument("work_directory", type=Path, help="holds the installations and the reports")
parser.add_argument(
    "names",
    nargs="*",
    choices=[manifest.name for manifest in manifests],
    help="rerun the suite only on these implementations, and reuse the others' reports",
)
options = parser.parse_args()
work_directory = options.work_directory.resolve()
work_directory.mkdir(parents=True, exist_ok=True)

assessments = []
for manifest in manifests:
    environment = Environment(manifest, work_directory / manifest.name)
    environment.install_packages()
    report_path = work_directory / f"{manifest.name}.json"
    if not options.names or manifest.name in options.names or not report_path.exists():
        print(f"checking {manifest.name}: {report_path.with_suffix('.txt')}", flush=True)
        environment.run_suite(report_path)
    confirmations = {
        fault.script: parse_confirmation(environment.run_script(manifest.get_script_path(fault)))
        for fault in manifest.faults
    }
    report = json.loads(report_path.read_text(encoding="utf-8"))
    assessments.append(Assessment(manifest, report, confirmations))

errors = [error for assessment in assessments for error in assessment.list_errors()]
if errors := errors + list_cause_rate_errors(assessments):
    raise SystemExit("\n".join([*errors, f"{PAGE_PATH.name} was not written"]))
PAGE_PATH.write_text(render_page(assessments), encoding="utf-8")
