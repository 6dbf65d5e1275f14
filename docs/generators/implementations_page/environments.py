"""Install an implementation in a directory of its own, and run programs there."""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from docs.generators.implementations_page import EXAMPLES_DIRECTORY
from docs.generators.implementations_page.manifests import Manifest

CONFIRMATION_TIMEOUT_SECONDS = 300

type Command = list[str | Path]


def list_pypi_commands(manifest: Manifest, prefix: Path) -> list[Command]:
    return [
        ["uv", "venv", "--quiet", "--clear", "--python", manifest.python, prefix],
        ["uv", "pip", "install", "--quiet", "--python", prefix, "numpy", *manifest.packages],
    ]


def list_conda_commands(manifest: Manifest, prefix: Path) -> list[Command]:
    options = ["--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
    return [["micromamba", "create", *options, "--prefix", prefix, *manifest.packages]]


def list_npm_commands(manifest: Manifest, prefix: Path) -> list[Command]:
    options = ["--silent", "--ignore-scripts", "--no-audit"]
    return [["npm", "install", *options, "--prefix", prefix, *manifest.packages]]


INSTALLERS: dict[str, Callable[[Manifest, Path], list[Command]]] = {
    "PyPI": list_pypi_commands,
    "conda-forge": list_conda_commands,
    "npm": list_npm_commands,
}


@dataclass(frozen=True)
class Environment:
    """The installation of one implementation under `prefix`."""

    manifest: Manifest
    prefix: Path

    def install_packages(self) -> None:
        """Install the latest releases, unless an earlier run installed the same requirements."""
        commands = INSTALLERS[self.manifest.registry](self.manifest, self.prefix)
        record_path = self.prefix / "installation-commands.txt"
        record = "\n".join(shlex.join(map(str, command)) for command in commands)
        if record_path.exists() and record_path.read_text(encoding="utf-8") == record:
            return
        for command in commands:
            subprocess.run(command, check=True)
        record_path.write_text(record, encoding="utf-8")

    def run_suite(self, report_path: Path) -> None:
        """Run every case. The terminal report is written beside the JSON one, as a .txt file."""
        adapter_path = self.manifest.directory / self.manifest.adapter
        interpreter = self._get_interpreter(adapter_path)
        if adapter_path.suffix == ".py":
            target = [str(adapter_path), "--python", interpreter]
        else:
            worker = [str(EXAMPLES_DIRECTORY / "worker.R")] if adapter_path.suffix == ".R" else []
            target = ["--command", shlex.join([interpreter, *worker, str(adapter_path)])]
        options = ["--keep-going", "--verbose", "--json", str(report_path)]
        log_path = report_path.with_suffix(".txt")
        with log_path.open("wb") as log:
            subprocess.run(
                [sys.executable, "-m", "boostcheck", "run", *target, *options],
                env=self._get_variables(),
                stdout=log,
            )
        if not report_path.exists():
            raise SystemExit(f"{self.manifest.name}: boostcheck wrote no report; see {log_path}")

    def run_script(self, path: Path) -> str:
        """Return the standard output of a script."""
        return subprocess.check_output(
            [self._get_interpreter(path), path],
            env=self._get_variables(),
            text=True,
            timeout=CONFIRMATION_TIMEOUT_SECONDS,
        )

    def _get_interpreter(self, path: Path) -> str:
        if path.suffix in (".mjs", ".cjs"):
            return "node"
        return str(self.prefix / "bin" / {".py": "python", ".R": "Rscript"}[path.suffix])

    def _get_variables(self) -> dict[str, str]:
        return os.environ | {"NODE_PATH": str(self.prefix / "node_modules")}
