"""Which pieces are copies or near-copies of one another."""

from collections.abc import Iterable
from zlib import crc32

import numpy as np

from musiclib.encoding.hashing import run_hashes
from musiclib.music.corpus import as_pieces
from musiclib.music.piece import Piece

RUN = 8  # intervals in a run
OPENING = 16  # intervals in an opening
COMMONPLACE = 60  # a run that more melodies have says nothing about kinship


def interval_codes(piece: Piece) -> np.ndarray:
    """A melody's intervals as bytes from 1 up, so that a 0 can keep two melodies apart."""
    return (np.diff(piece.line["pitch"]) + 128).astype(np.uint8)


def fingerprint(piece: Piece) -> int:
    """A number that depends only on a melody's intervals and rhythm.

    Models learn pieces in this order, so that the order in which they come changes nothing.
    """
    return crc32(interval_codes(piece).tobytes() + piece.line["duration"].tobytes())


def in_learning_order(pieces: Iterable[Piece]) -> list[Piece]:
    """Pieces by their `fingerprint`, and then by id."""
    return sorted(pieces, key=lambda piece: (fingerprint(piece), piece.id))


def duplicate_groups(pieces: Iterable[Piece], *, share: float = 0.5) -> np.ndarray:
    """A number for each piece, the same for duplicates and near-duplicates, in any key.

    Two melodies are joined if they open with the same 16 intervals, or if `share` of the
    shorter one's runs of 8 intervals (and a quarter of the longer one's) are in the other.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    melodies = [interval_codes(piece) for piece in as_pieces(pieces)]
    count = len(melodies)
    if not count:
        return np.zeros(0, int)
    seen: dict[bytes, int] = {}
    twins = [
        seen.setdefault(m[: OPENING if len(set(m[:OPENING].tolist())) > 2 else None].tobytes(), row)
        for row, m in enumerate(melodies)
    ]
    owner = np.repeat(np.arange(count), [len(m) for m in melodies])
    codes = run_hashes(np.concatenate(melodies), RUN)
    whole = owner[: len(codes)] == owner[RUN - 1 :]
    distinct, run = np.unique(codes[whole], return_inverse=True)
    has = sparse.csr_array(
        (np.ones(len(run), bool), (owner[: len(codes)][whole], run)), (count, len(distinct))
    ).astype(np.int32)
    has = has[:, np.flatnonzero(has.sum(axis=0) <= COMMONPLACE)]
    sizes = has.sum(axis=1)
    first, second = [np.arange(count)], [np.array(twins)]
    transposed = has.T.tocsr()
    for start in range(0, count, 4096):
        shared = (has[start : start + 4096] @ transposed).tocoo()
        left, right = shared.row + start, shared.col
        small, large = np.minimum(sizes[left], sizes[right]), np.maximum(sizes[left], sizes[right])
        near = (shared.data >= share * small) & (shared.data >= share / 2 * large)
        first.append(left[near])
        second.append(right[near])
    links = np.concatenate(first), np.concatenate(second)
    graph = sparse.coo_array((np.ones(len(links[0])), links), (count, count))
    return connected_components(graph, directed=False)[1]
