"""An inverted index of short figures, for finding a melody's likely relatives quickly."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from musiclib.encoding.kernels import kernel
from musiclib.models.relatives.alignment import Tunes
from musiclib.models.relatives.figures import figures_in, figures_of, rarity_in

_READ = 400  # entries of the index that are read for each tune that is asked for


@kernel
def _overlap(
    figures: np.ndarray, weight: np.ndarray, starts: np.ndarray, rows: np.ndarray, count: int
) -> np.ndarray:
    total = np.zeros(count)
    for figure in figures:
        for at in range(starts[figure], starts[figure + 1]):
            total[rows[at]] += weight[figure]
    return total


def _norms(figures: Tunes, weight: np.ndarray) -> np.ndarray:
    return np.sqrt([weight[figures[row]].sum(dtype=float) + 1e-9 for row in range(len(figures))])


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
        return cls.of_figures(figures_of(tunes, columns), columns)

    @classmethod
    def of_figures(cls, figures: Tunes, columns: int) -> "Postings":
        """Index tunes by any figures, which are numbers below `columns`."""
        has = sparse.csr_array(
            (np.ones(len(figures.notes), bool), figures.notes, figures.bounds.astype(np.int32)),
            (len(figures), columns),
        ).tocsc()
        weight = rarity_in(figures, columns)
        return cls(has.indptr, has.indices, weight, _norms(figures, weight))

    def cosines(self, melody: np.ndarray) -> np.ndarray:
        """The tf-idf cosine of a melody with every tune."""
        figures = figures_in(melody, len(self.weight))
        shared = _overlap(figures, self.weight, self.starts, self.rows, len(self.norms))
        return shared / self.norms / np.sqrt(self.weight[figures].sum(dtype=float) + 1e-9)

    @cached_property
    def _holders(self) -> sparse.csr_array:
        shares = (1 / self.norms).astype(np.float32)[self.rows]
        return sparse.csr_array(
            (shares, self.rows, self.starts), (len(self.weight), len(self.norms))
        )

    def rough_cosines(self, queries: Tunes, counts: np.ndarray) -> sparse.csr_array:
        """The cosines of queries' figures with the tunes, well enough to choose so many tunes.

        Only a query's rarest figures are looked up, so the work does not grow with the index.
        """
        rarest = []
        for row, count in enumerate(counts):
            figures = queries[row]
            holders = self.starts[figures + 1] - self.starts[figures]
            order = np.argsort(holders, kind="stable")
            read = holders[order].cumsum() - holders[order]
            rarest.append(figures[order[read < _READ * count + len(figures)]])
        figures, ends = np.concatenate(rarest), np.cumsum([0, *map(len, rarest)], dtype=np.int32)
        norms = np.repeat(_norms(queries, self.weight), np.diff(ends)).astype(np.float32)
        shape = len(queries), len(self.weight)
        return (
            sparse.csr_array((self.weight[figures] / norms, figures, ends), shape) @ self._holders
        )


def likeliest(shared: sparse.csr_array, counts: np.ndarray, among: np.ndarray) -> list[np.ndarray]:
    """For each row, up to so many of the columns marked in `among` that have the most."""
    found = []
    for start, stop, count in zip(shared.indptr, shared.indptr[1:], counts):
        rows = shared.indices[start:stop]
        rows, amounts = rows[among[rows]], shared.data[start:stop][among[rows]]
        found.append(rows[np.argpartition(-amounts, count)[:count]] if count < len(rows) else rows)
    return found
