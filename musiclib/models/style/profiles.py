"""Profiles: pieces as weighted figures, with the same length in every kind that they have."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from musiclib.encoding.figures import Figures

POWER = 0.4  # of a figure's count: each further hearing says less
_COMMON = 1 / 30  # of the pieces; dense products are faster for figures that more of them have
_SLAB = 2000  # common figures at a time


@dataclass
class Profiles:
    """`values` (pieces, figures) for the sorted `keys`, and the `lengths` (pieces, kinds) by which
    each kind was divided. A length is 0 where a piece has nothing of that kind."""

    keys: np.ndarray
    values: sparse.csc_array
    lengths: np.ndarray

    @classmethod
    def of(cls, figures: Figures, kinds: int) -> "Profiles":
        """Turn counts into profiles, in place."""
        values = figures.counts
        values.data **= POWER
        lengths = np.zeros((values.shape[0], kinds), np.float32)
        bounds = values.indptr[np.searchsorted(figures.kind, np.arange(kinds + 1))]
        for kind in np.flatnonzero(np.diff(bounds)):
            span = slice(bounds[kind], bounds[kind + 1])
            owners, own = values.indices[span], values.data[span]
            lengths[:, kind] = np.sqrt(np.bincount(owners, own**2, len(lengths)))
            own /= lengths[:, kind][owners]
        return cls(figures.keys, values, lengths)

    @cached_property
    def kind(self) -> np.ndarray:
        """The number of each figure's kind."""
        return self.keys >> 32

    @cached_property
    def has(self) -> np.ndarray:
        """1 for each kind that a piece has: (pieces, kinds)."""
        return (self.lengths > 0).astype(np.float32)

    @cached_property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The piece and the figure of each entry of ``values.data``."""
        figures = np.repeat(np.arange(len(self.keys)), np.diff(self.values.indptr))
        return self.values.indices, figures

    def only(self, kinds: np.ndarray) -> "Profiles":
        """The profiles in a mask of kinds."""
        figures = np.flatnonzero(kinds[self.kind])
        return Profiles(self.keys[figures], self.values[:, figures], self.lengths * kinds)

    def by_kind(self, weights: np.ndarray) -> sparse.csr_array:
        """A weight for each figure, set out with a row for each kind."""
        bounds = np.searchsorted(self.kind, np.arange(self.lengths.shape[1] + 1)).astype(np.int32)
        parts = (weights.astype(np.float32), np.arange(len(weights), dtype=np.int32), bounds)
        return sparse.csr_array(parts, (len(bounds) - 1, len(weights)))

    @cached_property
    def means(self) -> sparse.csr_array:
        """The mean profile of the pieces that have each kind: (kinds, figures)."""
        return self.by_kind(self.values.sum(axis=0) / self.has.sum(axis=0)[self.kind])


def find(keys: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of some keys are among the sorted `known` ones, and where."""
    places = np.minimum(np.searchsorted(known, keys), len(known) - 1)
    found = np.flatnonzero(known[places] == keys)
    return found, places[found]


def products(first: sparse.csc_array, second: sparse.csc_array) -> np.ndarray:
    """``first @ second.T`` as a dense array, quickly where some columns are full and most bare."""
    pairs = np.diff(first.indptr).astype(float) * np.diff(second.indptr)
    is_common = pairs > _COMMON**2 * first.shape[0] * second.shape[0]
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (pairs > 0))
    total = (first[:, rare].tocsr() @ second[:, rare].T).toarray()
    for start in range(0, len(common), _SLAB):
        slab = first[:, common[start : start + _SLAB]].toarray()
        other = slab if second is first else second[:, common[start : start + _SLAB]].toarray()
        total += slab @ other.T
    return total
