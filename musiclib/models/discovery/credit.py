"""From the patterns of a search to the notes of the score: whose they are, and where."""

from collections.abc import Callable

import numpy as np

from musiclib.encoding.streams import ALL_VOICES, TOP_LINE
from musiclib.models.discovery.shortlist import Chosen
from musiclib.models.discovery.written_form import WrittenForm
from musiclib.music.pattern import Pattern, distinct_rows
from musiclib.music.piece import Piece

_SLOWEST = 2.5  # times a pattern's usual length; a slower run has only been joined across a silence


class _Unisons:
    """A search hears one note where voices meet on a pitch. This gives each voice its own back."""

    def __init__(self, piece: Piece) -> None:
        firsts, self.voice = distinct_rows(piece), piece.array["voice"]
        self.count = np.ones(len(self.voice), int)
        self.count[firsts] = np.diff(np.append(firsts, len(self.voice)))

    def credit(self, rows: np.ndarray, voice: int) -> np.ndarray:
        counts = self.count[rows]
        if counts.max() == 1:
            return rows
        starts = counts.cumsum() - counts
        every = np.repeat(rows - starts, counts) + np.arange(counts.sum())
        if voice == ALL_VOICES:
            return every
        if voice == TOP_LINE:
            voice = int(np.bincount(self.voice[every]).argmax())
        own = np.maximum.reduceat(np.where(self.voice[every] == voice, every, -1), starts)
        return np.where(own < 0, rows, own)


def within_form(
    piece: Piece, search: Callable[[Piece], list[Chosen]], *, as_played: bool = False
) -> list[Pattern]:
    """What a `search` finds in a piece's written form. No occurrence is listed twice."""
    form = None if as_played else WrittenForm(piece)
    searched = form.piece if form else piece
    unisons, listed, patterns = _Unisons(searched), set(), []
    onsets = searched.array["onset"]
    for chosen in search(searched):
        spans = [onsets[rows[-1]] - onsets[rows[0]] for rows in chosen.rows]
        longest = _SLOWEST * sorted(spans)[len(spans) // 2]
        own = [
            unisons.credit(rows, voice)
            for rows, voice, span in zip(chosen.rows, chosen.voices, spans)
            if span <= longest
        ]
        own = [*map(form.unfold, own)] if form else own
        new = {key: rows for rows in own if (key := rows.tobytes()) not in listed}
        if len(new) > 1:
            listed |= set(new)
            patterns.append(Pattern(piece, sorted(new.values(), key=lambda r: r[0]), chosen.score))
    return patterns
