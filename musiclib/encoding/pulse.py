"""A piece's own sense of time: its step, the rhythm that a player means, and its metre."""

from bisect import bisect
from operator import itemgetter

import numpy as np

from musiclib.music import bars
from musiclib.music.piece import NOTE, Piece

TICKS = 24  # to a step
MEASURE = 5  # a bar is halved or doubled until it has from this many steps to twice as many
PLACES = 48  # in such a measure
_SIMPLE_RATIOS = np.log2([1, 4 / 3, 3 / 2, 2, 3, 4, 6, 8])
# Lengths in steps that a player may mean, and the bounds between them, which favour plain ones.
_MEANT = (1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 3 / 2, 2, 3, 4, 5, 6, 8, 12, 16)
_BOUNDS = (0.25, 0.39, 0.62, 0.7, 1.36, 1.68, 2.55, 3.5, 4.6, 5.4, 7, 10, 14)
_CARRIED = 0.6  # of a note's lateness is taken as a slip, which shortens the next gap
_SLIP = 0.1  # steps by which a player's gap usually misses
_OFF_BEAT = {0: 0.0, 12: 1.0, 8: 1.0, 16: 1.0, 6: 2.0, 18: 2.0}  # nats, by ticks into a step
# By how much a rival metre must recur better, times the root of the slices. Duple time is what a
# sequencer writes when it is told nothing, so it is the easier to overrule.
_DUPLE_DOUBT, _DOUBT = 0.15, 0.7
_cost = itemgetter(0)


def is_performed(onsets: np.ndarray) -> bool:
    """Whether successive gaps between onsets are often in no simple ratio.

    >>> is_performed(np.arange(20) * 1.13), is_performed(np.sqrt(np.arange(20)))
    (False, True)
    """
    gaps = onsets[1:] - onsets[:-1]
    logs = np.log2(gaps[gaps > 1e-6])
    ratios = np.abs(logs[1:] - logs[:-1])
    simple = np.abs(ratios[:, None] - _SIMPLE_RATIOS).min(axis=1) < 0.025
    return len(simple) >= 8 and bool(simple.mean() < 0.6)


def seconds(piece: Piece, times: np.ndarray) -> np.ndarray:
    """Times by the clock; at MIDI's 120 quarter notes a minute where no tempo is given."""
    starts, speeds = np.array(piece.notation.tempi or [(0.0, 120.0)]).T
    elapsed = np.append(0, np.cumsum(np.diff(starts) * 60 / speeds[:-1]))
    current = np.maximum(np.searchsorted(starts, times, "right") - 1, 0)
    return elapsed[current] + (times - starts[current]) * 60 / speeds[current]


def commonest(gaps: np.ndarray, performed: bool) -> float:
    """The gap with most others near it. Of two that are as common, the longer."""
    gaps = np.sort(gaps)
    reach = 1.19 if performed else 1.035
    low, high = np.searchsorted(gaps, gaps / reach), np.searchsorted(gaps, gaps * reach)
    best = np.argmax((high - low) * gaps**0.1)
    return float(gaps[(low[best] + high[best]) // 2])


def _on_the_beat(gaps: np.ndarray) -> np.ndarray:
    """The lengths that best fit a player's gaps and keep the notes on plain parts of a step.

    For each part of a step, it keeps the cheapest reading so far that ends there (Viterbi).
    """
    readings: dict[int, tuple] = {part: (cost, 0.0, ()) for part, cost in _OFF_BEAT.items()}
    for gap in gaps.tolist():
        earlier, readings = readings, {}
        nearest, dearest = bisect(_BOUNDS, gap), min(earlier.values(), key=_cost)[0] + 5
        for part, (cost, late, path) in earlier.items():
            for length in _MEANT[max(nearest - 1, 0) : nearest + 2] if cost < dearest else ():
                slip, lands = gap + late - length, (part + round(length * TICKS)) % TICKS
                total = cost + slip**2 / (2 * _SLIP**2 * (1 + length**2 / 16))
                total += _OFF_BEAT.get(lands, 4)
                if lands not in readings or total < readings[lands][0]:
                    readings[lands] = total, min(max(_CARRIED * slip, -0.2), 0.2), (length, path)
    meant, path = [], min(readings.values(), key=_cost)[2]
    while path:
        meant.append(path[0])
        path = path[1]
    return np.array(meant[::-1])


def as_meant(gaps: np.ndarray, performed: bool, *, alone: bool = False) -> np.ndarray:
    """Gaps in steps as `TICKS`. A player's become the likeliest written ones.

    Those of a tune played `alone` are read together, so that a triplet does not lose the beat.

    >>> as_meant(np.array([0.9, 1.12, 2.1, 0.47]), performed=True).tolist()
    [24, 24, 48, 12]
    """
    if performed and alone:
        gaps = _on_the_beat(gaps)
    elif performed:
        meant, late = [], 0.0
        for gap in gaps.tolist():
            meant.append(_MEANT[bisect(_BOUNDS, gap + late)])
            late = min(max(_CARRIED * (gap + late - meant[-1]), -0.2), 0.2)
        gaps = np.array(meant)
    return np.minimum(np.maximum(gaps * TICKS + 0.501, 1), 4096).astype(np.int64)


def _recurrence(measures: list[float], ticks: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """How often a length, a pitch or a direction comes again after a half to 8 such measures."""
    clock, moves = np.cumsum(ticks) - ticks, np.sign(tops - tops[np.arange(-1, len(tops) - 1)])
    lags = np.rint(np.outer(measures, [0.5, 1, 2, 4, 8]) * TICKS).astype(np.int64)
    later = clock + lags[..., None]
    found = np.minimum(np.searchsorted(clock, later), len(clock) - 1)
    again = (ticks[found] == ticks) + (tops[found] == tops) * 1.0 + (moves[found] == moves) * 0.5
    hits = (again * (clock[found] == later)).sum(axis=(1, 2))
    return hits / np.maximum((later <= clock[-1]).sum(axis=(1, 2)), 1)


def _kind(metre: str) -> int:
    """1 for duple time, 3 for triple, 6 for compound duple, and so on; whatever the values."""
    count = bars.parse_metre(metre)[0]
    odd = count // (count & -count)
    return 2 * odd if odd > 1 and count > odd else odd


def _written_metre(grid: bars.Grid, end: float, step: float) -> tuple[int, float] | None:
    """The kind and measure of the metre that lasts longest, if its bars are made of whole steps
    or simple parts of them, as they are not where a player ignored the click."""
    if not grid:
        return None
    spans: dict[str, float] = {}
    for (start, metre), stop in zip(grid, [*(time for time, _ in grid[1:]), end]):
        spans[metre] = spans.get(metre, 0) + stop - start
    metre = max(spans, key=spans.__getitem__)
    steps = bars.bar_length(metre) / step
    thirds = 3 * steps / 2 ** np.floor(np.log2(steps / MEASURE) + 0.03)
    return (_kind(metre), round(thirds) / 3) if abs(thirds - round(thirds)) < 0.05 else None


def find_metre(
    grid: bars.Grid, end: float, step: float, ticks: np.ndarray, tops: np.ndarray
) -> tuple[int, float]:
    """The kind of metre (see `_kind`), and its measure in steps.

    It is the written one, unless there is none, or the music clearly recurs in threes under a
    metre of twos or the other way round. `tops` are the slices' highest pitches.
    """
    kind, measure = _written_metre(grid, end, step) or (1, 8.0)
    in_threes = kind % 3 == 0
    own, rival = _recurrence([measure, measure * (4 / 3 if in_threes else 3 / 4)], ticks, tops)
    doubt = _DOUBT if kind > 1 else _DUPLE_DOUBT
    if rival - own <= doubt / np.sqrt(min(len(ticks), 200)):
        return kind, measure
    if in_threes:
        return 1, 8.0
    lengths = np.bincount((np.cumsum(ticks) - ticks) % (6 * TICKS), ticks, 6 * TICKS)
    by_two, by_three = (lengths.reshape(beats, -1).sum(axis=0).max() for beats in (3, 2))
    return (3 if by_two > 1.7 * by_three else 6), 6.0


def places(kind: int, measure: float, ticks: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """For each slice, `PLACES` times the kind of metre, plus its place in the measure.

    The downbeat comes from the notes alone, as many files do not know their own.
    """
    metre = {1: "4/4", 3: "3/4"}.get(kind, f"{kind}/8")
    length = bars.bar_length(metre)
    notes = np.zeros(len(ticks), NOTE)
    notes["pitch"], notes["duration"] = tops, ticks / TICKS / measure * length
    notes["onset"] = (np.cumsum(ticks) - ticks) / TICKS / measure * length
    turns = (notes["onset"] - bars.estimate_pickup(notes, metre)) / length
    return PLACES * kind + np.floor(turns * PLACES + 0.501).astype(np.int64) % PLACES
