"""Comparing melodies by the pitches that sound at even pulses through their bars.

A plain and an ornate setting of a tune have few notes in common, but they pass through the same
pitches at the same points of the bar. Only melodies with a metre have pulses.
"""

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.models.relatives.alignment import DOWNBEAT, LENGTH, PITCH, STRENGTH, TIMED, Tunes

CELL = 6  # pulses in half a bar, which is matched as a whole; the first counts twice
JUMP = CELL + 1  # the cost of going on from another place: as much as a perfect cell gains
_MOST_BARS = 128


@kernel
def _pulses(melody: np.ndarray) -> np.ndarray:
    """The pitch at each twelfth of a bar. Bars are counted between notes on a downbeat."""
    downbeats = np.flatnonzero(melody[:, STRENGTH] * melody[:, TIMED] == DOWNBEAT)[:_MOST_BARS]
    if len(downbeats) < 3:
        return np.zeros(0, np.int16)
    lengths = 2.0 ** melody[:, LENGTH].astype(np.float64)
    onsets = np.cumsum(lengths) - lengths
    spans = np.diff(onsets[downbeats])
    usual, found = np.sort(spans)[len(spans) // 2], []
    for at, note in enumerate(downbeats):
        start, span = onsets[note], spans[at] if at < len(spans) else usual
        count = 2 * CELL * min(max(round(span / usual), 1), 4)
        for pulse in range(count):
            while (
                note + 1 < len(melody) and onsets[note + 1] < start + span * (pulse + 0.1) / count
            ):
                note += 1
            found.append(np.int16(melody[note, PITCH]))
    return np.array(found)


def pulses_of(tunes: Tunes) -> Tunes:
    """Each melody's pulses, end to end."""
    return Tunes.packed([_pulses(tunes[row]) for row in range(len(tunes))], np.int16)


@kernel
def _covered(gains: np.ndarray) -> float:
    """The mean gain of a row on the best path that goes down diagonals, and may jump."""
    best, top = np.zeros(gains.shape[1] + 1, np.int32), JUMP
    for row in range(len(gains)):
        free, top = top - JUMP, 0
        best[0] = free
        for column in range(gains.shape[1] - 1, -1, -1):
            best[column + 1] = max(best[column], free) + gains[row, column]
            top = max(top, best[column + 1])
    return top / (len(gains) * (CELL + 1))


@kernel
def agreement(own: np.ndarray, other: np.ndarray, shift: int) -> float:
    """The share of two melodies' pulses that the other one has too, from 0 to 1."""
    gains = np.zeros((len(own) // CELL, len(other) // CELL), np.int16)
    theirs = np.empty(gains.shape[1], np.int16)
    for pulse in range(CELL):
        for column in range(len(theirs)):
            theirs[column] = other[column * CELL + pulse] + shift
        for row in range(len(gains)):
            pitch, gain = own[row * CELL + pulse], 2 if pulse == 0 else 1
            for column in range(len(theirs)):
                gains[row, column] += gain * (theirs[column] == pitch)
    return (_covered(gains) + _covered(gains.T)) / 2


@kernel
def agreements(
    first: np.ndarray, own: np.ndarray, second: np.ndarray, other: np.ndarray, shifts: np.ndarray
) -> np.ndarray:
    """The `agreement` of pairs of spans, of which one may have two bars for the other's one."""
    found = np.zeros(len(own))
    for pair, shift in enumerate(shifts):
        one, two = first[own[pair, 0] : own[pair, 1]], second[other[pair, 0] : other[pair, 1]]
        if len(one) and len(two):
            for step, other_step in ((1, 1), (1, 2), (2, 1)):
                found[pair] = max(found[pair], agreement(one[::step], two[::other_step], shift))
    return found
