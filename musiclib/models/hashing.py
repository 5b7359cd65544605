"""Open-addressing tables of well-mixed 64-bit keys. Position 0 of the keys stands for "none"."""

import numpy as np
from numba import njit


@njit(cache=True, inline="always")
def slot_for(key: int, known: np.ndarray, slots: np.ndarray) -> int:
    """The slot that holds a key, or the empty one where it would go."""
    slot = key & (len(slots) - 1)
    while slots[slot] and known[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@njit(cache=True, inline="always")
def find(key: int, known: np.ndarray, slots: np.ndarray) -> int:
    """A key's position in `known`, or 0."""
    return slots[slot_for(key, known, slots)]


@njit(cache=True, nogil=True)
def slots_of(known: np.ndarray) -> np.ndarray:
    """A table of the positions of distinct keys, at most a quarter full."""
    slots = np.zeros(1 << int(np.log2(len(known) + 256) + 3), np.int32)
    for node in range(1, len(known)):
        slots[slot_for(known[node], known, slots)] = node
    return slots
