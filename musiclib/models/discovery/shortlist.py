"""From many scored candidates to a short list of patterns that do not repeat one another."""

from collections.abc import Callable

import numpy as np

from musiclib.encoding.streams import Layer
from musiclib.metrics.patterns import Occurrences, pattern_f1
from musiclib.models.discovery.cues import Repeats
from musiclib.models.discovery.repeats import Candidates
from musiclib.models.discovery.variants import Variants
from musiclib.music.pattern import Pattern
from musiclib.music.piece import Piece

REDUNDANT = 0.8  # the F1 of two patterns' notes above which the lesser is dropped
_LOOKED_AT = 1000  # the best candidates, among which the choice is made
_OVERLAP = 0.5  # how far a lesser likeness to a chosen pattern counts against another
_BEYOND_CHANCE = 10  # bits that a piece's best repeat needs; any other needs half
_FALL = 0.5  # the list ends where the score falls to this share of the best


def incidence(layer: Layer, found: Candidates) -> Occurrences:
    """The notes of each occurrence of some candidates."""
    sizes = np.repeat(found.size, found.bounds[1:] - found.bounds[:-1])
    low, high = layer.bounds[found.starts], layer.bounds[found.starts + sizes]
    ends = np.concatenate(([0], (high - low).cumsum()))
    notes = layer.notes[np.repeat(low - ends[:-1], high - low) + np.arange(ends[-1])]
    return Occurrences(notes, ends, high - low, found.bounds)


def choose(
    piece: Piece,
    described: list[Repeats],
    score: Callable[[np.ndarray], np.ndarray],
    limit: int,
    accept: Callable[[Variants], np.ndarray] = Variants.plain,
) -> list[Pattern]:
    """The best candidates by `score` of their cues, each with the variants that `accept` takes."""
    chance = np.concatenate([repeats.cue("beyond chance") for repeats in described])
    if not limit or chance.max(initial=0) < _BEYOND_CHANCE:
        return []
    scores = np.concatenate([score(repeats.cues) for repeats in described])
    scores *= chance > _BEYOND_CHANCE / 2
    firsts = np.cumsum([0, *(len(repeats.cues) for repeats in described)])
    best = np.sort(np.argsort(-scores, kind="stable")[:_LOOKED_AT])
    listed = Occurrences.joined(
        [
            incidence(repeats.layer, repeats.found.take(best[(best >= low) & (best < high)] - low))
            for repeats, low, high in zip(described, firsts, firsts[1:])
        ]
    )
    scores, likeness, patterns = scores[best], np.zeros(len(best)), list[Pattern]()
    while len(patterns) < limit:
        worth = scores * (likeness < REDUNDANT) * (1 - _OVERLAP * likeness)
        at = int(worth.argmax())
        if worth[at] <= (_FALL * scores.max() if len(patterns) > 2 else 0):
            break
        which = np.searchsorted(firsts, best[at], "right") - 1
        variants = Variants(described[which], best[at] - firsts[which])
        layer, starts = described[which].layer, variants.starts[accept(variants)]
        chosen = incidence(layer, Candidates.one(starts, variants.size))
        likeness = np.maximum(likeness, pattern_f1(chosen, listed)[0])
        likeness[at] = 1
        rows = sorted((layer.rows(start, variants.size) for start in starts), key=lambda r: r[0])
        patterns.append(Pattern(piece, rows, float(worth[at])))
    return patterns
