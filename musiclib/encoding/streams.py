"""A piece as streams of events, in which repeats can be found as strings.

A *layer* is one of five kinds: the top lines, the bottom lines or the chords of every voice, end
to end, or the top line or the chords of the whole piece.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from musiclib.encoding.hashing import link
from musiclib.encoding.keys import find_keys
from musiclib.music import harmony
from musiclib.music.melody import TOGETHER, top_line
from musiclib.music.pattern import distinct_rows
from musiclib.music.piece import UNSPELLED, Piece


def staff_positions(piece: Piece) -> np.ndarray:
    """Each note's morphetic pitch, or else its spelling in the key that the notes suggest."""
    notes = piece.array
    if (notes["morphetic"] != UNSPELLED).all():
        return notes["morphetic"].astype(np.int64)
    sharps = harmony.major_sharps(int(find_keys([piece.without_metre()]).major[0]))
    spelled = np.array([harmony.spell(pitch, sharps) for pitch in range(128)])[notes["pitch"]]
    return np.where(notes["morphetic"] == UNSPELLED, spelled, notes["morphetic"])


@dataclass
class Layer:
    """Events in order. `notes` has a row an event and a column a note of the piece."""

    kind: int
    notes: sparse.csr_array
    stream: np.ndarray
    onset: np.ndarray
    end: np.ndarray
    pitch: np.ndarray  # of the event's top note
    step: np.ndarray  # that note's staff position
    shape: np.ndarray  # a hash of the chord below it

    @cached_property
    def gap(self) -> np.ndarray:
        """Time to the next event; for the last of a stream, its length."""
        last = np.diff(self.stream, append=-1) != 0
        return np.maximum(
            np.where(last, self.end - self.onset, np.diff(self.onset, append=0)), 0.01
        )

    def tokens(self, level: int) -> np.ndarray:
        """How each event leads to the next. A stream's last token is unique.

        The levels, from 0: exact, diatonic, contour with rhythm, pitch only, and rhythm only.
        """
        steps = np.diff(self.step, append=0)
        rhythm = np.round(3 * np.log2(self.gap) + 0.02).astype(np.int64)
        parts = [
            (np.diff(self.pitch, append=0), rhythm, self.shape),
            (steps, rhythm),
            (np.sign(steps), rhythm),
            (steps,),
            (rhythm,),
        ][level]
        last = np.diff(self.stream, append=-1) != 0
        return np.unique(link(*parts, last * (self.stream + 1)), return_inverse=True)[1]

    @cached_property
    def moves(self) -> tuple[np.ndarray, np.ndarray]:
        """The step from each event to the next, and its rhythm token: -1 where a stream ends."""
        last = np.diff(self.stream, append=-1) != 0
        return np.diff(self.step, append=0), np.where(last, -1, self.tokens(4))

    def rows(self, start: int, size: int) -> np.ndarray:
        """The notes of a run of events."""
        return np.sort(
            self.notes.indices[self.notes.indptr[start] : self.notes.indptr[start + size]]
        )


def _layer(piece: Piece, steps: np.ndarray, kind: int, streams: Sequence[np.ndarray]) -> Layer:
    rows = np.concatenate(streams)
    notes, stream = piece.array[rows], np.repeat(np.arange(len(streams)), [*map(len, streams)])
    opens = (np.diff(notes["onset"], prepend=-np.inf) > TOGETHER) | (
        np.diff(stream, prepend=-1) > 0
    )
    first, event = np.flatnonzero(opens), np.cumsum(opens) - 1
    pitch = np.maximum.reduceat(notes["pitch"], first).astype(np.int64)
    members = (np.ones(len(rows)), rows, np.r_[first, len(rows)])
    return Layer(
        kind,
        sparse.csr_array(members, (len(first), len(piece.array))),
        stream[first],
        notes["onset"][first],
        np.maximum.reduceat(notes["onset"] + notes["duration"], first),
        pitch,
        np.maximum.reduceat(steps[rows], first),
        np.add.reduceat((pitch[event] - notes["pitch"]) ** 3, first),
    )


def layers(piece: Piece) -> list[Layer]:
    """The piece's layers, less any that is the same as one before it."""
    notes, steps, every = piece.array, staff_positions(piece), distinct_rows(piece)
    stand_in = every[np.searchsorted(every, np.arange(len(notes)), "right") - 1]
    voices = [np.unique(stand_in[notes["voice"] == voice]) for voice in np.unique(notes["voice"])]
    onset = notes["onset"]
    choices = [
        [rows[np.diff(onset[rows], append=np.inf) > TOGETHER] for rows in voices],
        [rows[np.diff(onset[rows], prepend=-np.inf) > TOGETHER] for rows in voices],
        voices,
        [every[top_line(notes[every])]],
        [every],
    ]
    if len(voices) == 1 and len(choices[3][0]) < len(every):
        choices[2] = choices[0]  # the chords of the only voice are "all chords"
    prints = [b"|".join(rows.tobytes() for rows in streams) for streams in choices]
    distinct = [kind for kind, own in enumerate(prints) if own not in prints[:kind]]
    return [_layer(piece, steps, kind, choices[kind]) for kind in distinct]
