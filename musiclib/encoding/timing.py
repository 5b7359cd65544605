"""Where each note of some melodies falls: in its bar, and against earlier notes."""

from functools import cache

import numpy as np
from numba import njit

from musiclib import bars

TICKS = 24  # to a quarter note


@njit(cache=True, nogil=True)
def sounding(clock: np.ndarray, first: np.ndarray, lag: np.ndarray) -> np.ndarray:
    """The last note at or before `lag` ticks ago, or -1 if that is before the note's `first`."""
    rows, row = np.empty(len(clock), np.int64), -1
    for note in range(len(clock)):
        moment = clock[note] - lag[note]
        while row + 1 < len(clock) and clock[row + 1] <= moment:
            row += 1
        while row >= 0 and clock[row] > moment:
            row -= 1
        rows[note] = row if row >= first[note] else -1
    return rows


@njit(cache=True, nogil=True)
def echoes(
    clock: np.ndarray, first: np.ndarray, pitch: np.ndarray, unit: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """For each count of units ago: nothing yet, a held note, another pitch, or the same pitch."""
    code = np.zeros(len(clock), np.int64)
    for count in counts:
        lag = np.rint(count * unit * TICKS).astype(np.int64)
        for note, row in enumerate(sounding(clock, first, lag)):
            struck = clock[note] - clock[row] == lag[note]
            echo = (row >= 0) * (1 + struck * (1 + (pitch[row] == pitch[note])))
            code[note] = 4 * code[note] + echo
    return code


@cache
def metre_facts(metre: str) -> tuple[float, ...]:
    """A metre's code (608 for 6/8) and its five pulses."""
    count, unit = bars.parse_metre(metre)
    return (100 * count + unit, *bars.pulses(metre))


@njit(cache=True, nogil=True)
def place_in_bars(onset: np.ndarray, bounds: np.ndarray, grids: np.ndarray) -> tuple:
    """Each note's row of `grids` (piece, downbeat, metre, five pulses); its tick and strength;
    and the first note and the number of its bar, a pickup's being negative."""
    entries, tick, strength, first, counted = np.empty((5, len(onset)), np.int64)
    at = 0
    for piece in range(len(bounds) - 1):
        while grids[at, 0] < piece:
            at += 1
        bar = (-1, 0.0)
        for note in range(bounds[piece], bounds[piece + 1]):
            while at + 1 < len(grids) and grids[at + 1, 0] == piece:
                if grids[at + 1, 1] >= onset[note] + 1e-3:
                    break
                at += 1
            time, length = onset[note] - grids[at, 1], grids[at, 3]
            number = np.floor((time + 0.02) / length)
            entries[note], tick[note] = at, max(np.rint((time - number * length) * TICKS), 0)
            strength[note] = 0
            for pulse in grids[at, 3:]:
                cycles = tick[note] / TICKS / pulse
                strength[note] += abs(cycles - np.rint(cycles)) < 0.004
            if bar[0] < 0:
                first[note], counted[note] = note, min(number, 0)
            elif bar != (at, number):
                first[note], counted[note] = note, counted[note - 1] + 1
            else:
                first[note], counted[note] = first[note - 1], counted[note - 1]
            bar = (at, number)
    return entries, tick, strength, first, counted
