"""The melody notes that a motif table means by a bar and a beat, or by typed ABC."""

import warnings
from collections.abc import Sequence

import numpy as np

from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

_SLACK = 0.04  # beats: a typed 1.3 is the second quaver of a dotted beat


def _places(piece: Piece) -> tuple[np.ndarray, np.ndarray]:
    places = piece.places.to_numpy(float, na_value=np.nan)[piece.melody_rows]
    if np.isnan(places).any():
        raise InputError(f"{piece.id!r} has no bars; mark it by first_note and last_note")
    return places[:, 0], places[:, 1]


def _named(bar: float, beat: float | None) -> str:
    return f"bar {bar:g}" + ("" if beat is None else f", beat {beat:g}")


def barred(
    piece: Piece,
    bar: float,
    beat: float | None = None,
    end_bar: float | None = None,
    end_beat: float | None = None,
    notes: float | None = None,
) -> list[tuple[int, int]]:
    """The first and last note of a passage, each time that it is played. No beat is a whole bar.

    >>> barred(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\n|: C D | E F :|"), 1, 2, 2, 1)
    [(1, 2), (5, 6)]
    """
    if end_bar is None and (notes is None or notes < 1 or notes % 1):
        raise InputError("the motif needs an end_bar, or a whole number of notes")
    bars, beats = _places(piece)
    goes_back = np.append(True, np.diff(bars * 1000 + beats) <= 0)
    opens = goes_back | np.append(True, np.diff(bars) != 0)
    starts = np.flatnonzero((bars == bar) & (opens if beat is None else abs(beats - beat) < _SLACK))
    if not len(starts):
        raise InputError(f"no note of the melody of {piece.id!r} starts in {_named(bar, beat)}")
    spans = []
    for start in starts.tolist():
        if end_bar is None:
            ends = np.arange(start, len(bars))[int(notes or 0) - 1 :][:1]
        else:
            onward = np.arange(start, start + np.append(goes_back[start + 1 :], True).argmax() + 1)
            latest = np.inf if end_beat is None else end_beat + _SLACK
            ends = onward[(bars[onward] == end_bar) & (beats[onward] <= latest)][-1:]
        spans += [(start, end) for end in ends.tolist()]
    if not spans:
        end = f"{notes:g} notes" if end_bar is None else f"a note in {_named(end_bar, end_beat)}"
        raise InputError(f"from {_named(bar, beat)}, {piece.id!r} does not go on to {end}")
    sung = [piece.line["pitch"][start : end + 1].tolist() for start, end in spans]
    return [span for span, own in zip(spans, sung) if own == sung[0]]


def _matches(
    text: str, pieces: Sequence[Piece], key: str | None, bar: float | None, beat: float | None
) -> list[tuple[str, int, int]]:
    """Of the matches in the melodies, those that have the typed rhythm most nearly."""
    # The one search for typed motifs is a model, and only a table of ABC pays for importing it.
    from musiclib.models.motifs.typed import find_motif, read_fragment

    found = find_motif(read_fragment(text, key), pieces, each_time=True).dropna(subset="start")
    if bar is not None:
        found = found[(found["bar"] == bar).fillna(False)]
    if beat is not None:
        found = found[(found["beat"] - beat).abs() < _SLACK]
    found = found[found["score"] == found["score"].max()]
    return [
        (id, int(start), int(end)) for id, start, end in found[["piece", "start", "end"]].values
    ]


def typed(piece: Piece, text: str, bar: float | None, beat: float | None) -> list[tuple[int, int]]:
    """Where a melody has some ABC, which is first read under the piece's own key signature.

    >>> typed(Piece.from_abc("K:D\\nD FAd B FAd"), "FAd", None, None)
    [(1, 3), (5, 7)]
    """
    for key in (piece.key, None):
        if found := _matches(text, [piece], key, bar, beat):
            return [(start, end) for _, start, end in found]
    where = "" if bar is None else f" in {_named(bar, beat)}"
    raise InputError(f"the melody of {piece.id!r} does not have {text[:40]!r}{where}")


def search(text: str, pieces: Sequence[Piece]) -> list[tuple[str, int, int]]:
    """The piece, first note and last note of each place at which the melodies have some ABC."""
    found = _matches(text, pieces, None, None, None)
    if not found:
        warnings.warn(
            f"no melody has {text[:40]!r}; does it need a key, as in [K:D]?", stacklevel=4
        )
    return found
