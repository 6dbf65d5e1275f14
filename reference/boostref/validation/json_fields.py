"""Decode untrusted JSON values. Every error is a ValueError that includes the value's path."""

import json
import reprlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

type JsonObject = dict[str, Any]
type Decoder[Value] = Callable[[Any], Value]

TYPE_DESCRIPTIONS = {
    bool: "true or false",
    dict: "an object",
    int: "an integer",
    list: "a list",
    str: "a string",
}


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Add `location` to the message of a ValueError raised in the block."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{location}: {error}") from None


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON: {error}") from None
    except RecursionError:
        raise ValueError(
            f"the JSON nesting depth exceeds the recursion limit of {sys.getrecursionlimit()}"
        ) from None


def make_value_error(value: Any, expected: str) -> ValueError:
    return ValueError(f"expected {expected}, not {reprlib.repr(value)}")


def require_type[Value](value: Any, expected_type: type[Value]) -> Value:
    if type(value) is not expected_type:
        raise make_value_error(value, TYPE_DESCRIPTIONS[expected_type])
    return value


def decode_field[Value](stored: Any, key: str, decoder: Decoder[Value]) -> Value:
    """Decode a required field of an object."""
    if key not in require_type(stored, dict):
        raise ValueError(f'"{key}" is missing from the JSON object')
    with prefix_errors(key):
        return decoder(stored[key])


def get_field[Value](stored: Any, key: str, expected_type: type[Value]) -> Value:
    return decode_field(stored, key, lambda value: require_type(value, expected_type))


def get_choice(stored: Any, key: str, choices: Sequence[str]) -> Any:
    value = get_field(stored, key, str)
    if value not in choices:
        with prefix_errors(key):
            raise make_value_error(value, f"one of {list(choices)}")
    return value


def decode_string(value: Any) -> str:
    return require_type(value, str)


def decode_float(value: Any) -> float:
    """Decode a number that may be NaN or infinite."""
    return value if type(value) is float else decode_finite_float(value)


def decode_finite_float(value: Any) -> float:
    if type(value) not in (int, float) or not abs(value) <= sys.float_info.max:
        raise make_value_error(value, "a finite number")
    return float(value)


def make_float_decoder(minimum: float, maximum: float) -> Decoder[float]:
    def decode_bounded_float(value: Any) -> float:
        if not minimum <= decode_finite_float(value) <= maximum:
            raise make_value_error(value, f"a number from {minimum} to {maximum}")
        return float(value)

    return decode_bounded_float


def make_integer_decoder(allowed: range) -> Decoder[int]:
    def decode_integer(value: Any) -> int:
        if require_type(value, int) not in allowed:
            raise make_value_error(value, f"at least {allowed.start} and below {allowed.stop}")
        return int(value)

    return decode_integer


def make_list_decoder[Value](
    item_decoder: Decoder[Value], length: int | None = None
) -> Decoder[tuple[Value, ...]]:
    """Return a decoder of lists, which must have `length` items unless that is None."""

    def decode_list(values: Any) -> tuple[Value, ...]:
        require_type(values, list)
        if length is not None and len(values) != length:
            raise ValueError(f"expected a list of length {length}, not {len(values)}")
        items = []
        for index, value in enumerate(values):
            with prefix_errors(f"item {index}"):
                items.append(item_decoder(value))
        return tuple(items)

    return decode_list


def decode_list_field[Value](
    stored: Any, key: str, item_decoder: Decoder[Value], length: int | None = None
) -> tuple[Value, ...]:
    return decode_field(stored, key, make_list_decoder(item_decoder, length))
