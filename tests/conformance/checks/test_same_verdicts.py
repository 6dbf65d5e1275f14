"""The default run gives the reference the same verdicts on every Python that tox runs this on."""

import json
import subprocess
import sys

from boostcheck.contract.algorithms import REGULARIZED


def test_reference_passes_every_case_that_can_be_judged(tmp_path):
    command = [sys.executable, "-m", "boostcheck", "run", "reference", "--json", "report.json"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    results = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))["results"]
    other_verdicts = [
        (result["case"], result["algorithm"], result["verdict"])
        for result in results
        if result["verdict"] != "pass"
    ]
    # Four combinations are beyond the referee's limits, and the reference has no thread count.
    assert other_verdicts == [
        ("adaboost.chance/first-stump-gets-no-say", "adaboost", "refused"),
        *(
            (f"tree.best-split/combination-{row_number}", "ordered_boosting", "unsupported")
            for row_number in (65, 66, 67, 68)
        ),
        ("boosting.seed/scale-threads-4096", "gradient_boosting", "unsupported"),
        *(
            ("boosting.seed/scale-threads-4096-weighted-classes", algorithm, "unsupported")
            for algorithm in (*REGULARIZED, "random_forest")
        ),
    ]
