"""Comparing melodies by the scale steps that sound at even pulses through their bars.

A plain and an ornate setting of a tune have few notes in common, and a major and a minor one few
intervals, but they pass through the same steps at the same points of the bar. Only melodies with
a metre have pulses.
"""

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.encoding.keys import ABOVE
from musiclib.models.relatives.alignment import DOWNBEAT, LENGTH, PITCH, STRENGTH, TIMED, Tunes

CELL = 6  # pulses in half a bar, which is matched as a whole; the first counts twice
JUMP = CELL + 1  # the cost of going on from another place: as much as a perfect cell gains
_MOST_BARS = 128
_STEPS = np.array([0, 0, 1, 2, 2, 3, 3, 4, 4, 5, 6, 6])  # of each semitone above a major tonic
_IN_SCALE = np.array([10, 1, 10, 0, 10, 9, 3, 10, 2, 10, 3, 9])  # how well each one suits it
_SHIFTS = np.array(sorted(range(-5, 6), key=abs))
_REACH = 14  # steps from the median


def scale_steps(melody: np.ndarray) -> np.ndarray:
    """Each note's steps above the median, in the seven-note scale that suits the melody best."""
    pitch = melody[:, PITCH].astype(np.int64)
    time = np.bincount(pitch % 12, 2 ** (0.5 * melody[:, LENGTH]), 12)
    tonic = (time[ABOVE] @ _IN_SCALE).round(2).argmax()
    octaves, semitones = np.divmod(np.append(pitch, 0) - tonic, 12)
    steps = 7 * octaves + _STEPS[semitones]
    return steps[:-1] - steps[-1]


@kernel
def _pulses(melody: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The step at each twelfth of a bar. Bars are counted between notes on a downbeat."""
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
            found.append(np.int16(steps[note]))
    return np.array(found)


def pulses_of(tunes: Tunes) -> Tunes:
    """Each melody's pulses, end to end."""
    melodies = map(tunes.__getitem__, range(len(tunes)))
    return Tunes.packed([_pulses(melody, scale_steps(melody)) for melody in melodies], np.int16)


@kernel
def _covered(gains: np.ndarray) -> float:
    """The mean gain of a row on the best path that goes down diagonals, and may jump."""
    rows, columns = gains.shape
    diagonals, top = np.full(rows + columns, -JUMP, np.int16), np.int16(JUMP)
    for row in range(rows):
        free, top = np.int16(top - JUMP), np.int16(0)
        best, gain = diagonals[rows - row : rows - row + columns], gains[row]
        for column in range(columns):
            total = np.int16(max(best[column], free) + gain[column])
            best[column], top = total, max(top, total)
    return top / (rows * (CELL + 1))


@kernel
def agreement(own: np.ndarray, other: np.ndarray, shift: int) -> float:
    """The share of two melodies' pulses that the other one has too, from 0 to 1."""
    gains = np.zeros((len(own) // CELL, len(other) // CELL), np.int16)
    theirs = np.empty(gains.shape[1], np.int16)
    for pulse in range(CELL):
        for column in range(len(theirs)):
            theirs[column] = other[column * CELL + pulse] + shift
        for row in range(len(gains)):
            step, gain = own[row * CELL + pulse], np.int16(2 if pulse == 0 else 1)
            for column in range(len(theirs)):
                gains[row, column] += gain if theirs[column] == step else np.int16(0)
    return (_covered(gains) + _covered(gains.T.copy())) / 2


@kernel
def _likeliest_shifts(own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The two shifts that best bring the other's histogram of steps to own's."""
    counts = np.zeros((2, 2 * _REACH + 1))
    for side, pulses in enumerate((own, other)):
        for step in pulses:
            counts[side, min(max(step, -_REACH), _REACH) + _REACH] += 1
    counts, misfit = np.sqrt(counts * np.sqrt(counts)), np.zeros(len(_SHIFTS))
    for at, shift in enumerate(_SHIFTS):
        for step in range(max(shift, 0), counts.shape[1] + min(shift, 0)):
            misfit[at] -= counts[0, step] * counts[1, step - shift]
    return _SHIFTS[np.argsort(misfit, kind="mergesort")[:2]]


@kernel
def agreements(
    first: np.ndarray, own: np.ndarray, second: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """The `agreement` of pairs of spans, of which one may have two bars for the other's one.

    It is NaN where either has no pulses. The shift is not that of the notes' alignment, which
    would take a minor setting to the relative key of a major one, and not to its tonic.
    """
    found = np.full(len(own), np.nan)
    for pair in range(len(own)):
        one, two = first[own[pair, 0] : own[pair, 1]], second[other[pair, 0] : other[pair, 1]]
        if len(one) and len(two):
            best = 0.0
            for shift in _likeliest_shifts(one, two):
                for step, other_step in ((1, 1), (1, 2), (2, 1)):
                    best = max(best, agreement(one[::step], two[::other_step], shift))
            found[pair] = best
    return found
