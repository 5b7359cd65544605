"""Sharing each figure's evidence among the notes that make it, so that the sum stays the same."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from musiclib.encoding.figures import Kind, endings
from musiclib.encoding.hearing import Hearing
from musiclib.encoding.texture import Texture
from musiclib.models.style.profiles import Profiles


def among_notes(
    texture: Texture, kinds: Sequence[Kind], profiles: Profiles, evidence: np.ndarray
) -> np.ndarray:
    """From a row of evidence for each of `Profiles.cells` to one for each note of the texture."""
    notes = np.zeros((len(texture.owner), evidence.shape[1]))
    firsts = profiles.values.indptr[np.searchsorted(profiles.kind, np.arange(len(kinds)))]
    for strand, own in groupby(endings(texture, kinds), lambda ending: ending[1]):
        events = np.zeros((len(strand.owner), evidence.shape[1]))
        position = np.arange(len(events)) - strand.first
        for number, _, keys in own:
            codes = keys << 20 | strand.owner  # in the order of the cells
            _, cell, times = np.unique(codes, return_inverse=True, return_counts=True)
            size = np.minimum(kinds[number].size, position + 1)
            share = evidence[firsts[number] + cell] / (times[cell] * size)[:, None]
            events += share
            for back in range(1, kinds[number].size):
                events[:-back] += share[back:] * (size[back:, None] > back)
        struck, within = strand.notes_of(np.arange(len(events)))
        notes[struck] += (events / np.bincount(within)[:, None])[within]
    return notes


def among_rows(hearing: Hearing, evidence: np.ndarray) -> np.ndarray:
    """From a row of evidence for each note heard to one for each of the piece, repeats included."""
    first = hearing.first_rows
    rows = np.zeros((len(first), evidence.shape[1]))
    np.add.at(rows, hearing.notes["row"], evidence)
    return rows[first] / np.bincount(first)[first, None]
