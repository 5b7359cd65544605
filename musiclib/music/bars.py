"""Metres and bar lines. Times are in quarter notes.

A *grid* is a sequence of ``(downbeat, metre)``: from each downbeat on, bars of that metre
follow one another until the next entry. The first entry also reaches back to the start.
"""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from musiclib.music.errors import MAX_QUARTERS, InputError

Grid = Sequence[tuple[float, str]]
TICKS = 20160  # a quarter note's subdivisions: halves to 64, thirds to 9, fifths and sevenths
EPSILON = 1e-4
_EARLY = 0.02  # a note so little before a bar line belongs to the bar that it opens
_APART = 4.0 * MAX_QUARTERS  # from one piece to the next, when many lie on one line of time


def exact(times: np.ndarray) -> np.ndarray:
    """Remove rounding error, so that equal musical times are equal numbers."""
    return np.round(times * TICKS) / TICKS


@cache
def parse_metre(metre: str) -> tuple[int, int]:
    """Split ``"6/8"`` into ``(6, 8)``."""
    match = re.fullmatch(r"([1-9]\d?)/([1-9]\d?)", metre)
    if not match:
        raise InputError(f"the metre {metre!r} is not of the form '3/4'")
    return int(match[1]), int(match[2])


@cache
def bar_length(metre: str) -> float:
    """The length of a full bar."""
    count, unit = parse_metre(metre)
    return 4 * count / unit


@cache
def pulses(metre: str) -> tuple[float, ...]:
    """The lengths of five nested pulses, from the bar downwards."""
    count, _ = parse_metre(metre)
    lengths = [bar_length(metre)]
    while len(lengths) < 5:
        parts = 2 if count % 2 == 0 or count == 1 else 3 if count % 3 == 0 else count
        count = max(count // parts, 1)
        lengths.append(lengths[-1] / parts)
    return tuple(lengths)


def downbeats(grid: Grid, end: float) -> list[tuple[float, str]]:
    """Every bar line before `end`, with the metre of the bar that it opens."""
    stops = [start for start, _ in grid[1:]] + [end]
    return [
        (float(time), metre)
        for (start, metre), stop in zip(grid, stops)
        for time in np.arange(start, min(stop, end) - EPSILON, bar_length(metre))
    ]


class Places(NamedTuple):
    """Where some onsets fall."""

    entry: np.ndarray  # the entry in force, counted through all the grids
    bar: np.ndarray  # 0 for the first full bar, and below that for a pickup
    offset: np.ndarray  # the time since the bar line


def place_in_bars(onsets: np.ndarray, grids: Sequence[Grid], owner: Any = 0) -> Places:
    """The bar of each onset, under the grid that `owner` gives it. No grid may be empty.

    >>> place_in_bars(np.array([0, 1, 5.5]), [[(1, "3/4")]])[1:]
    (array([-1,  0,  1]), array([2. , 0. , 1.5]))
    """
    entries = []
    for number, grid in enumerate(grids):
        bars_before = 0
        for at, (downbeat, metre) in enumerate(grid):
            if at:
                start, earlier = grid[at - 1]
                bars_before += math.ceil((downbeat - start - EPSILON) / bar_length(earlier))
            in_force_from = number * _APART + (downbeat - 1e-3 if at else -_APART / 2)
            entries.append((in_force_from, downbeat, bar_length(metre), bars_before))
    starts, downbeat, length, first_bar = np.array(entries).T
    entry = np.searchsorted(starts, owner * _APART + onsets) - 1
    time, length = onsets - downbeat[entry], length[entry]
    bar = np.floor((time + _EARLY) / length)
    return Places(entry, (first_bar[entry] + bar).astype(np.int64), time - bar * length)


def grid_from_bars(bars: Sequence[tuple[float, float, str | None]]) -> Grid:
    """The grid of written bars, each ``(start, length, metre)``.

    Only a full bar proves a downbeat, so a pickup, or a bar cut in two by a repeat sign,
    leaves the grid alone, while a miscounted bar costs no more than itself.
    """
    grid: list[tuple[float, str]] = []
    for start, length, metre in bars:
        if metre is None or abs(length - bar_length(metre)) > EPSILON:
            continue
        if grid and grid[-1][1] == metre and (start - grid[-1][0] + EPSILON) % length < 1e-3:
            continue
        grid.append((round(start * TICKS) / TICKS, metre))
    first = next(((start, length, metre) for start, length, metre in bars if metre), None)
    if first is None:
        return []
    start, length, metre = first
    if not grid or grid[0][1] != metre:
        is_pickup = length < bar_length(metre) and len(bars) > 1
        if not (grid and is_pickup and abs(grid[0][0] - start - length) < EPSILON):
            grid.insert(0, (start + length if is_pickup else start, metre))
    downbeat, metre = grid[0]
    phase = round(((downbeat + EPSILON) % bar_length(metre) - EPSILON) * TICKS) / TICKS
    return [(phase, metre), *grid[1:]]


def grid_details(grid: Grid) -> dict[str, Any]:
    """A grid as the arguments of `Piece`."""
    if not grid:
        return {}
    return {"pickup": grid[0][0], "metre": grid[0][1], "bar_changes": tuple(grid[1:])}


# How much each trait of a note speaks for its falling on the downbeat and on the next two
# pulses: a conditional logit, fitted to the written bars of Ryan's, O'Neill's and Essen.
_ACCENTS = np.array(
    [
        [1.8, 1.6, 0.7],  # any note
        [1.3, 0.7, 0.0],  # log length
        [0.1, -0.9, 0.6],  # log length of the note before
        [0.3, 0.4, -0.1],  # the pitch class of the last note
        [-0.5, -0.7, -0.4],  # reached by a leap
        [0.4, 0.5, 0.7],  # left by a leap
        [0.6, -0.9, 0.0],  # repeated
        [1.4, 1.8, 0.0],  # unlike the two notes before
        [-0.3, 0.9, 0.2],  # the last note
        [-0.2, -0.4, 0.6],  # the first
        [1.1, -0.1, -0.2],  # the second
    ]
)


def estimate_pickup(notes: np.ndarray, metre: str) -> float:
    """The likeliest time of the first downbeat, for notes whose file gives no bar lines.

    Besides the traits of the top line, chords and loud notes speak for a strong beat. Most
    files start on a bar line, so another place must be clearly better.
    """
    onsets, first, size = np.unique(notes["onset"], return_index=True, return_counts=True)
    if len(onsets) < 6:
        return 0.0
    pitch = notes["pitch"][first + size - 1]
    gaps = np.diff(onsets, append=onsets[-1] + notes["duration"][-1])
    lengths = np.clip(np.log2(gaps / np.median(gaps[:-1]) + 1e-3), -2, 2)
    into = np.diff(pitch, prepend=pitch[0])
    out = np.append(into[1:], 0)
    traits = np.zeros((len(_ACCENTS), len(onsets)))
    traits[0], traits[1], traits[2, 1:] = 1, lengths, lengths[:-1]
    traits[3:7] = (pitch - pitch[-1]) % 12 == 0, np.abs(into) > 2, np.abs(out) > 2, out == 0
    traits[7, 2:] = (pitch[2:] != pitch[:-2]) & (into[2:] != 0)
    traits[8, -1] = traits[9, 0] = traits[10, 1] = np.sqrt(len(onsets))
    loudness = np.maximum.reduceat(notes["velocity"], first)
    stress = size - size.mean() + (loudness - loudness.mean()) / 10
    accents = (_ACCENTS.T @ traits + [[2], [1], [0.5]] * stress) / np.sqrt(len(onsets))
    length = bar_length(metre)
    phases = np.arange(0, length, min(0.25, pulses(metre)[3]))
    fit = 1.0 * (phases == 0) - 5.1 * phases / length
    for pulse, accent in zip(pulses(metre), accents):
        slots = round(pulse * 48)
        weight = np.bincount(np.round(onsets * 48).astype(int) % slots, accent, slots)
        fit += weight[np.round(phases * 48).astype(int) % slots]
    return float(phases[np.argmax(fit)])
