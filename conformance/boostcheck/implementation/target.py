"""Start the implementation that the command-line arguments specify."""

import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path

from boostcheck.errors import UsageError, format_suggestion
from boostcheck.implementation.class_overrides import ClassOverrides
from boostcheck.implementation.connection import Implementation
from boostcheck.protocol.client import DEFAULT_TIMEOUT
from boostcheck.protocol.transports import InProcessTransport, SubprocessTransport, Transport
from boostcheck.protocol.worker import is_path

LIBRARIES = ("lightgbm", "xgboost", "catboost", "sklearn")
SHIPPED_ADAPTERS = ("reference", *LIBRARIES)


@dataclass(frozen=True)
class Target:
    """An adapter (a shipped one, a path or a module name), an estimator class as MODULE:CLASS, or
    a worker's command line."""

    adapter: str | None = None
    command: str | None = None
    python: str | None = None
    in_process: bool = False
    timeout: float = DEFAULT_TIMEOUT
    profile: str | None = None
    class_overrides: ClassOverrides = field(default_factory=ClassOverrides)

    @property
    def name(self) -> str:
        return self.adapter or self.command or ""

    @property
    def class_name(self) -> str | None:
        _, separator, name = (self.adapter or "").rpartition(":")
        return name if separator and name.isidentifier() else None

    @property
    def module_name(self) -> str:
        """The name or path of the adapter, or of the module that has the class."""
        return self.name.rpartition(":")[0] if self.class_name else self.name

    def format_arguments(self) -> list[str]:
        """Return the arguments of `boostcheck run` that specify this target."""
        options = {"--command": self.command, "--python": self.python, "--profile": self.profile}
        arguments = [
            argument for option, value in options.items() if value for argument in (option, value)
        ]
        arguments += self.class_overrides.format_arguments()
        return [self.adapter, *arguments] if self.adapter else arguments

    def start_implementation(self) -> Implementation:
        try:
            return Implementation(self._create_transport(), self.timeout, self.profile)
        except UsageError as error:
            if self.class_name:
                raise self._make_class_error(str(error)) from None
            if self.adapter in LIBRARIES and "ModuleNotFoundError" in str(error):
                cause = str(error).splitlines()[0]
                raise UsageError(f"{cause}\n{self._format_install_hint()}") from None
            if self.adapter and f"No module named {self.adapter!r}" in str(error):
                hint = format_suggestion(self.adapter, SHIPPED_ADAPTERS)
                raise UsageError(
                    f"{self.adapter!r} is not a module, a .py file, or one of "
                    f"{', '.join(SHIPPED_ADAPTERS)}.{hint}"
                ) from None
            raise

    def _make_class_error(self, message: str) -> UsageError:
        """Reword the error of a worker that failed to load, since there is no adapter."""
        cause = message.removeprefix("the adapter failed to load: ")
        if cause.startswith("MappingError: "):  # Its traceback is the suite's own code.
            cause = cause.removeprefix("MappingError: ").splitlines()[0]
        return UsageError(f"cannot check {self.name}: {cause}")

    def _format_install_hint(self) -> str:
        """Return how to install the library of a shipped adapter."""
        package = "scikit-learn" if self.adapter == "sklearn" else self.adapter
        hint = 'To install it, in a checkout of boostspec: pip install ".[libraries]"'
        if self.python:
            hint = f"To install it: {shlex.quote(self.python)} -m pip install {package}"
        if self.adapter != "catboost":
            return hint
        requirement = "CatBoost requires Python 3.14 or earlier: it has no build for Python 3.15."
        if self.python or sys.version_info < (3, 15):
            return f"{hint}\n{requirement}"
        return (
            f"{requirement}\nInstall catboost in a Python 3.14 environment, then run: "
            "boostcheck run catboost --python ENVIRONMENT/bin/python"
        )

    def _create_transport(self) -> Transport:
        if bool(self.adapter) == bool(self.command and self.command.strip()):
            raise UsageError(
                "specify exactly one implementation: an adapter or --command; "
                f"actual adapter={self.adapter!r}, --command={self.command!r}."
            )
        if sum(map(bool, (self.command, self.python, self.in_process))) > 1:
            raise UsageError(
                "--command, --python and --in-process are mutually exclusive; actual "
                f"--command={self.command!r}, --python={self.python!r}, "
                f"--in-process={self.in_process}."
            )
        if not self.class_name and (arguments := self.class_overrides.format_arguments()):
            raise UsageError(
                f"{arguments[0]} applies only to an estimator class, given as MODULE:CLASS; "
                f"actual {self.name!r}."
            )
        if self.command:
            try:
                return SubprocessTransport(shlex.split(self.command))
            except ValueError as error:
                raise UsageError(f"cannot parse --command {self.command!r}: {error}.") from None
        module = self.module_name
        if is_path(module):
            path = Path(module, "__init__.py") if Path(module).is_dir() else Path(module)
            description = "file" if self.class_name else "adapter file"
            if not path.is_file():
                raise UsageError(f"{description} {path} does not exist.")
            if path.suffix != ".py":
                raise UsageError(f"{description} {path} must have the suffix .py.")
        if self.name in SHIPPED_ADAPTERS:
            module = f"boostcheck.adapters.{self.name}"
        class_options = self.class_overrides.to_json(self.class_name) if self.class_name else None
        return (
            InProcessTransport(module, class_options)
            if self.in_process
            else SubprocessTransport.for_adapter(module, self.python, class_options)
        )
