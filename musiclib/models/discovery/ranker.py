"""The default discovery method: many repeats, ranked by boosted trees, and a few chosen."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Self

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator

from musiclib.encoding.streams import Layer
from musiclib.errors import InputError
from musiclib.metrics.patterns import Occurrences, pattern_f1
from musiclib.models.composer import check_fitted
from musiclib.models.discovery.cues import CUES, Described, describe
from musiclib.models.discovery.repeats import LONGEST, Candidates, prefix_hashes
from musiclib.models.forest import Forest
from musiclib.pattern import Pattern, Points
from musiclib.piece import Piece

_SHORTLIST = 2000  # candidates that the choice looks at
_LESSONS = 8000  # candidates of a piece that training draws
_TREES = {"max_iter": 250, "max_depth": 7, "max_leaf_nodes": 40, "learning_rate": 0.06}
_TREES |= {"max_features": 0.2, "min_samples_leaf": 40, "max_bins": 63}
_VARIED = 0.3  # the share of its moves in which a further occurrence may differ
_REDUNDANT = 0.8  # the F1 of two patterns' notes above which the lesser is dropped
_OVERLAP = 0.5  # how far a lesser likeness to a chosen pattern counts against another
_BEYOND_CHANCE = 10  # bits that a piece's best repeat needs; any other needs half
_FALL = 0.5  # the list ends where the score falls to this share of the best


Lessons = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def _form(described: Described) -> np.ndarray:
    """The log of a piece's notes less its long repeats; and its share in short repeated parts."""
    chords = described[-1][0]
    sums, powers = prefix_hashes(chords.tokens(0))
    run = min(LONGEST, len(chords.onset))
    new = np.unique(sums[run:] - sums[:-run] * powers[run], return_index=True)[1]
    shares = []
    for layer, found, cues in described:
        at_once, share = (cues[:, CUES.index(name)] for name in ("back to back", "share of piece"))
        inside = np.zeros(len(layer.onset), bool)
        for at in np.flatnonzero((at_once > 0) & (share < 0.2) & (found.size > LONGEST)).tolist():
            inside[found.starts_of(at)[:, None] + np.arange(found.size[at])] = True
        shares.append(inside.mean())
    return np.array([np.log(np.diff(chords.notes.indptr)[new].sum()), 2 * max(shares)])


def _incidence(layer: Layer, found: Candidates) -> Occurrences:
    sizes = np.repeat(found.size, np.diff(found.bounds))
    low, high = layer.notes.indptr[found.starts], layer.notes.indptr[found.starts + sizes]
    ends = np.r_[0, np.cumsum(high - low)]
    notes = layer.notes.indices[np.repeat(low - ends[:-1], high - low) + np.arange(ends[-1])]
    points = sparse.csr_array((np.ones(len(notes)), notes, ends), (len(low), layer.notes.shape[1]))
    return Occurrences(
        points, high - low, np.repeat(np.arange(len(found.size)), np.diff(found.bounds))
    )


def lessons(piece: Piece, reference: Sequence[Points]) -> Lessons:
    """A sample of a piece's candidates: cues, F1 with the likest annotated pattern, and weight;
    and the piece's form.

    Good candidates are rare, so they are drawn more often and count for somewhat less.
    """
    points = list(zip(piece.array["onset"].tolist(), piece.array["pitch"].tolist()))
    columns = {point: row for row, point in reversed(list(enumerate(points)))}
    columns |= {(np.inf, row): row for row in set(range(len(points))) - set(columns.values())}
    answers, described = Occurrences.of(reference, columns), describe(piece)
    quality = [
        pattern_f1(answers, _incidence(layer, found.take(rows))).max(axis=0)
        for layer, found, _ in described
        for rows in np.array_split(np.arange(len(found.size)), len(found.size) // 10_000 + 1)
        if len(rows)
    ]
    cues, target = np.concatenate([cues for _, _, cues in described]), np.concatenate(quality)
    odds = 0.02 + target**2
    chance = np.minimum(odds * _LESSONS / odds.sum(), 1)
    drawn = np.random.default_rng(0).random(len(target)) < chance
    weight = np.sqrt(odds / chance)[drawn]
    return cues[drawn], target[drawn], weight / weight.sum(), _form(described)


@njit(cache=True, nogil=True)
def _with_variants(
    steps: np.ndarray, rhythm: np.ndarray, starts: np.ndarray, size: int, share: float
) -> np.ndarray:
    """The starts, and those of other runs that move nearly as one of the first few does."""
    misses = np.full(len(steps) - size + 1, np.inf)
    limit = max(share * (size - 1) - 0.15, -0.5)
    for model in starts[:: len(starts) // 3 + 1]:
        for start in range(len(misses)):
            total = 0.0
            for at in range(size - 1):
                here, there = steps[start + at], steps[model + at]
                total += 0.4 * (here != there) + 0.4 * (np.sign(here) != np.sign(there))
                total += 0.7 * (rhythm[start + at] != rhythm[model + at]) + 1e6 * (
                    rhythm[start + at] < 0
                )
                if total > limit:
                    break
            misses[start] = min(misses[start], total)
    misses[starts] = -1
    close = np.flatnonzero(misses <= limit)
    taken, kept = np.zeros(len(steps), np.bool_), np.zeros(len(steps), np.bool_)
    for start in close[np.argsort(misses[close], kind="mergesort")]:
        if not taken[start : start + size - 1].any():
            taken[start : start + size - 1] = kept[start] = True
    return np.flatnonzero(kept)


def choose(
    piece: Piece, described: Described, score: Callable[[np.ndarray], np.ndarray], limit: int
) -> list[Pattern]:
    """The best candidates by `score` of their cues, each with its variants, and none redundant."""
    chance = np.concatenate([cues[:, CUES.index("beyond chance")] for _, _, cues in described])
    if not limit or chance.max(initial=0) < _BEYOND_CHANCE:
        return []
    scores = np.concatenate([score(cues) for _, _, cues in described]) * (
        chance > _BEYOND_CHANCE / 2
    )
    firsts = np.cumsum([0, *(len(cues) for _, _, cues in described)])
    moves = [
        (np.diff(own.step, append=0), np.where(np.diff(own.stream, append=-1), -1, own.tokens(4)))
        for own, _, _ in described
    ]
    shortlist = np.sort(np.argsort(-scores, kind="stable")[:_SHORTLIST])
    parts = [
        _incidence(layer, found.take(shortlist[(shortlist >= low) & (shortlist < high)] - low))
        for (layer, found, _), low, high in zip(described, firsts, firsts[1:])
    ]
    listed = Occurrences.joined(parts)
    scores = scores[shortlist]
    likeness, patterns = np.zeros(len(shortlist)), list[Pattern]()
    while len(patterns) < limit:
        worth = scores * (likeness < _REDUNDANT) * (1 - _OVERLAP * likeness)
        at = int(worth.argmax())
        if worth[at] <= (_FALL * scores.max() if len(patterns) > 2 else 0):
            break
        which = np.searchsorted(firsts, shortlist[at], "right") - 1
        (layer, found, _), own = described[which], shortlist[at] - firsts[which]
        starts = _with_variants(*moves[which], found.starts_of(own), found.size[own], _VARIED)
        chosen = Candidates(
            starts, np.array([0, len(starts)]), found.size[[own]], found.level[[own]]
        )
        likeness = np.maximum(likeness, pattern_f1(_incidence(layer, chosen), listed)[0])
        likeness[at] = 1
        rows = sorted((layer.rows(start, found.size[own]) for start in starts), key=lambda r: r[0])
        patterns.append(Pattern(piece, rows, float(worth[at])))
    return patterns


def _only_within(motif: Pattern, section: Pattern) -> bool:
    """Whether a motif repeats only because a section that holds it does."""
    inside = np.isin(np.concatenate(motif.rows), np.concatenate(section.rows))
    return len(motif.rows) <= len(section.rows) and bool(inside.mean() > 0.9)


class PatternRanker(BaseEstimator):
    """Learns from annotated pieces which repeats an analyst would mark.

    Analyses come at two scales. In a short or sectional piece they mark themes and whole
    sections; in a long movement, the short motifs that it is built from. Each scale has a model,
    which predicts a repeat's F1 with the likest pattern of an analysis. A logistic regression on
    the piece's amount of unrepeated material, and on its share in short repeated parts, says how
    much of the list each scale gets.
    """

    def fit(self, sections: Sequence[Lessons], motifs: Sequence[Lessons]) -> Self:
        """Learn from the `lessons` of pieces analysed at each scale."""
        from sklearn.linear_model import LogisticRegression

        self.forests_ = {}
        for scale, drawn in (("sections", sections), ("motifs", motifs)):
            cues, target, weight = (np.concatenate(part) for part in list(zip(*drawn))[:3])
            self.forests_[scale] = Forest.learn(cues, target, weight / weight.mean(), **_TREES)
        forms = [lesson[3] for lesson in [*sections, *motifs]]
        gate = LogisticRegression(C=10, class_weight="balanced")
        gate.fit(forms, [False] * len(sections) + [True] * len(motifs))
        self.gate_ = np.r_[gate.coef_[0], gate.intercept_]
        return self

    def _score(self, scale: str, cues: np.ndarray, events: int = 0) -> np.ndarray:
        """Nothing for a candidate of fewer `events`."""
        scores, rows = np.zeros(len(cues)), cues[:, CUES.index("events")] >= events
        expected = self.forests_[scale].predict(cues[rows]).clip(1e-6)
        scores[rows] = expected * cues[rows, CUES.index("salience")] ** 0.2
        return scores

    def discover(self, piece: Piece, max_patterns: int, scale: str | None = None) -> list[Pattern]:
        """A piece's patterns, best first. Without a `scale`, the two scales share the list."""
        check_fitted(self, "forests_")
        if scale not in (None, *self.forests_):
            raise InputError(f"scale must be 'sections' or 'motifs', not {scale!r}")
        described = describe(piece)
        share = scale == "motifs" if scale else expit(np.r_[_form(described), 1] @ self.gate_)
        motifs = round(max_patterns * float(share))
        if not scale and max_patterns > 1:
            motifs = min(motifs, max_patterns - 1)  # room for the main section
        sections = max_patterns - motifs
        first = choose(piece, described, partial(self._score, "motifs"), motifs)
        shortest = LONGEST + 1 if motifs and sections == 1 else 0
        second = choose(
            piece, described, partial(self._score, "sections", events=shortest), sections
        )
        if first and second:
            points: dict[tuple[float, float], int] = {}
            likeness = pattern_f1(Occurrences.of(first, points), Occurrences.of(second, points))
            second = [p for p, alike in zip(second, likeness.max(axis=0)) if alike < _REDUNDANT]
            first = [p for p in first if not any(_only_within(p, section) for section in second)]
        return sorted(first + second, key=lambda pattern: -pattern.score)
