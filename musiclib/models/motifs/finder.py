"""Marking an archive's motifs from a few songs that an expert has marked."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from musiclib.models.learning.boosted_trees import Forest
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.models.motifs.agreement import trust_in_motifs
from musiclib.models.motifs.rule import Rule, shipped_rule
from musiclib.models.motifs.transfer import EVIDENCE, candidates
from musiclib.models.relatives.alignment import Tunes, shifted
from musiclib.models.relatives.tune_index import TuneIndex
from musiclib.models.relatives.whole_songs import WholeSongs, usual_pull
from musiclib.music.corpus import MOTIF_COLUMNS, as_pieces
from musiclib.music.errors import InputError
from musiclib.music.motifs import overlap, spans_by_piece
from musiclib.music.piece import Piece
from musiclib.parallel import progress

_CANDIDATES = 64  # examples that are aligned with a song
_LESSONS = 600  # the most examples on which the re-scoring trains
_DOUBT = (0.8, -0.3)  # slope and offset on the trees' log-odds: their lessons repeat one another
_ENOUGH = 400  # right candidates, below which the fixed rule serves better than trees
_TREES = {"max_iter": 200, "max_depth": 6, "learning_rate": 0.06, "max_features": 0.25}
_TREES |= {"l2_regularization": 5.0, "max_bins": 63}


class MotifFinder(Estimator):
    """Finds marked motifs in other songs, in any key, with or without a metre.

    A song is aligned with its nearest examples, whose motifs are carried over as candidates.
    Boosted trees, trained by treating each example as a new song, then score the candidates;
    with too few related examples for that, a fixed rule does. A motif whose marks are few,
    or no more alike than any other passages, is found with less confidence or not at all:
    `trust_` has the greatest confidence for each of `motifs_`.

    Parameters
    ----------
    relatives : how many examples vote on a song.
    threshold : the least confidence of an occurrence that is returned. A related song's best
        occurrence needs only half of it.
    strangers : the share of unrelated songs to leave unmarked. It sets the least similarity
        that a song needs, from what the examples reach among those that share no motif with them.

    >>> marked = Piece.from_abc("K:G\\nG2 AB c2 B2 | A2 FA G4 | d2 ed c2 B2 | A2 DF G4")
    >>> variant = Piece.from_abc("K:D\\nA, | D2 EF G2 F2 | E2 CE D4 | A2 BA G2 F2 | E4 D4")
    >>> marks = pd.DataFrame({"piece": [marked.id], "motif": "rise", "start": 0, "end": 3})
    >>> MotifFinder().fit([marked], marks).predict([variant])[["motif", "start", "end"]]
      motif  start  end
    0  rise      1    4
    """

    def __init__(
        self, *, relatives: int = 14, threshold: float = 0.45, strangers: float = 0.9
    ) -> None:
        self.relatives = relatives
        self.threshold = threshold
        self.strangers = strangers

    def fit(
        self, pieces: Iterable[Piece], motifs: pd.DataFrame, *, rule: Rule | None = None
    ) -> Self:
        """Learn from a table like ``corpus.motifs``. Pieces with no motif in it are not used.

        `rule` stands in for the library's own, as when a newly fitted one is tested.
        """
        pieces = as_pieces(pieces)
        marked = [pair for pair in zip(pieces, spans_by_piece(pieces, motifs)) if pair[1]]
        if not marked:
            raise InputError("there are no marked motifs to learn from")
        examples, spans = zip(*sorted(marked, key=lambda pair: pair[0].id))
        self.motifs_ = sorted({motif for own in spans for motif, _, _ in own}, key=str)
        number = {motif: at for at, motif in enumerate(self.motifs_)}
        self.marks_ = [np.array([(number[motif], *span) for motif, *span in own]) for own in spans]
        self.index_ = TuneIndex().fit(examples)
        self.pull_ = usual_pull(self.index_.tunes_, self.index_.postings_)
        self.trust_ = trust_in_motifs(self.index_.tunes_, self.marks_)
        self.rule_ = deepcopy(rule or shipped_rule())._asdict()
        self._learn_scoring()
        return self

    def _nearest(self, melody: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        examples = WholeSongs(self.index_.tunes_, self.index_.postings_, self.pull_)
        return examples.nearest(melody, _CANDIDATES)

    def _learn_scoring(self) -> None:
        """Treat each example as a new song: with its kin, less the nearest, and with strangers."""
        kinds = [set(own[:, 0].tolist()) for own in self.marks_]
        strangers, evidence, overlaps = [], [np.empty((0, len(EVIDENCE)))], [np.empty(0)]
        for row in range(0, len(kinds), -(-len(kinds) // _LESSONS)):
            melody = self.index_.tunes_[row]
            found = self._nearest(melody)
            nearest = [values[found[0] != row] for values in found]
            kin = np.array([bool(kinds[row] & kinds[other]) for other in nearest[0]], bool)
            if not kin.all():
                strangers.append(nearest[1][~kin])
            for left_out in range(min(kin.sum(), 3)):
                kept = ~kin | (np.cumsum(kin) > left_out)
                spans, own = self._candidates(melody, *(values[kept] for values in nearest))
                evidence.append(own)
                overlaps.append(best_overlap(spans, self.marks_[row]))
        table, fit = np.concatenate(evidence), np.concatenate(overlaps)
        right, exact = fit >= 0.5, fit == 1
        self.forests_ = []
        if min(exact.sum(), (~right).sum()) >= _ENOUGH:
            self.forests_ = [
                Forest.learn(EVIDENCE, table, answers, None, **_TREES) for answers in (right, exact)
            ]
        kinship = [self._kinship(similarity) for similarity in strangers]
        self.least_kinship_ = Rule(**self.rule_).least_kinship(kinship, self.strangers)

    def _candidates(
        self, melody: np.ndarray, rows: np.ndarray, similarity: np.ndarray, shifts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        rows = rows[: self.relatives][similarity[: self.relatives] > similarity[0] - 0.45]
        relatives = [shifted(self.index_.tunes_[row], shift) for row, shift in zip(rows, shifts)]
        return candidates(
            melody, relatives, [self.marks_[row] for row in rows], similarity[: len(rows)]
        )

    def _score(self, evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probability that each candidate is right, and a merit that favours exact bounds."""
        if self.forests_:
            right, exact = (expit(forest.predict(EVIDENCE, evidence)) for forest in self.forests_)
            return expit(_DOUBT[0] * logit(right) + _DOUBT[1]), exact + 0.05 * right
        odds = Rule(**self.rule_).log_odds(evidence)
        return expit(odds), odds

    def _mark(
        self, melody: np.ndarray, rows: np.ndarray, similarity: np.ndarray, shifts: np.ndarray
    ) -> list[tuple[int, int, int, float]]:
        """Start, end, motif and confidence of each occurrence."""
        spans, evidence = self._candidates(melody, rows, similarity, shifts)
        confidence, merit = self._score(evidence)
        confidence = np.minimum(confidence, self.trust_[spans[:, 0]])
        taken, found = np.zeros(len(melody), bool), []
        least = np.clip(confidence.max(initial=0), self.threshold / 2, self.threshold)
        for at in np.argsort(-merit, kind="stable"):
            motif, start, end = spans[at].tolist()
            if confidence[at] >= least and not taken[start : end + 1].any():
                taken[start : end + 1] = True
                found.append((start, end, motif, float(confidence[at])))
        return sorted(found)

    def _kinship(self, similarity: np.ndarray) -> float:
        return Rule(**self.rule_).kinship(similarity, bool(self.forests_))

    def predict(self, pieces: Iterable[Piece]) -> pd.DataFrame:
        """Occurrences that do not overlap: piece, motif, start, end, confidence.

        The confidence is the probability that an expert marks that motif on at least half of
        the same notes, given that the song is related to the examples.
        """
        check_fitted(self, "least_kinship_")
        pieces, rows = as_pieces(pieces), []
        tunes = Tunes.of(pieces)
        for row, piece in enumerate(progress(pieces, "finding motifs")):
            nearest = self._nearest(tunes[row])
            if self._kinship(nearest[1]) >= self.least_kinship_:
                found = self._mark(tunes[row], *nearest)
                rows += [(piece.id, self.motifs_[m], start, end, p) for start, end, m, p in found]
        table = pd.DataFrame(rows, columns=[*MOTIF_COLUMNS, "confidence"])
        return table.astype({"start": int, "end": int, "confidence": float})


def best_overlap(spans: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Each span's greatest intersection over union with a mark of its motif."""
    (motif, start, end), (marked, first, last) = spans.T[..., None], marks.T
    return (overlap(start, end, first, last) * (motif == marked)).max(axis=1)
