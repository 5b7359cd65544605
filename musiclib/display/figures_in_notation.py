"""A classifier's strongest figures, marked in the notation of the bars where they come."""

from dataclasses import replace

import numpy as np
import pandas as pd

from musiclib.display.notation import marked
from musiclib.display.text import Shown
from musiclib.music import bars
from musiclib.music.notation import Notation
from musiclib.music.piece import Piece

_WHOLE = 400  # notes of a piece that is shown whole


def _passage(piece: Piece, rows: list[int], count: int) -> tuple[Piece, int]:
    """The `count` bars that have most of these rows, and the row at which they start."""
    onsets, grid = piece.array["onset"], piece.grid or [(0.0, "4/4")]
    lines = bars.downbeats(grid, piece.end) or grid[:1]
    firsts = np.searchsorted(onsets, [time - bars.EPSILON for time, _ in lines])
    lasts = np.append(firsts[count:], np.full(count, len(onsets)))[: len(firsts)]
    bar = int(np.argmax(np.searchsorted(rows, lasts) - np.searchsorted(rows, firsts)))
    if firsts[bar] == lasts[bar]:
        return piece, 0
    (start, metre), notes = lines[bar], piece.array[firsts[bar] : lasts[bar]].copy()
    notes["onset"] = np.maximum(notes["onset"] - start, 0)
    later = [(time - start, own) for time, own in grid if 0 < time - start <= notes["onset"][-1]]
    details = bars.grid_details([(0.0, metre), *later] if piece.grid else [])
    written = piece.places["bar"].iloc[firsts[bar]]
    title = (piece.title or piece.id) + (f", from bar {written}" if pd.notna(written) else "")
    keys = [change.key for change in piece.notation.key_changes if change[0] <= start]
    details |= {"notation": Notation(parts=piece.notation.parts), "symbols": (), "title": title}
    key = keys[-1] if keys else piece.key
    return replace(piece, array=notes, key=key, **details), int(firsts[bar])


def with_figures(piece: Piece, figures: pd.DataFrame, *, count: int = 6) -> Shown:
    """Notation with rows of `ComposerClassifier.figures` in colour, each named with its class.

    It marks the first three that leave most of the notes unmarked. A long piece shows the `count`
    bars in which the first of them has most notes.

    >>> found = {"label": "jig", "figure": "a scale", "notes": "G4 A4 B4", "rows": [0, 1, 2]}
    >>> with_figures(Piece.from_abc("GAB cGE cGE"), pd.DataFrame([found]))
    Piece('piece', 9 notes, no metre) with for jig: a scale
    """
    shown, first = piece, 0
    is_local = (figures["rows"].map(len) <= len(piece.array) / 3) & (figures["notes"] != "all")
    figures = figures[is_local].head(3)
    if len(piece.array) > _WHOLE and len(figures):
        shown, first = _passage(piece, figures["rows"].iloc[0], count)
    marks = []
    for label, figure, rows in zip(figures["label"], figures["figure"], figures["rows"]):
        if inside := [row - first for row in rows if 0 <= row - first < len(shown.array)]:
            marks.append((f"for {label}: {figure}", inside))
    return marked(shown, marks)
