"""Meredith's geometric algorithms, exact: SIA, SIATEC, COSIATEC and SIATECCompress.

Meredith, Lemström and Wiggins (2002), and Meredith (2013). A note is a point of onset and
pitch, packed into one integer so that translating it is one addition.
"""

from dataclasses import dataclass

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
def _among(table: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """The entries between kept points, renumbered in place. They stay sorted."""
    number, count = np.cumsum(is_kept) - 1, 0
    for entry in table:
        first, second = entry & _MASK, entry >> _INDEX & _MASK
        table[count] = entry >> _PAIR << _PAIR | number[second] << _INDEX | number[first]
        count += is_kept[first] & is_kept[second]
    return table[:count]


@kernel
def _groups(table: np.ndarray) -> np.ndarray:
    starts = [
        at for at in range(len(table)) if not at or table[at] >> _PAIR != table[at - 1] >> _PAIR
    ]
    starts.append(len(table))
    return np.array(starts)


@kernel(inline="always")
def _members(points: np.ndarray, table: np.ndarray, bounds: np.ndarray, group: int) -> np.ndarray:
    return points[table[bounds[group] : bounds[group + 1]] & _MASK]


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


@kernel
def _translators(pattern: np.ndarray, index: tuple) -> np.ndarray:
    """Every vector that keeps a pattern among the points. Only starts of its widest vector can."""
    points, table, bounds, vectors, known, slots = index
    starts = points
    if len(pattern) > 1:
        starts = _members(points, table, bounds, np.searchsorted(vectors, pattern[-1] - pattern[0]))
    found, count = np.empty(len(starts), np.int64), 0
    for start in starts:
        shift, at = start - pattern[0], 1
        while at < len(pattern) - 1 and find(_scatter(pattern[at] + shift), known, slots):
            at += 1
        found[count] = shift
        count += at >= len(pattern) - 1
    return found[:count]


@kernel(inline="always")
def _scatter(point: int) -> int:
    mixed = point * MULTIPLIER
    return mixed ^ (mixed >> 32)


@kernel
def _tec(code: int, index: tuple) -> tuple:
    """The class of group ``code // 2``; for an odd code, with pattern and translators swapped."""
    pattern = _members(index[0], index[1], index[2], code // 2)
    translators = _translators(pattern, index)
    return (pattern[0] + translators, pattern - pattern[0]) if code % 2 else (pattern, translators)


@kernel(inline="always")
def _mesh(point: int) -> int:
    return point * MULTIPLIER >> (64 - _SIEVE) & ((1 << _SIEVE) - 1)


@kernel(inline="always")
def _may_compress(group: int, ratio: float, index: tuple, sieve: np.ndarray) -> bool:
    """False if a group's pattern has too few points or translators to reach a ratio."""
    points, table, bounds, vectors, _, _ = index
    low, size = bounds[group], bounds[group + 1] - bounds[group]
    if size <= ratio - 1e-9 or size < 3:
        return size > ratio - 1e-9
    needed, origin = (ratio - 1e-9) * (size - 1) / (size - ratio + 1e-9), points[table[low] & _MASK]
    widest = np.searchsorted(vectors, points[table[low + size - 1] & _MASK] - origin)
    left = bounds[widest + 1] - bounds[widest]
    middle = points[table[low + size // 2] & _MASK]
    for entry in range(bounds[widest], bounds[widest + 1]):
        if left < needed:
            return False
        shift, at = points[table[entry] & _MASK] - origin, 0
        if sieve[_mesh(middle + shift)]:
            while at < size and sieve[_mesh(points[table[low + at] & _MASK] + shift)]:
                at += 1
        left -= at < size
    return left >= needed


@kernel
def _measure(groups: np.ndarray, index: tuple, only_best: bool) -> np.ndarray:
    """For each class and its conjugate: compression ratio, compactness, coverage and size.

    Compactness is the pattern's share of the points in its time, at its best occurrence. With
    `only_best`, a class that cannot beat an earlier one gets zeros: the ratio is at most the
    size of its pattern, and the number of its translators.
    """
    points, _, _, _, known, slots = index
    best, sieve = 0.0, np.zeros(1 << _SIEVE, np.bool_)
    for point in points:
        sieve[_mesh(point)] = True
    found, seen = np.zeros((len(groups), 2, 4)), np.full(len(known), -1)
    low = np.searchsorted(points // _PITCHES, points // _PITCHES)
    high = np.searchsorted(points // _PITCHES, points // _PITCHES, side="right")
    for at, group in enumerate(groups):
        if only_best and not _may_compress(group, best, index, sieve):
            continue
        (pattern, translators), covered = _tec(2 * group, index), 0
        if len(pattern) * len(translators) < (best - 1e-9) * (len(pattern) + len(translators) - 1):
            continue
        rows = np.empty((len(translators), len(pattern)), np.int64)
        for copy, shift in enumerate(translators):
            for note, point in enumerate(pattern):
                rows[copy, note] = find(_scatter(point + shift), known, slots) - 1
                covered += seen[rows[copy, note]] != at
                seen[rows[copy, note]] = at
        for side in range(2):
            copies = rows.T if side else rows
            tightest = len(points)
            for copy in range(len(copies)):
                tightest = min(tightest, high[copies[copy, -1]] - low[copies[copy, 0]])
            size = copies.shape[1]
            found[at, side] = (
                covered / (len(copies) + size - 1),
                size / tightest,
                1.0 * covered,
                1.0 * size,
            )
        best = max(best, found[at, 0, 0]) * only_best
    return found


@kernel
def _worthwhile(codes: np.ndarray, index: tuple) -> list:
    """In the given order, the classes that cover as many new points as it takes to write them."""
    points, _, bounds, _, known, slots = index
    covered, chosen = np.zeros(len(known), np.int64), [0][:0]  # -1 once covered
    left = len(points)
    for turn, code in enumerate(codes, 1):
        if not 1 < bounds[code // 2 + 1] - bounds[code // 2] < left:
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
        self._hold(table)

    def remove(self, points: np.ndarray) -> None:
        """Take some points out, and their vectors."""
        is_kept = ~np.isin(self.points, points)
        self.points = self.points[is_kept]
        self._hold(_among(self._index[1], is_kept))

    def _hold(self, table: np.ndarray) -> None:
        bounds = _groups(table)
        self.vectors = table[bounds[:-1]] >> _PAIR
        known = np.array([0, *map(_scatter, self.points)])
        self._index = (self.points, table, bounds, self.vectors, known, slots_of(known))

    def pattern(self, group: int) -> np.ndarray:
        """The points that the vector `group` maps onto other points."""
        return _members(*self._index[:3], group)

    def tec(self, code: int) -> TEC:
        """A class, by its code from `ranked`."""
        return TEC(*_tec(code, self._index))

    def largest(self) -> np.ndarray:
        """The groups, from the largest pattern down."""
        return np.argsort(-np.diff(self._index[2]), kind="stable")

    def ranked(self, *, conjugates: bool, only_best: bool = False) -> np.ndarray:
        """A code for each distinct class, by compression, compactness, coverage and size.

        A class's conjugate covers the same points, with pattern and translators swapped.
        """
        if only_best:  # a class that is found twice does no harm
            groups = np.arange(len(self.vectors))
        else:
            groups = np.sort(np.unique(_shapes(*self._index[:3]), return_index=True)[1])
        sides = 2 if conjugates else 1
        measures = _measure(groups, self._index, only_best)[:, :sides].reshape(-1, 4)
        codes = (2 * groups[:, None] + np.arange(sides)).ravel()
        rows = np.flatnonzero(measures[:, 0] >= only_best * measures[:, 0].max(initial=0))
        return codes[rows[np.lexsort(-measures[rows].T[::-1])]]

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
    return [
        table.tec(group)
        for group in table.ranked(conjugates=conjugates, only_best=limit == 1)[:limit]
    ]


def siatec_compress(points: np.ndarray, limit: int | None = None) -> list[TEC]:
    """The classes, from one run of SIATEC, that each shorten the encoding. They may overlap."""
    table = VectorTable(points)
    return [table.tec(group) for group in table.compress()[:limit]]


def cosiatec(points: np.ndarray, limit: int | None = None) -> list[TEC]:
    """The best class, then the best among the points that it leaves, while one compresses."""
    table, found = VectorTable(points), list[TEC]()
    while len(found) != limit and len(codes := table.ranked(conjugates=True, only_best=True)):
        best = table.tec(codes[0])
        if best.compression <= 1:
            break
        found.append(best)
        table.remove(best.covered)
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
