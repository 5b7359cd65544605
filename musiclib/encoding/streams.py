"""A piece as streams of events, in which repeats can be found as strings.

A *layer* is one of five kinds: the top lines, the bottom lines or the chords of every voice, end
to end, or the top line or the chords of the whole piece.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from musiclib.encoding.hashing import link
from musiclib.encoding.keys import find_keys
from musiclib.music import harmony
from musiclib.music.melody import TOGETHER, top_line
from musiclib.music.pattern import distinct_rows
from musiclib.music.piece import UNSPELLED, Piece

TOP_LINE, ALL_VOICES = -1, -2  # in place of a voice, for the layers of the whole piece


def staff_positions(piece: Piece) -> np.ndarray:
    """Each note's morphetic pitch, or else its spelling in the key that the notes suggest."""
    notes = piece.array
    if (notes["morphetic"] != UNSPELLED).all():
        return notes["morphetic"].astype(np.int64)
    sharps = harmony.major_sharps(int(find_keys([piece.without_metre()]).major[0]))
    spelled = np.array([harmony.spell(pitch, sharps) for pitch in range(128)])[notes["pitch"]]
    return np.where(notes["morphetic"] == UNSPELLED, spelled, notes["morphetic"])


def onward(values: np.ndarray, last: float = 0) -> np.ndarray:
    """The change from each value to the next, and from the final one to `last`."""
    return np.concatenate((values[1:], [last])) - values


def ranks(values: np.ndarray) -> np.ndarray:
    """Each value's place among the distinct ones.

    >>> ranks(np.array([7, 3, 7, 9])).tolist()
    [1, 0, 1, 2]
    """
    order, places = values.argsort(), np.zeros(len(values), np.int64)
    places[order[1:]] = (values[order[1:]] != values[order[:-1]]).cumsum()
    return places


@dataclass
class Layer:
    """Events in order. Event `at` has the rows ``notes[bounds[at]:bounds[at + 1]]`` of the piece.

    Of notes in unison, the first stands for all.
    """

    kind: int
    notes: np.ndarray
    bounds: np.ndarray
    stream: np.ndarray
    voice: np.ndarray  # each event's, or `TOP_LINE` or `ALL_VOICES`
    onset: np.ndarray
    end: np.ndarray
    pitch: np.ndarray  # of the event's top note
    step: np.ndarray  # that note's staff position
    shape: np.ndarray  # a hash of the chord below it
    _tokens: dict[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def is_last(self) -> np.ndarray:
        """Which events end their stream."""
        return onward(self.stream, -1) != 0

    @cached_property
    def gap(self) -> np.ndarray:
        """Time to the next event; for the last of a stream, its length."""
        return np.maximum(np.where(self.is_last, self.end - self.onset, onward(self.onset)), 0.01)

    def tokens(self, level: int) -> np.ndarray:
        """How each event leads to the next. A stream's last token is unique.

        The levels, from 0: exact, diatonic, contour with rhythm, pitch only, and rhythm only.
        """
        if level not in self._tokens:
            steps = onward(self.step)
            rhythm = np.rint(3 * np.log2(self.gap) + 0.02).astype(np.int64)
            parts = [
                (onward(self.pitch), rhythm, self.shape),
                (steps, rhythm),
                (np.sign(steps), rhythm),
                (steps,),
                (rhythm,),
            ][level]
            self._tokens[level] = ranks(link(*parts, self.is_last * (self.stream + 1)))
        return self._tokens[level]

    @cached_property
    def moves(self) -> tuple[np.ndarray, np.ndarray]:
        """The step from each event to the next, and its rhythm token: -1 where a stream ends."""
        return onward(self.step), np.where(self.is_last, -1, self.tokens(4))

    def rows(self, start: int, size: int) -> np.ndarray:
        """The notes of a run of events."""
        return np.sort(self.notes[self.bounds[start] : self.bounds[start + size]])


def _layer(
    piece: Piece, steps: np.ndarray, kind: int, streams: Sequence[np.ndarray], voices: Sequence[int]
) -> Layer:
    rows = np.concatenate(streams)
    notes, stream = piece.array[rows], np.repeat(np.arange(len(streams)), [*map(len, streams)])
    opens = (np.diff(notes["onset"], prepend=-np.inf) > TOGETHER) | (
        np.diff(stream, prepend=-1) > 0
    )
    first, event = np.flatnonzero(opens), np.cumsum(opens) - 1
    pitch = np.maximum.reduceat(notes["pitch"], first).astype(np.int64)
    return Layer(
        kind,
        rows,
        np.append(first, len(rows)),
        stream[first],
        np.array(voices)[stream[first]],
        notes["onset"][first],
        np.maximum.reduceat(notes["onset"] + notes["duration"], first),
        pitch,
        np.maximum.reduceat(steps[rows], first),
        np.add.reduceat((pitch[event] - notes["pitch"]) ** 3, first),
    )


def line_layer(piece: Piece, rows: np.ndarray) -> Layer:
    """One line of one voice as a layer."""
    return _layer(piece, staff_positions(piece), 0, [rows], [piece.array["voice"][rows[0]]])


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
    whose = [*[np.unique(notes["voice"]).tolist()] * 3, [TOP_LINE], [ALL_VOICES]]
    return [_layer(piece, steps, kind, choices[kind], whose[kind]) for kind in distinct]
