"""A corpus as one Parquet file: a row a piece, with its notes in list columns."""

import json
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from musiclib.io.store.files import PathName, blaming, write_bytes
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.music.piece import NOTE, Piece

FORMAT_VERSION = 1
_NESTED = ("bar_changes", "voices", "symbols")
_TABLES = ("skipped", "motifs", "unmatched")
_DETAILS = [field.name for field in fields(Piece) if field.name != "array"]


def _tuples(value: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(tuple(item) if isinstance(item, list) else item for item in value)


def save_corpus(corpus: Corpus, path: PathName) -> None:
    """Write a corpus, with its skipped files and motifs."""
    notes = np.concatenate([np.empty(0, NOTE), *(piece.array for piece in corpus)])
    offsets = np.cumsum([0, *(len(piece.array) for piece in corpus)])
    columns: dict[str, Any] = {
        name: [
            json.dumps(getattr(p, name)) if name in _NESTED else getattr(p, name) for p in corpus
        ]
        for name in _DETAILS
    }
    for name in NOTE.names or ():
        columns[name] = pa.LargeListArray.from_arrays(offsets, np.ascontiguousarray(notes[name]))
    extras = {name: getattr(corpus, name).to_numpy(object).tolist() for name in _TABLES}
    metadata = {"musiclib": json.dumps({"version": FORMAT_VERSION, **extras})}
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns, metadata=metadata), sink, compression="zstd")
    write_bytes(path, sink.getvalue().to_pybytes())


def load_corpus(path: PathName) -> Corpus:
    """Read a file written by `save_corpus`."""
    with blaming(path), pq.ParquetFile(Path(path).expanduser()) as file:
        table = file.read()
        if b"musiclib" not in (table.schema.metadata or {}):
            raise InputError("this Parquet file is not a musiclib corpus")
        extras = json.loads(table.schema.metadata[b"musiclib"])
        if extras["version"] > FORMAT_VERSION:
            raise InputError(f"corpus format version {extras['version']} needs a newer musiclib")
        offsets = table["onset"].combine_chunks().offsets.to_numpy()
        notes = np.empty(offsets[-1], NOTE)
        for name in NOTE.names or ():
            notes[name] = table[name].combine_chunks().flatten().to_numpy()
        pieces = [
            Piece(notes[start:stop], **row | {n: _tuples(json.loads(row[n])) for n in _NESTED})
            for row, start, stop in zip(table.select(_DETAILS).to_pylist(), offsets, offsets[1:])
        ]
        return Corpus(pieces, **{name: extras[name] for name in _TABLES})
