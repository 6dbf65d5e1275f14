"""Build Python values from their records. Constructors receive only arguments of known types."""

import re
import reprlib
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID

import numpy as np

from boostref.ecosystem.storage.labels import load_time_zone
from boostref.migrate.unpickling import Record

# The resolutions of pandas: seconds, milliseconds, microseconds and nanoseconds.
NANOSECONDS_BY_RESOLUTION = {7: 10**9, 8: 10**6, 9: 10**3, 10: 1}
NANOSECOND_RESOLUTION = 10
EPOCH = datetime(1970, 1, 1)


def build_value(value: Any) -> Any:
    """Return `value` with each record in it replaced by the Python value that it describes."""
    if isinstance(value, Record):
        return build_record_value(value)
    if isinstance(value, tuple | list):
        return tuple(map(build_value, value))
    if isinstance(value, frozenset):
        return frozenset(map(build_value, value))
    if isinstance(value, dict):
        return {build_value(key): build_value(item) for key, item in value.items()}
    if value is None or isinstance(value, int | float | str | bytes):
        return value
    raise ValueError(
        "expected None, a number, str, bytes or a built-in container, not type "
        f"{type(value).__name__}"
    )


def build_record_value(record: Record) -> Any:
    match record.name, build_value(record.arguments):
        case "bytes", ():
            return b""
        case "encode", (str(text), "latin1"):
            return text.encode("latin1")
        case "frozenset", (tuple(items),):
            return frozenset(items)
        case "Decimal", (str(text),):
            return Decimal(text)
        case "Fraction", (int(numerator), int(denominator)):
            return Fraction(numerator, denominator)
        case "UUID", ():
            return UUID(int=record.state["int"])
        case "date" | "time" | "datetime" as name, (bytes(packed), *zone):
            constructor: Any = {"date": date, "time": time, "datetime": datetime}[name]
            return constructor(packed, *zone)
        case "timedelta", (int(days), int(seconds), int(microseconds)):
            return timedelta(days, seconds, microseconds)
        case "timezone", (timedelta() as offset, *_):
            return timezone(offset)
        case "ZoneInfo", (str(key), _):
            return load_time_zone(key)
        case "_timedelta_unpickle", (int(count), *resolution):
            return build_duration(count, *resolution)
        case "_unpickle_timestamp", (int(count), _, None | tzinfo() as zone, *resolution):
            value = EPOCH + build_duration(count, *resolution)
            return value if zone is None else value.replace(tzinfo=UTC).astimezone(zone)
        case "dtype", (str(type_code), *_):
            return format_dtype(type_code, build_value(record.state))
        case "scalar", (str(dtype), bytes(packed)):
            return build_numpy_scalar(dtype, packed)
    raise ValueError(
        f"unsupported constructor call {record.name}{reprlib.repr(record.arguments)} in the pickle"
    )


def build_duration(count: int, resolution: int = NANOSECOND_RESOLUTION) -> timedelta:
    microseconds, nanoseconds = divmod(count * NANOSECONDS_BY_RESOLUTION[resolution], 1000)
    if nanoseconds:
        raise ValueError(
            f"a Timestamp or Timedelta has nanoseconds={nanoseconds}, but the JSON format has "
            "microsecond resolution"
        )
    return timedelta(microseconds=microseconds)


def format_dtype(type_code: str, state: Any) -> str:
    """Return a pickled dtype as text, such as "<i8" or "<M8[1ns]"."""
    byte_order = state[1]
    if type_code not in ("M8", "m8"):
        return f"{byte_order}{type_code}"
    unit, multiplier, *_ = state[8][1]
    return f"{byte_order}{type_code}[{multiplier}{unit.decode()}]"


def build_numpy_scalar(dtype: str, packed: bytes) -> Any:
    if not re.fullmatch(r"[<>|]([biufSU]\d+|[Mm]8\[[1-9]\d*[a-zA-Z]+\])", dtype):
        raise ValueError(f"a numpy scalar of dtype {dtype!r} has no JSON form")
    scalar: Any = np.ndarray((), dtype=dtype, buffer=packed)[()]
    return scalar if scalar.dtype.kind in "mM" else scalar.item()
