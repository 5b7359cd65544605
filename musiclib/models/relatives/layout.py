"""Places on a map: neighbours attract each other, and points drawn at random repel.

These are the forces of UMAP (McInnes, Healy and Melville 2018), in their plainest form.
"""

import numpy as np

from musiclib.encoding.kernels import kernel

_ROUNDS, _STRANGERS = 150, 3  # passes over the links, and points that repel for each link


@kernel
def _settle(places: np.ndarray, first: np.ndarray, second: np.ndarray, drawn: np.ndarray) -> None:
    """Move points (complex numbers) in place; `drawn` is a stock of random points, used in turn."""
    turn = 0
    for done in range(_ROUNDS):
        rate = 1 - done / _ROUNDS
        for link in range(len(first)):
            own, other = first[link], second[link]
            apart = places[own] - places[other]
            pull = rate * apart / (2 + apart.real**2 + apart.imag**2)
            places[own] -= pull
            places[other] += pull
            for _ in range(_STRANGERS * (done >= _ROUNDS // 10)):  # large shapes form first
                turn = (turn + 1) % len(drawn)
                apart = places[own] - places[drawn[turn]]
                square = apart.real**2 + apart.imag**2
                places[own] += rate * apart / ((0.1 + square) * (1 + square))


def layout(count: int, first: np.ndarray, second: np.ndarray, random_state: int) -> np.ndarray:
    """So many points (x, y) from 0 to 1, with each of `first` near the same one of `second`."""
    rng = np.random.default_rng(random_state)
    places, order = rng.normal(size=(count, 2)) @ [1, 1j], rng.permutation(len(first))
    _settle(places, first[order], second[order], rng.integers(count, size=100_003))
    points = np.column_stack([places.real, places.imag])
    return (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
