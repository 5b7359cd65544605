"""Global alignment of melodies, note for note, with affine gaps, in any key and any note values.

Two notes gain for like pitch, beat strength and relative length. A pair of melodies is tried at
the three transpositions that best match their pitch histograms. The score is the best total,
divided by the root of the product of their lengths: 1 for a melody with itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import float32

from musiclib.encoding.kernels import kernel
from musiclib.encoding.viewpoints import Melodies
from musiclib.music.errors import check_limit
from musiclib.music.piece import Piece

PITCH, STRENGTH, LENGTH, TIMED = range(4)  # the columns of a melody
DOWNBEAT = 5  # the greatest strength
OPEN, EXTEND = np.float32(1.6), np.float32(0.5)  # a gap's first note, and each further one
SCORED = 500  # notes; a longer melody is compared by its opening
MAX_PAIRS = 400_000_000  # notes times notes, in an alignment that is traced
_SHIFTS, _REACH = 3, 24
_LINE = 16  # numbers in a cache line
_LOW = np.float32(-1e9)


@kernel(inline="always", fastmath=True)
def gain(pitch: float, strength: float, length: float, timed: float) -> float:
    """What two notes gain, from their differences; `timed` is 1 if both have a metre."""
    miss = min(abs(pitch), float32(1)) * float32(0.6) + min(abs(pitch), float32(4)) * float32(0.2)
    miss += timed * min(abs(strength), float32(2)) * float32(0.3)
    return float32(1) - miss - min(abs(length), float32(1.5)) * float32(0.55)


@kernel
def aligned_zeros(rows: int, width: int) -> np.ndarray:
    """Zeros that start on a cache line; vectors that straddle two take half as long again."""
    room = np.zeros(rows * width + _LINE, np.float32)
    start = -np.int64(room.ctypes.data // 4) % _LINE
    return room[start : start + rows * width].reshape(rows, width)


@kernel(fastmath=True)
def _fill(query: np.ndarray, lanes: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The last row of Gotoh's matrix, for many melodies (notes, columns, lanes) side by side.

    If `moves` has rows, it gets the first lane's choices: 1 or 2 for a gap in the other melody
    or in the query, plus 4 or 8 where that gap goes on from one before.
    """
    count, width = lanes.shape[0], lanes.shape[2]
    best, down = aligned_zeros(count + 1, width), aligned_zeros(count, width)
    # As rows of one array, these three would keep the loop over lanes from being vectorized.
    across, left, corner = (
        aligned_zeros(1, width)[0],
        aligned_zeros(1, width)[0],
        aligned_zeros(1, width)[0],
    )
    down[:] = _LOW
    for column in range(count + 1):
        best[column] = -(OPEN + (column - 1) * EXTEND) * (column > 0)
    for row in range(len(query)):
        for lane in range(width):
            corner[lane], across[lane] = best[0, lane], _LOW
            left[lane] = best[0, lane] = -(OPEN + row * EXTEND)
        pitch, strength, length, timed = query[row]
        for column in range(count):
            open_down, open_across = best[column + 1, 0] - OPEN, left[0] - OPEN
            for lane in range(width):
                up = best[column + 1, lane]
                skip = max(down[column, lane] - EXTEND, up - OPEN)
                wait = max(across[lane] - EXTEND, left[lane] - OPEN)
                paired = corner[lane] + gain(
                    pitch - lanes[column, PITCH, lane],
                    strength - lanes[column, STRENGTH, lane],
                    length - lanes[column, LENGTH, lane],
                    timed * lanes[column, TIMED, lane],
                )
                down[column, lane], across[lane], corner[lane] = skip, wait, up
                left[lane] = best[column + 1, lane] = max(paired, max(skip, wait))
            if len(moves):
                move = 1 if left[0] == down[column, 0] else 2 if left[0] == across[0] else 0
                going = 4 * (down[column, 0] > open_down) + 8 * (across[0] > open_across)
                moves[row, column] = move + going
    return best


@kernel
def _histogram(melody: np.ndarray) -> np.ndarray:
    counts = np.zeros(2 * _REACH + 1, np.float32)
    for note in melody:
        counts[int(min(max(note[PITCH], -_REACH), _REACH)) + _REACH] += 1
    return np.sqrt(counts)


@kernel
def _compare(query: np.ndarray, notes: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> tuple:
    """Scores and shifts (melodies, 3), for melodies of similar sizes next to one another."""
    own, fit = _histogram(query), np.empty(19, np.float32)
    shifts = np.empty(len(starts) * _SHIFTS, np.int64)
    for at in range(len(starts)):
        other = _histogram(notes[starts[at] : starts[at] + sizes[at]])
        for shift in range(-9, 10):
            fit[shift + 9] = 1e-3 * abs(shift)
            for pitch in range(max(shift, 0), len(own) + min(shift, 0)):
                fit[shift + 9] -= own[pitch] * other[pitch - shift]
        shifts[at * _SHIFTS : (at + 1) * _SHIFTS] = np.argsort(fit)[:_SHIFTS] - 9
    scores, width = np.empty(len(shifts)), 64 if len(shifts) > 192 else 32
    for first in range(0, len(shifts), width):
        tries = np.arange(first, min(first + width, len(shifts)))
        lanes = aligned_zeros(4 * sizes[tries // _SHIFTS].max(), width).reshape(-1, 4, width)
        for lane, tune in enumerate(tries // _SHIFTS):
            for note in range(sizes[tune]):
                for column in range(4):
                    lanes[note, column, lane] = notes[starts[tune] + note, column]
                lanes[note, PITCH, lane] += shifts[first + lane]
        last = _fill(query, lanes, np.empty((0, 0), np.uint8))
        for lane, tune in enumerate(tries // _SHIFTS):
            scores[first + lane] = last[sizes[tune], lane] / np.sqrt(len(query) * sizes[tune])
    return scores.reshape(-1, _SHIFTS), shifts.reshape(-1, _SHIFTS)


@kernel
def _trace(query: np.ndarray, other: np.ndarray) -> np.ndarray:
    moves = np.empty((len(query), len(other)), np.uint8)
    _fill(query, other.reshape(len(other), 4, 1), moves)
    partner = np.full(len(other), -1)
    row, column, gap = len(query) - 1, len(other) - 1, 0
    while row >= 0 and column >= 0:
        move = gap or moves[row, column] & 3
        gap = move if moves[row, column] & (4 * move) else 0
        if move == 0:
            partner[column] = row
        row, column = row - (move != 2), column - (move != 1)
    return partner


@kernel
def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """The score of two short passages, as they lie."""
    last = _fill(first, second.reshape(len(second), 4, 1), np.empty((0, 0), np.uint8))
    return last[len(second), 0] / np.sqrt(len(first) * len(second))


@kernel(inline="always")
def note_gain(first: np.ndarray, at: int, second: np.ndarray, to: int) -> float:
    """`gain` of one note of each of two melodies."""
    return gain(
        first[at, PITCH] - second[to, PITCH],
        first[at, STRENGTH] - second[to, STRENGTH],
        first[at, LENGTH] - second[to, LENGTH],
        first[at, TIMED] * second[to, TIMED],
    )


def shifted(melody: np.ndarray, shift: int) -> np.ndarray:
    """A melody so many semitones higher."""
    return melody + np.array([shift, 0, 0, 0], np.float32)


def align(query: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each note of `other`, already `shifted`, its partner in `query`, or -1."""
    check_limit(len(query) * len(other), MAX_PAIRS, "pairs of notes in an alignment")
    return _trace(query, other)


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Runs of whole numbers, end to end."""
    return np.arange(sizes.sum()) + np.repeat(starts - (sizes.cumsum() - sizes), sizes)


@dataclass
class Tunes:
    """Melodies ready for alignment: pitch above the median, strength, and log relative length."""

    notes: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "Tunes":
        """Describe the melodies of some pieces."""
        parts = [np.empty((0, 4), np.float32)]
        for start in range(0, len(pieces), 2000):
            m = Melodies(pieces[start : start + 2000])
            middle = np.sort(m.owner * 128 + m.pitch)[m.first + m.lengths // 2] % 128
            length = np.log2(m.gap)
            length -= (np.bincount(m.owner, length) / m.lengths)[m.owner]
            columns = (m.pitch - middle[m.owner], m.strength, length.round(5), m.has_metre[m.owner])
            parts.append(np.stack(columns, axis=1, dtype=np.float32))
        return cls(np.concatenate(parts), np.cumsum([0, *(len(piece.line) for piece in pieces)]))

    @classmethod
    def packed(cls, each: Sequence[np.ndarray], dtype: type) -> "Tunes":
        """Some other row of numbers for each melody, kept end to end in the same way."""
        return cls(np.concatenate([np.zeros(0, dtype), *each]), np.cumsum([0, *map(len, each)]))

    @classmethod
    def joined(cls, parts: Sequence["Tunes"]) -> "Tunes":
        """Several sets of melodies as one."""
        sizes = np.concatenate([np.diff(part.bounds) for part in parts])
        return cls(np.concatenate([part.notes for part in parts]), np.r_[0, sizes.cumsum()])

    def spans(self, rows: np.ndarray) -> np.ndarray:
        """Where some of the melodies start and stop."""
        return self.bounds[rows[:, None] + [0, 1]]

    def take(self, rows: np.ndarray) -> "Tunes":
        """Some of the melodies."""
        sizes = self.bounds[rows + 1] - self.bounds[rows]
        return Tunes(self.notes[ranges(self.bounds[rows], sizes)], np.r_[0, sizes.cumsum()])

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, row: int) -> np.ndarray:
        return self.notes[self.bounds[row] : self.bounds[row + 1]]

    def compare(self, query: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The query's score with each of these melodies, and the shift that brings each to it."""
        sizes = np.minimum(self.bounds[rows + 1] - self.bounds[rows], SCORED)
        order = np.argsort(sizes, kind="stable")
        scores, shifts = _compare(
            query[:SCORED], self.notes, self.bounds[rows[order]], sizes[order]
        )
        back = np.argsort(order)
        best = scores.argmax(axis=1)[back]
        return scores[back, best].round(5), shifts[back, best]
