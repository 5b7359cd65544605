"""The default discovery method: many repeats, ranked by boosted trees, and a few chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import expit

from musiclib.metrics.patterns import Occurrences, compare, pattern_f1
from musiclib.models.discovery.cues import CUES, Repeats, describe
from musiclib.models.discovery.repeats import LONGEST, Candidates, prefix_hashes, window_hashes
from musiclib.models.discovery.shortlist import REDUNDANT, choose, incidence
from musiclib.models.discovery.variants import EVIDENCE, Variants
from musiclib.models.learning.boosted_trees import Forest
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.music.errors import InputError
from musiclib.music.pattern import Pattern, Points
from musiclib.music.piece import Piece

_CANDIDATES, _RUNS = 5000, 3000  # the candidates, and the possible variants, that a piece teaches
_TREES = {"max_depth": 7, "max_leaf_nodes": 40, "max_features": 0.2, "min_samples_leaf": 40}
_TREES |= {"max_bins": 63}
_TAKEN = 0.25  # an occurrence adds to a pattern's F1 if its own is over half of that, usually 0.5
_FIGURE = 8  # moves in a figure, for measuring a piece's material

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]  # evidence, F1 with the analysis, and weight


@dataclass
class Lessons:
    """What one annotated piece teaches."""

    candidates: Examples
    variants: Examples
    form: np.ndarray


def _form(described: list[Repeats]) -> np.ndarray:
    """A piece's material, as the log of the distinct figures in its chords and in its top lines;
    and its share in short repeated parts."""
    material, shares = [], []
    for repeats in described[-1], described[0]:
        tokens = repeats.layer.tokens(1)
        figures = window_hashes(prefix_hashes(tokens), min(_FIGURE, len(tokens)))
        material.append(np.log2(len(np.unique(figures))))
    for repeats in described:
        found, inside = repeats.found, np.zeros(len(repeats.layer.onset), bool)
        parts = (repeats.cue("back to back") > 0) & (repeats.cue("share of piece") < 0.2)
        for at in np.flatnonzero(parts & (found.size > LONGEST)).tolist():
            inside[found.starts_of(at)[:, None] + np.arange(found.size[at])] = True
        shares.append(inside.mean())
    return np.array([*material, max(shares)])


def _sample(evidence: np.ndarray, f1: np.ndarray, odds: np.ndarray, count: int) -> Examples:
    """About `count` examples, drawn by their odds; the likelier count for somewhat less."""
    chance = np.minimum(odds * count / odds.sum(), 1)
    drawn = np.random.default_rng(0).random(len(f1)) < chance
    weight = np.sqrt(odds / chance)[drawn]
    return evidence[drawn], f1[drawn], weight / weight.sum()


def _variant_lessons(described: list[Repeats], answers: Occurrences, f1: np.ndarray) -> Examples:
    """The possible variants of a few good candidates for each annotated pattern."""
    places = [(repeats, at) for repeats in described for at in range(len(repeats.cues))]
    rng, likest, parts = np.random.default_rng(0), f1.argmax(axis=0), []
    for pattern, fit in enumerate(f1):
        good = np.flatnonzero((likest == pattern) & (fit >= min(fit.max(), 0.3)) & (fit > 0))
        for at in good[np.argsort(rng.exponential(fit[good] ** -4))[:12]]:
            runs = Variants(*places[at])
            each = incidence(runs.repeats.layer, Candidates.one(runs.starts, runs.size))
            best = compare(answers, each.apart(), 0.5)[2, pattern]
            parts.append((runs.evidence(), best, np.full(len(best), len(best) ** -0.5)))
    evidence, best, odds = (np.concatenate(part) for part in zip(*parts))
    return _sample(evidence, best, odds, _RUNS)


def lessons(piece: Piece, reference: Sequence[Points]) -> Lessons:
    """Samples of a piece's candidates and variants, held against its annotated patterns."""
    points = list(zip(piece.array["onset"].tolist(), piece.array["pitch"].tolist()))
    columns = {point: row for row, point in reversed(list(enumerate(points)))}
    columns |= {(np.inf, row): row for row in set(range(len(points))) - set(columns.values())}
    answers, described = Occurrences.of(reference, columns), describe(piece)
    parts = [
        pattern_f1(answers, incidence(repeats.layer, repeats.found.take(rows)))
        for repeats in described
        for rows in np.array_split(np.arange(len(repeats.cues)), len(repeats.cues) // 10_000 + 1)
        if len(rows) and reference
    ]
    if not any(part.any() for part in parts):
        raise InputError(f"no repeat in {piece.id!r} shares a note with its annotated patterns")
    f1, cues = np.hstack(parts), np.concatenate([repeats.cues for repeats in described])
    best = f1.max(axis=0)
    candidates = _sample(cues, best, 0.02 + best**2, _CANDIDATES)  # good ones are rare
    return Lessons(candidates, _variant_lessons(described, answers, f1), _form(described))


def _learn(features: Sequence[str], examples: list[Examples], trees: int, rate: float) -> Forest:
    evidence, f1, weight = (np.concatenate(part) for part in zip(*examples))
    return Forest.learn(
        features, evidence, f1, weight / weight.mean(), max_iter=trees, learning_rate=rate, **_TREES
    )


def _only_within(motif: Pattern, section: Pattern) -> bool:
    """Whether a motif repeats only because a section that holds it does."""
    inside = np.isin(np.concatenate(motif.rows), np.concatenate(section.rows))
    return len(motif.rows) <= len(section.rows) and bool(inside.mean() > 0.9)


class PatternRanker(Estimator):
    """Learns from annotated pieces which repeats an analyst would mark.

    Analyses come at two scales. In a short or sectional piece they mark themes and whole
    sections; in a long movement, the short motifs that it is built from. Each scale has a model,
    which predicts a repeat's F1 with the likest pattern of an analysis. A logistic regression on
    the piece's amount of material, and on its share in short repeated parts, says how much of the
    list each scale gets. A third model says which runs are a chosen pattern's occurrences.
    """

    def fit(self, sections: Sequence[Lessons], motifs: Sequence[Lessons]) -> Self:
        """Learn from the `lessons` of pieces analysed at each scale."""
        from sklearn.linear_model import LogisticRegression

        self.forests_ = {
            scale: _learn(CUES, [piece.candidates for piece in pieces], 250, 0.06)
            for scale, pieces in (("sections", sections), ("motifs", motifs))
        }
        self.variants_ = _learn(
            EVIDENCE, [piece.variants for piece in [*sections, *motifs]], 150, 0.08
        )
        forms = [piece.form for piece in [*sections, *motifs]]
        gate = LogisticRegression(C=10, class_weight="balanced")
        gate.fit(forms, [False] * len(sections) + [True] * len(motifs))
        self.gate_ = np.r_[gate.coef_[0], gate.intercept_]
        return self

    def _accept(self, variants: Variants) -> np.ndarray:
        expected = self.variants_.predict(EVIDENCE, variants.evidence())
        return expected >= min(_TAKEN, np.sort(expected)[-2])

    def _score(self, scale: str, cues: np.ndarray, events: int = 0) -> np.ndarray:
        """Nothing for a candidate of fewer `events`."""
        scores, rows = np.zeros(len(cues)), cues[:, CUES.index("events")] >= events
        expected = self.forests_[scale].predict(CUES, cues[rows]).clip(1e-6)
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
        first = choose(piece, described, partial(self._score, "motifs"), motifs, self._accept)
        shortest = LONGEST + 1 if motifs and sections == 1 else 0
        second = choose(
            piece,
            described,
            partial(self._score, "sections", events=shortest),
            sections,
            self._accept,
        )
        if first and second:
            points: dict[tuple[float, float], int] = {}
            likeness = pattern_f1(Occurrences.of(first, points), Occurrences.of(second, points))
            first = [
                motif
                for motif, alike in zip(first, likeness.max(axis=1))
                if alike < REDUNDANT and not any(_only_within(motif, whole) for whole in second)
            ]
        return sorted(first + second, key=lambda pattern: -pattern.score)
