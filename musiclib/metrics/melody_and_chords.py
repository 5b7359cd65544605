"""How well a melody was found, and how well chords were named."""

from functools import cache

import numpy as np
import pandas as pd

from musiclib.music import bars, harmony
from musiclib.music.piece import Piece

# Our qualities, by music21's common names.
_QUALITIES = {
    "major triad": "",
    "minor triad": "m",
    "diminished triad": "dim",
    "augmented triad": "aug",
    "dominant seventh chord": "7",
    "minor seventh chord": "m7",
    "major seventh chord": "maj7",
    "half-diminished seventh chord": "m7b5",
    "diminished seventh chord": "dim7",
    "minor-augmented tetrachord": "m(maj7)",
    "augmented major tetrachord": "maj7#5",
}


def melody_scores(
    notes: np.ndarray, reference: np.ndarray, estimate: np.ndarray
) -> dict[str, float]:
    """The F1 and accuracy of some rows of `notes`. Notes of one onset and pitch count as one.

    >>> melody_scores(Piece.from_abc("CDEFG").array, [0, 1, 2, 3], [0])
    {'f1': 0.4, 'accuracy': 0.4}
    """
    points = notes[["onset", "pitch"]]
    true, found = set(points[reference].tolist()), set(points[estimate].tolist())
    return {
        "f1": 2 * len(true & found) / (len(true) + len(found)),
        "accuracy": 1 - len(true ^ found) / len(set(points.tolist())),
    }


@cache
def _named_by_music21(places: tuple[int, ...]) -> str | None:
    """The root and quality of spelled notes, if they make a triad or a seventh."""
    from music21.chord import Chord

    names = map(harmony.note_name, places)
    chord = Chord([name[0] + name[1:].replace("b", "-") for name in names])
    if not (chord.isTriad() or chord.isSeventh()):
        return None
    quality = _QUALITIES.get(chord.commonName, f" {chord.commonName}")
    return chord.root().name.replace("-", "b") + quality


def chords_beside_music21(score: Piece, piece: Piece | None = None) -> pd.DataFrame:
    """A row a beat of a spelled score at which music21 names a triad or seventh: time, music21,
    and ours, which is from the harmony of `piece` (by default, the score itself).

    >>> chords_beside_music21(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\n[CEG] [B,DFA]")).ours.tolist()
    ['C', 'Bm7b5']
    """
    notes, chords = score.array, (piece or score).harmony
    places, end = harmony.written_fifths(notes), notes["onset"] + notes["duration"]
    rows = []
    for time in np.arange(score.pickup % 1, score.end) + bars.EPSILON:
        sounding = places[(notes["onset"] < time) & (end > time)]
        if len(sounding) and (
            name := _named_by_music21(tuple(np.unique(sounding).astype(int).tolist()))
        ):
            at = np.searchsorted(chords.onset.to_numpy(), time) - 1
            rows.append((time - bars.EPSILON, name, chords.chord.iat[at] if at >= 0 else None))
    return pd.DataFrame(rows, columns=["time", "music21", "ours"])
