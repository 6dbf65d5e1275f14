"""Encode the user's own values: class labels, categories and column names.

None, booleans, numbers and strings are native to JSON, and a tuple is a list. Any other type is an
object with a single tag, such as {"date": "2024-05-04"}.
"""

import json
import math
import reprlib
from collections.abc import Hashable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from boostref.validation.json_fields import make_list_decoder, make_value_error

type Labels = tuple[Hashable, ...]

MAX_DECIMAL_INTEGER_BITS = 2000
"""Longer integers are stored in hexadecimal, since Python limits their conversion to decimal."""

MICROSECOND = timedelta(microseconds=1)


def encode_label(label: Any) -> Any:
    """Return the JSON form of a value, or raise TypeError if that would not load as its equal."""
    stored = encode_label_by_type(label)
    loaded = decode_label(json.loads(json.dumps(stored)))
    if loaded != label and repr(loaded) != repr(label):  # NaN has only its repr in common.
        raise make_label_error(label, f"would load as {loaded!r}")
    return stored


def encode_label_by_type(label: Any) -> Any:
    if isinstance(label, np.generic):
        return encode_numpy_scalar(label)
    # The Timestamp and Timedelta of pandas are subclasses. Other subclasses, such as an Enum, have
    # an identity that their value does not record.
    is_pandas_scalar = type(label).__module__.partition(".")[0] == "pandas"
    if type(label) is datetime or (is_pandas_scalar and isinstance(label, datetime)):
        return {"datetime": format_datetime(label)}
    if type(label) is timedelta or (is_pandas_scalar and isinstance(label, timedelta)):
        return {"timedelta": str(label // MICROSECOND)}
    if label is None or type(label) in (bool, str):
        return label
    if type(label) is int:
        return label if label.bit_length() <= MAX_DECIMAL_INTEGER_BITS else {"int": hex(label)}
    if type(label) is float:
        return label if math.isfinite(label) else {"float": repr(label)}
    if type(label) is tuple:
        return [encode_label(item) for item in label]
    if type(label) is frozenset:
        return {"frozenset": sorted(map(encode_label, label), key=json.dumps)}
    if type(label) is bytes:
        return {"bytes": label.hex()}
    if type(label) is date:
        return {"date": label.isoformat()}
    if type(label) is time and not isinstance(label.tzinfo, ZoneInfo):
        return {"time": label.isoformat()}
    if type(label) is Decimal:
        return {"Decimal": str(label)}
    if type(label) is Fraction:
        return {"Fraction": [encode_label(label.numerator), encode_label(label.denominator)]}
    if type(label) is UUID:
        return {"UUID": str(label)}
    raise make_label_error(label, "has no JSON form")


def encode_numpy_scalar(label: Any) -> Any:
    if label.dtype.kind in "mM":
        tag = "datetime64" if label.dtype.kind == "M" else "timedelta64"
        unit = label.dtype.name.partition("[")[2].removesuffix("]") or "generic"
        return {tag: [int(label.astype("int64")), unit]}
    if isinstance(label.item(), np.generic):
        raise make_label_error(label, "has no JSON form")
    return encode_label_by_type(label.item())


def format_datetime(value: datetime) -> str:
    """Return ISO 8601 text, followed by the name of the time zone as in RFC 9557."""
    zone_name = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
    return datetime.isoformat(value) + (f"[{zone_name}]" if zone_name else "")


def make_label_error(label: Any, reason: str) -> TypeError:
    return TypeError(
        f"model cannot be saved: its label, category or column name {label!r} is a "
        f"{type(label).__name__}, which {reason}; fit with strings or numbers"
    )


def decode_label(stored: Any) -> Hashable:
    if isinstance(stored, list):
        return make_list_decoder(decode_label)(stored)
    if not isinstance(stored, dict):
        label: Hashable = stored
        return label
    try:
        ((tag, content),) = stored.items()
        label = decode_tagged_value(tag, content)
        hash(label)  # A signaling Decimal NaN is not hashable.
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ValueError(f"{reprlib.repr(stored)} is not a valid label ({error})") from None
    return label


def decode_tagged_value(tag: str, content: Any) -> Hashable:
    match tag, content:
        case "int", str():
            return int(content, 16)
        case "float", str():
            return float(content)
        case "frozenset", list():
            return frozenset(map(decode_label, content))
        case "bytes", str():
            return bytes.fromhex(content)
        case "date", str():
            return date.fromisoformat(content)
        case "time", str():
            return time.fromisoformat(content)
        case "datetime", str():
            return parse_datetime(content)
        case "timedelta", str():
            return int(content) * MICROSECOND
        case "datetime64" | "timedelta64", [int(count), str(unit)] if is_time_unit(unit):
            scalar: Hashable = np.array([count], dtype=f"{tag}[{unit}]")[0]
            return scalar
        case "Decimal", str():
            return Decimal(content)
        case "Fraction", [_, _]:
            terms: Any = decode_label(content)
            return Fraction(*terms)
        case "UUID", str():
            return UUID(content)
    raise ValueError(
        f"tag {reprlib.repr(tag)} is unknown or does not accept the content {reprlib.repr(content)}"
    )


def is_time_unit(unit: str) -> bool:
    """Return whether `unit` is a name with an optional nonzero multiplier, such as "10s"."""
    return unit.isalnum() and not unit.startswith("0")


def parse_datetime(text: str) -> datetime:
    iso_text, _, zone_name = text.removesuffix("]").partition("[")
    value = datetime.fromisoformat(iso_text)
    if not zone_name:
        return value
    local = value.replace(tzinfo=load_time_zone(zone_name))
    # A local time that occurs twice is identified by its offset.
    return local if local.utcoffset() == value.utcoffset() else local.replace(fold=1)


def load_time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, OSError):
        raise ValueError(f"time zone {name!r} is not in this system's database") from None


def decode_distinct_labels(stored: Any) -> Labels:
    labels = make_list_decoder(decode_label)(stored)
    if len(set(labels)) < len(labels):
        raise make_value_error(stored, "distinct values")
    return labels


def decode_optional_labels(stored: Any) -> Labels | None:
    return None if stored is None else decode_distinct_labels(stored)
