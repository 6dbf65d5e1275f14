"""Parse and validate replies, within the limits on size and nesting."""

import json
from typing import Any

import numpy as np

from boostcheck.errors import InputRejectedError, Unsupported, WorkerCrashError

MAX_MESSAGE_BYTES = 64 * 2**20
MAX_NESTING = 32
CONTAINER_TYPES = (list, dict)


def parse_json(text: bytes | str) -> Any:
    """Parse JSON, raising ValueError if it is malformed or nested past the limit."""
    try:
        parsed = json.loads(text, parse_int=_parse_integer)
    except RecursionError:
        raise ValueError(f"nesting depth exceeds {MAX_NESTING}") from None
    containers: list[Any] = [[parsed]]
    for _ in range(MAX_NESTING + 1):
        containers = [
            item
            for container in containers
            for item in (container.values() if type(container) is dict else container)
            if type(item) in CONTAINER_TYPES
        ]
        if not containers:
            return parsed
    raise ValueError(f"nesting depth exceeds {MAX_NESTING}")


def _parse_integer(digits: str) -> int | float:
    """Read an integer that exceeds 64 bits as a float64, which is infinite past about 1.8e308."""
    number = float(digits)
    return int(digits) if -(2**63) <= number <= 2**64 else number


def read_reply(line: bytes, request_id: int) -> dict[str, Any]:
    """Return the reply on `line`, or raise WorkerCrashError unless it matches `request_id`."""
    try:
        reply = parse_json(line)
    except ValueError as error:
        raise WorkerCrashError(
            f"the worker sent invalid JSON ({error}): {line[:80]!r}\n"
            "Standard output is for replies only; print anything else to standard error."
        ) from None
    if not isinstance(reply, dict) or ("result" in reply) == ("error" in reply):
        raise WorkerCrashError(
            f'a reply must have an "id" and either "result" or "error": {line[:80]!r}'
        )
    if reply.get("id") != request_id:
        raise WorkerCrashError(
            f'the reply to request {request_id} has a different "id": {line[:80]!r}'
        )
    return reply


def get_result(reply: dict[str, Any]) -> Any:
    """Return a reply's result, or raise the error that it reports."""
    if "result" in reply:
        return reply["result"]
    error = reply["error"] if isinstance(reply["error"], dict) else {"message": reply["error"]}
    message = str(error.get("message", "no message"))[:2000]
    if error.get("kind") == "unsupported":
        raise Unsupported(message.removeprefix("NotImplementedError: ") or "not implemented")
    message_with_trace = f"{message}\n{str(error.get('trace', ''))[:2000]}".rstrip()
    raise (
        InputRejectedError(message_with_trace)
        if error.get("kind") == "refused"
        else WorkerCrashError(message_with_trace)
    )


def get_array_dtypes(values: dict[str, Any]) -> dict[str, str]:
    """Return the dtype of each value that a Python worker must convert to an array."""
    return {
        name: "int64" if value.dtype.kind in "iu" else "float64"
        for name, value in values.items()
        if isinstance(value, np.ndarray)
    }
