"""Tables of motif occurrences: piece, motif, and inclusive start and end in the melody."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from musiclib.music.corpus import MOTIF_COLUMNS, Corpus
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

NONE = "none"  # the class of notes in no motif
Span = tuple[Any, int, int]


def spans_by_piece(pieces: Sequence[Piece], motifs: pd.DataFrame) -> list[list[Span]]:
    """Each piece's ``(motif, start, end)`` in order, after checking every row."""
    if not isinstance(motifs, pd.DataFrame) or not set(MOTIF_COLUMNS) <= set(motifs):
        raise InputError(f"motifs must be a table with the columns {', '.join(MOTIF_COLUMNS)}")
    rows = {piece.id: row for row, piece in enumerate(pieces)}
    if len(rows) < len(pieces):
        raise InputError("two pieces have the same id, so the motifs cannot tell them apart")
    spans: list[list[Span]] = [[] for _ in pieces]
    numbers = (pd.to_numeric(motifs[name], errors="coerce").tolist() for name in ("start", "end"))
    for name, piece, motif, start, end in zip(
        motifs.index, motifs["piece"], motifs["motif"], *numbers
    ):
        if piece not in rows:
            raise InputError(f"motifs, row {name}: there is no piece {piece!r} among those given")
        if pd.isna(motif):
            raise InputError(f"motifs, row {name}: the motif has no name")
        notes = len(pieces[rows[piece]].line)
        if not 0 <= start <= end < notes or start % 1 or end % 1:
            raise InputError(
                f"motifs, row {name}: {start} to {end} is out of range; "
                f"the notes of {piece!r} run from 0 to {notes - 1}"
            )
        spans[rows[piece]].append((motif, int(start), int(end)))
    return [sorted(own, key=lambda span: (*span[1:], str(span[0]))) for own in spans]


def overlap(start: Any, end: Any, first: Any, last: Any) -> Any:
    """Intersection over union of two inclusive spans, or of arrays of them."""
    both = np.maximum(np.minimum(end, last) - np.maximum(start, first) + 1, 0)
    return both / (np.maximum(end, last) - np.minimum(start, first) + 1)


def note_labels(piece: Piece, spans: Sequence[Span]) -> np.ndarray:
    """Each melody note's motif, or `NONE`. A note in two motifs goes to the later one."""
    labels = np.full(len(piece.line), NONE, dtype=object)
    for motif, start, end in spans:
        labels[start : end + 1] = motif
    return labels


def segments(piece: Piece, spans: Sequence[Span]) -> list[tuple[Any, float, float]]:
    """The melody's time from 0, cut into ``(motif or NONE, start, end)`` in quarter notes."""
    starts, ends = piece.line["onset"], piece.line["onset"] + piece.line["duration"]
    found, time = [], 0.0
    for (motif, first, last), following in zip(spans, [*(s[1] for s in spans[1:]), None]):
        end = ends[last] if following is None else min(ends[last], starts[following])
        found += [(NONE, time, starts[first]), (motif, starts[first], end)]
        time = end
    found.append((NONE, time, ends[-1]))
    return [(motif, float(start), float(end)) for motif, start, end in found if end > start + 1e-6]


def occurrence_rows(occurrences: pd.DataFrame, corpus: Corpus) -> pd.DataFrame:
    """Add each occurrence's `rows` of ``piece.notes`` to a table of them by voice and time.

    Its columns are id, voice, start_time, end_time and how. Only what is "typed" may lie outside
    the melody.
    """

    def rows(place: Any) -> np.ndarray:
        piece = corpus[place.id]
        own = np.flatnonzero(piece.array["voice"] == place.voice)
        own = own if place.how == "typed" else piece.melody_rows
        onsets = piece.array["onset"][own] + 0.01  # the table's times are rounded
        return own[(onsets >= place.start_time) & (onsets < place.end_time)]

    return occurrences.assign(rows=[rows(place) for place in occurrences.itertuples()])
