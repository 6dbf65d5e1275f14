"""An implementation under test: its worker, its capabilities and its detected conventions."""

import contextlib
from collections import defaultdict
from typing import Any, Self

from boostcheck.contract import ALGORITHMS, FUNCTIONS
from boostcheck.contract.algorithms import ENGINE
from boostcheck.contract.conventions import CONVENTIONS, REMOVED_OPTIONS
from boostcheck.contract.schemas import SchemaError, validate_schema
from boostcheck.errors import (
    InputRejectedError,
    Unsupported,
    UsageError,
    WorkerCrashError,
    WorkerTimeoutError,
    format_suggestion,
)
from boostcheck.implementation.capabilities import Capabilities, parse_capabilities
from boostcheck.protocol.client import DEFAULT_TIMEOUT, WorkerClient
from boostcheck.protocol.transports import InProcessTransport, Transport
from boostcheck.protocol.worker import PROTOCOL_VERSION, decode_value


class Implementation:
    """Starts the worker immediately; raises UsageError if it fails to load or is invalid."""

    def __init__(
        self, transport: Transport, timeout: float = DEFAULT_TIMEOUT, profile: str | None = None
    ) -> None:
        self.client = WorkerClient(transport, timeout, with_profile=profile is not None)
        self.profile = profile
        self.export_errors: dict[str, str] = {}
        """The first error in each function's export_trees during the current case."""
        self.fatal_export_functions: set[str] = set()
        """The functions whose export_trees ended the worker, and is not called again."""
        self.conventions: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        try:
            self._read_description(self.client.start_worker())
        except (
            WorkerCrashError,
            InputRejectedError,
            WorkerTimeoutError,
            Unsupported,
            UsageError,
        ) as error:
            self.close()
            raise UsageError(f"the adapter failed to load: {error}") from None
        except SchemaError as error:
            self.close()
            raise UsageError(
                f"the worker's hello reply violates the protocol schema: {error}"
            ) from None

    @classmethod
    def from_adapter(cls, adapter: Any) -> Self:
        """Test any object that has the contract's functions, or a module by name, in process."""
        return cls(InProcessTransport(adapter))

    def _read_description(self, description: Any) -> None:
        validate_schema(description, "protocol", "description")
        if description["protocol"] != PROTOCOL_VERSION:
            raise UsageError(
                f"the worker uses protocol version {description['protocol']}; "
                f"expected version {PROTOCOL_VERSION}."
            )
        self.version: str = description.get("version", "")
        estimator_class = description.get("estimator", {})
        self.mapping_lines: list[str] = estimator_class.get("mapping", [])
        self.library: str = estimator_class.get("library", "")
        functions = description["functions"]
        self.capabilities: dict[str, Capabilities] = {}
        self.notes: list[str] = []
        for name, function_description in functions.items():
            if name not in FUNCTIONS:
                raise UsageError(
                    f"function {name!r} is not in the adapter contract."
                    f"{format_suggestion(name, FUNCTIONS)}"
                )
            expected_arguments = list(FUNCTIONS[name].arguments)
            actual_arguments = function_description.get("arguments", expected_arguments)
            signature = f"({', '.join(expected_arguments)})"
            if FUNCTIONS[name].is_component and actual_arguments != expected_arguments:
                # An unrelated helper function may have the name of a component function.
                self.notes.append(
                    f"{name} is ignored: the component function has the signature {signature}."
                )
            elif name in ENGINE and not _is_engine_function(function_description):
                self.notes.append(f"{name} is ignored: its signature must be (path, *, format).")
            elif len(actual_arguments) < len(expected_arguments):
                raise UsageError(
                    f"{name} must accept the positional arguments {signature}; "
                    f"actual ({', '.join(actual_arguments)})."
                )
            else:
                self.capabilities[name] = parse_capabilities(
                    name, decode_value(function_description)
                )
        for capabilities in self.capabilities.values():
            for convention, option in capabilities.conventions.items():
                _validate_declared_option(capabilities.function, convention, option)
        if not self.capabilities:
            hints = [
                f" It defines {name!r}.{hint}"
                for name in description.get("others", [])
                if (hint := format_suggestion(name, ALGORITHMS))
            ] + [f" {note}" for note in self.notes]
            raise UsageError(
                f"the adapter defines none of the functions {', '.join(ALGORITHMS)}."
                f"{''.join(hints[:2])} To check an estimator class, name it as MODULE:CLASS."
            )

    def release_models(self) -> None:
        """Release the models of finished cases. If the worker crashes, it is restarted."""
        with contextlib.suppress(WorkerCrashError, WorkerTimeoutError):
            self.client.release_models()

    def close(self) -> None:
        self.client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _is_engine_function(description: dict[str, Any]) -> bool:
    """Return whether `import_model` declares `format`, and so is not an unrelated helper."""
    declared_names = [*description.get("settings", []), *description.get("fixed", {})]
    return "format" in declared_names or bool(description.get("all_settings"))


def _validate_declared_option(function: str, convention: str, option: Any) -> None:
    if convention not in CONVENTIONS:
        hint = format_suggestion(convention, CONVENTIONS)
        raise UsageError(f"{function} declares the unknown convention {convention!r}.{hint}")
    options = list(CONVENTIONS[convention].options)
    if (convention, str(option)) in REMOVED_OPTIONS:
        raise UsageError(
            f"{function} declares {convention}={option!r}, an option that was removed because no "
            f"known booster uses it. Delete it from CONVENTIONS. If the implementation then "
            f"matches none of {options}, list the failing cases in a deviations file."
        )
    if option not in options:
        raise UsageError(f"{function} declares {convention}={option!r}; expected one of {options}.")
