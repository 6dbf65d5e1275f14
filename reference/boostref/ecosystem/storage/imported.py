"""Encode an imported model as the text of its file, from which the same reader rebuilds it."""

from boostref.core.dataset import Schema
from boostref.ecosystem.storage.labels import Labels
from boostref.formats.files import READERS
from boostref.formats.model import ImportedBooster
from boostref.validation.json_fields import JsonObject, get_choice, get_field, prefix_errors


def encode_imported_model(model: ImportedBooster) -> JsonObject:
    if READERS[model.format](model.source) != model:
        raise ValueError("model cannot be saved: it was changed after import_model returned it")
    return {"source_format": model.format, "source": model.source}


def decode_imported_model(
    stored: JsonObject, schema: Schema, classes: Labels | None
) -> ImportedBooster:
    read_model = READERS[get_choice(stored, "source_format", list(READERS))]
    source = get_field(stored, "source", str)
    with prefix_errors("source"):
        model = read_model(source)
    if (model.schema, model.classes) != (schema, classes):
        raise ValueError('"inputs" and "classes" must be those of the model in "source"')
    return model
