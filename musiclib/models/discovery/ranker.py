"""The default discovery method: many repeats, ranked by trees and a network, and a few chosen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from types import MappingProxyType
from typing import Self

import numpy as np

from musiclib.metrics.patterns import Occurrences, compare, pattern_f1, three_layer
from musiclib.models.discovery.credit import within_form
from musiclib.models.discovery.cues import CUES, Repeats, describe
from musiclib.models.discovery.network import Network, first_as_good, learn_network, predict_network
from musiclib.models.discovery.repeats import LONGEST, Candidates, prefix_hashes, window_hashes
from musiclib.models.discovery.scorer import Examples, best_cues, learn_trees
from musiclib.models.discovery.shortlist import (
    REDUNDANT,
    Chosen,
    Shortlist,
    as_occurrences,
    incidence,
)
from musiclib.models.discovery.variants import EVIDENCE, Variants
from musiclib.models.learning.boosted_trees import Forest
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.music.errors import InputError
from musiclib.music.pattern import Pattern, Points
from musiclib.music.piece import Piece

MOST_PATTERNS = 18
_CANDIDATES, _RUNS = 5000, 3000  # the candidates, and the possible variants, that a piece teaches
_TREES, _TRIAL_TREES = 200, 80
_LENGTHS = (12, 15, 18)  # of the list of motifs
_VARIANT_CUES = 40
_FAMILIAR = 0.4  # the best motif of a sonata is expected to score 0.6, and of random notes 0.3
_JUDGED_TWICE = 3000  # the network's best candidates; the trees are slower, and see only these
_TAKEN = 0.25  # an occurrence adds to a pattern's F1 if its own is over half of that, usually 0.5
_THEME = 40  # events up to which a section is a theme, whose versions are merged
_FIGURE = 8  # moves in a figure, for measuring a piece's material


@dataclass
class Lessons:
    """What one annotated piece teaches."""

    candidates: Examples
    leads: Examples  # candidates again, with their `_promise` in place of F1
    variants: Examples
    form: np.ndarray
    described: list[Repeats]
    answers: Occurrences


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


def _f_score(precision: np.ndarray, recall: np.ndarray, beta: float) -> np.ndarray:
    return (1 + beta**2) * precision * recall / np.maximum(beta**2 * precision + recall, 1e-300)


def _promise(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """How good a start each candidate (a column) is for some annotated pattern (a row).

    Its variants will add the occurrences that it lacks, so this is F0.5, which favours precision:
    half as it stands, and half as a share of the best that any candidate has for that pattern.
    """
    plain = _f_score(precision, recall, 0.5)
    return (plain + plain / plain.max(axis=1, keepdims=True).clip(1e-6)).max(axis=0) / 2


def lessons(piece: Piece, reference: Sequence[Points]) -> Lessons:
    """Samples of a piece's candidates and variants, held against its annotated patterns.

    >>> from musiclib.datasets.synthetic import planted
    >>> _, f1, _ = lessons(*planted(100, 8, 3)).candidates
    >>> float(f1.max())
    1.0
    """
    points = list(zip(piece.array["onset"].tolist(), piece.array["pitch"].tolist()))
    columns = {point: row for row, point in reversed(list(enumerate(points)))}
    columns |= {(np.inf, row): row for row in set(range(len(points))) - set(columns.values())}
    answers, described = Occurrences.of(reference, columns), describe(piece)
    parts = [
        compare(answers, incidence(repeats.layer, repeats.found.take(rows)), 0.5)[:2]
        for repeats in described
        for rows in np.array_split(np.arange(len(repeats.cues)), len(repeats.cues) // 10_000 + 1)
        if len(rows) and reference
    ]
    if not any(part.any() for part in parts):
        raise InputError(f"no repeat in {piece.id!r} shares a note with its annotated patterns")
    precision, recall = np.concatenate(parts, axis=2)
    f1, cues = (
        _f_score(precision, recall, 1),
        np.concatenate([repeats.cues for repeats in described]),
    )
    best = f1.max(axis=0)
    candidates = _sample(cues, best, 0.02 + best**2, _CANDIDATES)  # good ones are rare
    variants = _variant_lessons(described, answers, f1)
    promise = _promise(precision, recall)
    leads = _sample(cues, promise, np.sqrt(0.02 + promise**2), 2 * _CANDIDATES)
    return Lessons(candidates, leads, variants, _form(described), described, answers)


def _only_within(motif: Chosen, section: Chosen) -> bool:
    """Whether a motif repeats only because a section that holds it does."""
    if len(motif.rows) > len(section.rows):
        return False
    notes, held = np.concatenate(motif.rows).tolist(), set(np.concatenate(section.rows).tolist())
    return sum(note in held for note in notes) > 0.9 * len(notes)


def _expected(forest: Forest, network: Network | None, cues: np.ndarray) -> np.ndarray:
    """Each candidate's F1 with the likest pattern of an analysis.

    The fixed rule has a say for sections, which have few examples, and in music where nothing
    is like the motifs that were learned.
    """
    salience = cues[:, CUES.index("salience")] ** 0.2
    if not network:
        return forest.predict(CUES, cues).clip(1e-6) * salience
    expected = predict_network(network, CUES, cues) / 2
    best = np.argsort(-expected, kind="stable")[:_JUDGED_TWICE]
    expected[best] += forest.predict(CUES, cues[best]) / 2
    return expected.clip(1e-6) * (salience if expected.max(initial=0) < _FAMILIAR else 1)


def _motif_trees(pieces: Sequence[Lessons], network: Network, trees: int) -> Forest:
    """Trees on the cues that a network has kept."""
    columns = [*map(CUES.index, network["features"])]
    return learn_trees(CUES, [piece.candidates for piece in pieces], columns, trees)


class PatternRanker(Estimator):
    """Learns from annotated pieces which repeats an analyst would mark.

    Analyses come at two scales. In a short or sectional piece they mark themes and whole
    sections; in a long movement, the short motifs that it is built from. Each scale has a model,
    which predicts a repeat's F1 with the likest pattern of an analysis. A logistic regression on
    the piece's amount of material, and on its share in short repeated parts, chooses the scale.
    A third model says which runs are a pattern's occurrences.

    Parameters
    ----------
    merge_versions : make one pattern of a motif's versions, keep to one scale, look within the
        written form, and credit a unison to each voice. Rankers of format version 1 do not.

    Examples
    --------
    The shipped ranker is one; `fit` makes your own from the `lessons` of annotated pieces.

    >>> import musiclib as ml
    >>> from musiclib.datasets.synthetic import planted
    >>> from musiclib.models.discovery.methods import WEIGHTS
    >>> len(ml.load(WEIGHTS).discover(planted(100, 16, 3)[0])[0].rows)
    3
    """

    networks_: Mapping[str, Network] = MappingProxyType({})  # format version 1 has none

    def __init__(self, merge_versions: bool = True) -> None:
        self.merge_versions = merge_versions

    def fit(self, sections: Sequence[Lessons], motifs: Sequence[Lessons]) -> Self:
        """Learn from the `lessons` of pieces analysed at each scale.

        The cues for motifs and for occurrences, the networks' dropout, and the length of the list
        of motifs (`most_motifs_`) are chosen by leaving some of these pieces out in turn.
        """
        from sklearn.linear_model import LogisticRegression

        if not (sections and motifs):
            raise InputError("a ranker needs the lessons of at least one piece at each scale")
        runs = [piece.variants for piece in [*sections, *motifs]]
        self.variants_ = learn_trees(EVIDENCE, runs, best_cues(runs, _VARIANT_CUES), _TREES)
        self.networks_ = {
            "motifs": learn_network(CUES, [piece.leads for piece in motifs]),
            "variants": learn_network(EVIDENCE, [piece.variants for piece in motifs]),
        }
        self.most_motifs_ = self._best_length(motifs)
        examples = [piece.candidates for piece in sections]
        self.forests_ = {
            "sections": learn_trees(CUES, examples, [*range(len(CUES))], _TREES),
            "motifs": _motif_trees(motifs, self.networks_["motifs"], _TREES),
        }
        forms = [piece.form for piece in [*sections, *motifs]]
        gate = LogisticRegression(C=10)
        gate.fit(forms, [False] * len(sections) + [True] * len(motifs))
        self.gate_ = np.r_[gate.coef_[0], gate.intercept_]
        return self

    def _best_length(self, motifs: Sequence[Lessons]) -> int:
        """The shortest list that does as well as any when each half is tried on the other."""
        if len(motifs) < 2:
            return _LENGTHS[-1]
        scores = []
        for learned, tried in (motifs[::2], motifs[1::2]), (motifs[1::2], motifs[::2]):
            network = learn_network(
                CUES, [piece.leads for piece in learned], like=self.networks_["motifs"]
            )
            score = partial(_expected, _motif_trees(learned, network, _TRIAL_TREES), network)
            for piece in tried:
                shortlist = Shortlist(piece.described, score)
                if found := shortlist.choose(_LENGTHS[-1], partial(self._accept, "motifs")):
                    lists = (as_occurrences(found[:length]) for length in _LENGTHS)
                    scores.append([three_layer(piece.answers, own)[0] for own in lists])
        return _LENGTHS[first_as_good(np.transpose(scores)) if scores else -1]

    def _accept(self, scale: str, variants: Variants) -> np.ndarray:
        if len(variants.starts) == 2:
            return np.ones(2, bool)
        evidence = variants.evidence()
        expected = self.variants_.predict(EVIDENCE, evidence)
        if scale == "motifs" and self.networks_:
            expected = (
                expected + predict_network(self.networks_["variants"], EVIDENCE, evidence)
            ) / 2
        is_taken = expected >= min(_TAKEN, np.sort(expected)[-2])
        return is_taken | variants.exact() if self.merge_versions else is_taken

    def _choose(
        self, described: list[Repeats], scale: str, limit: int, events: int = 0
    ) -> list[Chosen]:
        """Up to `limit` patterns of one scale, of at least so many `events`."""

        def score(cues: np.ndarray) -> np.ndarray:
            scores, sizes = np.zeros(len(cues)), cues[:, CUES.index("events")]
            rows = sizes >= events
            if self.merge_versions and described[0].layer.stream[-1] > 1:
                # In three parts or more, a motif is one voice's, and others may have it too.
                rows &= (sizes > LONGEST) | (cues[:, CUES.index("layer")] == 0)
            scores[rows] = _expected(self.forests_[scale], self.networks_.get(scale), cues[rows])
            return scores

        if not limit:
            return []
        shortlist = Shortlist(described, score)
        longest = LONGEST if scale == "motifs" else _THEME
        return shortlist.choose(
            limit, partial(self._accept, scale), merge_versions=self.merge_versions, longest=longest
        )

    def search(self, piece: Piece, limit: int | None, scale: str | None = None) -> list[Chosen]:
        """The patterns of a piece as it stands, before `within_form` places them."""
        described = describe(piece)
        if scale:
            usual = self.most_motifs_ if scale == "motifs" else MOST_PATTERNS
            return self._choose(described, scale, limit or usual)
        odds = np.append(_form(described), 1) @ self.gate_
        share = odds > 0 if self.merge_versions else (1 + np.tanh(odds / 2)) / 2
        limit = limit or (min(self.most_motifs_ + 1, MOST_PATTERNS) if share else MOST_PATTERNS)
        count = min(round(limit * float(share)), max(limit - 1, 1))  # room for the main section
        motifs = self._choose(described, "motifs", count)
        shortest = LONGEST + 1 if count and limit - count == 1 else 0
        sections = self._choose(described, "sections", limit - count, shortest)
        if motifs and sections:
            echoes = sum(_only_within(motif, sections[0]) for motif in motifs)
            if self.merge_versions and 2 * echoes < len(motifs):
                return motifs  # the section is listed only if it is why most of them repeat
            likeness = pattern_f1(as_occurrences(motifs), as_occurrences(sections)).max(axis=1)
            motifs = [
                motif
                for motif, alike in zip(motifs, likeness)
                if alike < REDUNDANT and not any(_only_within(motif, whole) for whole in sections)
            ]
        return sorted(motifs + sections, key=lambda pattern: -pattern.score)

    def discover(
        self,
        piece: Piece,
        max_patterns: int | None = None,
        scale: str | None = None,
        *,
        as_played: bool = False,
    ) -> list[Pattern]:
        """A piece's patterns, best first. Without a `scale`, the piece's form decides it."""
        check_fitted(self, "forests_")
        if scale not in (None, *self.forests_):
            raise InputError(f"scale must be 'sections' or 'motifs', not {scale!r}")
        search = partial(self.search, limit=max_patterns, scale=scale)
        if self.merge_versions:
            return within_form(piece, search, as_played=as_played)
        return [Pattern(piece, sorted(p.rows, key=lambda r: r[0]), p.score) for p in search(piece)]
