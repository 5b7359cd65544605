"""Saving models as data: a zip of one JSON document and NumPy arrays, with no pickle.

Loading builds only the classes listed here, and sets their attributes.
"""

import io
import json
import math
import zipfile
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from musiclib.io.store import version_1_features
from musiclib.io.store.files import PathName, blaming, write_bytes
from musiclib.music.errors import MAX_ZIP_BYTES, InputError, check_limit

FORMAT_VERSION = 1
_CLASSES = {
    "ComposerClassifier": "models.style.classifier",
    "Counts": "models.style.ngrams",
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
    if isinstance(value, list | tuple):
        return {type(value).__name__: [_encode(item, arrays) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[_encode(part, arrays) for part in item] for item in value.items()]}
    name = type(value).__name__
    if type(value).__module__ != f"musiclib.{_CLASSES.get(name)}":
        raise InputError(f"a {name} cannot be saved: only musiclib's own models can")
    if is_dataclass(value):
        settings, learned = {field.name: getattr(value, field.name) for field in fields(value)}, {}
    else:
        settings = value.get_params(deep=False)
        learned = {k: v for k, v in vars(value).items() if k.endswith("_") and k[0] != "_"}
    return {"model": [name, _encode(settings, arrays), _encode(learned, arrays)]}


def _array(data: bytes) -> np.ndarray:
    stream = io.BytesIO(data)
    np.lib.format.read_magic(stream)
    shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    if math.prod(shape) * dtype.itemsize > len(data):
        raise InputError("an array is cut short")
    return np.load(io.BytesIO(data), allow_pickle=False)


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if not isinstance(value, dict):
        return value
    ((kind, content),) = value.items()
    if kind == "array":
        return _array(archive.read(f"{content}.npy"))
    if kind == "dict":
        return {_decode(key, archive): _decode(item, archive) for key, item in content}
    if kind != "model":
        return {"list": list, "tuple": tuple}[kind](_decode(item, archive) for item in content)
    name, settings, learned = content
    if name not in _CLASSES:
        raise InputError(f"it holds a {str(name)[:40]!r}, which is not a musiclib model")
    model = getattr(import_module(f"musiclib.{_CLASSES[name]}"), name)(**_decode(settings, archive))
    vars(model).update(_decode(learned, archive))
    if name == "MotifFinder":
        version_1_features.name_finder_features(vars(model))
    if name == "PatternRanker":
        version_1_features.name_ranker_features(vars(model))
    return model


def save(model: Any, path: PathName) -> None:
    """Write a model. An interruption leaves any earlier file at `path` whole."""
    arrays: list[np.ndarray] = []
    document = {"format": "musiclib", "version": FORMAT_VERSION, "content": _encode(model, arrays)}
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
    """Read a model written by `save`. Nothing in the file is run."""
    with blaming(path), Path(path).expanduser().open("rb") as file:
        if not zipfile.is_zipfile(file):
            raise InputError("not a musiclib model file, or one that is cut short")
        with zipfile.ZipFile(file) as archive:
            check_limit(sum(item.file_size for item in archive.infolist()), MAX_ZIP_BYTES, "bytes")
            if "model.json" not in archive.namelist():
                raise InputError("not a musiclib model file")
            document = json.loads(archive.read("model.json"))
            if document["version"] > FORMAT_VERSION:
                raise InputError(
                    f"model format version {document['version']} needs a newer musiclib; "
                    f"this one reads up to version {FORMAT_VERSION}"
                )
            return _decode(document["content"], archive)
