"""The bars that a piece is played in: its score's if they still fit it, or else its metre's."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from musiclib.music import bars
from musiclib.music.errors import MAX_PLAYED_BARS, check_limit
from musiclib.music.notation import WrittenBar
from musiclib.music.piece import Piece

_SLACK = 0.01  # quarter notes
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


def _downbeats(grid: bars.Grid, start: float, end: float) -> Iterator[tuple[float, str]]:
    """The bar lines from the one at or before `start`."""
    (downbeat, metre), *later = grid
    length = bars.bar_length(metre)
    first = downbeat - math.ceil((downbeat - start) / length - bars.EPSILON) * length
    shortest = min(bars.bar_length(metre) for _, metre in grid)
    check_limit((end - first) / shortest, 100 * MAX_PLAYED_BARS, "bars")
    yield from bars.downbeats([(first, metre), *later], end)


def _of_metre(piece: Piece) -> Barring:
    """Notes before time 0 move the start back by whole bars."""
    grid = piece.grid or [(0.0, "4/4")]
    length = bars.bar_length(grid[0][1])
    start = min(math.floor((piece.array["onset"][0] + _SLACK) / length), 0) * length
    end = max(piece.end, piece.array["onset"][-1] + 5 * _SLACK, start + 1)
    downbeats = list(_downbeats(grid, start, end))
    check_limit(len(downbeats), MAX_PLAYED_BARS, "bars")
    lead = start - downbeats[0][0]
    last, last_metre = downbeats[-1]
    stop = last + bars.bar_length(last_metre)
    if len(downbeats) > 2 and last + lead >= end - bars.EPSILON:
        stop = min(stop, last + lead)  # the last bar makes up for the pickup
    lines = [start, *(time for time, _ in downbeats[1:]), stop]
    first = 0 if lead > bars.EPSILON else 1
    written = [
        WrittenBar(first + at, two - one, metre if piece.metre else None, 0.0 if at else lead)
        for at, ((one, two), (_, metre)) in enumerate(zip(pairwise(lines), downbeats))
    ]
    return Barring(written, list(range(len(written))), lines, is_score=False)


def barring(piece: Piece) -> Barring:
    """A piece's bars. Without a metre or a score, they are four quarter notes long."""
    return _of_score(piece) or _of_metre(piece)
