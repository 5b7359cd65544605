"""Tune families and near-duplicates, from each tune's nearest neighbours."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from musiclib import parallel

Neighbours = Callable[[int, int], tuple[np.ndarray, np.ndarray]]  # a tune's k nearest, and scores
_NEAREST = 8


def _links(neighbours: Neighbours, rows: range) -> list[tuple[int, int, float]]:
    return [
        (row, int(other), float(score))
        for row in rows
        for other, score in zip(*neighbours(row, _NEAREST + 1))
        if other != row
    ]


def _graph(neighbours: Neighbours, count: int) -> sparse.csr_array:
    step = max(count // 16, 200)
    jobs = [(neighbours, range(at, min(at + step, count))) for at in range(0, count, step)]
    found = parallel.run(_links, jobs, "relatives", light=count < 3000)
    first, second, score = np.array([link for part in found for link in part]).reshape(-1, 3).T
    return sparse.csr_array((score, (first.astype(int), second.astype(int))), (count, count))


def propose_families(
    ids: list[str], neighbours: Neighbours, related: float, duplicate: float
) -> pd.DataFrame:
    """See `TuneIndex.families`."""
    graph = _graph(neighbours, len(ids))
    best = np.maximum(graph.max(axis=1).toarray().ravel(), 0)
    mutual = graph.minimum(graph.T).tocoo()
    close = mutual.data >= 0.6 * np.minimum(np.maximum(best[mutual.row], best[mutual.col]), 0.7)
    mutual.data = (mutual.data >= related) & close
    mutual.eliminate_zeros()
    copies = graph >= duplicate
    nearest = np.ravel(graph.argmax(axis=1))
    return pd.DataFrame(
        {
            "id": ids,
            "family": connected_components(mutual + copies, directed=False)[1],
            "duplicates": connected_components(copies, directed=False)[1],
            "nearest": [ids[row] if score else None for row, score in zip(nearest, best)],
            "similarity": best,
        }
    )
