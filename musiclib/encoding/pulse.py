"""A piece's own sense of time: its step, the rhythm that a player means, and its metre."""

import numpy as np

from musiclib.music import bars
from musiclib.music.piece import Piece

TICKS = 24  # to a step
MEASURE = 4.5  # a bar is halved or doubled until it has from this many steps to twice as many
PLACES = 48  # in such a measure
_SIMPLE_RATIOS = np.log2([1, 4 / 3, 3 / 2, 2, 3, 4, 6, 8])
# Lengths in steps that a player may mean, and how unlikely each is, in nats.
_MEANT = np.array([1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 4 / 3, 3 / 2, 2, 3, 4, 5, 6, 8, 12, 16])
_UNLIKELY = np.array([3, 2, 1.5, 2.5, 0, 4, 2, 1, 1.5, 1.5, 3, 2, 2, 2, 2])
_DOUBT = 0.3  # by how much a rival metre must recur better, times the root of the slices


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


def as_meant(gaps: np.ndarray, performed: bool) -> np.ndarray:
    """Gaps in steps as `TICKS`. A player's become the likeliest written ones.

    >>> as_meant(np.array([0.9, 1.12, 2.1, 0.47]), performed=True).tolist()
    [24, 24, 48, 12]
    """
    if performed:
        misses = (gaps[:, None] - _MEANT) / (0.08 + 0.04 * _MEANT)
        gaps = _MEANT[np.argmin(misses**2 / 2 + _UNLIKELY, axis=1)]
    return np.minimum(np.maximum(gaps * TICKS + 0.501, 1), 4096).astype(np.int64)


def _recurrence(measure: float, ticks: np.ndarray, tops: np.ndarray) -> float:
    """How often a length or a pitch comes again after one, two, four or eight measures."""
    clock = np.cumsum(ticks) - ticks
    later = clock + np.rint(measure * TICKS * np.array([[1], [2], [4], [8]]))
    found = np.minimum(np.searchsorted(clock, later), len(clock) - 1)
    again = (ticks[found] == ticks).astype(int) + (tops[found] == tops)
    return float(again[clock[found] == later].sum() / max((later <= clock[-1]).sum(), 1))


def _kind(metre: str) -> int:
    """1 for duple time, 3 for triple, 6 for compound duple, and so on; whatever the values."""
    count = bars.parse_metre(metre)[0]
    odd = count // (count & -count)
    return 2 * odd if odd > 1 and count > odd else odd


def places(
    grid: bars.Grid, times: np.ndarray, step: float, ticks: np.ndarray, tops: np.ndarray
) -> np.ndarray:
    """For each slice, `PLACES` times its kind of metre, plus its place in the measure.

    All are -1 with no metre, or where the music clearly recurs in threes under a metre of twos,
    or the other way round. `tops` are the slices' highest pitches.
    """
    if not grid:
        return np.full(len(times), -1)
    downbeats = np.array([downbeat for downbeat, _ in grid])
    kinds = np.array([_kind(metre) for _, metre in grid])
    measures = np.array([bars.bar_length(metre) for _, metre in grid]) / step
    measures /= 2 ** np.floor(np.log2(measures / MEASURE) + 0.03)
    entry = np.maximum(np.searchsorted(downbeats, times + bars.EPSILON) - 1, 0)

    usual = np.bincount(entry).argmax()
    rival = measures[usual] * (4 / 3 if kinds[usual] % 3 == 0 else 3 / 4)
    lead = _recurrence(rival, ticks, tops) - _recurrence(measures[usual], ticks, tops)
    if lead > _DOUBT / np.sqrt(min(len(times), 200)):
        return np.full(len(times), -1)
    turns = (times - downbeats[entry]) / step / measures[entry]
    return PLACES * kinds[entry] + np.floor(turns * PLACES + 0.501).astype(np.int64) % PLACES
