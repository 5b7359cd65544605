"""From many scored candidates to a short list of patterns that do not repeat one another."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.encoding.streams import Layer
from musiclib.metrics.patterns import Occurrences, pattern_f1
from musiclib.models.discovery.cues import Repeats
from musiclib.models.discovery.repeats import LONGEST, Candidates
from musiclib.models.discovery.variants import Variants

REDUNDANT = 0.8  # the F1 of two patterns' notes above which the lesser is dropped
_FALL = 0.5  # the list ends where the score falls to this share of the best
_LOOKED_AT = 1000  # the best candidates, among which the choice is made
_OVERLAP = 0.5  # how far a lesser likeness to a chosen pattern counts against another
_BEYOND_CHANCE = 10  # bits that a piece's best repeat needs; any other needs half
_VERSION = 0.5  # the share of its notes in another, from which a pattern is a version of it
_AGREED = 0.3  # the share of a pattern's versions that an occurrence needs, to join it
_NEAR_SIZE = 1.5  # and how many times more or fewer notes than the pattern's it may have


class Chosen(NamedTuple):
    """A pattern: each occurrence's rows and voice (or `TOP_LINE` or `ALL_VOICES`), and a score."""

    rows: list[np.ndarray]
    voices: list[int]
    score: float

    @property
    def size(self) -> int:
        """The notes of a usual occurrence."""
        return sorted(map(len, self.rows))[len(self.rows) // 2]


def incidence(layer: Layer, found: Candidates) -> Occurrences:
    """The notes of each occurrence of some candidates."""
    sizes = np.repeat(found.size, found.bounds[1:] - found.bounds[:-1])
    low, high = layer.bounds[found.starts], layer.bounds[found.starts + sizes]
    ends = np.concatenate(([0], (high - low).cumsum()))
    notes = layer.notes[np.repeat(low - ends[:-1], high - low) + np.arange(ends[-1])]
    return Occurrences(notes, ends, high - low, found.bounds)


def as_occurrences(patterns: list[Chosen]) -> Occurrences:
    """The notes of each occurrence of some patterns."""
    every = [rows for pattern in patterns for rows in pattern.rows]
    sizes, counts = np.array([*map(len, every)]), [len(pattern.rows) for pattern in patterns]
    ends = np.concatenate(([0], sizes.cumsum()))
    return Occurrences(np.concatenate(every), ends, sizes, np.array([0, *counts]).cumsum())


def _shares(listed: Occurrences, holds: np.ndarray) -> np.ndarray:
    """The share of each pattern's notes that are marked."""
    ends = listed.ends[listed.bounds]
    return np.add.reduceat(holds[listed.points], ends[:-1], dtype=int) / (ends[1:] - ends[:-1])


@kernel
def _agreed(listed: Occurrences, votes: np.ndarray, holds: np.ndarray, size: int) -> list:
    """The occurrences that a pattern's versions agree on and it lacks. `holds` takes them in."""
    support, found = np.zeros(len(holds)), [(0.0, 0)][:0]
    for at in np.flatnonzero(votes):
        for entry in range(listed.ends[listed.bounds[at]], listed.ends[listed.bounds[at + 1]]):
            support[listed.points[entry]] += votes[at]
    for at in np.flatnonzero(votes):
        for own in range(listed.bounds[at], listed.bounds[at + 1]):
            if size / _NEAR_SIZE < listed.sizes[own] < size * _NEAR_SIZE:
                share = 0.0
                for entry in range(listed.ends[own], listed.ends[own + 1]):
                    share += support[listed.points[entry]] / max(listed.sizes[own], size)
                if share > _AGREED:
                    found.append((-share, own))
    joined = [0][:0]
    for at in np.argsort(np.array([share for share, _ in found]), kind="mergesort"):
        own, held = found[at][1], 0
        for entry in range(listed.ends[own], listed.ends[own + 1]):
            held += holds[listed.points[entry]]
        if held <= (listed.sizes[own] > 3):
            holds[listed.points[listed.ends[own] : listed.ends[own + 1]]] = True
            joined.append(own)
    return joined


class Shortlist:
    """The best candidates of a piece, from which patterns are taken one at a time."""

    def __init__(self, described: list[Repeats], score: Callable[[np.ndarray], np.ndarray]) -> None:
        self.places: list[tuple[Repeats, int]] = []
        chance = np.concatenate([repeats.cue("beyond chance") for repeats in described])
        if chance.max(initial=0) < _BEYOND_CHANCE:
            return
        cues = np.concatenate([repeats.cues for repeats in described])
        likely = np.flatnonzero(chance > _BEYOND_CHANCE / 2)
        scores = score(cues[likely])
        kept = np.sort(np.argsort(-scores, kind="stable")[:_LOOKED_AT])
        self.scores, best, parts, voices = scores[kept], likely[kept], [], []
        for repeats in described:
            rows, best = best[best < len(repeats.cues)], best[best >= len(repeats.cues)]
            best -= len(repeats.cues)
            found = repeats.found.take(rows)
            self.places += [(repeats, row) for row in rows.tolist()]
            parts.append(incidence(repeats.layer, found))
            voices.append(repeats.layer.voice[found.starts])
        self.listed, self.voices = Occurrences.joined(parts), np.concatenate(voices)
        self.notes = int(max(repeats.layer.notes.max() for repeats in described)) + 1

    def _traced(self, at: int, accept: Callable[[Variants], np.ndarray], score: float) -> Chosen:
        variants = Variants(*self.places[at])
        layer, starts = variants.repeats.layer, variants.starts[accept(variants)]
        rows = [layer.rows(start, variants.size) for start in starts.tolist()]
        return Chosen(rows, layer.voice[starts].tolist(), score)

    def _merge(self, pattern: Chosen, likeness: np.ndarray, holds: np.ndarray) -> None:
        """Give a pattern the further occurrences that its versions have."""
        votes = likeness * (likeness > _AGREED) * self.scores
        points, ends = self.listed.points, self.listed.ends
        for own in _agreed(self.listed, votes / max(votes.sum(), 1e-9), holds, pattern.size):
            pattern.rows.append(np.sort(points[ends[own] : ends[own + 1]]))
            pattern.voices.append(int(self.voices[own]))

    def choose(
        self,
        limit: int,
        accept: Callable[[Variants], np.ndarray] = Variants.plain,
        *,
        merge_versions: bool = True,
        longest: int = LONGEST,
    ) -> list[Chosen]:
        """The best candidates, each with the variants that `accept` takes.

        Of a motif's versions, the best stands for all. A pattern of more than `longest` events
        is a section, and may hold others.
        """
        patterns: list[Chosen] = []
        motifs: list[tuple[Chosen, np.ndarray]] = []  # each with a mark at its notes
        is_long = np.array([r.found.size[row] > longest for r, row in self.places], bool)
        likeness = np.zeros(len(self.places))
        while self.places and len(patterns) < limit:
            worth = self.scores * (likeness < REDUNDANT) * (1 - _OVERLAP * likeness)
            at = int(worth.argmax())
            if worth[at] <= (_FALL * self.scores.max() if len(patterns) > 2 else 0):
                break
            pattern, likeness[at] = self._traced(at, accept, float(worth[at])), 1
            own = as_occurrences([pattern])
            alike = pattern_f1(own, self.listed)[0]
            if merge_versions and not is_long[at]:
                holds = np.zeros(self.notes, bool)
                holds[own.points] = True
                self._merge(pattern, alike, holds)
                if any(_is_version(pattern, holds, *motif) for motif in motifs):
                    likeness[alike >= REDUNDANT] = 1
                    continue
                motifs.append((pattern, holds))
                shares = _shares(self.listed, holds) * ~is_long
                alike = np.maximum(alike, np.where(shares < _VERSION, shares, 1))
            likeness = np.maximum(likeness, alike)
            patterns.append(pattern)
        return patterns


def _is_version(later: Chosen, later_holds: np.ndarray, motif: Chosen, holds: np.ndarray) -> bool:
    """Whether a pattern lies mostly in a motif, or is as long and has nearly all of it."""
    shared, is_near = (holds & later_holds).sum(), later.size < motif.size * _NEAR_SIZE
    return shared >= _VERSION * later_holds.sum() or (is_near and shared >= REDUNDANT * holds.sum())
