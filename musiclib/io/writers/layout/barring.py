"""The bars that a piece is played in: its score's if they still fit it, or else its metre's."""

import math
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from musiclib.music import bars
from musiclib.music.errors import MAX_PLAYED_BARS, check_limit
from musiclib.music.notation import WrittenBar
from musiclib.music.piece import Piece

_SLACK = 0.01  # quarter notes
_STRETCH = 4  # quarter notes
_MOST_SILENT = 32  # quarter notes of closing rests; more, and the notes were cut from the score


class Barring(NamedTuple):
    """Written bars, their positions as they are played, and the time of each bar line."""

    bars: list[WrittenBar]
    order: list[int]
    lines: list[float]
    is_score: bool


def _of_score(piece: Piece) -> Barring | None:
    written, order = list(piece.notation.bars), list(piece.notation.order)
    order = [index for index in order if written[index].length > _SLACK]
    lines = [0.0, *accumulate(written[index].length for index in order)]
    if not order or piece.array["onset"][0] < -_SLACK:
        return None
    if piece.array["onset"][-1] > lines[-1] - _SLACK:
        return None
    spans = [(t, written[index].length, written[index].metre) for t, index in zip(lines, order)]
    grid = bars.grid_from_bars(spans)
    if [metre for _, metre in grid] != [metre for _, metre in piece.grid]:
        return None
    if any(abs(one - other) > _SLACK for (one, _), (other, _) in zip(grid, piece.grid)):
        return None
    if piece.end > lines[-1] + _SLACK:  # a last note that overhangs its bar
        written.append(written[order[-1]]._replace(length=piece.end - lines[-2]))
        order[-1], lines[-1] = len(written) - 1, piece.end
    if lines[-1] - piece.end > _MOST_SILENT:
        kept = sum(line < piece.end - _SLACK for line in lines) or 1
        order, lines = order[:kept], lines[: kept + 1]
    return Barring(written, order, lines, is_score=True)


def _downbeats(grid: bars.Grid, start: float, end: float) -> list[tuple[float, str]]:
    """The bar lines from the one at or before `start`."""
    (downbeat, metre), *later = grid
    length = bars.bar_length(metre)
    first = downbeat - math.ceil((downbeat - start) / length - bars.EPSILON) * length
    grid = [(first, metre), *later]
    stops = [*(time for time, _ in later), end]
    counts = ((min(stop, end) - t) / bars.bar_length(own) for (t, own), stop in zip(grid, stops))
    check_limit(sum(max(count, 0) for count in counts), MAX_PLAYED_BARS, "bars")
    return bars.downbeats(grid, end)


def _extent(piece: Piece, bar: float) -> tuple[float, float]:
    """The times to cover. Notes before time 0 move the start back by whole bars."""
    start = min(math.floor((piece.array["onset"][0] + _SLACK) / bar), 0) * bar
    return start, max(piece.end, piece.array["onset"][-1] + 5 * _SLACK, start + 1)


def _of_metre(piece: Piece) -> Barring:
    start, end = _extent(piece, bars.bar_length(piece.grid[0][1]))
    downbeats = _downbeats(piece.grid, start, end)
    lead = start - downbeats[0][0]
    last, last_metre = downbeats[-1]
    stop = last + bars.bar_length(last_metre)
    if len(downbeats) > 2 and last + lead >= end - bars.EPSILON:
        stop = min(stop, last + lead)  # the last bar makes up for the pickup
    lines = [start, *(time for time, _ in downbeats[1:]), stop]
    first = 0 if lead > bars.EPSILON else 1
    written = [
        WrittenBar(first + at, two - one, metre, 0.0 if at else lead)
        for at, ((one, two), (_, metre)) in enumerate(zip(pairwise(lines), downbeats))
    ]
    return Barring(written, list(range(len(written))), lines, is_score=False)


def _unbarred(piece: Piece) -> Barring:
    """Stretches of about a semibreve, which end if they can where no note is held."""
    start, end = _extent(piece, _STRETCH)
    onsets = piece.array["onset"]
    held_until = np.maximum.accumulate(onsets + piece.array["duration"])
    free = bars.exact(onsets[1:][held_until[:-1] < onsets[1:] + bars.EPSILON])
    free = free[free % 0.125 == 0]
    lines = [start]
    while (usual := lines[-1] + _STRETCH) < end - bars.EPSILON:
        first, stop = np.searchsorted(free, [usual, usual + _STRETCH])
        lines.append(min(free[first:stop].tolist(), key=lambda t: t % 1 > 0, default=usual))
    lines.append(lines[-1] + math.ceil(end - lines[-1] - bars.EPSILON))
    written = [WrittenBar(at, two - one) for at, (one, two) in enumerate(pairwise(lines), 1)]
    return Barring(written, list(range(len(written))), lines, is_score=False)


def barring(piece: Piece) -> Barring:
    """A piece's bars, or stand-ins for them if it has neither a score nor a metre."""
    return _of_score(piece) or (_of_metre(piece) if piece.metre else _unbarred(piece))
