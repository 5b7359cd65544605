"""Which pieces are copies or near-copies of one another."""

from collections.abc import Iterable, Sequence
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from musiclib.encoding.hashing import run_hashes
from musiclib.music.corpus import as_pieces
from musiclib.music.piece import Piece

RUN = 8  # intervals in a run
OPENING = 16  # intervals in an opening
FEW = 8  # telling runs, below which a melody is too plain to stand for its piece
CROWD = 40  # melodies with one run, above which not every pair of them is tried
_BATCH = 4096  # melodies, or pairs of them, that are compared at once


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


def _telling(intervals: np.ndarray) -> np.ndarray:
    """Whether each run is more than a scale, a shake or repeated notes, which any tune may have."""
    count = max(len(intervals) - RUN + 1, 0)
    steps = intervals.astype(np.int16) - 128
    run = np.array([steps[offset : offset + count] for offset in range(RUN)])
    varied = ((run != run.min(axis=0)) & (run != run.max(axis=0))).any(axis=0)
    moves = (run != 0).sum(axis=0) >= RUN // 2
    turns = (run[1:] * run[:-1] < 0).sum(axis=0)
    up, down = (((way * run > 0) & (way * run <= 2)).sum(axis=0) for way in (1, -1))
    is_scale = (np.maximum(up, down) >= RUN - 1) | ((up + down == RUN) & (turns <= 1))
    return varied & moves & ~is_scale


def _runs(lines: Sequence[np.ndarray]) -> Any:
    """A sparse table of lines by runs, with 1 where a line has a telling run."""
    from scipy import sparse

    joined = np.concatenate(lines)
    owner = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    codes = run_hashes(joined, RUN)
    kept = np.flatnonzero((owner[: len(codes)] == owner[RUN - 1 :]) & _telling(joined))
    distinct, run = np.unique(codes[kept], return_inverse=True)
    has = sparse.csr_array(
        (np.ones(len(run), bool), (owner[kept], run)), (len(lines), len(distinct))
    )
    return has.astype(np.int32)


def _whole(piece: Piece) -> bytes:
    """Every interval of a piece, with its rhythm in any note values."""
    onsets = piece.array["onset"] - piece.array["onset"][0]
    rhythm = np.rint(960 * onsets / (onsets[-1] or 1))
    return np.diff(piece.array["pitch"]).tobytes() + rhythm.tobytes()


def _twins(pieces: Sequence[Piece], lines: Sequence[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """For each piece, the first with the same telling opening, or with the very same notes."""
    openings = _runs([line[:OPENING] for line in lines]).sum(axis=1)
    twins = np.arange(len(pieces))
    seen: dict[bytes, int] = {}
    for row, (piece, line) in enumerate(zip(pieces, lines)):
        if openings[row] > RUN // 2:
            twins[row] = seen.setdefault(line[:OPENING].tobytes(), row)
        elif sizes[row] < FEW:
            twins[row] = seen.setdefault(_whole(piece), row)
    return twins


def _pairs_in_crowds(crowded: Any) -> np.ndarray:
    """Pairs (2, n): each holder of a crowded run with the most typical holder, and with the next.

    Among many near-copies, the most typical is the one that the others are copies of.
    """
    held = crowded.sum(axis=1)
    order = np.lexsort((crowded @ np.arange(crowded.shape[1]), -(crowded @ crowded.sum(axis=0))))
    holders = crowded[order[held[order] > 0]].tocsc()
    rows = order[held[order] > 0][holders.indices]
    leaders = np.repeat(rows[holders.indptr[:-1]], np.diff(holders.indptr))
    codes = np.concatenate([leaders, np.roll(rows, 1)]) * len(order) + np.tile(rows, 2)
    return np.array(np.divmod(np.unique(codes), len(order)))


def _joined(groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The groups, after those of each pair of rows have become one."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    links = sparse.coo_array(
        (np.ones(len(first)), (groups[first], groups[second])), (len(groups), len(groups))
    )
    return connected_components(links, directed=False)[1][groups]


def duplicate_groups(pieces: Iterable[Piece], *, share: float = 0.5) -> np.ndarray:
    """A number for each piece, the same for duplicates and near-duplicates.

    Key, note values and repeats make no difference. Two melodies are joined if they open with the
    same 16 intervals, or if `share` of the shorter one's runs of 8 intervals (and half that share
    of the longer one's) are in the other. Scales, shakes and repeated notes do not count, and a
    piece whose melody has little else is compared by all of its notes.

    Give the numbers as ``groups=`` in cross-validation, so that no tune is tested on its own copy.

    >>> tune = Piece.from_abc("GABd edBA GEDE G2AB")
    >>> duplicate_groups([tune, Piece.from_abc("CEGc BAGF"), tune.transpose(2)]).tolist()
    [0, 1, 0]
    """
    pieces = as_pieces(pieces)
    if not pieces:
        return np.zeros(0, int)
    lines = [interval_codes(piece) for piece in pieces]
    has = _runs(lines)
    plain = np.flatnonzero(has.sum(axis=1) < FEW)
    if in_parts := [row for row in plain if len(pieces[row].array) > len(pieces[row].line)]:
        for row in in_parts:
            lines[row] = (np.diff(pieces[row].array["pitch"]) + 128).astype(np.uint8)
        has = _runs(lines)
    sizes, holders = has.sum(axis=1), has.sum(axis=0)
    rare = has[:, np.flatnonzero((holders > 1) & (holders <= CROWD))]
    crowded = has[:, np.flatnonzero(holders > CROWD)]
    in_crowds = crowded.sum(axis=1)

    def join_near(groups: np.ndarray, pairs: np.ndarray, known: Any) -> np.ndarray:
        """Join the pairs that share enough runs, given how many rare ones they share."""
        needed = share * np.maximum(sizes[pairs].min(axis=0), sizes[pairs].max(axis=0) / 2)
        needed = np.maximum(needed, FEW // 2)
        possible = known + in_crowds[pairs].min(axis=0) >= needed
        open_pairs = np.flatnonzero(possible & (groups[pairs[0]] != groups[pairs[1]]))
        near = np.zeros(len(needed), bool)
        for start in range(0, len(open_pairs), _BATCH):
            batch = open_pairs[start : start + _BATCH]
            shared = (has[pairs[0, batch]] * has[pairs[1, batch]]).sum(axis=1)
            near[batch] = shared >= needed[batch]
        return _joined(groups, *pairs[:, near])

    groups = join_near(_twins(pieces, lines, sizes), _pairs_in_crowds(crowded), 0)
    transposed = rare.T.tocsr()
    for start in range(0, len(pieces), _BATCH):
        shared = (rare[start : start + _BATCH] @ transposed).tocoo()
        groups = join_near(groups, np.array([shared.row + start, shared.col]), shared.data)
    return pd.factorize(groups)[0]
