"""An inverted index of short figures, for finding a melody's likely relatives quickly."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from musiclib.encoding.hashing import MULTIPLIER
from musiclib.encoding.kernels import kernel
from musiclib.models.relatives.alignment import LENGTH, PITCH, Tunes


@kernel
def _figures(melody: np.ndarray, columns: int) -> np.ndarray:
    """The distinct hashes of a melody's n-grams, of five kinds that ignore key and note values."""
    pitch = melody[:, PITCH].astype(np.int64)
    steps = pitch[1:] - pitch[:-1]
    slower = np.rint(1.4 * (melody[1:, LENGTH] - melody[:-1, LENGTH])).astype(np.int64)
    streams = (
        steps,
        steps[steps != 0],
        pitch - pitch[-1],
        steps * 32 + slower,
        np.sign(steps) * 32 + slower,
    )
    found, count = np.empty(len(streams) * len(pitch), np.int32), 0
    for kind, size in enumerate((3, 4, 3, 2, 5)):
        stream = streams[kind]
        for start in range(len(stream) - size + 1):
            code = kind + 1
            for at in range(start, start + size):
                code = (code + stream[at]) * MULTIPLIER + 1
            found[count] = (code >> 32) & (columns - 1)
            count += 1
    return np.unique(found[:count])


@kernel
def _overlap(
    figures: np.ndarray, weight: np.ndarray, starts: np.ndarray, rows: np.ndarray, count: int
) -> np.ndarray:
    total = np.zeros(count)
    for figure in figures:
        for at in range(starts[figure], starts[figure + 1]):
            total[rows[at]] += weight[figure]
    return total


@dataclass
class Postings:
    """For each figure, the tunes that have it, and its squared inverse document frequency."""

    starts: np.ndarray
    rows: np.ndarray
    weight: np.ndarray
    norms: np.ndarray

    @classmethod
    def of(cls, tunes: Tunes) -> "Postings":
        """Index some tunes."""
        columns = 1 << min(int(np.log2(len(tunes.notes))) + 4, 20)
        figures = [_figures(tunes[row], columns) for row in range(len(tunes))]
        ends = np.cumsum([0, *map(len, figures)]).astype(np.int32)
        has = sparse.csr_array(
            (np.ones(ends[-1], bool), np.concatenate(figures), ends), (len(tunes), columns)
        ).tocsc()
        weight = ((np.log((1 + len(tunes)) / (1 + np.diff(has.indptr))) + 1) ** 2).astype(
            np.float32
        )
        norms = np.sqrt([weight[own].sum(dtype=float) + 1e-9 for own in figures])
        return cls(has.indptr, has.indices, weight, norms)

    def cosines(self, melody: np.ndarray) -> np.ndarray:
        """The tf-idf cosine of a melody with every tune."""
        figures = _figures(melody, len(self.weight))
        shared = _overlap(figures, self.weight, self.starts, self.rows, len(self.norms))
        return shared / self.norms / np.sqrt(self.weight[figures].sum(dtype=float) + 1e-9)

    def vectors(self) -> sparse.csr_array:
        """Each tune's unit tf-idf vector, over the figures that two or more tunes have."""
        sizes = np.diff(self.starts)
        values = np.repeat(np.sqrt(self.weight), sizes) / self.norms[self.rows]
        every = sparse.csc_array((values, self.rows, self.starts), (len(self.norms), len(sizes)))
        return every[:, np.flatnonzero(sizes > 1)].tocsr()
