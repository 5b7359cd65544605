"""Maximally general distinctive patterns (Conklin, "Discovery of Distinctive Patterns in Music").

A pattern is a row of events, each with a value for one or more viewpoints. It is *distinctive*
if enough of the corpus's pieces have it, and a much smaller share of the anticorpus's. It is
*maximally general* if no pattern with fewer events or values is distinctive too.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from musiclib.encoding.events import Events, events
from musiclib.encoding.kernels import kernel
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

MAX_PATTERNS = 300_000  # frequent patterns that a search may examine
Features = tuple[tuple[int, int, int], ...]  # (event, viewpoint, value), in order


@kernel
def _refine(
    places: np.ndarray, values: np.ndarray, owner: np.ndarray, inside: int, least: int, kinds: int
) -> tuple:
    """Split places by their value: each frequent value's counts of pieces, and its places."""
    counts, last = np.zeros((kinds + 1, 3), np.int64), np.full(kinds + 1, -1)
    for place in places:
        value, piece = values[place], owner[place]
        counts[value, np.int64(piece >= inside)] += last[value] != piece
        counts[value, 2] += 1
        last[value] = piece
    frequent = np.flatnonzero(counts[:kinds, 0] >= least)
    bounds = np.zeros(len(frequent) + 1, np.int64)
    bounds[1:] = np.cumsum(counts[frequent, 2])
    cursor, kept = np.full(kinds + 1, -1), np.empty(bounds[-1], places.dtype)
    cursor[frequent] = bounds[:-1]
    for place in places:
        if cursor[values[place]] >= 0:
            kept[cursor[values[place]]] = place
            cursor[values[place]] += 1
    return frequent, counts[frequent], bounds, kept


def _search(
    data: Events, inside: int, least: int, ratio: float, longest: int
) -> tuple[list[tuple[Features, int, int, int]], int]:
    """Depth first, never below a rare pattern or a distinctive one. Also counts those examined."""
    outside = int(data.owner[-1]) + 1 - inside
    found, examined = [], 0
    stack: list[tuple[Features, np.ndarray]] = [
        ((), np.arange(len(data.owner) - 1, dtype=np.int32) - 1)
    ]
    while stack:
        pattern, places = stack.pop()  # where the pattern's last event is
        event, view, _ = pattern[-1] if pattern else (-1, len(data.values), 0)
        options = [(event, later, places) for later in range(view + 1, len(data.values))]
        if event + 1 < longest:
            onward = places + 1
            options += [(event + 1, any_view, onward) for any_view in range(len(data.values))]
        for at, viewpoint, where in options:
            names = len(data.names[viewpoint])
            values, counts, bounds, kept = _refine(
                where, data.values[viewpoint], data.owner, inside, least, names
            )
            examined += len(values)
            for number, (value, (own, other, _)) in enumerate(
                zip(values.tolist(), counts.tolist())
            ):
                longer = (*pattern, (at, viewpoint, value))
                if own * outside >= ratio * other * inside:
                    found.append((longer, own, other, int(kept[bounds[number]]) - at))
                else:
                    stack.append((longer, kept[bounds[number] : bounds[number + 1]]))
        if examined > MAX_PATTERNS:
            raise InputError(f"over {MAX_PATTERNS:,} patterns are frequent; raise min_support")
    return found, examined


@kernel
def _most_general(grids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Which patterns (events, viewpoints; -1 for none; fewest values first) hold no other."""
    kept = [0][:0]
    for at in range(len(grids)):
        holds = False
        for other in kept:
            for shift in range(lengths[at] - lengths[other] + 1):
                cell, cells, views = 0, lengths[other] * grids.shape[2], grids.shape[2]
                while cell < cells:
                    value = grids[other, cell // views, cell % views]
                    if value >= 0 and value != grids[at, shift + cell // views, cell % views]:
                        break
                    cell += 1
                holds |= cell == cells
            if holds:
                break
        if not holds:
            kept.append(at)
    return np.array(kept)


def distinctive_patterns(
    corpus: Iterable[Piece],
    anticorpus: Iterable[Piece],
    *,
    viewpoints: Sequence[str] = ("interval", "rhythm"),
    min_support: float = 0.15,
    min_distinctiveness: float = 3.0,
    max_length: int = 8,
) -> pd.DataFrame:
    """What sets a corpus apart, most significant first.

    Parameters
    ----------
    viewpoints : of notes (interval, contour, rhythm, length, degree, strength) or of chords
        (root_movement, chord_quality, chord_degree); see `musiclib.encoding.events`.
    min_support : the least share of the corpus's pieces with the pattern, and never under two.
    min_distinctiveness : the least ratio of that share to the anticorpus's.
    max_length : the most events in a pattern.

    Returns
    -------
    A row a pattern: pattern, length, support, anti_support, distinctiveness, count, anti_count,
    p_value (Fisher's exact test, one-sided), p_adjusted (Bonferroni's correction for all the
    patterns examined), and an example: a piece's id, and the first note or chord in it.
    """
    own, others = as_pieces(corpus), as_pieces(anticorpus)
    if not (own and others):
        raise InputError("the corpus and the anticorpus each need at least one piece")
    if not (0 < min_support <= 1 <= min(min_distinctiveness, max_length)):
        raise InputError("min_support is a share; min_distinctiveness and max_length start at 1")
    data = events(own + others, viewpoints)
    least = max(int(np.ceil(min_support * len(own) - 1e-9)), min(len(own), 2))
    found, examined = _search(data, len(own), least, min_distinctiveness, max_length)
    found.sort(key=lambda each: len(each[0]))
    lengths = np.array([pattern[-1][0] + 1 for pattern, *_ in found], int)
    grids = np.full((len(found), lengths.max(initial=1), len(viewpoints)), -1, np.int32)
    for grid, (pattern, *_) in zip(grids, found):
        for event, viewpoint, value in pattern:
            grid[event, viewpoint] = value
    kept = _most_general(grids, lengths)
    count, anti_count, place = np.array([found[at][1:] for at in kept], int).reshape(-1, 3).T
    chance = hypergeom.sf(count - 1, len(own) + len(others), count + anti_count, len(own))
    table = pd.DataFrame(
        {
            "pattern": [data.describe(grids[at, : lengths[at]]) for at in kept],
            "length": lengths[kept],
            "support": count / len(own),
            "anti_support": anti_count / len(others),
            "distinctiveness": pd.Series(count / len(own)) / (anti_count / len(others)),
            "count": count,
            "anti_count": anti_count,
            "p_value": chance,
            "p_adjusted": np.minimum(chance * examined, 1),
            "example": [own[piece].id for piece in data.owner[place]],
            "start": place - np.searchsorted(data.owner, data.owner[place]),
        }
    )
    return table.sort_values(["p_value", "pattern"], ignore_index=True)
