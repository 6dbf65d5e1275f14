"""Validate external data against the JSON Schemas in fixtures/schemas."""

import json
from functools import cache
from typing import Any

from boostcheck.paths import get_fixture_path


class SchemaError(ValueError):
    """Data that violates its schema. `path` holds the keys and indices of the invalid value."""

    def __init__(self, path: list[str | int], message: str) -> None:
        super().__init__(f"{'.'.join(map(str, path))}: {message}" if path else message)
        self.path = path


@cache
def load_schema(name: str) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(
        get_fixture_path("schemas", f"{name}.schema.json").read_bytes()
    )
    return schema


def validate_schema(data: Any, name: str, definition: str | None = None) -> None:
    """Raise SchemaError unless `data` matches the schema `name`, or its `definition` if given."""
    from jsonschema import Draft202012Validator, exceptions  # Slow to import.

    schema = load_schema(name)
    if definition:
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"}
    if error := exceptions.best_match(Draft202012Validator(schema).iter_errors(data)):
        message = error.message
        if len(message) > 200:
            message = f"{message[:100]} ... {message[-100:]}"
        raise SchemaError(list(error.absolute_path), message)
