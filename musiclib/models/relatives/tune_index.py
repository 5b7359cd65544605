"""Finding a tune's relatives: an n-gram search for candidates, then alignment."""

from collections.abc import Iterable
from functools import partial
from typing import Self
from zlib import crc32

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.base import BaseEstimator

from musiclib import parallel
from musiclib.models.learning.estimator import check_fitted
from musiclib.models.relatives.alignment import LENGTH, PITCH, Tunes, align, shifted
from musiclib.models.relatives.postings import Postings
from musiclib.models.style.viewpoint_composer import ViewpointComposer
from musiclib.music.bars import exact
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece, note_array

COSINE_SHARE = 0.47  # of a similarity; the alignment has the rest
RELATED = 0.25  # a similarity that unrelated tunes seldom reach
_VIA, _VIA_SHARE = 4, 0.7  # relatives through which others are reached, and their say


class TuneIndex(BaseEstimator):
    """A searchable collection of melodies, independent of key and of note values.

    Two tunes' *similarity* blends their alignment score (see `alignment`) with
    the cosine of their n-grams. It is 1 for the same tune, and near 0 for unrelated ones. A plain
    tune is a little like every other, so each tune's usual similarity to a sample is taken off.

    Parameters
    ----------
    candidates : how many tunes a search aligns, at the least; None aligns them all.
    """

    pairs_: np.ndarray | None = None  # every pair's blend, if the sample is the whole collection

    def __init__(self, *, candidates: int | None = 200) -> None:
        self.candidates = candidates

    def fit(self, pieces: Iterable[Piece], labels: object = None) -> Self:
        """Index the pieces' melodies."""
        pieces = as_pieces(pieces)
        if not pieces:
            raise InputError("there are no pieces to index")
        self.ids_ = [piece.id for piece in pieces]
        self.tunes_ = Tunes.of(pieces)
        self.postings_ = Postings.of(self.tunes_)
        self.grids_ = [(piece.metre, piece.pickup) for piece in pieces]
        self.onsets_, self.durations_ = (
            np.concatenate([piece.line[name] for piece in pieces], dtype=np.float32)
            for name in ("onset", "duration")
        )
        every = np.arange(len(pieces))
        prints = [crc32(self.tunes_[row][:, PITCH].tobytes()) for row in every.tolist()]
        sample = np.sort(
            np.argsort(prints, kind="stable")[: np.clip(400_000 // len(pieces), 8, 96)]
        )
        self.pairs_, self.pull_ = None, np.zeros(len(pieces))
        blends = np.array([*parallel.in_threads(partial(self._among, every), sample, light=False)])
        if len(sample) == len(pieces):
            self.pairs_ = blends
        if len(pieces) >= 12:
            ranked = np.sort(self._similarity(blends, every), axis=0)
            usual = ranked[: len(sample) * 7 // 8].mean(axis=0)  # less its kin
            self.pull_ = np.clip(usual - usual.mean(), -0.2, 0.2)
        return self

    def _blend(
        self, melody: np.ndarray, rows: np.ndarray, cosines: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        scores, shifts = self.tunes_.compare(melody, rows)
        return (1 - COSINE_SHARE) * scores + COSINE_SHARE * cosines[rows], shifts

    def _among(self, rows: np.ndarray, row: int) -> np.ndarray:
        """An indexed tune's blend with others."""
        if self.pairs_ is not None:
            return self.pairs_[row, rows]
        return self._blend(self.tunes_[row], rows, self.postings_.cosines(self.tunes_[row]))[0]

    def _similarity(self, blend: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (blend - self.pull_[rows] * np.minimum(1 - blend, 1)).round(6)

    def nearest(
        self, melody: np.ndarray, k: int, candidates: int | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions, similarities and shifts of the `k` tunes most like a melody of `Tunes`."""
        cosines = self.postings_.cosines(melody)
        count = min(max(candidates or len(cosines), k), len(cosines))
        rows = np.sort(np.argpartition(-cosines, count - 1)[:count])
        blend, shifts = self._blend(melody, rows, cosines)
        scores = self._similarity(blend, rows)
        best = np.argsort(-scores, kind="stable")[:k]
        return rows[best], scores[best], shifts[best]

    def _table(self, rows: np.ndarray, k: int | None, **columns: np.ndarray) -> pd.DataFrame:
        if k is not None and k < 1:
            raise InputError("k must be at least 1")
        ids = [self.ids_[row] for row in rows]
        best = np.lexsort((np.array(ids), -columns["score"]))[:k]
        return pd.DataFrame(
            {"id": [ids[at] for at in best]} | {n: v[best] for n, v in columns.items()}
        )

    def search(self, piece: Piece, k: int = 10) -> pd.DataFrame:
        """The `k` closest tunes, best first: id, score. An indexed piece finds itself too.

        A tune's score is its similarity, raised if it is close to one of the piece's nearest
        relatives, since a family's far members are often linked only through others.
        """
        check_fitted(self, "postings_")
        melody = Tunes.of(as_pieces([piece]))[0]
        rows, direct, _ = self.nearest(melody, max(2 * k, 21), self.candidates)
        via = direct.copy()
        for row, limit in zip(rows[:_VIA], direct):
            lower = via < limit
            onward = self._similarity(self._among(rows[lower], row), rows[lower])
            via[lower] = np.clip(onward, via[lower], limit)
        return self._table(rows, k, score=direct + _VIA_SHARE * (via - direct))

    def align(self, first: Piece, second: Piece) -> pd.DataFrame:
        """The pairs of melody notes that correspond: first, second (positions), and same pitch."""
        both = Tunes.of(as_pieces([first, second]))
        moved = shifted(both[1], both.compare(both[0], np.array([1]))[1][0])
        partner = align(both[0], moved)
        rows = np.flatnonzero(partner >= 0)
        same = both[0][partner[rows], PITCH] == moved[rows, PITCH]
        return pd.DataFrame({"first": partner[rows], "second": rows, "same_pitch": same})

    def containing(
        self, fragment: str | Piece, k: int | None = None, *, wrong_notes: int = 0
    ) -> pd.DataFrame:
        """The tunes that have a fragment's intervals, in any key: id, score, start, end.

        The fragment is a piece or typed ABC, such as ``"G2 AB c4"``. Matching rhythm ranks a
        tune higher; the score is 1 for a perfect match. Start and end are melody positions.
        """
        check_fitted(self, "postings_")
        wanted = Tunes.of([Piece.from_abc(fragment) if isinstance(fragment, str) else fragment])[0]
        size, (notes, bounds) = len(wanted), (self.tunes_.notes, self.tunes_.bounds)
        if size < 3 + 2 * wrong_notes:
            raise InputError(f"a fragment needs at least {3 + 2 * wrong_notes} notes")
        steps, asked = np.diff(notes[:, PITCH]), np.diff(wanted[:, PITCH])
        starts, misses = np.arange(max(len(notes) - size + 1, 0)), np.zeros(1, int)
        for offset, step in enumerate(asked):  # a wrong note spoils two intervals
            misses = misses + (steps[starts + offset] != step)
            starts, misses = (values[misses <= 2 * wrong_notes] for values in (starts, misses))
        apart = notes[starts[:, None] + np.arange(size)] - wanted
        apart -= np.median(apart, axis=1, keepdims=True) if len(starts) else 0
        wrong = (apart[..., PITCH] != 0).sum(axis=1)
        rhythm = (np.abs(apart[:, :-1, LENGTH]) < 0.1).mean(axis=1)
        score = 1 - wrong / size - 0.3 * (1 - rhythm)
        rows = np.searchsorted(bounds, starts, "right") - 1
        found = np.flatnonzero((wrong <= wrong_notes) & (starts + size <= bounds[rows + 1]))
        found = found[np.argsort(-score[found], kind="stable")]
        found = found[np.unique(rows[found], return_index=True)[1]]
        first = (starts - bounds[rows])[found]
        return self._table(rows[found], k, score=score[found], start=first, end=first + size - 1)

    def _links(self, rows: range, k: int) -> list[tuple[int, int, float]]:
        return [
            (row, int(other), float(score))
            for row in rows
            for other, score in zip(*self.nearest(self.tunes_[row], k + 1, 42)[:2])
            if other != row
        ]

    def _graph(self, k: int) -> sparse.coo_array:
        check_fitted(self, "postings_")
        count = len(self.ids_)
        step = max(count // 16, 200)
        jobs = [(range(start, min(start + step, count)), k) for start in range(0, count, step)]
        found = parallel.run(self._links, jobs, "relatives", light=count < 3000)
        first, second, score = np.array([x for part in found for x in part]).reshape(-1, 3).T
        return sparse.coo_array((score, (first.astype(int), second.astype(int))), (count, count))

    def families(self, *, related: float = RELATED, duplicate: float = 0.85) -> pd.DataFrame:
        """Proposed tune families and near-duplicates, a row a tune.

        Two tunes join one family if each is among the other's eight nearest, their similarity
        is at least `related`, and it is at least 0.6 of the best that either has. The columns:
        id; family and duplicates (group numbers); nearest and similarity (its closest tune).
        """
        graph = self._graph(8).tocsr()
        best = np.maximum(graph.max(axis=1).toarray().ravel(), 0)
        mutual = graph.minimum(graph.T).tocoo()
        close = mutual.data >= 0.6 * np.minimum(np.maximum(best[mutual.row], best[mutual.col]), 0.7)
        mutual.data = (mutual.data >= related) & close
        mutual.eliminate_zeros()
        copies = graph >= duplicate
        nearest = [self.ids_[row] if score else None for row, score in zip(graph.argmax(1), best)]
        return pd.DataFrame(
            {
                "id": self.ids_,
                "family": connected_components(mutual + copies, directed=False)[1],
                "duplicates": connected_components(copies, directed=False)[1],
                "nearest": nearest,
                "similarity": best,
            }
        )

    def _piece(self, row: int) -> Piece:
        span = slice(*self.tunes_.bounds[row : row + 2])
        pitch = np.clip(self.tunes_[row][:, PITCH] + 64, 0, 127)
        onset, duration = (
            exact(times[span].astype(float)) for times in (self.onsets_, self.durations_)
        )
        metre, pickup = self.grids_[row]
        return Piece(note_array(onset, duration, pitch), metre=metre, pickup=pickup, melody_voice=0)

    def in_style(self, examples: Iterable[Piece], k: int | None = 10) -> pd.DataFrame:
        """The tunes most in the style of a few examples, which are left out: id, score, bits.

        This is the recommender that Duarte proposes in her chapter 7. `bits` is a tune's
        surprise under the examples' composer. The score is how much less that is than under a
        composer of the whole collection, or plain tunes would always win.
        """
        check_fitted(self, "postings_")
        examples = as_pieces(examples)
        chosen = {piece.id for piece in examples}
        rows = np.array([row for row, name in enumerate(self.ids_) if name not in chosen], int)
        if not (examples and len(rows)):
            raise InputError("a style needs at least one example, and other tunes to rank")
        others = [self._piece(row) for row in rows]
        sample = sorted(range(len(rows)), key=lambda at: crc32(self.ids_[rows[at]].encode()))[:300]
        styles = [0] * len(examples) + [1] * len(sample)
        composer = ViewpointComposer().fit(examples + [others[at] for at in sample], styles)
        bits = composer.transform(others)
        bits[sample] = composer.held_out_[len(examples) :]
        return self._table(rows, k, score=bits[:, 1] - bits[:, 0], bits=bits[:, 0])
