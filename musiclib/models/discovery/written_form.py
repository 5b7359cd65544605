"""A piece without the repeats that only restate its form, whether signed or played out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.music import bars
from musiclib.music.notation import Notation
from musiclib.music.piece import Piece

_TICKS, _SLIP = 48, 6  # in a quarter note, and in the least by which a part may miss its length
_SHORT_PART, _PART = 4, 8  # bars
_LEAST_SHARE = 0.2  # of a piece that its played-out repeats take up; less is only an echo
_MOST_STEPS = 20_000_000  # notes times lengths of part; beyond that, only signs are followed


class Cut(NamedTuple):
    """From `start` on, the music goes on as it does `length` later."""

    start: float
    length: float


@kernel
def _least_alike(part: int, bar: int) -> int:
    """For how long a part's two playings agree: their endings may differ."""
    return part - (2 * bar if part > (_PART - 1) * bar else bar // 2)


@kernel
def _repeats(points: np.ndarray, bar: int, lags: np.ndarray) -> list:
    """As (start, stop, lag) in ticks, the stretches that come again at once, nearly whole.

    A point is ``128 * tick + pitch``.
    """
    found = [(0, 0, 0)][:0]
    for lag in lags:
        one, two = 0, np.searchsorted(points, (points[0] // 128 + lag) * 128)
        start = clash = points[0] // 128 - 1
        while one < len(points):
            later = points[two] - 128 * lag if two < len(points) else points[one] + 1
            if points[one] == later:
                if start <= clash < later // 128:
                    start = later // 128
                one, two = one + 1, two + 1
                continue
            tick = min(points[one], later) // 128
            if start > clash and tick - start >= _least_alike(lag, bar):
                found.append((start, tick, lag))
            start = clash = tick
            one, two = (one + 1, two) if points[one] < later else (one, two + 1)
    return found


def _played_out(notes: np.ndarray, bar: float, shortest: int) -> list[Cut]:
    """The parts that are played twice in a row, from the notes alone. The longest come first."""
    ticks, size = np.rint(notes["onset"] * _TICKS).astype(np.int64), max(round(bar * _TICKS), 1)
    longest = (ticks[-1] - ticks[0]) // 2 + 2 * size
    # A tune's parts are often a pickup over or under their bars; a long piece's are taken as whole.
    lags = range(shortest * size - size // 2 // _SLIP * _SLIP, longest, _SLIP)
    if len(ticks) * len(lags) > _MOST_STEPS:
        lags = range(shortest * size, longest, size)
    if len(ticks) * len(lags) > _MOST_STEPS:
        return []
    found = _repeats(np.unique(128 * ticks + notes["pitch"]), size, np.array(lags, np.int64))
    cuts, heard = [], ticks[0]
    while found:
        found = [(max(start, heard), stop, lag) for start, stop, lag in found]
        found = [(a, b, lag) for a, b, lag in found if b - a >= _least_alike(lag, size)]
        if found:
            first = min(found)[0] + 2 * size  # a part may open with another pickup or bar
            start, stop, lag = max((f for f in found if f[0] <= first), key=lambda f: f[2])
            stop = min(stop, start + lag)
            cuts.append(Cut(stop / _TICKS, lag / _TICKS))
            heard = stop + lag
    extent = (ticks[-1] - ticks[0]) / _TICKS
    return cuts if sum(cut.length for cut in cuts) >= _LEAST_SHARE * extent else []


def _signed(notation: Notation) -> list[Cut]:
    """Each return to bars that have been played, with the first ending that leads to it."""
    written, order = notation.bars, notation.order
    lines = np.cumsum([0, *(written[index].length for index in order)]).tolist()
    first = {index: turn for turn, index in reversed(list(enumerate(order)))}
    is_new = [first[index] == turn for turn, index in enumerate(order)]
    cuts: list[Cut] = []
    for turn in reversed(range(len(order))):
        joins = bool(cuts) and cuts[-1].start == lines[turn + 1]
        if not is_new[turn] or (joins and 1 in written[order[turn]].endings):
            length = lines[turn + 1] - lines[turn] + (cuts.pop().length if joins else 0)
            cuts.append(Cut(lines[turn], length))
    return cuts[::-1]


def _is_heard_twice(notation: Notation, onsets: np.ndarray) -> bool:
    """Whether two of these times are one place on the page."""
    if len(set(notation.order)) == len(notation.order):
        return False
    lines = np.cumsum([0, *(notation.bars[index].length for index in notation.order[:-1])])
    times = np.unique(onsets)
    turns = lines[1:].searchsorted(times + bars.EPSILON)
    offsets = np.rint((times - lines[turns]) * bars.TICKS).tolist()
    return len(set(zip(np.array(notation.order)[turns].tolist(), offsets))) < len(times)


class _Fold:
    """Some notes, and which of them are left by some cuts."""

    def __init__(self, notes: np.ndarray, cuts: list[Cut]) -> None:
        self.notes, self.cuts = notes, cuts
        starts, lengths = np.array(cuts).T
        onsets = notes["onset"] + bars.EPSILON
        passed = (starts + lengths).searchsorted(onsets)
        self.rows = np.flatnonzero(starts.searchsorted(onsets) == passed)
        self.left = notes[self.rows]
        saved = np.concatenate(([0], lengths.cumsum()))[passed[self.rows]]
        self.left["onset"] = bars.exact(self.left["onset"] - saved)

    @cached_property
    def _row_at(self) -> dict[tuple[int, int, int], int]:
        return {key: row for row, key in enumerate(self._keys(self.notes, 0))}

    def _keys(self, notes: np.ndarray, delay: float) -> Iterator[tuple[int, int, int]]:
        ticks = np.rint((notes["onset"] + delay) * _TICKS).astype(int)
        return zip(ticks.tolist(), notes["pitch"].tolist(), notes["voice"].tolist())

    def unfold(self, left: np.ndarray) -> np.ndarray:
        """Rows from before the cuts. What runs on over a cut is taken from the last playing."""
        rows = self.rows[left]
        if rows[-1] - rows[0] != left[-1] - left[0]:
            for start, length in self.cuts:
                early = self.notes[rows[self.notes["onset"][rows] < start - bars.EPSILON]]
                if 0 < len(early) < len(rows):
                    later = [self._row_at.get(key, -1) for key in self._keys(early, length)]
                    if min(later) >= 0:
                        rows[: len(early)] = later
        return np.unique(rows)


def _folds(notes: np.ndarray, metre: str | None, shortest: int) -> list[_Fold]:
    """Fold until no part is left twice: a whole tune may be played twice as well."""
    cuts = _played_out(notes, bars.bar_length(metre), shortest) if metre else []
    if not cuts:
        return []
    fold = _Fold(notes, cuts)
    return [fold, *_folds(fold.left, metre, _PART)]


class WrittenForm:
    """A `piece` as it is played without repeats: each part once, with its last ending.

    The repeats are found in the notes, so it is all one whether the file has signs or plays them
    out. Signs decide where the notes do not show them, and in music with no metre.

    >>> form = WrittenForm(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\n|: C E |1 D2 :|2 G c |"))
    >>> form.piece.notes.pitch.tolist(), form.unfold(np.array([0, 1])).tolist()
    ([60, 64, 67, 72], [0, 1])
    """

    def __init__(self, piece: Piece) -> None:
        self._folds, heard = _folds(piece.array, piece.metre, _SHORT_PART), piece.array["onset"]
        for fold in self._folds:
            heard = heard[fold.rows]
        if _is_heard_twice(piece.notation, heard):
            signed = _Fold(piece.array, _signed(piece.notation))
            if len(signed.rows):
                self._folds = [signed, *_folds(signed.left, piece.metre, _PART)]
        self.piece = piece
        if self._folds:
            notes = self._folds[-1].left
            self.piece = replace(
                piece, array=notes, notation=Notation(), bar_changes=(), symbols=()
            )

    def unfold(self, rows: np.ndarray) -> np.ndarray:
        """Sorted rows of `piece`'s notes, as rows of the whole piece's."""
        for fold in reversed(self._folds):
            rows = fold.unfold(rows)
        return rows
