"""Meredith's geometric algorithms, exact: SIA, SIATEC, COSIATEC and SIATECCompress.

Meredith, Lemström and Wiggins (2002), and Meredith (2013). A note is a point of onset and
pitch, packed into one integer so that translating it is one addition.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from musiclib.encoding.hashing import MULTIPLIER, find, slots_of
from musiclib.encoding.kernels import kernel
from musiclib.encoding.streams import staff_positions
from musiclib.music.errors import InputError
from musiclib.music.pattern import Pattern
from musiclib.music.piece import Piece

MAX_POINTS = 12_000  # the table of vectors takes 4 * points**2 bytes
_TICKS, _PITCHES, _INDEX = 96, 1024, 14
_PAIR, _MASK = 2 * _INDEX, (1 << _INDEX) - 1  # an entry of the table: vector, second point, first
_SIEVE = 18  # bits in the hash by which most absent points are known at a glance
_WITNESSES = 4  # points of a pattern by which its translators are bounded
_NEAR_BEST = 0.9  # of the best ratio: such classes are tried first in the next round


class _Index(NamedTuple):
    """A table of vectors, and the means to look up the points that are left."""

    points: np.ndarray
    table: np.ndarray
    bounds: np.ndarray  # where each vector's group of entries starts
    sizes: np.ndarray  # and how many it has; some may be of points that have gone
    vectors: np.ndarray
    marks: np.ndarray  # the first group with each value of ``vector >> coarse``, or a greater one
    coarse: int
    left: np.ndarray
    known: np.ndarray
    slots: np.ndarray
    sieve: np.ndarray
    earlier: np.ndarray  # for each point left, how many are before its time
    so_far: np.ndarray  # and how many are not after it


class _Bounded(NamedTuple):
    """What COSIATEC remembers from round to round."""

    is_left: np.ndarray  # of each point
    witnesses: np.ndarray  # of each group: a few of its entries, without their vector
    copies: np.ndarray  # and the most translators that those have; 0 until counted


@dataclass
class TEC:
    """A translational equivalence class: a pattern, and every vector that maps it onto points."""

    pattern: np.ndarray
    translators: np.ndarray

    @property
    def covered(self) -> np.ndarray:
        """All of its occurrences' points."""
        return np.unique(self.pattern + self.translators[:, None])

    @property
    def compression(self) -> float:
        """The points covered, over the points and non-zero vectors that describe them."""
        return len(self.covered) / (len(self.pattern) + len(self.translators) - 1)


def note_points(piece: Piece, pitch: str = "morphetic") -> np.ndarray:
    """Each note's point, with ``"morphetic"`` or ``"chromatic"`` pitch."""
    if pitch not in ("morphetic", "chromatic"):
        raise InputError(f"pitch must be 'morphetic' or 'chromatic', not {pitch!r}")
    onsets = piece.array["onset"]
    heights = staff_positions(piece) if pitch == "morphetic" else piece.array["pitch"]
    return np.round((onsets - onsets[0]) * _TICKS).astype(np.int64) * _PITCHES + heights % 512


@kernel
def _vectors(points: np.ndarray) -> np.ndarray:
    table, at = np.empty(len(points) * (len(points) - 1) // 2, np.int64), 0
    for first in range(len(points)):
        for second in range(first + 1, len(points)):
            table[at] = (points[second] - points[first]) << _PAIR | second << _INDEX | first
            at += 1
    return table


@kernel
def _groups(table: np.ndarray) -> np.ndarray:
    starts = [
        at for at in range(len(table)) if not at or table[at] >> _PAIR != table[at - 1] >> _PAIR
    ]
    starts.append(len(table))
    return np.array(starts)


@kernel(inline="always")
def _members(index: _Index, group: int) -> np.ndarray:
    low = index.bounds[group]
    return index.points[index.table[low : low + index.sizes[group]] & _MASK]


@kernel
def _group_of(vector: int, vectors: np.ndarray, marks: np.ndarray, coarse: int) -> int:
    low, high = marks[vector >> coarse], marks[(vector >> coarse) + 1]
    while high - low > 1:
        middle = (low + high) // 2
        if vectors[middle] <= vector:
            low = middle
        else:
            high = middle
    return low


@kernel
def _shapes(points: np.ndarray, table: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """A hash of each maximal pattern that translation does not change."""
    shapes = np.zeros(len(bounds) - 1, np.int64)
    for group in range(len(shapes)):
        origin = points[table[bounds[group]] & _MASK]
        for at in range(bounds[group], bounds[group + 1]):
            mixed = (shapes[group] + points[table[at] & _MASK] - origin + 1) * MULTIPLIER
            shapes[group] = mixed ^ (mixed >> 29)
    return shapes


@kernel(inline="always")
def _scatter(point: int) -> int:
    mixed = point * MULTIPLIER
    return mixed ^ (mixed >> 32)


@kernel(inline="always")
def _mesh(point: int) -> int:
    return point * MULTIPLIER >> (64 - _SIEVE) & ((1 << _SIEVE) - 1)


@kernel
def _lookups(left: np.ndarray) -> tuple:
    """The parts of an `_Index` that depend on which points are left."""
    known, sieve = np.zeros(len(left) + 1, np.int64), np.zeros(1 << _SIEVE, np.bool_)
    for at, point in enumerate(left):
        known[at + 1], sieve[_mesh(point)] = _scatter(point), True
    times = left // _PITCHES
    earlier, so_far = np.searchsorted(times, times), np.searchsorted(times, times, side="right")
    return left, known, slots_of(known), sieve, earlier, so_far


@kernel
def _translators(pattern: np.ndarray, index: _Index) -> np.ndarray:
    """Every vector that keeps a pattern among the points. Only starts of its widest vector can."""
    starts = index.left
    if len(pattern) > 1:
        widest = _group_of(pattern[-1] - pattern[0], index.vectors, index.marks, index.coarse)
        starts = _members(index, widest)
    found, count = np.empty(len(starts), np.int64), 0
    for start in starts:
        shift, at = start - pattern[0], len(pattern) - 1
        while at >= 0 and index.sieve[_mesh(pattern[at] + shift)]:
            at -= 1
        if at < 0:
            at = len(pattern) - 1
            while at >= 0 and find(_scatter(pattern[at] + shift), index.known, index.slots):
                at -= 1
        found[count] = shift
        count += at < 0
    return found[:count]


@kernel
def _tec(code: int, index: _Index) -> tuple:
    """The class of group ``code // 2``; for an odd code, with pattern and translators swapped."""
    pattern = _members(index, code // 2)
    translators = _translators(pattern, index)
    return (pattern[0] + translators, pattern - pattern[0]) if code % 2 else (pattern, translators)


@kernel(inline="always")
def _may_reach(ratio: float, size: int, copies: int) -> bool:
    """Whether a class of at most so many points and translators may have such a ratio."""
    return size * copies >= (ratio - 1e-9) * (size + copies - 1)


@kernel
def _rate(group: int, floor: float, index: _Index, seen: np.ndarray, out: np.ndarray) -> None:
    """Give a class and its conjugate their compression ratio, compactness, coverage and size.

    Compactness is the pattern's share of the points in its time, at its best occurrence. A class
    that cannot reach the ratio `floor` gets zeros.
    """
    (pattern, translators), covered = _tec(2 * group, index), 0
    out[:] = 0
    if not _may_reach(floor, len(pattern), len(translators)):
        return
    rows = np.empty((len(translators), len(pattern)), np.int64)
    for copy, shift in enumerate(translators):
        for note, point in enumerate(pattern):
            rows[copy, note] = find(_scatter(point + shift), index.known, index.slots) - 1
            covered += seen[rows[copy, note]] != group
            seen[rows[copy, note]] = group
    for side in range(2):
        copies, tightest = rows.T if side else rows, len(seen)
        for copy in range(len(copies)):
            tightest = min(
                tightest, index.so_far[copies[copy, -1]] - index.earlier[copies[copy, 0]]
            )
        size = copies.shape[1]
        out[side] = covered / (len(copies) + size - 1), size / tightest, 1.0 * covered, 1.0 * size


@kernel
def _measure(groups: np.ndarray, index: _Index) -> np.ndarray:
    found, seen = np.empty((len(groups), 2, 4)), np.full(len(index.left), -1)
    for at, group in enumerate(groups):
        _rate(group, 0.0, index, seen, found[at])
    return found


@kernel
def _hopeful(groups: np.ndarray, ratio: float, index: _Index, bounded: _Bounded) -> np.ndarray:
    """The groups whose class may reach a ratio. Others are ruled out at a glance, most times.

    A pattern has no more translators than a few of its points have, and those only lose them as
    points go. So a group's count of `copies` stays a bound for as long as its `witnesses` are left.
    """
    points, table, bounds, sizes = index.points, index.table, index.bounds, index.sizes
    vectors, marks, coarse = index.vectors, index.marks, index.coarse
    (is_left, witnesses, copies), sieve, kept = bounded, index.sieve, [0][:0]
    for group in groups:
        if sizes[group] < ratio:
            continue
        is_bound = copies[group] > 0
        for at in range(_WITNESSES):
            entry = witnesses[group, at]
            is_bound &= is_left[entry & _MASK] & is_left[entry >> _INDEX]
        if is_bound and not _may_reach(ratio, sizes[group], copies[group]):
            continue
        low, size = bounds[group], 0
        for at in range(low, low + sizes[group]):  # drop the entries of points that have gone
            entry = table[low + size] = table[at]
            size += is_left[entry & _MASK] & is_left[entry >> _INDEX & _MASK]
        sizes[group], copies[group] = size, 0
        if size < ratio:
            continue
        for at in range(_WITNESSES):
            witnesses[group, at] = table[low + at * (size - 1) // (_WITNESSES - 1)] % (1 << _PAIR)
        origin, count = points[table[low] & _MASK], 0
        widest = _group_of(points[table[low + size - 1] & _MASK] - origin, vectors, marks, coarse)
        inner = points[witnesses[group, _WITNESSES // 2] & _MASK]
        for entry in range(bounds[widest], bounds[widest] + sizes[widest]):
            shift = points[table[entry] & _MASK] - origin
            if sieve[_mesh(inner + shift)]:
                fits = True
                for at in range(_WITNESSES):
                    fits &= sieve[_mesh(points[witnesses[group, at] & _MASK] + shift)]
                count += fits
        copies[group] = count
        if _may_reach(ratio, size, count):
            kept.append(group)
    return np.array(kept)


@kernel
def _contenders(groups: np.ndarray, best: float, index: _Index, bounded: _Bounded) -> tuple:
    """The best ratio of some groups, or else `best`; and the groups at or near it."""
    seen, rating, found = np.full(len(index.left), -1), np.empty((2, 4)), [0][:0]
    for at in range(0, len(groups), 256):
        for group in _hopeful(groups[at : at + 256], best, index, bounded):
            _rate(group, best, index, seen, rating)
            if rating[0, 0] > max(_NEAR_BEST * best, 1):
                found.append(group)
                best = max(best, rating[0, 0])
    return best, np.array(found)


@kernel
def _worthwhile(codes: np.ndarray, index: _Index) -> list:
    """In the given order, the classes that cover as many new points as it takes to write them."""
    known, slots = index.known, index.slots
    covered, chosen = np.zeros(len(known), np.int64), [0][:0]  # -1 once covered
    left = len(index.points)
    for turn, code in enumerate(codes, 1):
        if not 1 < index.sizes[code // 2] < left:
            continue
        (pattern, translators), new = _tec(code, index), 0
        for shift in translators:
            for point in pattern:
                node = find(_scatter(point + shift), known, slots)
                if 0 <= covered[node] < turn:
                    covered[node], new = turn, new + 1
        if new >= len(pattern) + len(translators) - 1:
            covered[covered == turn], left = -1, left - new
            chosen.append(code)
    return chosen


class VectorTable:
    """Every vector between two of some points, sorted: each vector's run is a maximal pattern."""

    def __init__(self, points: np.ndarray) -> None:
        self.points = np.unique(points)
        if len(self.points) > MAX_POINTS:
            raise InputError(
                f"{len(self.points):,} notes are more than the limit of {MAX_POINTS:,}"
            )
        if len(self.points) and np.ptp(self.points) >> (63 - _PAIR):
            raise InputError("the notes lie too far apart in time")
        table = _vectors(self.points)
        table.sort()
        bounds = _groups(table)
        self.vectors, sizes = table[bounds[:-1]] >> _PAIR, np.diff(bounds)
        widest = int(self.vectors.max(initial=0))
        coarse = (widest // max(len(sizes), 1)).bit_length()
        marks = np.searchsorted(self.vectors, np.arange((widest >> coarse) + 2) << coarse)
        fixed = self.points, table, bounds, sizes, self.vectors, marks, coarse
        self._index = _Index(*fixed, *_lookups(self.points))
        witnesses, copies = np.zeros((len(sizes), _WITNESSES), np.int32), np.zeros_like(sizes)
        self._bounded = _Bounded(np.ones(len(self.points), bool), witnesses, copies)
        self._groups, self._leaders = np.arange(len(sizes)), np.arange(0)

    def remove(self, points: np.ndarray) -> None:
        """Take some points out. After this, only `best` and the `tec` of its answer hold."""
        is_left = self._bounded.is_left
        is_left[np.searchsorted(self.points, points)] = False
        self._index = _Index(*self._index[:7], *_lookups(self.points[is_left]))

    def pattern(self, group: int) -> np.ndarray:
        """The points that the vector `group` maps onto other points."""
        return _members(self._index, group)

    def tec(self, code: int) -> TEC:
        """A class, by its code from `ranked`."""
        return TEC(*_tec(code, self._index))

    def largest(self) -> np.ndarray:
        """The groups, from the largest pattern down."""
        return np.argsort(-self._index.sizes, kind="stable")

    def _in_order(self, groups: np.ndarray, sides: int) -> np.ndarray:
        measures = _measure(groups, self._index)[:, :sides].reshape(-1, 4)
        return (2 * groups[:, None] + np.arange(sides)).ravel()[np.lexsort(-measures.T[::-1])]

    def ranked(self, *, conjugates: bool) -> np.ndarray:
        """A code for each distinct class, by compression, compactness, coverage and size.

        A class's conjugate covers the same points, with pattern and translators swapped.
        """
        groups = np.sort(np.unique(_shapes(*self._index[:3]), return_index=True)[1])
        return self._in_order(groups, 2 if conjugates else 1)

    def best(self) -> int | None:
        """The first code of `ranked` with conjugates, if that class compresses; but far sooner."""
        self._groups = self._groups[self._index.sizes[self._groups] > 1]
        ratio, _ = _contenders(self._leaders, 1 + 1e-6, self._index, self._bounded)
        _, self._leaders = _contenders(self._groups, ratio, self._index, self._bounded)
        return int(self._in_order(self._leaders, 2)[0]) if len(self._leaders) else None

    def compress(self) -> list[int]:
        """The codes that SIATECCompress chooses."""
        return list(_worthwhile(self.ranked(conjugates=True), self._index))


def sia(points: np.ndarray, limit: int | None = None) -> list[TEC]:
    """The maximal translatable patterns, largest first, each with only its own vector."""
    table = VectorTable(points)
    return [TEC(table.pattern(g), np.array([0, table.vectors[g]])) for g in table.largest()[:limit]]


def siatec(points: np.ndarray, limit: int | None = None, *, conjugates: bool = False) -> list[TEC]:
    """The class of every maximal translatable pattern, best first."""
    table = VectorTable(points)
    return [table.tec(code) for code in table.ranked(conjugates=conjugates)[:limit]]


def siatec_compress(points: np.ndarray, limit: int | None = None) -> list[TEC]:
    """The classes, from one run of SIATEC, that each shorten the encoding. They may overlap."""
    table = VectorTable(points)
    return [table.tec(group) for group in table.compress()[:limit]]


def cosiatec(points: np.ndarray, limit: int | None = None) -> list[TEC]:
    """The best class, then the best among the points that it leaves, while one compresses.

    >>> (tec,) = cosiatec(note_points(Piece.from_abc("L:1/8\\nK:C\\nCEDG DFEA EGFB")))
    >>> len(tec.covered), tec.compression
    (12, 2.0)
    """
    table, found = VectorTable(points), list[TEC]()
    while len(found) != limit and (code := table.best()) is not None:
        found.append(table.tec(code))
        table.remove(found[-1].covered)
    return found


def as_patterns(
    piece: Piece, points: np.ndarray, tecs: list[TEC], *, segments: bool
) -> list[Pattern]:
    """Classes as patterns of notes; with `segments`, of all notes in each occurrence's time."""
    order = np.argsort(points, kind="stable")
    ordered, patterns = points[order], []
    for tec in tecs:
        rows = []
        for moved in tec.pattern + tec.translators[:, None] if len(tec.pattern) > 1 else []:
            low, high = np.searchsorted(ordered // _PITCHES, moved[[0, -1]] // _PITCHES + [0, 1])
            inside = segments or np.isin(ordered[low:high], moved)
            rows.append(np.sort(order[low:high][inside].ravel()))
        patterns += [Pattern(piece, rows, tec.compression)] if len(rows) > 1 else []
    return patterns
