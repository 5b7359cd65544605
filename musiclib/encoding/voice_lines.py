"""Every voice of many pieces as lines of single notes, end to end, with their places on the page."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter, is_

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.encoding.streams import staff_positions
from musiclib.music import bars
from musiclib.music.errors import MAX_QUARTERS
from musiclib.music.melody import TOGETHER
from musiclib.music.piece import NOTE, UNSPELLED, Piece
from musiclib.music.places import beat_length

_PARTS = 4  # inside one voice, counted from the top
_LOOK_BACK = 32  # notes among which a held one is looked for
_APART = 4.0 * MAX_QUARTERS
_BAR = np.dtype([(name, "f8") for name in ("start", "written", "number", "lead", "beat")])


@kernel
def _depths(onset: np.ndarray, end: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    """For each note of a voice: how many are struck above it, struck below it, and sound above."""
    found = np.zeros((3, len(pitch)), np.int64)
    for note in range(len(pitch)):
        for other in range(max(note - _LOOK_BACK, 0), min(note + _LOOK_BACK, len(pitch))):
            is_above = pitch[other] > pitch[note] or (pitch[other] == pitch[note] and other > note)
            if other != note and abs(onset[other] - onset[note]) <= TOGETHER:
                found[0 if is_above else 1, note] += 1
                found[2, note] += is_above
            elif other < note and end[other] > (onset[note] + end[note]) / 2:
                found[2, note] += is_above
    return found


@kernel
def _split_voice(notes: np.ndarray) -> list[np.ndarray]:
    """The tops of a voice's chords, their bottoms, and each part until it falls silent."""
    onset, end = notes["onset"].copy(), notes["onset"] + notes["duration"]
    above, below, sounding_above = _depths(onset, end, notes["pitch"].copy())
    lines = [np.flatnonzero(above == 0)]
    if below.any():
        lines.append(np.flatnonzero(below == 0))
    for part in range(_PARTS if sounding_above.any() else 0):
        rows, first = np.flatnonzero(sounding_above == part), 0
        for at, row in enumerate(rows):
            if at + 1 == len(rows) or onset[rows[at + 1]] - end[row] > end[row] - onset[row]:
                lines.append(rows[first : at + 1])
                first = at + 1
    return lines


@kernel
def _is_one_line(notes: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    found = np.ones(len(bounds) - 1, np.bool_)
    for piece in range(len(found)):
        for row in range(bounds[piece] + 1, bounds[piece + 1]):
            before, note = notes[row - 1], notes[row]
            is_early = note.onset + 1e-6 < before.onset + max(before.duration, TOGETHER)
            if is_early or note.voice != before.voice:
                found[piece] = False
    return found


@kernel
def _trace(notes: np.ndarray, bounds: np.ndarray, is_one_line: np.ndarray) -> tuple:
    """The rows of all lines, end to end, and the lines' bounds."""
    lines = []
    for piece in range(len(is_one_line)):
        rows = np.arange(bounds[piece], bounds[piece + 1])
        if is_one_line[piece]:
            lines.append(rows)
            continue
        voices = notes["voice"][rows]
        for voice in np.unique(voices):
            own = rows[voices == voice]
            for line in _split_voice(notes[own]):
                lines.append(own[line])
    cuts = np.cumsum(np.array([0] + [len(line) for line in lines]))
    joined = np.empty(cuts[-1], np.int32)
    for number, line in enumerate(lines):
        joined[cuts[number] : cuts[number + 1]] = line
    return joined, cuts


@kernel
def _describe(notes: np.ndarray, rows: np.ndarray, bounds: np.ndarray) -> tuple:
    """Each line's pitches, and the times to its next note; for a last note, its duration."""
    pitch, gap = np.empty(len(rows), np.int8), np.empty(len(rows), np.float32)
    for line in range(len(bounds) - 1):
        for at in range(bounds[line], bounds[line + 1]):
            note = notes[rows[at]]
            is_last = at + 1 == bounds[line + 1]
            pitch[at] = note.pitch
            gap[at] = max(
                note.duration if is_last else notes[rows[at + 1]].onset - note.onset, 0.01
            )
    return pitch, gap


class VoiceLines:
    """A voice of single notes is one line. A voice with chords has several, which share notes.

    Attributes
    ----------
    notes, first_notes : the notes of all the pieces, and where each piece starts among them.
    is_one_line : whether a piece is nothing but its melody.
    rows, bounds : the rows of `notes` that the lines pass through, and the lines' bounds.
    pitch, length : for each of `rows`, its pitch, and log2 of the time to the line's next note.

    >>> lines = VoiceLines([Piece.from_abc("[CG] [DA]")])
    >>> lines.pitch[: lines.bounds[2]].tolist()
    [67, 69, 60, 62]
    """

    _latest: "VoiceLines | None" = None

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self._pieces = list(pieces)
        self._arrays = [piece.array for piece in pieces]
        self._notations = [piece.notation for piece in pieces]
        self.first_notes = np.cumsum([0, *map(len, self._arrays)])
        self.notes = np.empty(self.first_notes[-1], NOTE)
        raw = self.notes.view(np.uint8)
        for at in range(0, len(pieces), 16):  # bytes are copied much faster than records
            data = b"".join([array.tobytes() for array in self._arrays[at : at + 16]])
            raw[self.first_notes[at] * NOTE.itemsize :][: len(data)] = np.frombuffer(data, np.uint8)
        self.is_one_line = _is_one_line(self.notes, self.first_notes)
        self.rows, self.bounds = _trace(self.notes, self.first_notes, self.is_one_line)
        self.pitch, gaps = _describe(self.notes, self.rows, self.bounds)
        self.length = np.log2(gaps, out=gaps)

        self._bar_counts = np.array([len(notation.order) for notation in self._notations], int)
        self._bar_clock = np.repeat(np.arange(len(pieces)) * _APART, self._bar_counts)
        self._bars = np.empty(len(self._bar_clock), _BAR)
        self._is_read = self._bar_counts == 0

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "VoiceLines":
        """The lines of some pieces. The latest are kept, as one search tends to follow another."""
        kept = cls._latest
        if not (
            kept
            and kept._pieces == pieces
            and all(map(is_, kept._arrays, map(attrgetter("array"), pieces)))
            and all(map(is_, kept._notations, map(attrgetter("notation"), pieces)))
        ):
            kept = cls._latest = cls(pieces)
        return kept

    @cached_property
    def step(self) -> np.ndarray:
        """For each of `rows`, its staff position."""
        steps = self.notes["morphetic"].astype(np.int8)
        for number in np.unique(self.owner(np.flatnonzero(steps == UNSPELLED))):
            own = slice(*self.first_notes[number : number + 2])
            steps[own] = staff_positions(self._pieces[number])
        return steps[self.rows]

    def owner(self, rows: np.ndarray) -> np.ndarray:
        """The piece that each of some rows of `notes` belongs to."""
        return np.searchsorted(self.first_notes, rows, "right") - 1

    def _read_bars(self, numbers: np.ndarray) -> None:
        """Tabulate the bars of some pieces, as they are played."""
        notations, counts = [self._notations[at] for at in numbers], self._bar_counts[numbers]
        page = list(chain.from_iterable(notation.bars for notation in notations))
        written = np.fromiter(chain.from_iterable(notation.order for notation in notations), int)
        played = written + np.repeat(np.cumsum([0, *(len(n.bars) for n in notations[:-1])]), counts)

        def column(name: str) -> np.ndarray:
            return np.fromiter(map(attrgetter(name), page), float, len(page))[played]

        metres = list(map(attrgetter("metre"), page))
        beats = {metre: beat_length(metre) for metre in set(metres)}
        lengths, opening = column("length"), np.repeat(np.cumsum(counts) - counts, counts)
        ticks = np.rint(lengths * bars.TICKS)
        starts = np.cumsum(ticks) - ticks
        table = np.empty(len(played), _BAR)
        table["start"], table["written"] = (starts - starts[opening]) / bars.TICKS, written
        table["number"], table["lead"] = column("number"), column("lead")
        table["beat"] = np.fromiter(map(beats.get, metres), float, len(page))[played]
        first_bars = np.cumsum(self._bar_counts) - self._bar_counts
        slots = np.arange(len(played)) - opening + np.repeat(first_bars[numbers], counts)
        self._bars[slots] = table
        self._bar_clock[slots] = np.repeat(numbers * _APART, counts) + table["start"]
        self._is_read[numbers] = True

    def places(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bar and beat of some rows of `notes`, as in ``piece.places`` but for many pieces.

        The third array is a place on the page: each time through a repeat gives the same.
        """
        owner, onset = self.owner(rows), self.notes["onset"][rows]
        bar, beat = np.full((2, len(rows)), np.nan)
        spot = onset.copy()
        if len(unread := np.unique(owner[~self._is_read[owner]])):
            self._read_bars(unread)
        barred = self._bar_counts[owner] > 0
        clock = owner[barred] * _APART + np.maximum(onset[barred], 0) + bars.EPSILON
        found = self._bars.take(np.searchsorted(self._bar_clock, clock) - 1)
        offset = onset[barred] - found["start"]
        bar[barred], beat[barred] = found["number"], (offset + found["lead"]) / found["beat"]
        spot[barred] = found["written"] * _APART + offset.round(3)

        timed = [at for at in np.flatnonzero(~barred) if self._pieces[owner[at]].metre]
        if timed:
            numbers, inverse = np.unique(owner[timed], return_inverse=True)
            grids = [self._pieces[number].grid for number in numbers]
            entry, count, offset = bars.place_in_bars(onset[timed], grids, inverse)
            beats = np.array([beat_length(metre) for grid in grids for _, metre in grid])
            bar[timed], beat[timed] = count + 1, offset / beats[entry]
        return bar, bars.exact(np.maximum(beat, 0)) + 1, spot
