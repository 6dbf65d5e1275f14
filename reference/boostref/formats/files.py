"""Read a library's model file, and recognize its format."""

import os
import re
import reprlib
from pathlib import Path

from boostref.formats.catboost.reader import read_catboost_model
from boostref.formats.lightgbm.reader import read_lightgbm_model
from boostref.formats.model import ImportedBooster
from boostref.formats.xgboost.reader import read_xgboost_model
from boostref.validation.json_fields import parse_json, prefix_errors
from boostref.validation.limits import MAX_MODEL_FILE_BYTES

READERS = {
    "lightgbm_text": read_lightgbm_model,
    "xgboost_json": read_xgboost_model,
    "catboost_json": read_catboost_model,
}

BINARY_FORMATS = {
    rb"\x80": "a pickle; load it yourself, and call the model's save_model",
    rb"\{[LiU]": 'XGBoost UBJSON; call save_model with a name that ends in ".json"',
    rb"binf": 'XGBoost\'s old binary format; call save_model with a name that ends in ".json"',
    rb"CBM1": 'CatBoost\'s binary format; call save_model with format="json"',
    rb"\x1f\x8b|PK\x03\x04": "compressed; decompress it first",
    rb"\xff\xfe|\xfe\xff": "UTF-16 text; convert it to UTF-8",
}
"""For the first bytes of a file that is not read, what it is."""


def import_model(path: str | os.PathLike[str], *, format: str | None = None) -> ImportedBooster:
    """Read a model that LightGBM, XGBoost or CatBoost saved. Nothing in the file is executed.

    A file that is malformed, or that uses a feature which is not supported, is a ValueError that
    names the file and the location.

    Args:
        path: A file that the library's `save_model` wrote.
        format: "lightgbm_text", "xgboost_json" or "catboost_json". None recognizes it from the
            content.
    """
    if format not in (None, *READERS):
        raise ValueError(f"format must be None or one of {list(READERS)}, not {format!r}")
    with prefix_errors(os.fspath(path)):
        text = read_text(Path(path))
        return READERS[format or detect_format(text)](text)


def read_text(path: Path) -> str:
    """Return the text of a UTF-8 file, without a byte-order mark and with LF line endings."""
    if path.exists() and not path.is_file():
        raise ValueError("path must name a regular file")
    if (size := path.stat().st_size) > MAX_MODEL_FILE_BYTES:
        raise ValueError(f"the file has {size:,} bytes; the limit is {MAX_MODEL_FILE_BYTES:,}")
    content = path.read_bytes()
    for pattern, description in BINARY_FORMATS.items():
        if re.match(pattern, content):
            raise ValueError(f"the file is {description}")
    try:
        return content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        raise ValueError(f"byte {error.start}: the file is not UTF-8 text") from None


def detect_format(text: str) -> str:
    r"""Return the format of a model file's text.

    >>> detect_format("tree\nversion=v4"), detect_format('{"learner": {}}')
    ('lightgbm_text', 'xgboost_json')
    """
    if text.startswith("tree\n"):
        return "lightgbm_text"
    if not re.match(r"\s*[{[]", text):
        raise ValueError(
            f'line 1: expected "tree" or a JSON object, not {reprlib.repr(text[:100])}'
        )
    stored = parse_json(text)
    keys = stored if isinstance(stored, dict) else {}
    if "learner" in keys:
        return "xgboost_json"
    if "oblivious_trees" in keys or "features_info" in keys:
        return "catboost_json"
    if keys.get("format") == "boostref-model":
        raise ValueError("the file is a model that boostref.save wrote; read it with boostref.load")
    raise ValueError(
        'the JSON has neither the key "learner" (XGBoost) nor "features_info" (CatBoost); '
        "the output of dump_model is not supported, so write the file with save_model"
    )
