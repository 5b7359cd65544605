"""The peer of `TuneIndex.search`: aligning the query with each tune in turn."""

import numpy as np
import pandas as pd
from numba import njit

import musiclib as ml
from benchmarks.timing import Call
from musiclib.models.relatives.alignment import EXTEND, OPEN, SCORED, Tunes, note_gain, shifted


@njit(fastmath=True)
def _gotoh(query: np.ndarray, other: np.ndarray) -> float:
    best = -(OPEN + EXTEND * np.arange(-1, len(other)).astype(np.float32))
    best[0], down = 0, np.full(len(other), -1e9, np.float32)
    for row in range(len(query)):
        corner, across = best[0], np.float32(-1e9)
        left = best[0] = -(OPEN + EXTEND * np.float32(row))
        for column in range(len(other)):
            up = best[column + 1]
            down[column] = max(down[column] - EXTEND, up - OPEN)
            across = max(across - EXTEND, left - OPEN)
            left = max(corner + note_gain(query, row, other, column), down[column], across)
            best[column + 1], corner = left, up
    return best[-1] / np.sqrt(len(query) * len(other))


def exhaustive_alignment(pieces: ml.Corpus, query: ml.Piece) -> Call:
    """The textbook alignment, compiled, of a query with every tune at three shifts; the ten best.

    The gains are ours. The shifts are chosen beforehand, and no n-grams or relatives are looked at.
    """
    tunes = Tunes.of(pieces)
    melodies = [tunes[row][:SCORED] for row in range(len(tunes))]

    def search() -> pd.DataFrame:
        melody = Tunes.of([query])[0]
        moved = [shifted(melody, shift) for shift in (-1, 0, 1)]
        scores = np.array([max(_gotoh(own, other) for own in moved) for other in melodies])
        best = np.argsort(-scores)[:10]
        return pd.DataFrame({"id": [pieces[row].id for row in best], "score": scores[best]})

    return search
