"""Statistics that set composed tunes beside real ones."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from musiclib.encoding.duplicates import interval_codes
from musiclib.encoding.hashing import run_hashes
from musiclib.music import bars
from musiclib.music.piece import Piece


def _repeated_bars(piece: Piece) -> float:
    if not piece.metre:
        return np.nan
    _, number, offset = bars.place_in_bars(piece.line["onset"], [piece.grid])
    position = offset.round(2)
    starts = np.flatnonzero(np.diff(number)) + 1
    contents = [
        bar.tobytes() for bar in np.split(np.c_[position + 0.0, piece.line["pitch"]], starts)
    ]
    return 100 * (1 - len(set(contents)) / len(contents))


def describe(pieces: Iterable[Piece]) -> pd.DataFrame:
    """A row a melody: its range, its share of steps, its pace and how much of it is repeats.

    >>> describe([Piece.from_abc("M:4/4\\nL:1/4\\nK:C\\nCDEG|CDEG")])["repeated bars (%)"].tolist()
    [50.0]
    """
    rows = []
    for piece in pieces:
        leaps = np.abs(np.diff(piece.line["pitch"]))
        rows.append(
            {
                "range (semitones)": np.ptp(piece.line["pitch"]),
                "steps (% of moves)": 100 * np.isin(leaps, (1, 2)).sum() / max(len(leaps), 1),
                "notes a quarter": len(piece.line) / max(piece.end - piece.line["onset"][0], 0.25),
                "repeated bars (%)": _repeated_bars(piece),
            }
        )
    return pd.DataFrame(rows)


def longest_shared_run(reference: Iterable[Piece], pieces: Iterable[Piece]) -> np.ndarray:
    """For each piece, the most notes running whose intervals some reference melody has too.

    >>> longest_shared_run([Piece.from_abc("CDEFG")], [Piece.from_abc("EGABcC")]).tolist()
    [4]
    """
    known = np.concatenate([np.append(interval_codes(piece), np.uint8(0)) for piece in reference])
    melodies = [interval_codes(piece) for piece in pieces]
    longest, size = np.ones(len(melodies), int), 1
    while len(rows := np.flatnonzero(longest == size)):
        runs = [run_hashes(melodies[row], size) for row in rows]
        shared = np.isin(np.concatenate(runs), run_hashes(known, size))
        size += 1
        longest[np.repeat(rows, [len(run) for run in runs])[shared]] = size
    return longest
