"""Finding a tune's relatives: an n-gram search for candidates, then alignment."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from musiclib import parallel
from musiclib.encoding.duplicates import duplicate_groups
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.models.motifs.typed import match, search_typed
from musiclib.models.relatives import version_1
from musiclib.models.relatives.alignment import LENGTH, PITCH, Tunes, align, shifted
from musiclib.models.relatives.calibration import shipped
from musiclib.models.relatives.families import propose_families
from musiclib.models.relatives.figures import figures_of, outlines_of
from musiclib.models.relatives.layout import layout
from musiclib.models.relatives.postings import Postings, likeliest
from musiclib.models.relatives.similarity import Profiles, similarity
from musiclib.models.relatives.whole_songs import WholeSongs
from musiclib.models.style.recommending import style_bits
from musiclib.music.bars import exact
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece, note_array

_SURVEY = 6  # times fewer candidates, where only close relatives are wanted, but for many tunes
_NEIGHBOURS = 8  # that draw a tune to them on the map
_USUAL_NOTES = 300  # a longer melody has more figures to go by, and needs fewer candidates
_OUTLINE_SHARE = 0.5  # of the say that the notes' figures have in choosing candidates
_PAIRS = 20_000  # that are compared at once
_VIA = 10  # relatives through which further ones are looked for
_ONWARD = 4  # the weight of a likeness to those, against one to the piece itself


class TuneIndex(Estimator):
    """A searchable collection of melodies, independent of key, note values and form.

    Two tunes' *similarity* is how much of each the other accounts for, beyond what chance gives
    (see `similarity`). It is 1 for the same tune and 0 for unrelated ones, in any collection.

    Parameters
    ----------
    candidates : how many tunes are aligned with a piece that is looked up; None aligns them all.

    >>> tune = Piece.from_abc("GABd edBA GEDE G2AB dBAG EGAB")
    >>> TuneIndex().fit([tune]).search(tune.transpose(5)).id.tolist() == [tune.id]
    True
    """

    pull_: np.ndarray | None = None  # only an index from a file of format version 1 has one

    def __init__(self, *, candidates: int | None = 200) -> None:
        self.candidates = candidates

    def fit(self, pieces: Iterable[Piece], families: Iterable[Any] | None = None) -> Self:
        """Index the pieces' melodies; for `suggest`, with the family of those that have one.

        >>> tunes = [Piece.from_abc(text) for text in ("GABd edBA", "c4 E2 ^F2")]
        >>> TuneIndex().fit(tunes, ["The Kesh", None]).labels_
        ['The Kesh', None]
        """
        pieces = as_pieces(pieces)
        if not pieces:
            raise InputError("there are no pieces to index")
        given = [None] * len(pieces) if families is None else list(families)
        if len(given) != len(pieces):
            raise InputError(f"there are {len(pieces)} pieces but {len(given)} families")
        self.labels_ = [None if pd.isna(name) or name == "" else name for name in given]
        self.ids_ = [piece.id for piece in pieces]
        self.tunes_ = Tunes.of(pieces)
        self.postings_ = Postings.of(self.tunes_)
        self.duplicates_ = duplicate_groups(pieces)
        self.grids_ = [(piece.metre, piece.pickup) for piece in pieces]
        self.onsets_, self.durations_ = (
            np.concatenate([piece.line[name] for piece in pieces], dtype=np.float32)
            for name in ("onset", "duration")
        )
        for stale in ("_profiles", "_outlines", "_alphabetical", "_links", "pull_", "pairs_"):
            vars(self).pop(stale, None)
        return self

    @cached_property
    def _profiles(self) -> Profiles:
        return Profiles.of(self.tunes_)

    @cached_property
    def _outlines(self) -> Postings:
        columns = len(self.postings_.weight)
        return Postings.of_figures(outlines_of(self._profiles.pulses, columns), columns)

    @cached_property
    def _alphabetical(self) -> np.ndarray:
        """Ties go by id, so that the order of the pieces changes no answer."""
        return np.argsort(self.ids_, kind="stable").argsort()

    @property
    def _fewer(self) -> int | None:
        return self.candidates and self.candidates // _SURVEY

    @cached_property
    def _links(self) -> pd.DataFrame:
        """The `_matches` of the indexed tunes with one another."""
        found = self._matches(self.tunes_, self._fewer, _NEIGHBOURS + 1)
        return found[found["query"] != found["row"]]

    def _matches(
        self, queries: Tunes, candidates: int | None, least: int = 5, among: Any = None
    ) -> pd.DataFrame:
        """Each query's candidates, best first: query, row, and score, which may be below 0.

        A query has at `least` so many, if the index has, and all are marked in `among`.
        """
        if not len(queries):
            return pd.DataFrame({"query": [], "row": [], "score": []}).astype({"row": int})
        among = np.ones(len(self.ids_), bool) if among is None else among
        allowed, indexed = np.flatnonzero(among), self._profiles
        own = indexed if queries is self.tunes_ else Profiles.of(queries)
        counts = np.full(len(queries), len(allowed))
        if candidates is not None:
            sizes = np.diff(own.material.bounds)
            counts = candidates * _USUAL_NOTES // np.maximum(sizes, _USUAL_NOTES)
        counts = np.minimum(np.maximum(counts, least), len(allowed))
        by_outline, columns = self._outlines, len(self.postings_.weight)

        def ranked(batch: np.ndarray) -> pd.DataFrame:
            figures = figures_of(queries.take(batch), columns)
            outlines = outlines_of(own.pulses.take(batch), columns)
            shared = self.postings_.rough_cosines(figures, counts[batch])
            shared += _OUTLINE_SHARE * by_outline.rough_cosines(outlines, counts[batch])
            found = likeliest(shared, counts[batch], among)
            for at, count in enumerate(counts[batch]):
                if len(found[at]) < count:
                    others = np.setdiff1d(allowed[:count], found[at])
                    found[at] = np.r_[found[at], others][:count]
            query, rows = np.repeat(batch, counts[batch]), np.concatenate(found)
            score = similarity(own, query, indexed, rows, shipped())
            best = np.lexsort((self._alphabetical[rows], -score, query))
            return pd.DataFrame({"query": query[best], "row": rows[best], "score": score[best]})

        breaks = np.flatnonzero(np.diff(counts.cumsum() // _PAIRS)) + 1
        batches = np.split(np.arange(len(queries)), breaks)
        found = parallel.in_threads(ranked, batches, light=len(batches) < 2)
        return pd.concat(parallel.progress(found, "relatives", len(batches)), ignore_index=True)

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

        The score is the similarity. The piece may be an excerpt, of some 16 notes or more.
        Tunes that score 0 are not relatives; those most like the piece's relatives come first.

        >>> tune = Piece.from_abc("GABd edBA GEDE G2AB dBAG EGAB")
        >>> TuneIndex().fit([tune]).search(tune.transpose(3)).score.tolist()
        [1.0]
        """
        check_fitted(self, "postings_")
        if k < 1:
            raise InputError("k must be at least 1")
        query = Tunes.of(as_pieces([piece]))
        if self.pull_ is not None:
            songs = WholeSongs(self.tunes_, self.postings_, self.pull_)
            rows, score = version_1.search(songs, query[0], k, self.candidates)
            return self._table(rows, k, score=score)
        found = self._matches(query, self.candidates, max(k, 5)).head(max(4 * k, 40))
        rows, score = found["row"].to_numpy(), found["score"].to_numpy()
        if (score[:k] <= 0).any():
            order = np.lexsort((-self._through_relatives(rows, score), -score.clip(min=0)))
            rows, score = rows[order], score[order]
        ids = [self.ids_[row] for row in rows[:k]]
        return pd.DataFrame({"id": ids, "score": score[:k].clip(min=0)})

    def _through_relatives(self, rows: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Scores, best first, each raised by the tune's likeness to the best few."""
        via = rows[:_VIA][score[:_VIA] > 0]
        if not len(via):
            return score
        first, second = np.repeat(via, len(rows)), np.tile(rows, len(via))
        onward = similarity(self._profiles, first, self._profiles, second, shipped())
        onward = np.minimum(onward.reshape(len(via), -1), score[: len(via), None])
        return score + _ONWARD * (onward.mean(axis=0) + onward.max(axis=0))

    def concordance(
        self, pieces: Iterable[Piece] | None = None, *, threshold: float = 0.5
    ) -> pd.DataFrame:
        """The indexed tunes that are probably versions of these: id, match, score, confidence.

        A piece has a row for each match whose confidence reaches `threshold`, best first, and so
        none if the index lacks it. The confidence is the probability that the two are of one
        tune family. It allows for the chance likenesses that a large index holds. With no
        pieces, the indexed tunes are matched with one another.

        >>> tune = Piece.from_abc("GABd edBA GEDE G2AB dBAG EGAB")
        >>> other = Piece.from_abc("c4 E2 ^F2 c'3 C C8")
        >>> len(TuneIndex().fit([tune]).concordance([other, tune.transpose(3)]))
        1
        """
        check_fitted(self, "postings_")
        if pieces is None:
            ids, found = self.ids_, self._links
        else:
            pieces = as_pieces(pieces)
            ids, found = [each.id for each in pieces], self._matches(Tunes.of(pieces), self._fewer)
        found = found.assign(confidence=expit(shipped().log_odds(found["score"], len(self.ids_))))
        found = found[(found["confidence"] >= threshold) & (found["score"] > 0)]
        return pd.DataFrame(
            {
                "id": pd.Series([ids[query] for query in found["query"]], dtype=str),
                "match": pd.Series([self.ids_[row] for row in found["row"]], dtype=str),
                "score": found["score"].to_numpy(),
                "confidence": found["confidence"].to_numpy(),
            }
        )

    def suggest(self, pieces: Iterable[Piece], *, threshold: float = 0.3) -> pd.DataFrame:
        """A known family for each piece, or none: id, label, confidence, match, score.

        The confidence is the probability that the piece is of the family of `match`, its closest
        tune that has one. It is low if that tune is not close, or if another family's is as
        close. The label is missing where the confidence is below `threshold`.

        >>> tune = Piece.from_abc("GABd edBA GEDE G2AB dBAG EGAB")
        >>> index = TuneIndex().fit([tune], ["The Kesh"])
        >>> index.suggest([tune.transpose(3), Piece.from_abc("c4 E2 ^F2 C8")]).label.tolist()
        ['The Kesh', None]
        """
        check_fitted(self, "postings_")
        pieces, family = as_pieces(pieces), pd.factorize(pd.Series(self.labels_, dtype=object))[0]
        if (family < 0).all():
            raise InputError("no indexed tune has a family: call fit(pieces, families)")
        found = self._matches(Tunes.of(pieces), self.candidates, among=family >= 0)
        found = found.assign(family=family[found["row"]]).drop_duplicates(["query", "family"])
        odds = np.exp(shipped().log_odds(found["score"], (family >= 0).sum()))
        found["confidence"] = odds / (1 + odds.groupby(found["query"]).transform("sum"))
        best = found.drop_duplicates("query")
        is_alike = best["score"] > 0
        labels = np.array(self.labels_, object)[best["row"]]
        labels[~(is_alike & (best["confidence"] >= threshold))] = None
        matches = np.where(is_alike, np.array(self.ids_, object)[best["row"]], np.array(None))
        return pd.DataFrame(
            {
                "id": [piece.id for piece in pieces],
                "label": pd.Series(labels, dtype=object),
                "confidence": np.where(is_alike, best["confidence"], 0),
                "match": matches,
                "score": best["score"].clip(lower=0).to_numpy(),
            }
        )

    def align(self, first: Piece, second: Piece) -> pd.DataFrame:
        """The pairs of melody notes that correspond: first, second (positions), and same pitch.

        >>> plain, varied = Piece.from_abc("GABd edBA"), Piece.from_abc("CDEG AFED")
        >>> TuneIndex().align(plain, varied).query("not same_pitch").values.tolist()
        [[5, 5, False]]
        """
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
        This is each tune's best match in its melody; `find_motif` has all, in every voice.

        >>> index = TuneIndex().fit([Piece.from_abc("c2 C2 DE F4")])
        >>> index.containing("G2 AB c4")[["score", "start", "end"]].values.tolist()
        [[1.0, 1.0, 4.0]]
        """
        check_fitted(self, "postings_")
        pitch, length = self.tunes_.notes[:, [PITCH, LENGTH]].T
        bounds = self.tunes_.bounds
        runs = search_typed(fragment, lambda each: match(each, pitch, length, bounds, wrong_notes))
        order = np.argsort(-runs.score, kind="stable")
        rows, first, *_ = np.unique_all(np.searchsorted(bounds, runs.start[order], "right") - 1)
        score, start = runs.score[order[first]], runs.start[order[first]] - bounds[rows]
        return self._table(rows, k, score=score, start=start, end=start + runs.size - 1)

    def families(self, *, related: float | None = None) -> pd.DataFrame:
        """Proposed tune families and near-duplicates, a row a tune.

        Groups of tunes join, closest first. Two single tunes need a similarity of `related`; by
        default, that at which `concordance` would list them. Larger groups need one such pair,
        and less on average.
        The columns: id; family and duplicates (group numbers, the latter as in
        `duplicate_groups`); nearest (its closest relative, if it has one) and similarity.

        >>> tunes = [Piece.from_abc(text) for text in ("GABd edBA GEDE G4", "c4 E2 ^F2 c'3 C")]
        >>> TuneIndex().fit([*tunes, tunes[0].transpose(2)]).families().family.tolist()
        [0, 1, 0]
        """
        check_fitted(self, "postings_")
        if self.pull_ is not None:
            songs = WholeSongs(self.tunes_, self.postings_, self.pull_)
            return version_1.families(songs, self.ids_, related)
        related = shipped().least_related(len(self.ids_)) if related is None else related
        return propose_families(self.ids_, self._links, self.duplicates_, related)

    def map(self, *, random_state: int = 0) -> pd.DataFrame:
        """A place for each tune, near those that are most like it: id, x, y (from 0 to 1).

        >>> TuneIndex().fit([Piece.from_abc("GABd edBA")]).map().columns.tolist()
        ['id', 'x', 'y']
        """
        check_fitted(self, "postings_")
        near = self._links.groupby("query").head(_NEIGHBOURS)
        first, second = near["query"].to_numpy(), near["row"].to_numpy()
        x, y = layout(len(self.ids_), first, second, random_state).T
        return pd.DataFrame({"id": self.ids_, "x": x, "y": y})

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

        >>> texts = ["CDEF GFED CDEF G4", "C2c2 ^F2_B,2 e2C2 _A4"]
        >>> tunes = [Piece.from_notes(Piece.from_abc(text).notes, id=text) for text in texts]
        >>> TuneIndex().fit(tunes).in_style([Piece.from_abc("GABc dcBA GABc d4")], 1).id[0]
        'CDEF GFED CDEF G4'
        """
        check_fitted(self, "postings_")
        examples = as_pieces(examples)
        chosen = {piece.id for piece in examples}
        rows = np.array([row for row, name in enumerate(self.ids_) if name not in chosen], int)
        if not (examples and len(rows)):
            raise InputError("a style needs at least one example, and other tunes to rank")
        own, usual = style_bits(examples, [self._piece(row) for row in rows])
        return self._table(rows, k, score=usual - own, bits=own)
