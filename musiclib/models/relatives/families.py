"""Tune families, by average linkage over each tune's nearest neighbours.

Duplicates count as one tune, or a chance likeness to them would be counted many times.
"""

import numpy as np
import pandas as pd
from scipy import sparse

_MET = 6  # members of a large group that a tune of its family is expected to have been scored with
_MET_SHARE = 0.3  # and the least share, or a crowd would take in whatever is like a few of it
_FAINT = 0.1  # how far below chance a likeness still counts for something, among many others


def _merged(scores: sparse.csr_array, groups: np.ndarray, related: float) -> np.ndarray:
    """The groups, after every two that are each other's closest, and close enough, have joined."""
    sizes = np.bincount(groups)
    member = sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    totals = (member @ scores @ member.T).tocoo()
    if not totals.nnz:
        return groups
    first, second = totals.row, totals.col
    small, large = np.sort([sizes[first], sizes[second]], axis=0)
    met = np.maximum(np.minimum(large, _MET), _MET_SHARE * large)
    mean = (totals.data / (small * met)).round(9)
    # Many faint likenesses between two groups say as much as one strong one between two tunes.
    evidence = mean * np.sqrt(np.minimum(small, _MET) * np.minimum(large, _MET))
    # But among tunes of one kind they abound, so two groups also need one pair of true relatives.
    has_relatives = (member @ (scores >= related).astype(float) @ member.T)[first, second] > 0
    close = np.flatnonzero((evidence >= related) & has_relatives & (first != second))
    # Ties go by a scrambled number of the pair, or a crowd of equals would join two at a time.
    scrambled = (first[close] ^ second[close]).astype(np.int64) * 2654435761 % 2**32
    close = close[np.lexsort((scrambled, -mean[close]))]
    best = close[np.unique_all(first[close]).indices]
    own = np.arange(len(sizes))
    closest = own.copy()
    closest[first[best]] = second[best]
    return pd.factorize(np.where(closest[closest] == own, np.minimum(closest, own), own)[groups])[0]


def propose_families(
    ids: list[str], links: pd.DataFrame, duplicates: np.ndarray, related: float
) -> pd.DataFrame:
    """See `TuneIndex.families`. `links` has pairs of tunes: query, row, score, best first."""
    pairs = links[links["score"] > -_FAINT]
    ends = np.sort(duplicates[pairs[["query", "row"]].to_numpy()], axis=1)
    closest = (pairs["score"] + _FAINT).groupby([ends[:, 0], ends[:, 1]]).max()
    groups = np.arange(duplicates.max() + 1)
    at = tuple(closest.index.get_level_values(level).to_numpy(int) for level in (0, 1))
    scores = sparse.csr_array((closest.to_numpy(), at), (len(groups),) * 2)
    while (merged := _merged(scores + scores.T, groups, related + _FAINT)).max() < groups.max():
        groups = merged
    best = links.drop_duplicates("query").set_index("query").reindex(range(len(ids)), fill_value=0)
    is_related = (best["score"] >= related) & (best["score"] > 0)
    return pd.DataFrame(
        {
            "id": ids,
            "family": groups[duplicates],
            "duplicates": duplicates,
            "nearest": [ids[row] if kin else None for row, kin in zip(best["row"], is_related)],
            "similarity": best["score"].clip(lower=0).to_numpy(),
        }
    )
