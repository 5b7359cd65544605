"""A corpus as one Parquet file: a row a piece, with its notes in list columns.

The file's metadata holds the format version, the corpus's tables, and the SHA-256 of the whole
file, taken with zeros in its own place.
"""

import hashlib
import json
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from musiclib.io.store import schema
from musiclib.io.store.files import PathName, blaming, parsing, write_bytes
from musiclib.io.store.migrations import migrate
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.music.piece import NOTE, Piece

# The details that have plain columns; the others are JSON. A label or a group may be a number.
_PLAIN = {
    "id": pa.string(),
    "title": pa.string(),
    "label": None,
    "group": None,
    "metre": pa.string(),
    "pickup": pa.float64(),
    "key": pa.string(),
    "melody_voice": pa.int64(),
    "source": pa.string(),
    "melody_is_top_line": pa.bool_(),
    "harmony_is_accompaniment": pa.bool_(),
}
_TABLES = ("skipped", "motifs", "unmatched")
_MARK = "musiclib-sha256:"
_BLANK = "0" * 64


def _checksum_place(data: bytes) -> slice | None:
    start = data.rfind(_MARK.encode())
    return slice(start + len(_MARK), start + len(_MARK + _BLANK)) if start >= 0 else None


def _checksum(data: bytes, place: slice) -> bytes:
    blanked = data[: place.start] + _BLANK.encode() + data[place.stop :]
    return hashlib.sha256(blanked).hexdigest().encode()


def _columns(corpus: Corpus) -> dict[str, Any]:
    columns = {}
    for name, cast in schema.DETAILS.items():
        values = [cast(getattr(piece, name)) for piece in corpus]
        if name in _PLAIN:
            columns[name] = pa.array(values, _PLAIN[name])
        else:
            columns[name] = pa.array(list(map(cache(json.dumps), values)), pa.large_string())
    as_text = cache(lambda notation: json.dumps(schema.notation_record(notation)))
    columns["notation"] = pa.array([as_text(piece.notation) for piece in corpus], pa.large_string())
    notes = np.concatenate([np.empty(0, NOTE), *(piece.array for piece in corpus)])
    offsets = np.cumsum([0, *(len(piece.array) for piece in corpus)])
    for name, kind in schema.NOTES.items():
        columns[name] = pa.LargeListArray.from_arrays(offsets, notes[name].astype(kind))
    return columns


def save_corpus(corpus: Corpus, path: PathName) -> None:
    """Write a whole corpus as one Parquet file, which opens faster than its music files.

    It keeps the labels, the skipped files and the motifs. Equal corpora give equal files.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_corpus(Corpus([Piece.from_abc("G2 AB c4")]), f"{folder}/tunes.parquet")
    ...     load_corpus(f"{folder}/tunes.parquet")
    Corpus(1 pieces, 0 labels, 0 skipped)
    """
    extras = {name: getattr(corpus, name).to_numpy(object).tolist() for name in _TABLES}
    metadata = {"musiclib": json.dumps({"version": schema.FORMAT_VERSION, **extras})}
    table, sink = pa.table(_columns(corpus), metadata=metadata), pa.BufferOutputStream()
    with pq.ParquetWriter(sink, table.schema, compression="zstd") as writer:
        writer.write_table(table)
        writer.add_key_value_metadata({"checksum": _MARK + _BLANK})
    data = sink.getvalue().to_pybytes()
    place = _checksum_place(data)
    assert place is not None
    write_bytes(path, data[: place.start] + _checksum(data, place) + data[place.stop :])


def _open(data: bytes) -> tuple[pa.Table, dict[str, Any]]:
    """The table and the metadata of a file whose checksum and version are in order."""
    place = _checksum_place(data)
    if place and data[place] != _checksum(data, place):
        raise InputError("the file is damaged (its checksum does not match)")
    with parsing(pa.ArrowException, OSError, ValueError):
        table = pq.ParquetFile(pa.BufferReader(data)).read()
        table.validate(full=True)
        extras = json.loads((table.schema.metadata or {}).get(b"musiclib", "null"))
    if not isinstance(extras, dict):
        raise InputError("this Parquet file is not a musiclib corpus")
    if schema.check_version(extras.get("version"), "corpus") > 1 and not place:
        raise InputError("the file is damaged, or another program changed it (it has no checksum)")
    return table, extras


def _details(table: pa.Table) -> list[dict[str, Any]]:
    """For each piece, its notes and all else that the file's version holds."""
    stored = table.column_names
    offsets = table["onset"].combine_chunks().offsets.to_numpy()
    notes = np.empty(offsets[-1], NOTE)
    for name in schema.NOTES:
        notes[name] = table[name].combine_chunks().flatten().to_numpy()
    columns = {"array": [notes[start:stop] for start, stop in pairwise(offsets)]}
    for name in schema.DETAILS.keys() & stored:
        values = table[name].to_pylist()
        columns[name] = values if name in _PLAIN else _parsed(values, schema.DETAILS[name])
    if "notation" in stored:
        columns["notation"] = _parsed(table["notation"].to_pylist(), schema.notation_from)
    return [dict(zip(columns, row)) for row in zip(*columns.values())]


def _parsed(texts: list[str], cast: schema.Cast) -> list[Any]:
    distinct = {text: cast(json.loads(text)) for text in set(texts)}
    return [distinct[text] for text in texts]


def load_corpus(path: PathName) -> Corpus:
    """Read a file written by `save_corpus`, in this version of musiclib or an earlier one.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_corpus(Corpus([Piece.from_abc("G2 AB c4")]), f"{folder}/tunes.parquet")
    ...     load_corpus(f"{folder}/tunes.parquet")[0]
    Piece('piece', 4 notes, no metre)
    """
    with blaming(path):
        table, extras = _open(Path(path).expanduser().read_bytes())
        version = extras["version"]
        unchecked = (pa.ArrowException, ValueError, KeyError) if version == 1 else ()
        with parsing(*unchecked):  # version 1 has no checksum to stop damage before this
            details = _details(table)
            tables = Corpus([], **{name: extras[name] for name in _TABLES})
        for settings in details:
            migrate("Piece", version, settings, {})
        pieces = [Piece(**settings) for settings in details]
        return Corpus(pieces, **{name: getattr(tables, name) for name in _TABLES})
