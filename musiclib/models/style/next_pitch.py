"""Turning a composer's opinion of intervals into probabilities of MIDI pitches."""

import numpy as np

from musiclib.encoding.viewpoints import Melodies

REACH = 19  # the widest interval that composers tell apart, in semitones
INTERVALS = np.arange(-REACH, REACH + 1)


def spread_pitches(
    melodies: Melodies, rows: np.ndarray, chances: np.ndarray, opening: tuple[float, float]
) -> np.ndarray:
    """Probabilities (rows, 128) from weights of `INTERVALS` above each row's previous note.

    A first note has no previous one. Its weights are those of the twelve degrees above the
    tonic, and its octave follows `opening`, the mean and spread of the training tunes' pitch.
    """
    pitches = np.arange(128)
    distance = pitches - melodies.previous[rows, None]
    found = np.take_along_axis(chances, np.clip(distance, -REACH, REACH) + REACH, axis=1)
    found = found * 0.5 ** np.maximum(np.abs(distance) - REACH, 0)
    first = melodies.index[rows] == 0
    degree = (pitches - melodies.tonic[rows[first], None]) % 12
    octave = np.exp(-0.5 * ((pitches - opening[0]) / opening[1]) ** 2)
    found[first] = np.take_along_axis(chances[first], degree + REACH, axis=1) * octave
    found = found / found.sum(axis=1, keepdims=True) + 1e-9
    return found / found.sum(axis=1, keepdims=True)


def interval_origin(melodies: Melodies) -> np.ndarray:
    """What each note's interval is measured from: the note before, or the tonic below it."""
    return melodies.before(
        melodies.pitch, (melodies.pitch - melodies.view("degree"))[melodies.first]
    )


def opening_pitch(melodies: Melodies) -> tuple[float, float]:
    """The mean and spread of the melodies' first pitches."""
    first = melodies.pitch[melodies.first]
    return float(first.mean()), float(first.std() + 1)
