"""Which songs follow a song from start to end, and so can lend it their marked motifs.

Motifs are carried over by a global alignment, so form counts here as it does not in `similarity`.
The measure blends that alignment's score with the cosine of the songs' n-grams. A plain song is a
little like every other, so each one's usual likeness to a sample, its *pull*, is taken off.
"""

from typing import NamedTuple
from zlib import crc32

import numpy as np

from musiclib.models.relatives.alignment import PITCH, Tunes
from musiclib.models.relatives.postings import Postings

_COSINE_SHARE = 0.47  # of the measure; the alignment has the rest


def usual_pull(tunes: Tunes, postings: Postings) -> np.ndarray:
    """How much more than the others each song resembles songs that are not its kin."""
    songs, every = WholeSongs(tunes, postings, np.zeros(len(tunes))), np.arange(len(tunes))
    if len(tunes) < 12:
        return songs.pull
    prints = [crc32(tunes[row][:, PITCH].tobytes()) for row in range(len(tunes))]
    sample = np.argsort(prints, kind="stable")[: np.clip(400_000 // len(tunes), 8, 96)]
    alike = np.sort([songs.compare(tunes[row], every)[0] for row in sample], axis=0)
    usual = alike[: len(sample) * 7 // 8].mean(axis=0)
    return np.clip(usual - usual.mean(), -0.2, 0.2)


class WholeSongs(NamedTuple):
    """Indexed songs, with the pull of each."""

    tunes: Tunes
    postings: Postings
    pull: np.ndarray

    def compare(
        self, melody: np.ndarray, rows: np.ndarray, cosines: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """A melody's similarity to these songs, and the shift that brings each to it."""
        cosines = self.postings.cosines(melody) if cosines is None else cosines
        scores, shifts = self.tunes.compare(melody, rows)
        blend = (1 - _COSINE_SHARE) * scores + _COSINE_SHARE * cosines[rows]
        return (blend - self.pull[rows] * np.minimum(1 - blend, 1)).round(6), shifts

    def nearest(self, melody: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions, similarities and shifts of so many likely relatives, best first."""
        cosines = self.postings.cosines(melody)
        count = min(count, len(cosines))
        rows = np.sort(np.argpartition(-cosines, count - 1)[:count])
        similarity, shifts = self.compare(melody, rows, cosines)
        best = np.argsort(-similarity, kind="stable")
        return rows[best], similarity[best], shifts[best]
