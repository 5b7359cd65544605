"""Every voice of many pieces as lines of single notes, end to end, with their bars and beats."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, reduce
from operator import attrgetter, iadd, is_, itemgetter
from typing import Any

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.encoding.streams import staff_positions
from musiclib.music import bars
from musiclib.music.errors import MAX_QUARTERS
from musiclib.music.melody import TOGETHER
from musiclib.music.notation import WrittenBar
from musiclib.music.piece import NOTE, UNSPELLED, Piece
from musiclib.music.places import beat_length

_PARTS = 4  # inside one voice, counted from the top
_NEAR = 32  # notes among which a held one is looked for
_BATCH = 200  # pieces whose bars are read together, and so stay in the processor's cache
_APART = 4.0 * MAX_QUARTERS
_beat_length = cache(beat_length)


def _joined(tuples: Iterable[tuple[Any, ...]]) -> list[Any]:
    return reduce(iadd, tuples, [])


def _field(name: str, page: list[WrittenBar]) -> Iterator[Any]:
    return map(itemgetter(WrittenBar._fields.index(name)), page)


def _packed(values: Iterable[Any], kind: str = "d") -> np.ndarray:
    """Python's numbers as an array, faster than NumPy reads them."""
    numbers = tuple(values)
    return np.frombuffer(struct.Struct(f"{len(numbers)}{kind}").pack(*numbers), kind)


@kernel
def _count_others(notes: np.ndarray, voice: np.ndarray, counts: np.ndarray) -> None:
    """For each note, in its voice: how many are struck above it, struck below, and sound above."""
    for at in range(len(notes)):
        note = notes[at]
        for near in range(max(at - _NEAR, 0), min(at + _NEAR, len(notes))):
            other = notes[near]
            if near == at or voice[near] != voice[at]:
                continue
            if other.onset > note.onset + TOGETHER:
                break
            is_above = other.pitch > note.pitch or (other.pitch == note.pitch and near > at)
            if abs(other.onset - note.onset) <= TOGETHER:
                counts[0 if is_above else 1, at] += 1
                counts[2, at] += is_above
            elif near < at and other.onset + other.duration > note.onset + note.duration / 2:
                counts[2, at] += is_above


def _split_voices(notes: np.ndarray, voice: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows of notes that are sorted by `voice`, and whether each opens a line.

    The lines are the tops of a voice's chords, their bottoms, and each part until it falls silent.
    """
    counts = np.zeros((3, len(notes)), np.int64)
    _count_others(notes, voice, counts)
    above, below, sounding_above = counts
    has_parts = (np.bincount(voice, sounding_above) > 0)[voice]
    for chosen in (above == 0, has_parts & (below == 0)):
        rows = np.flatnonzero(chosen)
        yield rows, np.diff(voice[rows], prepend=-1) > 0
    for part in range(_PARTS):
        rows = np.flatnonzero(has_parts & (sounding_above == part))
        opens = np.diff(voice[rows], prepend=-1) > 0
        opens[1:] |= np.diff(notes["onset"][rows]) > 2 * notes["duration"][rows[:-1]] + TOGETHER
        yield rows, opens


@kernel
def _check_lines(notes: np.ndarray, bounds: np.ndarray, is_one_line: np.ndarray) -> None:
    for piece in range(len(is_one_line)):
        for row in range(bounds[piece] + 1, bounds[piece + 1]):
            before, note = notes[row - 1], notes[row]
            is_early = note.onset + 1e-6 < before.onset + max(before.duration, TOGETHER)
            if is_early or note.voice != before.voice:
                is_one_line[piece] = False


def _trace(
    notes: np.ndarray, sizes: np.ndarray, is_one_line: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of all lines, end to end, and the lines' bounds."""
    is_plain = np.repeat(is_one_line, sizes)
    lines = [np.arange(len(notes), dtype=np.int32)[is_plain]]
    bounds = [np.cumsum([0, *sizes[is_one_line].tolist()])]
    others = np.flatnonzero(~is_plain)
    owner = np.repeat(np.flatnonzero(~is_one_line), sizes[~is_one_line])
    voice = np.unique(owner << 32 | notes["voice"][others], return_inverse=True)[1]
    order = np.argsort(voice, kind="stable")
    for rows, opens in _split_voices(notes.take(others[order]), voice[order]):
        lines.append(others[order[rows]].astype(np.int32))
        bounds.append(bounds[-1][-1] + np.append(np.flatnonzero(opens), len(rows)))
    joined = np.concatenate(bounds)
    return np.concatenate(lines), joined[np.diff(joined, prepend=-1) > 0]


@kernel
def _describe(
    notes: np.ndarray, rows: np.ndarray, bounds: np.ndarray, pitch: np.ndarray, gap: np.ndarray
) -> None:
    """Fill in each line's pitches, and the times to its next note; for the last, its duration."""
    for line in range(len(bounds) - 1):
        for at in range(bounds[line], bounds[line + 1]):
            note = notes[rows[at]]
            is_last = at + 1 == bounds[line + 1]
            time = note.duration if is_last else notes[rows[at + 1]].onset - note.onset
            pitch[at], gap[at] = note.pitch, max(time, 0.01)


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
        raw, firsts = self.notes.view(np.uint8).data, (self.first_notes * NOTE.itemsize).tolist()
        for first, last, array in zip(firsts, firsts[1:], self._arrays):
            raw[first:last] = array.tobytes()  # bytes are copied much faster than records
        self.is_one_line = np.ones(len(pieces), bool)
        _check_lines(self.notes, self.first_notes, self.is_one_line)
        self.rows, self.bounds = _trace(self.notes, np.diff(self.first_notes), self.is_one_line)
        self.pitch, gaps = np.empty(len(self.rows), np.int8), np.empty(len(self.rows), np.float32)
        _describe(self.notes, self.rows, self.bounds, self.pitch, gaps)
        self.length = np.log2(gaps, out=gaps)

        self._bar_counts = np.array([len(notation.order) for notation in self._notations], int)
        self._first_bars = np.cumsum(self._bar_counts) - self._bar_counts
        self._bar_clock = np.repeat(np.arange(len(pieces)) * _APART, self._bar_counts)
        self._bars = np.empty((2, len(self._bar_clock)))  # filled by `_read_bars`, as needed
        self._labels = np.zeros((3, len(self._bar_clock)))  # and by `_label_bars`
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
        """Tabulate when the bars of some pieces are played, and their positions on the page."""
        notations = [self._notations[at] for at in numbers.tolist()]
        pages, counts = [notation.bars for notation in notations], self._bar_counts[numbers]
        written = _packed(_joined(notation.order for notation in notations), "q")
        played = written + np.repeat(np.cumsum([0, *map(len, pages[:-1])]), counts)
        ticks = np.rint(_packed(_field("length", _joined(pages)))[played] * bars.TICKS)
        starts, opening = np.cumsum(ticks) - ticks, np.cumsum(counts) - counts
        starts = (starts - np.repeat(starts[opening], counts)) / bars.TICKS
        slots = np.arange(len(played)) + np.repeat(self._first_bars[numbers] - opening, counts)
        self._bars[0, slots], self._bars[1, slots] = starts, written
        self._bar_clock[slots] = np.repeat(numbers * _APART, counts) + starts
        self._is_read[numbers] = True

    def _label_bars(self, slots: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """The number, the lead and the beat of some played bars. Each is looked up only once."""
        is_new = (self._labels[2, slots] == 0) & (np.diff(slots, prepend=-1) != 0)
        new, owner = slots[is_new], owner[is_new]
        for at in range(0, len(new), 10 * _BATCH):
            some, owners = new[at : at + 10 * _BATCH], owner[at : at + 10 * _BATCH].tolist()
            written = self._bars[1, some].astype(int).tolist()
            page = [self._notations[piece].bars[bar] for piece, bar in zip(owners, written)]
            beats = map(_beat_length, _field("metre", page))
            fields = _field("number", page), _field("lead", page), beats
            self._labels[:, some] = [*map(_packed, fields)]
        return self._labels.take(slots, axis=1)

    def places(
        self, owner: np.ndarray, onset: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The bar and beat of times in some pieces, as in ``piece.places`` but all at once.

        The third array is a place on the page: each time through a repeat gives the same.
        """
        bar, beat = np.full((2, len(owner)), np.nan)
        spot = onset.copy()
        unread = np.flatnonzero(np.bincount(owner[~self._is_read[owner]]))
        for at in range(0, len(unread), _BATCH):
            self._read_bars(unread[at : at + _BATCH])
        barred = self._bar_counts[owner] > 0
        clock = owner[barred] * _APART + np.maximum(onset[barred], 0) + bars.EPSILON
        slots = np.searchsorted(self._bar_clock, clock) - 1
        start, written = self._bars.take(slots, axis=1)
        number, lead, beat_lengths = self._label_bars(slots, owner[barred])
        offset = onset[barred] - start
        bar[barred], beat[barred] = number, (offset + lead) / beat_lengths
        spot[barred] = written * _APART + offset.round(3)

        timed = [at for at in np.flatnonzero(~barred) if self._pieces[owner[at]].metre]
        if timed:
            numbers, inverse = np.unique(owner[timed], return_inverse=True)
            grids = [self._pieces[each].grid for each in numbers]
            entry, count, offset = bars.place_in_bars(onset[timed], grids, inverse)
            beats = np.array([beat_length(metre) for grid in grids for _, metre in grid])
            bar[timed], beat[timed] = count + 1, offset / beats[entry]
        return bar, bars.exact(np.maximum(beat, 0)) + 1, spot
