"""Short figures that ignore key and note values, and how many rare ones two melodies share."""

import numpy as np

from musiclib.encoding.hashing import MULTIPLIER
from musiclib.encoding.kernels import kernel
from musiclib.models.relatives.alignment import LENGTH, PITCH, Tunes

KINDS = 1 << 16  # of figure, whose rarity is known
# Pulses between the points of an outline, its intervals, and the points between two starts.
_OUTLINES = ((12, 3, 1), (6, 3, 1), (3, 3, 2), (2, 3, 3), (1, 5, 6))


@kernel
def _hashes(melody: np.ndarray, columns: int) -> np.ndarray:
    """The hashes of a melody's n-grams, of five kinds that ignore key and note values."""
    pitch = melody[:, PITCH].astype(np.int64)
    steps = pitch[1:] - pitch[:-1]
    slower = np.rint(1.4 * (melody[1:, LENGTH] - melody[:-1, LENGTH])).astype(np.int64)
    streams = (
        steps,
        steps[steps != 0],
        pitch - pitch[-1],
        steps * 32 + slower,
        np.sign(steps) * 32 + slower,
    )
    found, count = np.empty(len(streams) * len(pitch), np.int32), 0
    for kind, size in enumerate((3, 4, 3, 2, 5)):
        stream = streams[kind]
        for start in range(len(stream) - size + 1):
            code = kind + 1
            for at in range(start, start + size):
                code = (code + stream[at]) * MULTIPLIER + 1
            found[count] = (code >> 32) & (columns - 1)
            count += 1
    return found[:count]


@kernel
def _outline_hashes(pulses: np.ndarray, columns: int) -> np.ndarray:
    """The hashes of a melody's n-grams from bar to bar, from beat to beat, and within a beat."""
    found, count = np.empty(len(pulses) + len(_OUTLINES), np.int32), 0
    for kind, (stride, size, hop) in enumerate(_OUTLINES):
        steps = pulses[::stride].astype(np.int64)
        for start in range(0, len(steps) - size, hop):
            code = (kind + 1) * MULTIPLIER
            for at in range(start, start + size):
                code = (code + steps[at + 1] - steps[at]) * MULTIPLIER + 1
            found[count] = (code >> 32) & (columns - 1)
            count += 1
    return found[:count]


def _distinct(hashes: np.ndarray) -> np.ndarray:
    found = np.sort(hashes)
    return np.append(found[:1], found[1:][found[1:] > found[:-1]])


def outlines_of(pulses: Tunes, columns: int) -> Tunes:
    """As `figures_of`, but of melodies' `pulses`, so that ornaments and the mode do not count."""
    each = [_distinct(_outline_hashes(pulses[row], columns)) for row in range(len(pulses))]
    return Tunes.packed(each, np.int32)


def figures_of(tunes: Tunes, columns: int = KINDS) -> Tunes:
    """Each melody's distinct figures, as numbers below `columns`, which is a power of two."""
    return Tunes.packed([figures_in(tunes[row], columns) for row in range(len(tunes))], np.int32)


def figures_in(melody: np.ndarray, columns: int) -> np.ndarray:
    """One melody's distinct figures, in order."""
    return _distinct(_hashes(melody, columns))


def rarity_in(figures: Tunes, columns: int = KINDS) -> np.ndarray:
    """Each figure's squared inverse document frequency."""
    holders = np.bincount(figures.notes, minlength=columns)
    return ((np.log((1 + len(figures)) / (1 + holders)) + 1) ** 2).astype(np.float32)


@kernel
def cosines(
    first: np.ndarray, own: np.ndarray, second: np.ndarray, other: np.ndarray, rarity: np.ndarray
) -> np.ndarray:
    """For pairs of spans of figures, the cosine of those sets, with each figure weighed."""
    found, last_in = np.zeros(len(own)), np.full(len(rarity), -1, np.int32)
    for pair in range(len(own)):
        ours, theirs, shared = 1e-9, 1e-9, 0.0
        for figure in first[own[pair, 0] : own[pair, 1]]:
            last_in[figure] = pair
            ours += rarity[figure]
        for figure in second[other[pair, 0] : other[pair, 1]]:
            theirs += rarity[figure]
            shared += rarity[figure] * (last_in[figure] == pair)
        found[pair] = shared / np.sqrt(ours * theirs)
    return found
