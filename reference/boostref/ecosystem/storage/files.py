"""Convert a model to and from strict JSON text, and keep that text in a file."""

import json
import os
import reprlib
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from boostref.ecosystem.storage.models import decode_model, encode_model
from boostref.validation.json_fields import get_field, parse_json, prefix_errors

FORMAT = "boostref-model"
VERSION = 1


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a model to a file. An existing file is replaced atomically, by one that loads.

    Args:
        model: A model that an algorithm or a dialect of `boostref` returned.
        path: The file to write, in an existing directory.
    """
    text = to_json(model)
    with prefix_errors("model cannot be saved"):
        from_json(text)
    write_atomically(Path(path), text)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a saved model. Nothing in the file is executed, and a malformed file is a ValueError.

    Args:
        path: A file that `save` wrote.
    """
    content = Path(path).read_bytes()
    with prefix_errors(os.fspath(path)):
        if content.startswith(b"\x80"):
            raise ValueError(
                "the file is a pickle, not a JSON model; convert a pickle of release 0.1.0 with "
                "python -m boostref.migrate OLD.pickle NEW.json"
            )
        return from_json(content.decode("utf-8-sig"))


def to_json(model: Any) -> str:
    """Return everything that a model needs to predict, without its `history`.

    >>> from boostref import decision_tree
    >>> from_json(to_json(decision_tree([[0], [1]], [10, 12]))).predict([[1]])
    array([12.])

    Args:
        model: A model that an algorithm or a dialect of `boostref` returned.
    """
    stored = {"format": FORMAT, "version": VERSION, **encode_model(model)}
    with prefix_errors("model cannot be saved"):
        return json.dumps(stored, allow_nan=False) + "\n"


def from_json(text: str) -> Any:
    """Return the model that `to_json` encoded. Malformed text is a ValueError.

    Args:
        text: The JSON text of a model.
    """
    try:
        stored = parse_json(text)
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise ValueError(
                f'not a saved model: expected a JSON object with "format": "{FORMAT}", not '
                f"{reprlib.repr(stored)}"
            )
        if (version := get_field(stored, "version", int)) != VERSION:
            raise ValueError(
                f'"version" is {version}, but this release supports only version {VERSION}'
            )
        return decode_model(stored)
    except RecursionError:
        raise ValueError(
            f"the JSON nesting depth exceeds the recursion limit of {sys.getrecursionlimit()}"
        ) from None


def write_atomically(path: Path, text: str) -> None:
    """Replace the file at `path`, following a symbolic link and keeping the file's permissions."""
    target = path.resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"path must name a regular file, which {path} is not")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"path is in {target.parent}, which is not a directory")
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".saving-") as directory:
        temporary_path = Path(directory, target.name)
        with temporary_path.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary_path)
        temporary_path.replace(target)
