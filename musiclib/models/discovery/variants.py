"""A pattern's varied occurrences: runs that move nearly as it does, and the evidence for each."""

from functools import cached_property

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.encoding.streams import Layer
from musiclib.models.discovery.cues import CUES, Repeats
from musiclib.models.discovery.event_cues import AT_END, AT_START, OF_OCCURRENCE, mean_cues, names

_LOOSEST, _MOST_MISSES = 0.55, 100  # the share of its moves that a run may miss, and their number
_PLAIN = 0.25  # the share that it may miss where no model judges it
_MOST = 300  # varied occurrences of a pattern
_OF_PATTERN = names("""events, count, level, layer, settings, coverage, exact, same beat, period,
    beyond chance, bars""")
EVIDENCE = (
    *names("""misses, wrong steps, wrong directions, wrong lengths, longest match, opening match,
        found already, usual phase, usual stream, time to the nearest, time since the first,
        rank by count, rank, runs, time taken, unlike at start, unlike at end, unlike within"""),
    *OF_OCCURRENCE,
    *(f"{name}, against the pattern's" for name in OF_OCCURRENCE),
    *(f"the pattern's {name}" for name in _OF_PATTERN),
)


@kernel
def _misses(
    steps: np.ndarray, rhythm: np.ndarray, starts: np.ndarray, size: int, loosest: float
) -> np.ndarray:
    """How each run differs from the nearest of a few occurrences, in shares of its moves.

    The columns: a weighted sum of the next three; wrong steps, directions and lengths; and the
    longest and the opening stretch without a miss. A run that is too far off has infinities.
    """
    out = np.full((len(steps) - size + 1, 6), np.inf)
    limit = min(loosest * (size - 1), _MOST_MISSES)
    for model in starts[:: len(starts) // 4 + 1]:
        for start in range(len(out)):
            total = step = direction = length = run = longest = opening = 0.0
            for at in range(size - 1):
                here, there = steps[start + at], steps[model + at]
                off_time = rhythm[start + at] != rhythm[model + at]
                step, length = step + (here != there), length + off_time
                direction += np.sign(here) != np.sign(there)
                run = (run + 1) * (here == there and not off_time)
                longest, opening = max(longest, run), opening + (run == at + 1)
                total = 0.3 * step + 0.35 * direction + 0.7 * length
                total += 1e6 * (rhythm[start + at] < 0)
                if total > limit:
                    break
            if total <= limit and total < out[start, 0]:
                out[start] = total, step, direction, length, longest, opening
    return out / (size - 1)


@kernel
def _first_come(starts: np.ndarray, size: int) -> np.ndarray:
    """The starts, less those that share more than one event with an earlier one in the list."""
    taken, kept = np.zeros(starts.max() + size, np.bool_), np.zeros(len(starts), np.bool_)
    for at, start in enumerate(starts):
        if not taken[start : start + size - 1].any():
            taken[start : start + size - 1] = kept[at] = True
    return starts[kept]


def near_runs(
    layer: Layer, own: np.ndarray, size: int, loosest: float
) -> tuple[np.ndarray, np.ndarray]:
    """Some runs and those near them, as starts and `_misses`. Of two that overlap, the nearer."""
    misses = _misses(*layer.moves, own, size, loosest)
    is_own = np.zeros(len(misses), bool)
    is_own[own], misses[own] = True, np.where(np.isinf(misses[own]), loosest, misses[own])
    near = np.flatnonzero(np.isfinite(misses[:, 0]))
    order = np.argsort(misses[near, 0] - is_own[near], kind="stable")
    starts = np.sort(_first_come(near[order], size)[: max(_MOST, len(own))])
    return starts, misses[starts]


class Variants:
    """The runs that may be occurrences of one candidate, its own among them."""

    def __init__(self, repeats: Repeats, candidate: int) -> None:
        self.repeats, self.candidate = repeats, candidate
        self.own, self.size = repeats.found.starts_of(candidate), repeats.found.size[candidate]
        self.starts, self.misses = near_runs(repeats.layer, self.own, self.size, _LOOSEST)

    @cached_property
    def is_own(self) -> np.ndarray:
        """Which runs the candidate had already."""
        return np.isin(self.starts, self.own)

    def exact(self) -> np.ndarray:
        """Which runs have the steps and rhythm of a pattern too long to have them by chance."""
        is_strict = self.size > 4 and self.repeats.found.level[self.candidate] < 2
        return (self.misses[:, 0] == 0) & is_strict

    def plain(self) -> np.ndarray:
        """Which runs a fixed rule takes."""
        return self.is_own | (self.misses[:, 0] <= _PLAIN - 0.15 / (self.size - 1))

    def evidence(self) -> np.ndarray:
        """A row of `EVIDENCE` a run: its misses, its place, and its cues beside the pattern's."""
        (layer, _, cues, events, phase), starts, own = self.repeats, self.starts, self.own
        count, usual, onset = len(starts), cues[self.candidate], layer.onset
        mine = mean_cues(starts, np.arange(count + 1), np.full(count, self.size), events)
        unlike = mine - usual[: mine.shape[1]]
        times = np.r_[-1e6, np.sort(onset[own]), 1e6]
        after = np.searchsorted(times, onset[starts] + 1e-6)
        apart = np.minimum(
            onset[starts] - times[after - 1 - self.is_own], times[after] - onset[starts]
        )
        rank = np.searchsorted(np.sort(self.misses[:, 0]), self.misses[:, 0], "right")
        spans = onset[starts + self.size - 1] - onset[starts]
        columns = (
            self.misses,
            self.is_own,
            *(
                np.bincount(v[own], minlength=v.max() + 1)[v[starts]] / len(own)
                for v in (phase, layer.stream)
            ),
            np.c_[apart, onset[starts] - times[1]] / usual[CUES.index("time")],
            np.c_[rank / len(own), rank, np.full(count, count)],
            spans / np.median(spans[self.is_own]),
            np.add.reduceat(np.abs(unlike), [0, len(AT_START), len(AT_START + AT_END)], axis=1),
            mine,
            unlike,
            np.tile(usual[[*map(CUES.index, _OF_PATTERN)]], (count, 1)),
        )
        return np.column_stack(columns).astype(np.float32)
