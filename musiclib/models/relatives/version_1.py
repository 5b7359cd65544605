"""The answers of an index that was saved in format version 1, which compared `WholeSongs`."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from musiclib.models.relatives.whole_songs import WholeSongs


def search(
    songs: WholeSongs, melody: np.ndarray, k: int, candidates: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Rows, and their similarities, each raised if it is close to one of the nearest four."""
    kept = max(2 * k, 21)
    found = songs.nearest(melody, max(candidates or len(songs.tunes), kept))
    rows, direct = found[0][:kept], found[1][:kept]
    via = direct.copy()
    for row, limit in zip(rows[:4], direct):
        lower = via < limit
        via[lower] = np.clip(songs.compare(songs.tunes[row], rows[lower])[0], via[lower], limit)
    return rows, direct + 0.7 * (via - direct)


def families(songs: WholeSongs, ids: list[str], related: float | None) -> pd.DataFrame:
    """Two tunes join if each is among the other's eight nearest, and close enough."""
    links = []
    for row in range(len(ids)):
        others, scores, _ = songs.nearest(songs.tunes[row], 42)
        links += [(row, other, score) for other, score in zip(others[:9], scores) if other != row]
    first, second, score = np.array(links).reshape(-1, 3).T
    graph = sparse.csr_array((score, (first.astype(int), second.astype(int))), (len(ids),) * 2)
    best = np.maximum(graph.max(axis=1).toarray().ravel(), 0)
    mutual = graph.minimum(graph.T).tocoo()
    close = mutual.data >= 0.6 * np.minimum(np.maximum(best[mutual.row], best[mutual.col]), 0.7)
    mutual.data = (mutual.data >= (0.25 if related is None else related)) & close
    mutual.eliminate_zeros()
    copies, nearest = graph >= 0.85, np.ravel(graph.argmax(axis=1))
    return pd.DataFrame(
        {
            "id": ids,
            "family": connected_components(mutual + copies, directed=False)[1],
            "duplicates": connected_components(copies, directed=False)[1],
            "nearest": [ids[row] if score else None for row, score in zip(nearest, best)],
            "similarity": best,
        }
    )
