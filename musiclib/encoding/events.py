"""Notes or chords as rows of named viewpoint values, for patterns that a person can read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

import numpy as np
import pandas as pd

from musiclib.encoding.viewpoints import Melodies
from musiclib.music import harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

_MISSING = 1 << 20
_DEGREES = ("do", "di", "re", "me", "mi", "fa", "fi", "sol", "le", "la", "te", "ti")
_ROOTS = ("I", "♭II", "II", "♭III", "III", "IV", "♯IV", "V", "♭VI", "VI", "♭VII", "VII")
_MOVES = ("big leap down", "leap down", "step down", "same", "step up", "leap up", "big leap up")
_QUALITIES = list(harmony.QUALITIES)
NOTE_VIEWPOINTS: dict[str, Callable[[int], str]] = {
    "interval": lambda semitones: f"{semitones:+}" if semitones else "0",
    "contour": lambda move: _MOVES[move + 3],
    "rhythm": lambda change: ("equal", "longer", "shorter")[change],
    "length": lambda twelfths: f"{Fraction(twelfths, 12)}♩",
    "degree": lambda semitones: _DEGREES[semitones],
    "strength": lambda level: f"beat level {level}" if level < 5 else "downbeat",
}
CHORD_VIEWPOINTS: dict[str, Callable[[int], str]] = {
    "root_movement": lambda semitones: f"root {semitones:+}",
    "chord_quality": lambda at: {"": "major", "m": "minor"}.get(_QUALITIES[at], _QUALITIES[at]),
    "chord_degree": lambda semitones: _ROOTS[semitones],
}


@dataclass
class Events:
    """Each viewpoint's values for all pieces, as positions in its `names`.

    A position past the names is "no value". Each piece ends with an event that has none.
    """

    values: list[np.ndarray]
    names: list[list[str]]
    owner: np.ndarray

    def describe(self, grid: np.ndarray) -> str:
        """A pattern (events, viewpoints; -1 for none) as text, such as ``[+2, longer] [-3]``."""
        parts = (
            ", ".join(self.names[v][at] for v, at in enumerate(row) if at >= 0) for row in grid
        )
        return " ".join(f"[{part}]" for part in parts)


def _of_notes(notes: Melodies, viewpoint: str) -> np.ndarray:
    values = np.sign(notes.length_ratio) if viewpoint == "rhythm" else notes.view(viewpoint)
    if viewpoint in ("interval", "contour", "rhythm"):
        return np.where(notes.index > 0, values, _MISSING)
    return np.where(notes.has_metre[notes.owner] | (viewpoint != "strength"), values, _MISSING)


def _of_chords(piece: Piece, tonic: int) -> list[tuple[int, int, int]]:
    """`CHORD_VIEWPOINTS` at each change of chord."""
    chords = [chord for chord, _ in groupby(piece.progression)]
    return [
        (
            (root - before[0] + 5) % 12 - 5 if before else _MISSING,
            _QUALITIES.index(kind),
            (root - tonic) % 12,
        )
        for before, (root, kind) in zip([None, *chords], chords)
    ]


def events(pieces: Sequence[Piece], viewpoints: Sequence[str]) -> Events:
    """Interval, contour, rhythm and root movement say how an event follows the one before."""
    notes = Melodies(pieces)
    if viewpoints and set(viewpoints) <= set(NOTE_VIEWPOINTS):
        columns, sizes = [_of_notes(notes, name) for name in viewpoints], notes.lengths
    elif viewpoints and set(viewpoints) <= set(CHORD_VIEWPOINTS):
        chords = [*map(_of_chords, pieces, notes.tonic[notes.first].tolist())]
        table = np.array([row for own in chords for row in own], int).reshape(-1, 3)
        columns = [table[:, list(CHORD_VIEWPOINTS).index(name)] for name in viewpoints]
        sizes = np.array([len(own) for own in chords])
    else:
        raise InputError(
            f"choose viewpoints from {', '.join(NOTE_VIEWPOINTS)}, "
            f"or from {', '.join(CHORD_VIEWPOINTS)}"
        )
    values, names = [], []
    for viewpoint, column in zip(viewpoints, columns):
        codes, kinds = pd.factorize(np.insert(column, np.cumsum(sizes), _MISSING), sort=True)
        values.append(codes.astype(np.uint16))
        names.append(
            [(NOTE_VIEWPOINTS | CHORD_VIEWPOINTS)[viewpoint](k) for k in kinds[:-1].tolist()]
        )
    return Events(values, names, np.repeat(np.arange(len(pieces), dtype=np.int32), sizes + 1))
