"""Notes or chords as rows of named viewpoint values, for patterns that a person can read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np
import pandas as pd

from musiclib.encoding.hashing import link, run_hashes
from musiclib.encoding.kernels import kernel
from musiclib.encoding.viewpoints import Melodies
from musiclib.music import harmony
from musiclib.music.errors import InputError
from musiclib.music.melody import TOGETHER
from musiclib.music.piece import Piece

Features = tuple[tuple[int, int, int], ...]  # a pattern's (event, viewpoint, value), in order
_MISSING = 1 << 20
_DEGREES = ("do", "di", "re", "me", "mi", "fa", "fi", "sol", "le", "la", "te", "ti")
_ROOTS = ("I", "♭II", "II", "♭III", "III", "IV", "♯IV", "V", "♭VI", "VI", "♭VII", "VII")
_MOVES = ("big leap down", "leap down", "step down", "same", "step up", "leap up", "big leap up")
_ABOVE_BASS = ("8ve", "m2", "M2", "m3", "M3", "P4", "tritone", "P5", "m6", "M6", "m7", "M7")
_QUALITIES = list(harmony.QUALITIES)
NOTE_VIEWPOINTS: dict[str, Callable[[int], str]] = {
    "interval": lambda semitones: f"{semitones:+}" if semitones else "0",
    "contour": lambda move: _MOVES[move + 3],
    "rhythm": lambda change: ("equal", "longer", "shorter")[change],
    "length": lambda twelfths: f"{Fraction(twelfths, 12)}♩",
    "degree": lambda semitones: _DEGREES[semitones],
    "strength": lambda level: f"beat level {level}" if level < 5 else "downbeat",
    "vertical": lambda semitones: f"{_ABOVE_BASS[semitones]} over bass",
}
CHORD_VIEWPOINTS: dict[str, Callable[[int], str]] = {
    "root_movement": lambda semitones: f"root {semitones:+}",
    "chord_quality": lambda at: {"": "major", "m": "minor"}.get(_QUALITIES[at], _QUALITIES[at]),
    "chord_degree": lambda semitones: _ROOTS[semitones],
}


class _Lines(NamedTuple):
    """Each line's piece and its rows in it; and end to end, their moves and viewpoints."""

    owners: list[int]
    rows: list[np.ndarray]
    move: np.ndarray
    columns: list[np.ndarray]


@dataclass
class Events:
    """Lines of events, end to end. Each line closes with an event that has no values."""

    values: list[np.ndarray]  # by viewpoint, as positions in its `names`; past them is "no value"
    names: list[list[str]]
    line: np.ndarray  # each event's, in order
    owner: np.ndarray  # each event's piece
    rows: np.ndarray  # each event's row of the piece's notes; for a chord, the note at its start
    move: np.ndarray  # each event's interval or root movement, whatever the viewpoints
    in_melody: np.ndarray

    def fresh(self, size: int) -> np.ndarray:
        """The events that start a run of `size` which their piece has not had before."""
        codes = np.pad(link(self.move, *self.values), (0, size - 1))
        runs = link(run_hashes(codes, size).view(np.int64), self.owner)
        return np.flatnonzero(~pd.Index(runs).duplicated()).astype(np.int32)

    def describe(self, pattern: Features) -> str:
        """A pattern as text, such as ``[+2, longer] [-3]``."""
        parts: list[list[str]] = [[] for _ in range(pattern[-1][0] + 1)]
        for event, viewpoint, value in pattern:
            parts[event].append(self.names[viewpoint][value])
        return " ".join(f"[{', '.join(part)}]" for part in parts)


def _other_lines(piece: Piece) -> list[np.ndarray]:
    """The rows of each voice outside the melody; of a voice in chords, their tops and bottoms."""
    notes, lines = piece.array, []
    others = np.delete(np.arange(len(notes)), piece.melody_rows)
    for voice in np.unique(notes["voice"][others]):
        rows = others[notes["voice"][others] == voice]
        if len(rows) < (notes["voice"] == voice).sum() / 4:
            continue  # the melody's odd double stops are no line
        first = np.flatnonzero(np.diff(notes["onset"][rows], prepend=-np.inf) > TOGETHER)
        chord = np.searchsorted(first, np.arange(len(rows)), "right")
        rising = rows[np.lexsort((notes["pitch"][rows], chord))]
        tops, bottoms = rising[np.r_[first[1:], len(rows)] - 1], rising[first]
        lines += [tops, bottoms] if (tops != bottoms).mean() > 0.5 else [tops]
    return lines


def _alone(piece: Piece, rows: np.ndarray) -> Piece:
    """One line of a piece, as a tune."""
    notes = piece.array[rows]
    notes["duration"] = np.minimum(notes["duration"], np.diff(notes["onset"], append=np.inf))
    return replace(piece, array=notes, melody_voice=None, melody_is_top_line=True)


@kernel
def _bass(onset: np.ndarray, end: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    """The lowest pitch that sounds as each note starts."""
    lowest, until = pitch.copy(), np.full(128, -np.inf)
    begun = 0
    for note in range(len(onset)):
        while begun < len(onset) and onset[begun] <= onset[note] + TOGETHER:
            until[pitch[begun]] = max(until[pitch[begun]], end[begun])
            begun += 1
        for lower in range(pitch[note]):
            if until[lower] > onset[note] + TOGETHER:
                lowest[note] = lower
                break
    return lowest


def _vertical(piece: Piece) -> np.ndarray:
    """Each note's interval over the bass, within an octave. The bass itself has none."""
    onset, pitch = piece.array["onset"].copy(), piece.array["pitch"].astype(np.int64)
    height = pitch - _bass(onset, onset + piece.array["duration"], pitch)
    return np.where(height > 0, height % 12, _MISSING)


def _of_notes(notes: Melodies, viewpoint: str) -> np.ndarray:
    values = np.sign(notes.length_ratio) if viewpoint == "rhythm" else notes.view(viewpoint)
    if viewpoint in ("interval", "contour", "rhythm"):
        return np.where(notes.index > 0, values, _MISSING)
    return np.where(notes.has_metre[notes.owner] | (viewpoint != "strength"), values, _MISSING)


def _tonics(pieces: Sequence[Piece]) -> np.ndarray:
    melodies = Melodies(pieces)
    return melodies.tonic[melodies.first]


def _note_lines(pieces: Sequence[Piece], viewpoints: Sequence[str], melody_only: bool) -> _Lines:
    rows, owners, tunes = [], [], []
    for number, piece in enumerate(pieces):
        is_tune = melody_only or len(piece.melody_rows) == len(piece.array)
        others = [] if is_tune else _other_lines(piece)
        rows += [piece.melody_rows, *others]
        owners += [number] * (1 + len(others))
        tunes += [piece, *(_alone(piece, line) for line in others)]
    notes, columns = Melodies(tunes), []
    for viewpoint in viewpoints:
        if viewpoint == "vertical":
            heights = [*map(_vertical, pieces)]
            columns.append(np.concatenate([heights[at][line] for at, line in zip(owners, rows)]))
        elif viewpoint == "degree":
            columns.append((notes.pitch - _tonics(pieces)[owners][notes.owner]) % 12)
        else:
            columns.append(_of_notes(notes, viewpoint))
    return _Lines(owners, rows, _of_notes(notes, "interval"), columns)


def _chord_lines(pieces: Sequence[Piece], viewpoints: Sequence[str]) -> _Lines:
    """A line a piece, with an event at each change of chord."""
    rows, values = [], []
    for piece, tonic in zip(pieces, _tonics(pieces).tolist()):
        onsets, before = [], None
        chords = piece.harmony.dropna(subset="chord")
        for onset, symbol in zip(chords["onset"], chords["chord"]):
            chord = harmony.parse_chord(symbol)
            if chord and chord != before:
                root, quality = chord
                move = (root - before[0] + 5) % 12 - 5 if before else _MISSING
                values.append((move, _QUALITIES.index(quality), (root - tonic) % 12))
                onsets.append(onset)
                before = chord
        rows.append(np.searchsorted(piece.array["onset"], onsets, "right").clip(1) - 1)
    table = dict(zip(CHORD_VIEWPOINTS, np.array(values, int).reshape(-1, 3).T))
    columns = [table[viewpoint] for viewpoint in viewpoints]
    return _Lines(list(range(len(pieces))), rows, table["root_movement"], columns)


def events(
    pieces: Sequence[Piece], viewpoints: Sequence[str], *, melody_only: bool = False
) -> Events:
    """Interval, contour, rhythm and root movement say how an event follows the one before."""
    if viewpoints and set(viewpoints) <= set(NOTE_VIEWPOINTS):
        lines = _note_lines(pieces, viewpoints, melody_only)
    elif viewpoints and set(viewpoints) <= set(CHORD_VIEWPOINTS):
        lines = _chord_lines(pieces, viewpoints)
    else:
        raise InputError(
            f"choose viewpoints from {', '.join(NOTE_VIEWPOINTS)}, "
            f"or from {', '.join(CHORD_VIEWPOINTS)}"
        )
    sizes = np.array([len(rows) for rows in lines.rows])

    def closed(column: np.ndarray) -> np.ndarray:
        return np.insert(column, np.cumsum(sizes), _MISSING)

    values, names = [], []
    for viewpoint, column in zip(viewpoints, lines.columns):
        codes, kinds = pd.factorize(closed(column), sort=True)
        name = (NOTE_VIEWPOINTS | CHORD_VIEWPOINTS)[viewpoint]
        values.append(codes.astype(np.uint16))
        names.append([name(kind) for kind in kinds[:-1].tolist()])
    line = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes + 1)
    owners = np.array(lines.owners, np.int32)
    comes_first = np.diff(owners, prepend=-1) > 0
    rows = closed(np.concatenate(lines.rows))
    return Events(values, names, line, owners[line], rows, closed(lines.move), comes_first[line])
