"""Hashes of values and of runs, and open-addressing tables of well-mixed 64-bit keys.

Stored models hold these hashes, so the constants must never change. In a table, position 0 of the
keys stands for "none".
"""

import numpy as np

from musiclib.encoding.kernels import kernel

MULTIPLIER = 0x5851F42D4C957F2D  # Knuth's, for MMIX: it mixes a key into all 64 bits
_BASE = 1_000_003  # a prime above the values that are linked


def link(*columns: np.ndarray) -> np.ndarray:
    """One 64-bit code for each combination of values."""
    code = np.asarray(columns[0], np.int64)
    for column in columns[1:]:
        code = code * _BASE + column
    return code


def run_hashes(values: np.ndarray, size: int) -> np.ndarray:
    """The `link` of each run of `size` values."""
    count = max(len(values) - size + 1, 0)
    return link(*(values[offset : offset + count] for offset in range(size))).view(np.uint64)


@kernel(inline="always")
def slot_for(key: int, known: np.ndarray, slots: np.ndarray) -> int:
    """The slot that holds a key, or the empty one where it would go."""
    slot = key & (len(slots) - 1)
    while slots[slot] and known[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel(inline="always")
def find(key: int, known: np.ndarray, slots: np.ndarray) -> int:
    """A key's position in `known`, or 0."""
    return slots[slot_for(key, known, slots)]


@kernel
def slots_of(known: np.ndarray) -> np.ndarray:
    """A table of the positions of distinct keys, at most a quarter full."""
    slots = np.zeros(1 << int(np.log2(len(known) + 256) + 3), np.int32)
    for node in range(1, len(known)):
        slots[slot_for(known[node], known, slots)] = node
    return slots
