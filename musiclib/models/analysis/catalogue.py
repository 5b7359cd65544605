"""What an archivist records of each piece, worked out from its notes."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from musiclib.encoding.keys import MAJOR_ABOVE, MODES, SCALES, find_keys
from musiclib.encoding.pulse import is_performed
from musiclib.models.analysis.form import find_form, played_bars
from musiclib.models.analysis.incipit import incipit
from musiclib.music import harmony
from musiclib.music.corpus import as_pieces
from musiclib.music.piece import UNSPELLED, Piece

COLUMNS = ["id", "title", "tonic", "mode", "written_key", "metre", "bars", "form", "range"]
COLUMNS += ["incipit", "tonic_confidence"]
MODE_NAMES = {"maj": "major", "min": "minor", "mix": "mixolydian", "dor": "dorian"}
MODE_NAMES |= {"phr": "phrygian", "lyd": "lydian"}
# A mode's own note, the plain one in its place, the plain mode, and how many times commoner the
# first must be: a passage in a neighbouring key brings some of it too.
_TELLING = {"mix": (10, 11, "maj", 1.5), "dor": (9, 8, "min", 2), "phr": (1, 2, "min", 4)}
_TELLING |= {"lyd": (6, 5, "maj", 8)}
_GAPPED = {5: "pentatonic", 6: "hexatonic"}
# A tonic needs so many notes and pitch classes, such confidence, and a scale that holds so much.
_FEWEST_NOTES, _FEWEST_CLASSES, _LEAST_CONFIDENCE, _LEAST_IN_SCALE = 6, 3, 0.36, 0.72
_BATCH = 500  # pieces


def _is_tonal(piece: Piece, confidence: float, shares: np.ndarray, mode: int) -> bool:
    is_enough = len(piece.array) >= _FEWEST_NOTES and np.count_nonzero(shares) >= _FEWEST_CLASSES
    # A long piece that wanders through many keys still dwells on its own.
    has_home = shares @ SCALES[mode] >= _LEAST_IN_SCALE or shares[0] + shares[7] >= 0.27
    return bool(is_enough and has_home and confidence >= _LEAST_CONFIDENCE)


def _sure_mode(mode: str, shares: np.ndarray) -> str:
    """A church mode only if its own note is clearly the rule."""
    if mode not in _TELLING:
        return mode
    own, plain, plain_mode, times = _TELLING[mode]
    return mode if shares[own] > times * shares[plain] else plain_mode


def _mode_name(mode: str, shares: np.ndarray) -> str | None:
    """Such as "major pentatonic". With no third, only the gaps can be named."""
    name = MODE_NAMES[mode] if shares[3] or shares[4] else ""
    return f"{name} {_GAPPED.get(int(np.count_nonzero(shares)), '')}".strip() or None


def _is_performed(piece: Piece) -> bool:
    """Whether the timing is a player's, under bar lines that are only placeholders."""
    onsets = piece.array["onset"]
    if piece.notation.bars or np.allclose(onsets * 48, np.rint(onsets * 48), atol=0.01):
        return False
    return is_performed(onsets)


def _spelled_tonic(piece: Piece, tonic: int, mode: int) -> int:
    """The tonic's place on the line of fifths: as its notes are written, or as is usual."""
    written = harmony.written_fifths(piece.array[piece.array["pitch"] % 12 == tonic])
    written = np.sort(written[~np.isnan(written)])
    if len(written):
        return int(written[len(written) // 2])
    fifths = harmony.major_sharps(tonic + int(MAJOR_ABOVE[mode])) - harmony.MODES[MODES[mode]]
    return fifths - 12 if fifths > harmony.fifths_of("G#") else fifths


def _pitch_name(note: np.void, sharps: int) -> str:
    pitch, position = int(note["pitch"]), int(note["morphetic"])
    if position == UNSPELLED or abs(pitch - harmony.natural_pitch(position)) > 2:
        position = harmony.spell(pitch, sharps)
        if abs(pitch - harmony.natural_pitch(position)) > 1:
            position = harmony.spell(pitch, 0)
    return f"{harmony.note_name(7 * (pitch - 60) - 12 * (position - 60))}{(position - 32) // 7}"


def _entries(pieces: list[Piece]) -> Iterator[dict[str, Any]]:
    for piece, tonic, confidence, mode, shares in zip(pieces, *find_keys(pieces)):
        entry: dict[str, Any] = {"id": piece.id, "title": piece.title, "written_key": piece.key}
        key, performed = piece.key, _is_performed(piece)
        if _is_tonal(piece, confidence, shares, mode):
            name = harmony.note_name(_spelled_tonic(piece, int(tonic), mode))
            sure = _sure_mode(MODES[mode], shares)
            entry |= {"tonic": name, "mode": _mode_name(sure, shares)}
            entry["tonic_confidence"] = round(float(confidence), 2)
            if not key or (key == "C" and not piece.notation.bars):  # a sequencer's default
                key = name + {"maj": "", "min": "m"}.get(sure, sure)
        if piece.metre and not performed:
            entry |= {"metre": piece.metre, "bars": len(played_bars(piece))}
        pitch, sharps = piece.line["pitch"], harmony.parse_key(key or "C")[1]
        ends = (_pitch_name(piece.line[row], sharps) for row in (pitch.argmin(), pitch.argmax()))
        yield entry | {
            "form": None if performed else find_form(piece),
            "range": "-".join(ends),
            "incipit": incipit(piece, key, performed=performed),
        }


def catalogue(pieces: Iterable[Piece]) -> pd.DataFrame:
    """Describe each piece as an archivist would: its key, metre, form, range and opening.

    The table has a row a piece, in order. A value is missing where the notes do not bear one out.

    Returns
    -------
    id, title : as in the corpus.
    tonic, mode : such as "F#" and "dorian", or "major pentatonic". They come from the notes.
    written_key : the file's own, for comparison.
    metre, bars : the opening metre, and the bars as played, repeats included.
    form : such as "AABB" or "AA'BA", where a prime marks a varied part.
    range, incipit : the melody's lowest and highest note, and its opening as ABC.
    tonic_confidence : from 0 to 1.

    Examples
    --------
    >>> close = "G2dG BGdB | A2ef gedB | c2BG A4"
    >>> parts = f"|: A2eA cAeA | {close} :: a2ea ageg | {close} :|"
    >>> tune = Piece.from_abc(f"[M:4/4][L:1/8][K:G] {parts}")
    >>> catalogue([tune])[["tonic", "mode", "written_key", "bars", "range"]]
      tonic    mode written_key  bars  range
    0     A  dorian           G    16  G4-A5
    """
    pieces = as_pieces(pieces)
    batches = (pieces[at : at + _BATCH] for at in range(0, len(pieces), _BATCH))
    table = pd.DataFrame([entry for batch in batches for entry in _entries(batch)], columns=COLUMNS)
    return table.astype({"bars": "Int64", "tonic_confidence": float})
