"""Candidate patterns: runs of events that recur in a layer, at some level of likeness."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np

from musiclib.encoding.hashing import MULTIPLIER
from musiclib.encoding.kernels import kernel
from musiclib.encoding.streams import Layer

SHORTEST, LONGEST = 3, 28  # events in a motif; longer runs are found as sections
_LEVELS = {0: range(5), 1: range(2), 2: range(1), 3: range(3), 4: range(3)}  # by kind of layer
_SEED, _SECTIONS = 12, 40  # the shortest run that marks a section's bounds, and the most runs


@dataclass
class Candidates:
    """Candidate `at` has `size[at]` events, from each of ``starts[bounds[at]:bounds[at + 1]]``."""

    starts: np.ndarray
    bounds: np.ndarray
    size: np.ndarray
    level: np.ndarray

    @classmethod
    def one(cls, starts: np.ndarray, size: int) -> "Candidates":
        """A single candidate."""
        return cls(starts, np.array([0, len(starts)]), np.array([size]), np.zeros(1, int))

    def starts_of(self, at: int) -> np.ndarray:
        """Where a candidate's occurrences start."""
        return self.starts[self.bounds[at] : self.bounds[at + 1]]

    def take(self, rows: np.ndarray) -> "Candidates":
        """Some of the candidates."""
        counts = np.diff(self.bounds)[rows]
        bounds = np.r_[0, np.cumsum(counts)]
        places = np.repeat(self.bounds[rows] - bounds[:-1], counts) + np.arange(bounds[-1])
        return Candidates(self.starts[places], bounds, self.size[rows], self.level[rows])


@kernel
def apart(starts: np.ndarray, size: int) -> np.ndarray:
    """Sorted starts, less those that share more than one event with the one before."""
    kept, count = np.empty_like(starts), 0
    for start in starts:
        if not count or start >= kept[count - 1] + size - 1:
            kept[count] = start
            count += 1
    return kept[:count]


@kernel
def _bounded(neighbours: np.ndarray, cue: np.ndarray, places: np.ndarray, cued: np.ndarray) -> bool:
    """Whether the occurrences differ at this edge, or mostly meet a break in the music there."""
    differ, breaks = False, 0
    for at in range(len(places)):
        differ |= places[at] < 0 or neighbours[places[at]] != neighbours[places[0]]
        breaks += cue[cued[at]]
    return differ or 2 * breaks > len(places)


@kernel
def _motifs(tokens: np.ndarray, opens: np.ndarray, closes: np.ndarray) -> tuple:
    """Starts, counts and sizes of recurring runs, by splitting groups on one more token."""
    order = np.arange(len(tokens))
    groups = [(0, len(tokens))]
    starts, counts, sizes = [0][:0], [0][:0], [0][:0]
    for size in range(2, LONGEST + 1):
        split = groups[:0]
        for low, high in groups:
            following = tokens[order[low:high] + size - 2]
            if following.min() < following.max():
                rank = np.argsort(following, kind="mergesort")
                order[low:high], following = order[low:high][rank], following[rank]
            first = 0
            for at in range(1, high - low + 1):
                if at == high - low or following[at] != following[first]:
                    if at - first > 1:
                        split.append((low + first, low + at))
                    first = at
        groups = split
        for low, high in groups[: len(groups) * (size >= SHORTEST)]:
            own = apart(order[low:high], size)
            if len(own) > 1 and _bounded(tokens, opens, own - 1, own):
                last = own + size - 1
                if _bounded(tokens, closes, last, last):
                    starts.extend(own)
                    counts.append(len(own))
                    sizes.append(size)
    return np.array(starts), np.array(counts), np.array(sizes)


@kernel
def prefix_hashes(tokens: np.ndarray) -> tuple:
    """With these, ``sums[b] - sums[a] * powers[b - a]`` is a hash of ``tokens[a:b]``."""
    sums, powers = np.zeros(len(tokens) + 1, np.int64), np.ones(len(tokens) + 1, np.int64)
    for at, token in enumerate(tokens):
        sums[at + 1] = sums[at] * MULTIPLIER + (token + 1) ** 3
        powers[at + 1] = powers[at] * MULTIPLIER
    return sums, powers


def window_hashes(prefixes: tuple[np.ndarray, np.ndarray], length: int) -> np.ndarray:
    """The hash of every run of `length` tokens, from their `prefix_hashes`."""
    sums, powers = prefixes
    return sums[length:] - sums[:-length] * powers[length]


@kernel
def _runs(tokens: np.ndarray, hashes: np.ndarray) -> list:
    """Maximal repeats as (tokens, first start, second start), from near pairs of equal seeds."""
    order, runs = np.argsort(hashes, kind="mergesort"), [(0, 0, 0)][:0]
    for at, first in enumerate(order):
        for second in order[at + 1 : at + 7]:
            if hashes[first] == hashes[second] and (
                not first or tokens[first - 1] != tokens[second - 1]
            ):
                length = 0
                while (
                    second + length < len(tokens)
                    and tokens[first + length] == tokens[second + length]
                ):
                    length += 1
                runs.append((length, first, second))
    return runs


def _sections(tokens: np.ndarray) -> list[tuple[np.ndarray, int]]:
    """Long repeats: whole, cut where they follow at once, and cut at the bounds of others."""
    if len(tokens) <= 2 * _SEED:
        return []
    hashes = partial(window_hashes, prefix_hashes(tokens))
    runs = sorted(_runs(tokens, hashes(_SEED)), key=lambda r: (-min(r[0], r[2] - r[1]), r))[
        :_SECTIONS
    ]
    edges = {start + n for length, *both in runs[:12] for start in both for n in (0, length + 1)}
    spans = set()
    for length, first, second in runs:
        stop, lag = first + length + 1, second - first
        inside = {at for edge in edges for at in (edge, edge - lag) if first < at < stop}
        cuts = sorted(
            {first, stop, *sorted(inside)[:10], min(second, stop), max(stop - lag, first)}
        )
        spans |= {(a, b - a) for a, b in combinations(cuts, 2) if LONGEST < b - a <= lag + 1}
    found = {}
    for size in sorted({size for _, size in spans}):
        own = hashes(size - 1)
        for code in {own[start] for start, length in spans if length == size}:
            found[size, code] = apart(np.flatnonzero(own == code), size)
    return [(starts, size) for (size, _), starts in sorted(found.items()) if len(starts) > 1]


def find(layer: Layer, opens: np.ndarray, closes: np.ndarray) -> Candidates:
    """A layer's candidates, each at its strictest level.

    `opens` and `closes` mark the events where a break in the music lets a pattern start or end
    even though its repeats go on.
    """
    levels = {level: layer.tokens(level) for level in _LEVELS[layer.kind]}
    return _candidates(levels, opens, closes)


def maximal(layer: Layer, levels: tuple[int, ...]) -> Candidates:
    """The runs that recur at some levels of likeness, each as long as its repeats go on."""
    nowhere = np.zeros(len(layer.onset), bool)
    return _candidates({level: layer.tokens(level) for level in levels}, nowhere, nowhere)


def _candidates(
    by_level: dict[int, np.ndarray], opens: np.ndarray, closes: np.ndarray
) -> Candidates:
    parts: list[tuple] = []
    for level, tokens in by_level.items():
        parts.append((*_motifs(tokens, opens, closes), level))
        if level < 3:
            parts += [(own, [len(own)], [size], level) for own, size in _sections(tokens)]
    starts, counts, size = (
        np.concatenate([part[at] for part in parts]).astype(int) for at in range(3)
    )
    levels = np.repeat([part[3] for part in parts], [len(part[2]) for part in parts])
    every = Candidates(starts, np.r_[0, np.cumsum(counts)], size, levels)
    mixed = np.r_[0, np.cumsum((starts * MULTIPLIER + 1) ** 3)]
    return every.take(np.sort(np.unique(np.diff(mixed[every.bounds]) + size, return_index=True)[1]))
