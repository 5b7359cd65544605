"""A few bars of a piece in notation, with some notes in colour and the place that they are from."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from html import escape
from typing import Any

import numpy as np

from musiclib.display.notation import marked
from musiclib.display.text import Shown
from musiclib.io.writers.layout.barring import barring
from musiclib.music import bars
from musiclib.music.notation import Notation, WrittenBar
from musiclib.music.piece import Piece

MOST_BARS = 16  # in a passage; a longer one shows its opening


def _in_force(marks: Sequence[Any], start: float, stop: float) -> tuple[Any, ...]:
    """The marks before `stop`, timed from `start`; of earlier ones, the last in each voice."""
    earlier = {getattr(mark, "voice", None): mark for mark in marks if mark.time <= start}
    kept = [*earlier.values(), *(mark for mark in marks if start < mark.time < stop)]
    return tuple(mark._replace(time=max(mark.time - start, 0)) for mark in kept)


def passage(piece: Piece, first: float, last: float) -> tuple[Piece, np.ndarray]:
    """The whole bars from one time to another, and the rows of ``piece.notes`` that they hold.

    >>> passage(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\nC D | E F | G A |"), 3, 3)[1].tolist()
    [2, 3]
    """
    written, order, lines, _ = barring(piece)
    low, high = (max(bisect_right(lines[:-1], t + bars.EPSILON) - 1, 0) for t in (first, last))
    high = min(high + 1, low + MOST_BARS)
    start, stop = lines[low], lines[high]
    onsets, ends = piece.array["onset"], piece.array["onset"] + piece.array["duration"]
    sounds = (onsets > start - bars.EPSILON) | (ends > start + 0.1)
    rows = np.flatnonzero(sounds & (onsets < stop - bars.EPSILON))
    notes = piece.array[rows]
    notes["onset"] = np.maximum(onsets[rows] - start, 0)
    notes["duration"] = np.minimum(ends[rows], stop) - start - notes["onset"]
    shown = [WrittenBar(*written[index][:4]) for index in order[low:high]]  # no repeat signs
    grid = bars.grid_from_bars(
        [(time - start, bar.length, bar.metre) for time, bar in zip(lines[low:], shown)]
    )
    keys = _in_force(piece.notation.key_changes, start, stop)
    notation = Notation(
        piece.notation.parts,
        tuple(shown),
        tuple(range(len(shown))),
        tempi=_in_force(piece.notation.tempi, start, stop),
        key_changes=tuple(change for change in keys if change.time),
        clefs=_in_force(piece.notation.clefs, start, stop),
    )
    part = replace(
        piece,
        array=notes,
        metre=grid[0][1] if grid else None,
        pickup=grid[0][0] if grid else 0.0,
        bar_changes=tuple(grid[1:]),
        key=keys[0].key if keys and not keys[0].time else piece.key,
        symbols=tuple((time - start, text) for time, text in piece.symbols if start <= time < stop),
        notation=notation,
    )
    return part, rows


def show_passage(piece: Piece, rows: Iterable[int], name: str) -> Shown:
    """The bars that lead into some rows of ``piece.notes`` and hold them, with those in colour.

    >>> show_passage(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\nC D | E F | G A |"), [3, 4], "rise")
    rise: piece, bar 2
    """
    own, notes = np.sort(np.fromiter(rows, int)), piece.array
    before = np.flatnonzero(notes["voice"][: own[0]] == notes["voice"][own[0]])[-1:]
    first = max(notes["onset"][[*before, own[0]][0]], notes["onset"][own[0]] - 4)
    part, held = passage(piece, first, notes["onset"][own[-1]])
    bar = piece.places["bar"].iloc[own[:1]].dropna().tolist()
    whose = f"{piece.title} ({piece.id})" if piece.title not in ("", piece.id) else piece.id
    place = ", ".join([whose, *(f"bar {number}" for number in bar)])
    picture = marked(replace(part, title=place), [(name, np.flatnonzero(np.isin(held, own)))])
    return Shown(picture.html, f"{name}: {place}")


def gallery(pictures: Iterable[Shown], heading: str) -> Shown:
    """Several pictures under one heading, as one output of a notebook."""
    pictures = list(pictures)
    html = f'<h4 class="tex2jax_ignore mathjax_ignore">{escape(heading)}</h4>'
    text = "\n".join([heading, *(picture.text for picture in pictures)])
    return Shown(html + "".join(picture.html for picture in pictures), text)
