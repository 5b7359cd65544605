"""Metres and bar lines. Times are in quarter notes.

A *grid* is a sequence of ``(downbeat, metre)``: from each downbeat on, bars of that metre
follow one another until the next entry. The first entry also reaches back to the start.
"""

import math
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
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


# What speaks for a note's falling on a pulse, and for a file's starting with a certain pickup.
TRAITS = (
    "any note",
    "log length",
    "log length of the note before",
    "the pitch class of the last note",
    "reached by a leap",
    "left by a leap",
    "repeated",
    "unlike the two notes before",
    "the last note",
    "the first note",
    "the second note",
)
PULSES = ("downbeat", "second pulse", "third pulse")
OPENINGS = ("no pickup", "the pickup's share of a bar")
CUES = (*(f"{pulse}: {trait}" for pulse in PULSES for trait in TRAITS), *OPENINGS)
WEIGHTS_FILE = Path(__file__).with_name("bar_weights.npz")


@cache
def shipped_weights() -> np.ndarray:
    """The weight of each of `CUES`, as the notebook on bar lines fits them to written bars."""
    with np.load(WEIGHTS_FILE) as file:
        named = dict(zip(file["names"].tolist(), file["weights"]))
    return np.array([named[name] for name in CUES])


def _top_line_traits(notes: np.ndarray, first: np.ndarray, size: np.ndarray) -> np.ndarray:
    """`TRAITS` of the top note at each onset, where `size` notes start from row `first` on."""
    onsets, pitch = notes["onset"][first], notes["pitch"][first + size - 1]
    gaps = np.diff(onsets, append=onsets[-1] + notes["duration"][-1])
    lengths = np.clip(np.log2(gaps / np.median(gaps[:-1]) + 1e-3), -2, 2)
    into = np.diff(pitch, prepend=pitch[0])
    out = np.append(into[1:], 0)
    traits = np.zeros((len(TRAITS), len(onsets)))
    traits[0], traits[1], traits[2, 1:] = 1, lengths, lengths[:-1]
    traits[3:7] = (pitch - pitch[-1]) % 12 == 0, np.abs(into) > 2, np.abs(out) > 2, out == 0
    traits[7, 2:] = (pitch[2:] != pitch[:-2]) & (into[2:] != 0)
    traits[8, -1] = traits[9, 0] = traits[10, 1] = np.sqrt(len(onsets))
    return traits / np.sqrt(len(onsets))


def _top_line_accents(notes: np.ndarray, first: np.ndarray, size: np.ndarray) -> np.ndarray:
    """For each of `PULSES`, how much each onset speaks for falling on it."""
    weights = shipped_weights()[: -len(OPENINGS)].reshape(len(PULSES), len(TRAITS))
    loudness = np.maximum.reduceat(notes["velocity"], first)
    stress = (size - size.mean() + (loudness - loudness.mean()) / 10) / np.sqrt(len(first))
    return weights @ _top_line_traits(notes, first, size) + [[2], [1], [0.5]] * stress


def _gather(
    onsets: np.ndarray, weights: np.ndarray, pulse: float, phases: np.ndarray
) -> np.ndarray:
    """The weight that falls on a pulse, if it starts at each of the phases."""
    slots = max(round(pulse * 48), 1)
    gathered = np.bincount(np.rint(onsets * 48).astype(int) % slots, weights, slots)
    return gathered[np.rint(phases * 48).astype(int) % slots]


def _harmony_fit(notes: np.ndarray, length: float, phases: np.ndarray) -> np.ndarray:
    """How well bars from each phase keep like pitch classes together; 0 for the best."""
    bar = ((notes["onset"] - notes["onset"][0] + length + _EARLY) - phases[:, None]) // length
    cells = 12 * (int(bar.max()) + 1)
    cell = bar.astype(int) * 12 + notes["pitch"] % 12 + cells * np.arange(len(phases))[:, None]
    held = np.tile(np.minimum(notes["duration"], length), len(phases))
    sounding = np.bincount(cell.reshape(-1), held, cells * len(phases)).reshape(-1, cells)
    unity = (sounding**2).sum(axis=1)
    return unity / max(unity.max(), EPSILON) - 1


def _downbeat_fit(notes: np.ndarray, metre: str, phases: np.ndarray) -> tuple[np.ndarray, bool]:
    """The log odds of a downbeat at each phase, and whether the notes are an arrangement's.

    A tune speaks through the traits of its notes. In an arrangement, what counts most is where
    long notes and the bass are struck, and where the harmony changes.
    """
    onsets, first, size = np.unique(notes["onset"], return_index=True, return_counts=True)
    length, half = pulses(metre)[:2]
    accents = zip(_top_line_accents(notes, first, size), pulses(metre))
    tune = np.sum([_gather(onsets, accent, pulse, phases) for accent, pulse in accents], axis=0)
    if len(onsets) > 0.9 * len(notes):
        return tune, False

    def share(weights: np.ndarray, pulse: float) -> np.ndarray:
        gathered = _gather(notes["onset"], weights, pulse, phases)
        return gathered / max(gathered.max(), EPSILON)

    held = np.minimum(notes["duration"], length)
    is_bass = np.zeros(len(notes), bool)
    is_bass[first] = notes["pitch"][first] <= np.sort(notes["pitch"])[len(notes) // 5]
    opening = notes[notes["onset"] < onsets[0] + 256 * length][:2000]
    fit = 0.14 * np.clip(tune - tune[0], -15, 15)
    fit += 3 * share(held, length) + 2.5 * share(held, half)
    fit += 3 * share(np.where(is_bass, np.sqrt(held), 0), length)
    return fit + 8 * _harmony_fit(opening, length, (phases - onsets[0]) % length), True


def _phases(metre: str) -> np.ndarray:
    return np.arange(0, bar_length(metre), min(0.25, pulses(metre)[3]))


def _openings(metre: str) -> np.ndarray:
    phases = _phases(metre)
    return np.column_stack([phases == 0, phases / bar_length(metre)])


def pickup_cues(notes: np.ndarray, metre: str) -> tuple[np.ndarray, np.ndarray]:
    """The pickups that a tune might have, and a row of `CUES` for each: what the weights learn."""
    onsets, first, size = np.unique(notes["onset"], return_index=True, return_counts=True)
    traits, phases = _top_line_traits(notes, first, size), _phases(metre)
    lengths = pulses(metre)[: len(PULSES)]
    gathered = [_gather(onsets, trait, pulse, phases) for pulse in lengths for trait in traits]
    return phases, np.column_stack([*gathered, _openings(metre)])


def estimate_pickup(notes: np.ndarray, metre: str) -> float:
    """The time of the first downbeat, for notes whose file gives no bar lines.

    Most files start on a bar line, so another place must be clearly better, and the more so the
    longer its pickup. An arrangement's is mostly one beat; off the beat, a syncopation is likelier.
    """
    onsets = notes["onset"]
    if np.count_nonzero(np.diff(onsets)) < 5:
        return 0.0
    phases = _phases(metre)
    fit, is_arrangement = _downbeat_fit(notes, metre, phases)
    if not is_arrangement:
        fit += _openings(metre) @ shipped_weights()[-len(OPENINGS) :]
        return float(phases[np.argmax(fit)])
    beat = min(4 / parse_metre(metre)[1], 1)
    fit -= (3 if onsets[1] == onsets[0] else 1.5) * (phases % beat > 0)
    fit += 0.8 * (phases == beat)
    return float(phases[np.argmax(fit - 8 * phases / bar_length(metre))])


def estimate_downbeat(notes: np.ndarray, metre: str, offset: float) -> float:
    """The first downbeat of notes that keep their file's beat, but `offset` after its parts."""
    if np.count_nonzero(np.diff(notes["onset"])) < 5:
        return 0.0
    phases = np.arange(0, bar_length(metre), 1 / 12) + offset % (1 / 12)
    moved = notes.copy()
    moved["onset"] -= phases[0]
    fit = _downbeat_fit(moved, metre, phases - phases[0])[0]
    return float(exact(phases[np.argmax(fit)]))
