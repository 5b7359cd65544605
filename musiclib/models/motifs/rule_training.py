"""Fitting the motif finder's `Rule` to marked songs whose tune families are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from musiclib.models.motifs.finder import MotifFinder, best_overlap
from musiclib.models.motifs.rule import Rule, distant_similarity, near_similarity
from musiclib.models.motifs.transfer import EVIDENCE
from musiclib.models.relatives.alignment import Tunes
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.music.motifs import spans_by_piece

# Do the relatives carry the motif here, do they have it at all, does it sound as theirs does,
# and is it as far through the song?
CUES = ("vote: half overlap", "relatives with the motif", "best: fit", "best: place apart")
_MANY = 3  # marked songs a family, from which the finder mostly trains trees of its own


class Lesson(NamedTuple):
    """One song, as a finder with some examples sees it."""

    is_related: bool
    per_family: float  # examples
    similarity: np.ndarray
    cues: np.ndarray  # a row a candidate, if the song is related
    right: np.ndarray

    @property
    def has_many(self) -> bool:
        """Whether the finder would have trees of its own."""
        return self.per_family >= _MANY


class _Onlooker(MotifFinder):
    """A finder that only gathers evidence."""

    def _learn_scoring(self) -> None:
        pass

    def lessons(self, songs: Corpus, related: np.ndarray, per_family: float) -> list[Lesson]:
        number = {motif: at for at, motif in enumerate(self.motifs_)}
        tunes, found = Tunes.of(list(songs)), []
        for row, spans in enumerate(spans_by_piece(list(songs), songs.motifs)):
            nearest = self._nearest(tunes[row])
            cues, right = np.empty((0, len(CUES))), np.empty(0, bool)
            if spans and related[row]:
                marks = np.array([(number.get(motif, -1), *span) for motif, *span in spans])
                proposed, evidence = self._candidates(tunes[row], *nearest)
                cues = evidence[:, [EVIDENCE.index(name) for name in CUES]]
                right = best_overlap(proposed, marks) >= 0.5
            found.append(Lesson(bool(related[row]), per_family, nearest[1], cues, right))
        return found


def few_marked(
    songs: Corpus,
    count: int,
    groups: np.ndarray,
    families: np.ndarray | None = None,
    *,
    random_state: int = 0,
) -> tuple[Corpus, Corpus]:
    """So many marked songs of each family, and the songs that share no group with them."""
    marked = np.flatnonzero(songs.table.id.isin(songs.motifs.piece))
    shuffled = pd.Series(np.random.default_rng(random_state).permutation(marked))
    rows = shuffled.groupby(songs.labels[shuffled]).head(count).to_numpy()
    if families is not None:
        rows = rows[np.isin(songs.labels[rows], families)]
    return songs[rows], songs[~np.isin(groups, groups[rows])]


def lessons(examples: Corpus, others: Corpus) -> list[Lesson]:
    """What the other songs teach. Their labels say which are related to an example."""
    per_family = len(examples) / len(set(examples.labels))
    related = np.isin(others.labels, examples.labels)
    return _Onlooker().fit(examples, examples.motifs).lessons(others, related, per_family)


def _discount(taught: Sequence[Lesson]) -> float:
    """The weight of distant against near similarity, in telling relatives from strangers."""
    rows = [
        (near_similarity(each.similarity, each.has_many), distant_similarity(each.similarity))
        for each in taught
    ]
    related = [each.is_related for each in taught]
    near, distant = LogisticRegression(C=100, tol=1e-8).fit(rows, related).coef_[0]
    return round(float(np.clip(-distant / near, 0, 1)), 2)


def fit_rule(taught: Sequence[Lesson]) -> Rule:
    """The rule that some lessons give. Those with few examples count most, as it serves them."""
    measured = [each for each in taught if distant_similarity(each.similarity) is not None]
    cues, right = np.vstack([e.cues for e in taught]), np.hstack([e.right for e in taught])
    if len({each.is_related for each in measured}) < 2 or len(set(right)) < 2:
        raise InputError("the rule needs few and many examples, with relatives and strangers")
    worth = np.hstack([np.full(len(each.right), 1 / each.per_family) for each in taught])
    scoring = LogisticRegression(tol=1e-8, max_iter=1000).fit(cues, right, worth)
    distant = [distant_similarity(each.similarity) for each in measured if not each.is_related]
    rule = Rule(
        weights=dict(zip(CUES, scoring.coef_[0].round(2).tolist())),
        base=round(float(scoring.intercept_[0]), 2),
        distant=np.quantile(np.array(distant), [0.01, 0.5, 0.99]).round(3).tolist(),
        discount=_discount(measured),
        strangers=[],
        certain=1,
    )
    kinship = np.array([rule.kinship(each.similarity, each.has_many) for each in taught])
    related = np.array([each.is_related for each in taught])
    return rule._replace(
        strangers=np.quantile(kinship[~related], np.linspace(0, 1, 21)).round(3).tolist(),
        certain=round(float(np.quantile(kinship[related], 0.75)), 3),
    )
