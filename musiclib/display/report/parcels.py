"""Pieces' notation and sound in parcels, which the page unpacks when they are first opened."""

import json
import zlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from musiclib.display.engraver import opening
from musiclib.display.report.strip import strip
from musiclib.display.sound import perform
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

MOST_NOTES = 10_000  # engraved of one piece; all of it plays
_PARCEL_NOTES = 3000  # a parcel closes at so many, and then unpacks in a few milliseconds
Occurrences = Sequence[tuple[str, Sequence[np.ndarray]]]  # names, and each occurrence's rows


def pack(content: Any) -> str:
    """JSON, deflated and in base 64, so that no text in it can end an element of the page."""
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return b64encode(zlib.compress(text.encode(), 7)).decode()


def _rounded(values: np.ndarray) -> list[int]:
    return values.round().astype(int).tolist()


def _view(piece: Piece) -> dict[str, Any]:
    played = perform(piece)
    sound = {
        "steps": _rounded(np.diff((1000 * played.starts).round(), prepend=0)),
        "lengths": _rounded(1000 * (played.stops - played.starts)),
        "pitches": played.pitches.tolist(),
        "gains": _rounded(100 * played.gains),
        "timbres": played.timbres.tolist(),
    }
    view = {"sound": sound, "tempo": piece.tempo and round(piece.tempo)}
    if len(piece.array) > MOST_NOTES:
        view["first"] = MOST_NOTES
    try:
        return view | strip(opening(piece, MOST_NOTES))
    except InputError as error:
        return view | {"cause": str(error), "glyphs": {}}


def layers(found: Occurrences) -> list[dict[str, Any]]:
    """Patterns or motifs, as the page takes them."""
    return [
        {"name": name, "occurrences": [np.sort(rows).tolist() for rows in occurrences]}
        for name, occurrences in found
    ]


def batches(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """The pieces in order, dealt into those that share a parcel."""
    dealt: list[list[Piece]] = []
    notes = _PARCEL_NOTES
    for piece in pieces:
        if notes >= _PARCEL_NOTES:
            dealt.append([])
            notes = 0
        dealt[-1].append(piece)
        notes += len(piece.array)
    return dealt


def views_parcel(batch: Sequence[Piece], patterns_of: Callable[[Piece], Occurrences]) -> str:
    """The notation, sound and repeated patterns of one of the `batches`."""
    views: list[dict[str, Any]]
    views = [dict(_view(piece), patterns=layers(patterns_of(piece))) for piece in batch]
    glyphs = {name: shape for view in views for name, shape in view.pop("glyphs").items()}
    return pack({"glyphs": glyphs, "pieces": views})


def figure_parcel(piece: Piece, marks: Iterable[tuple[str, str, list[int]]]) -> str:
    """One piece or passage for a figure, with a name, a colour and rows for each set of notes."""
    sets = [{"name": name, "colour": colour, "rows": rows} for name, colour, rows in marks]
    return pack(_view(piece) | {"id": piece.id, "title": piece.title or piece.id, "marks": sets})
