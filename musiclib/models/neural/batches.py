"""Dealing sequences of different lengths into batches."""

from collections.abc import Sequence

import numpy as np

# Inputs; the right answer of each head, shape (sequences, steps, heads); and each one's weight.
Batch = tuple[list[np.ndarray], np.ndarray, np.ndarray]


def padded(sequences: Sequence[np.ndarray], fill: float = 0) -> np.ndarray:
    """Sequences stacked into one array, the shorter ones filled out at the end."""
    first = sequences[0]
    batch = np.full((len(sequences), max(map(len, sequences)), *first.shape[1:]), fill, first.dtype)
    for row, sequence in zip(batch, sequences):
        row[: len(sequence)] = sequence
    return batch


def similar_lengths(
    lengths: np.ndarray, size: int, rng: np.random.Generator | None = None
) -> list[np.ndarray]:
    """Batches of positions that need little padding; shuffled if there is a generator."""
    order = np.argsort(
        lengths * (rng.uniform(0.85, 1.15, len(lengths)) if rng else 1), kind="stable"
    )
    batches = np.array_split(order, -(-len(order) // size)) if len(order) else []
    return [batches[index] for index in rng.permutation(len(batches))] if rng else batches
