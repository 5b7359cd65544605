"""Scerri's slots: two parallel arrays, of pitch and of pattern, with so many slots a quarter note.

Section 4.2.5 of Scerri, *An Approach for Automated Pattern Discovery in Symbolic Music with LSTM
Neural Networks*.
"""

from collections.abc import Sequence

import numpy as np

from musiclib.music.errors import InputError
from musiclib.music.motifs import NONE, Span, segments
from musiclib.music.piece import Piece

REST = 128
BOUNDS = ("pattern_continue", "pattern_end", "pattern_start")


def slot_notes(piece: Piece, slots_per_quarter: int) -> np.ndarray:
    """The melody note that sounds in the middle of each slot, or -1."""
    starts, ends = piece.line["onset"], piece.line["onset"] + piece.line["duration"]
    middles = (np.arange(max(round(ends[-1] * slots_per_quarter), 1)) + 0.5) / slots_per_quarter
    notes = np.searchsorted(starts, middles, "right") - 1
    return np.where((notes >= 0) & (middles < ends[notes]), notes, -1)


def pitch_slots(piece: Piece, slots_per_quarter: int, pitch: str) -> np.ndarray:
    """Each slot's ``"raw"`` pitch, or 64 plus the ``"interval"`` that led to it; or `REST`."""
    if pitch not in ("raw", "interval"):
        raise InputError(f"pitch must be 'raw' or 'interval', not {pitch!r}")
    values = piece.line["pitch"]
    if pitch == "interval":
        values = np.clip(np.diff(values, prepend=values[0]) + 64, 0, 127)
    return np.append(values, REST)[slot_notes(piece, slots_per_quarter)].astype(np.int32)


def pattern_slots(
    piece: Piece, spans: Sequence[Span], slots_per_quarter: int, pattern: str
) -> np.ndarray:
    """Each slot's ``"class"``, or its place among the ``"bounds"``.

    A stretch between motifs is a pattern too, of the class "none".
    """
    if pattern not in ("class", "bounds"):
        raise InputError(f"pattern must be 'class' or 'bounds', not {pattern!r}")
    count = len(slot_notes(piece, slots_per_quarter))
    labels = np.full(count, NONE if pattern == "class" else BOUNDS[0], dtype=object)
    for motif, start, end in segments(piece, spans):
        first, stop = (int(np.ceil(time * slots_per_quarter - 0.5)) for time in (start, end))
        own = labels[max(first, 0) : max(stop, 0)]
        if pattern == "class":
            own[:] = motif
        else:
            own[-1:], own[:1] = BOUNDS[1:]
    return labels
