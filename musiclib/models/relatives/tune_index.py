"""Finding a tune's relatives: an n-gram search for candidates, then alignment."""

from collections.abc import Iterable
from functools import partial
from typing import Self
from zlib import crc32

import numpy as np
import pandas as pd

from musiclib import parallel
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.models.relatives.alignment import PITCH, Tunes, align, shifted
from musiclib.models.relatives.families import propose_families
from musiclib.models.relatives.fragments import find_fragment
from musiclib.models.relatives.postings import Postings
from musiclib.models.style.recommending import style_bits
from musiclib.music.bars import exact
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece, note_array

COSINE_SHARE = 0.47  # of a similarity; the alignment has the rest
RELATED = 0.25  # a similarity that unrelated tunes seldom reach
_FAMILY_CANDIDATES = 42  # tunes that are aligned with each, in proposing families
_VIA, _VIA_SHARE = 4, 0.7  # relatives through which others are reached, and their say


class TuneIndex(Estimator):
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
        if isinstance(fragment, str):
            fragment = Piece.from_abc(fragment)
        rows, score, start = find_fragment(self.tunes_, fragment, wrong_notes)
        return self._table(rows, k, score=score, start=start, end=start + len(fragment.line) - 1)

    def families(self, *, related: float = RELATED, duplicate: float = 0.85) -> pd.DataFrame:
        """Proposed tune families and near-duplicates, a row a tune.

        Two tunes join one family if each is among the other's eight nearest, their similarity
        is at least `related`, and it is at least 0.6 of the best that either has. The columns:
        id; family and duplicates (group numbers); nearest and similarity (its closest tune).
        """
        check_fitted(self, "postings_")
        return propose_families(self.ids_, self._neighbours, related, duplicate)

    def _neighbours(self, row: int, k: int) -> tuple[np.ndarray, np.ndarray]:
        return self.nearest(self.tunes_[row], k, _FAMILY_CANDIDATES)[:2]

    def _piece(self, row: int) -> Piece:
        span = slice(*self.tunes_.bounds[row : row + 2])
        pitch = np.clip(self.tunes_[row][:, PITCH] + 64, 0, 127)
        onset, duration = (
            exact(times[span].astype(float)) for times in (self.onsets_, self.durations_)
        )
        metre, pickup = self.grids_[row]
        notes = note_array(onset, duration, pitch)
        return Piece(notes, self.ids_[row], metre=metre, pickup=pickup, melody_voice=0)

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
        own, usual = style_bits(examples, [self._piece(row) for row in rows])
        return self._table(rows, k, score=usual - own, bits=own)
