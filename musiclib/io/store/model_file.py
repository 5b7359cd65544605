"""Saving models as data: a zip of one JSON document and NumPy arrays, with no pickle.

Loading builds only the classes listed here, and sets their attributes. The zip's CRC-32 of each
member is checked as it is read.
"""

import io
import json
import math
import zipfile
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from musiclib.io.store import schema
from musiclib.io.store.files import ZIP_ERRORS, PathName, blaming, parsing, write_bytes
from musiclib.io.store.migrations import migrate
from musiclib.music.errors import MAX_ZIP_BYTES, InputError, check_limit

_CLASSES = {
    "ComposerClassifier": "models.style.classifier",
    "Counts": "models.style.ngrams",
    "Evidence": "models.style.evidence",
    "Familiarity": "models.style.familiarity",
    "Forest": "models.learning.boosted_trees",
    "LSTMComposer": "models.style.lstm_composer",
    "MixedComposer": "models.style.mixed_composer",
    "MotifFinder": "models.motifs.finder",
    "NoteComposer": "models.style.note_composer",
    "NoteTagger": "models.motifs.note_tagger",
    "PatternRanker": "models.discovery.ranker",
    "Piece": "music.piece",
    "Postings": "models.relatives.postings",
    "Rows": "encoding.step_matrix",
    "SlotTagger": "models.motifs.slot_tagger",
    "SymCHM": "models.discovery.symchm",
    "TextureComposer": "models.style.texture_composer",
    "Tunebook": "models.style.tunebook",
    "Tunes": "models.relatives.alignment",
    "TuneIndex": "models.relatives.tune_index",
    "ViewpointComposer": "models.style.viewpoint_composer",
}


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if type(value) in (list, tuple):
        return {type(value).__name__: [_encode(item, arrays) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[_encode(part, arrays) for part in item] for item in value.items()]}
    name = type(value).__name__
    if type(value).__module__ != f"musiclib.{_CLASSES.get(name)}":
        raise InputError(f"a {name} cannot be saved: only musiclib's own models can")
    if name == "Piece":
        record = schema.typed_details({field: getattr(value, field) for field in schema.DETAILS})
        notes = _encode(value.array, arrays)
        return {"piece": [notes, record, schema.notation_record(value.notation)]}
    if is_dataclass(value):
        settings, learned = {field.name: getattr(value, field.name) for field in fields(value)}, {}
    else:
        settings = value.get_params(deep=False)
        learned = {k: v for k, v in vars(value).items() if k.endswith("_") and k[0] != "_"}
    return {"model": [name, _encode(settings, arrays), _encode(learned, arrays)]}


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with parsing(KeyError, *ZIP_ERRORS):
        return archive.read(name)


def _array(data: bytes) -> np.ndarray:
    stream = io.BytesIO(data)
    with parsing(ValueError, TokenError):
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if math.prod(shape) * dtype.itemsize > len(data):
            raise InputError("an array is cut short")
        return np.load(io.BytesIO(data), allow_pickle=False)


def _build(name: str, version: int, settings: dict[str, Any], learned: dict[str, Any]) -> Any:
    if name not in _CLASSES:
        raise InputError(f"it holds a {str(name)[:40]!r}, which is not a musiclib model")
    migrate(name, version, settings, learned)
    model = getattr(import_module(f"musiclib.{_CLASSES[name]}"), name)(**settings)
    vars(model).update(learned)
    return model


def _decode(value: Any, archive: zipfile.ZipFile, version: int) -> Any:
    def decode(part: Any) -> Any:
        return _decode(part, archive, version)

    match value:
        case {"array": int(number)}:
            return _array(_member(archive, f"{number}.npy"))
        case {"list": list(items)}:
            return list(map(decode, items))
        case {"tuple": list(items)}:
            return tuple(map(decode, items))
        case {"dict": list(items)}:
            return {decode(key): decode(item) for key, item in items}
        case {"model": [str(name), {"dict": _} as settings, {"dict": _} as learned]}:
            return _build(name, version, decode(settings), decode(learned))
        case {"piece": [notes, dict(record), dict(marks)]}:
            contents = {"array": decode(notes), "notation": schema.notation_from(marks)}
            return _build("Piece", version, schema.typed_details(record) | contents, {})
        case None | int() | float() | str():
            return value
    raise InputError(f"the file is damaged (it holds {str(value)[:40]})")


def save(model: Any, path: PathName) -> None:
    """Write a fitted model to a file, so that `load` can bring it back without training.

    Models and pieces may be alone, or in lists and dicts. An interruption leaves any earlier file
    at `path` whole.

    >>> import tempfile, musiclib as ml
    >>> index = ml.TuneIndex().fit([ml.Piece.from_abc("G2 AB c4")])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ml.save(index, f"{folder}/index.musiclib")
    ...     ml.load(f"{folder}/index.musiclib")
    TuneIndex()
    """
    arrays: list[np.ndarray] = []
    content = _encode(model, arrays)
    document = {"format": "musiclib", "version": schema.FORMAT_VERSION, "content": content}
    sink = io.BytesIO()
    with zipfile.ZipFile(sink, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(document), zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            name = zipfile.ZipInfo(f"{number}.npy")
            archive.writestr(name, member.getvalue(), zipfile.ZIP_DEFLATED, 1)
    write_bytes(path, sink.getvalue())


def load(path: PathName) -> Any:
    """Read a model written by `save`, in this version or an earlier one. Nothing in it is run.

    >>> import tempfile, musiclib as ml
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ml.save({"motif": ml.Piece.from_abc("G2 AB c4")}, f"{folder}/kept.musiclib")
    ...     ml.load(f"{folder}/kept.musiclib")
    {'motif': Piece('piece', 4 notes, no metre)}
    """
    with blaming(path), Path(path).expanduser().open("rb") as file:
        with parsing(*ZIP_ERRORS):
            if not zipfile.is_zipfile(file):
                raise InputError("not a musiclib model file, or one that is cut short")
            archive = zipfile.ZipFile(file)
        check_limit(sum(item.file_size for item in archive.infolist()), MAX_ZIP_BYTES, "bytes")
        if "model.json" not in archive.namelist():
            raise InputError("not a musiclib model file")
        with parsing(ValueError, RecursionError):
            document = json.loads(_member(archive, "model.json"))
        if not isinstance(document, dict) or "content" not in document:
            raise InputError("not a musiclib model file")
        version = schema.check_version(document.get("version"), "model")
        return _decode(document["content"], archive, version)
