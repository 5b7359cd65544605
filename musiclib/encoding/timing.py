"""Where each note of some melodies falls: in its bar, and against earlier notes."""

from functools import cache

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.music import bars

TICKS = 24  # to a quarter note


@kernel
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


@kernel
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


@kernel
def accents(opening: np.ndarray, places: tuple, pulses: np.ndarray) -> tuple:
    """From `bars.Places` and each entry's pulses: every note's tick and strength, the first note
    of its bar, and that bar's number among those with notes. `opening` marks a piece's first."""
    entry, bar, offset = places
    tick, strength, first, counted = np.zeros((4, len(bar)), np.int64)
    for note in range(len(bar)):
        tick[note] = max(np.rint(offset[note] * TICKS), 0)
        for pulse in pulses[entry[note]]:
            cycles = tick[note] / TICKS / pulse
            strength[note] += abs(cycles - np.rint(cycles)) < 0.004
        if opening[note]:
            first[note], counted[note] = note, min(bar[note], 0)
        elif (entry[note], bar[note]) != (entry[note - 1], bar[note - 1]):
            first[note], counted[note] = note, counted[note - 1] + 1
        else:
            first[note], counted[note] = first[note - 1], counted[note - 1]
    return tick, strength, first, counted
