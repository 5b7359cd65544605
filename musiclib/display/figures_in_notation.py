"""A classifier's strongest figures, marked in the notation of the bars where they come."""

from dataclasses import replace

import numpy as np
import pandas as pd

from musiclib.display.notation import marked
from musiclib.display.passages import passage
from musiclib.display.text import Shown
from musiclib.music import bars
from musiclib.music.piece import Piece

_WHOLE = 400  # notes of a piece that is shown whole


def _densest(piece: Piece, rows: list[int], count: int) -> tuple[Piece, np.ndarray]:
    """The `passage` of `count` bars that has most of these rows."""
    onsets, span = piece.array["onset"][rows], (count - 1) * bars.bar_length(piece.metre or "4/4")
    at = np.argmax(np.searchsorted(onsets, onsets + span, "right") - np.arange(len(onsets)))
    shown, held = passage(piece, onsets[at], onsets[at] + span)
    bar = piece.places["bar"].iloc[rows[at]]
    title = (piece.title or piece.id) + (f", from bar {bar}" if pd.notna(bar) else "")
    return replace(shown, title=title), held


def with_figures(piece: Piece, figures: pd.DataFrame, *, count: int = 6) -> Shown:
    """Notation with rows of `ComposerClassifier.figures` in colour, each named with its class.

    It marks the first three that leave most of the notes unmarked. A long piece shows the `count`
    bars in which the first of them has most notes.

    >>> found = {"label": "jig", "figure": "a scale", "notes": "G4 A4 B4", "rows": [0, 1, 2]}
    >>> with_figures(Piece.from_abc("GAB cGE cGE"), pd.DataFrame([found]))
    Piece('piece', 9 notes, no metre) with for jig: a scale
    """
    shown, held = piece, np.arange(len(piece.array))
    is_local = (figures["rows"].map(len) <= len(piece.array) / 3) & (figures["notes"] != "all")
    figures = figures[is_local].head(3)
    if len(piece.array) > _WHOLE and len(figures):
        shown, held = _densest(piece, figures["rows"].iloc[0], count)
    marks = []
    for label, figure, rows in zip(figures["label"], figures["figure"], figures["rows"]):
        if inside := np.flatnonzero(np.isin(held, rows)).tolist():
            marks.append((f"for {label}: {figure}", inside))
    return marked(shown, marks)
