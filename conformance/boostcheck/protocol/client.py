"""The protocol client: requests, timeouts, worker restarts and failure limits."""

import json
from collections import Counter
from typing import Any

from boostcheck.contract import FUNCTIONS
from boostcheck.errors import WorkerCrashError, WorkerTimeoutError
from boostcheck.protocol.messages import get_result, read_reply
from boostcheck.protocol.transports import Transport
from boostcheck.protocol.worker import PROTOCOL_VERSION, encode_value

DEFAULT_TIMEOUT = 20.0
# The timeout of the request that follows a timeout, when the run has already failed.
SHORT_TIMEOUT = 5.0
START_TIMEOUT = 40.0

# The limits on consecutive worker failures: for one function, and for all functions.
MAX_CONSECUTIVE_FAILURES: dict[type[Exception], tuple[int, int]] = {
    WorkerTimeoutError: (3, 4),
    WorkerCrashError: (10, 30),
}
# The limit on the timeouts of one function, consecutive or not, since each is slow.
MAX_TIMEOUT_COUNT = 5
NOT_SENT_PREFIX = "request not sent"


class WorkerClient:
    """Sends requests to a worker, and starts a new worker after one times out or exits."""

    def __init__(
        self, transport: Transport, timeout: float = DEFAULT_TIMEOUT, with_profile: bool = False
    ) -> None:
        self.transport = transport
        self.timeout = timeout
        self.with_profile = with_profile
        self.is_running = False
        self.last_id = 0
        self.models: set[int] = set()
        self.failure_counts: Counter[tuple[type[Exception], str]] = Counter()
        self.timeout_counts: Counter[str] = Counter()

    def start_worker(self) -> Any:
        """Start the worker and return its description of itself."""
        functions = {name: function.arguments for name, function in FUNCTIONS.items()}
        if not self.with_profile:
            del functions["train"]  # Many adapters have a helper of that name.
        request = {"op": "hello", "protocol": PROTOCOL_VERSION, "functions": functions}
        description = get_result(self._exchange_messages(request, max(START_TIMEOUT, self.timeout)))
        self.is_running = True
        return description

    def send_request(self, function_name: str, request: dict[str, Any]) -> Any:
        """Return the result of a request to `function_name`. A fitted model's id is `last_id`."""
        self._enforce_failure_limits(function_name)
        handle = request.get("model", request.get("settings", {}).get("init_model"))
        if handle is not None and handle not in self.models:
            raise WorkerCrashError(f"model {handle} was lost when its worker exited")
        try:
            if not self.is_running:
                self.start_worker()
            is_after_timeout = (
                self.failure_counts[WorkerTimeoutError, ""] and self.timeout > SHORT_TIMEOUT
            )
            reply = self._exchange_messages(
                request, SHORT_TIMEOUT if is_after_timeout else self.timeout
            )
        except (WorkerTimeoutError, WorkerCrashError) as error:
            self.failure_counts.update([(type(error), function_name), (type(error), "")])
            self.timeout_counts[function_name] += isinstance(error, WorkerTimeoutError)
            raise
        result = get_result(reply)
        if request["op"] == "fit":
            self.models.add(self.last_id)
        else:
            for error_type in MAX_CONSECUTIVE_FAILURES:
                self.failure_counts[error_type, function_name] = self.failure_counts[
                    error_type, ""
                ] = 0
        return result

    def release_models(self) -> None:
        """Make the worker delete every fitted model."""
        if self.models:
            models, self.models = sorted(self.models), set()
            self._exchange_messages({"op": "release", "models": models}, self.timeout)

    def close(self) -> None:
        self.transport.stop_worker()
        self.is_running = False
        self.models.clear()

    def _enforce_failure_limits(self, function_name: str) -> None:
        if self.timeout_counts[function_name] >= MAX_TIMEOUT_COUNT:
            raise WorkerTimeoutError(
                f"{NOT_SENT_PREFIX}: the function reached the limit of {MAX_TIMEOUT_COUNT} timeouts"
            )
        for error_type, (function_limit, total_limit) in MAX_CONSECUTIVE_FAILURES.items():
            for scope, limit in [(function_name, function_limit), ("", total_limit)]:
                if self.failure_counts[error_type, scope] >= limit:
                    event = "timeouts" if error_type is WorkerTimeoutError else "crashes"
                    raise error_type(
                        f"{NOT_SENT_PREFIX}: the worker reached the limit of "
                        f"{limit} consecutive {event}"
                    )

    def _exchange_messages(self, request: dict[str, Any], timeout: float) -> dict[str, Any]:
        self.last_id += 1
        message = {"id": self.last_id, **encode_value(request, self.transport.packs_arrays)}
        line = json.dumps(message, separators=(",", ":")).encode()
        try:
            return read_reply(self.transport.exchange_line(line, timeout), self.last_id)
        except BaseException:
            self.close()
            raise
