"""Finding a short run of notes in many melodies, in any key."""

import numpy as np

from musiclib.models.relatives.alignment import LENGTH, PITCH, Tunes
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece


def find_fragment(tunes: Tunes, fragment: Piece, wrong_notes: int) -> tuple[np.ndarray, ...]:
    """The tunes that have the fragment; and the score and first note of each one's best match."""
    wanted, notes, bounds = Tunes.of([fragment])[0], tunes.notes, tunes.bounds
    size = len(wanted)
    if size < 3 + 2 * wrong_notes:
        raise InputError(f"a fragment needs at least {3 + 2 * wrong_notes} notes")
    steps, asked = np.diff(notes[:, PITCH]), np.diff(wanted[:, PITCH])
    starts, misses = np.arange(max(len(notes) - size + 1, 0)), np.zeros(1, int)
    for offset, step in enumerate(asked):  # a wrong note spoils two intervals
        misses = misses + (steps[starts + offset] != step)
        starts, misses = (values[misses <= 2 * wrong_notes] for values in (starts, misses))
    apart = notes[starts[:, None] + np.arange(size)] - wanted
    apart -= np.median(apart, axis=1, keepdims=True) if len(starts) else 0
    wrong = (apart[..., PITCH] != 0).sum(axis=1)
    rhythm = (np.abs(apart[:, :-1, LENGTH]) < 0.1).mean(axis=1)
    score = 1 - wrong / size - 0.3 * (1 - rhythm)
    rows = np.searchsorted(bounds, starts, "right") - 1
    found = np.flatnonzero((wrong <= wrong_notes) & (starts + size <= bounds[rows + 1]))
    found = found[np.argsort(-score[found], kind="stable")]
    found = found[np.unique(rows[found], return_index=True)[1]]
    return rows[found], score[found], (starts - bounds[rows])[found]
