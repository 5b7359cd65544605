"""Maximally general distinctive patterns (Conklin, "Discovery of Distinctive Patterns in Music").

A pattern is a row of events, each with a value for one or more viewpoints. It is *distinctive*
if enough of the corpus's pieces have it, and a much smaller share of the anticorpus's. It is
*maximally general* if no pattern with fewer events or values is distinctive too.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from musiclib.encoding.events import Events, Features, events
from musiclib.encoding.kernels import kernel
from musiclib.models.discovery.significance import p_values
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

MAX_PATTERNS = 50_000  # frequent patterns after which the search adds no further value
_MAX_PLACES = 30_000_000  # the same for the occurrences that it holds, in a corpus of usual size
_RUN = 8  # events in the runs by which a piece's material is measured


class _Found(NamedTuple):
    pattern: Features
    pieces: np.ndarray  # those that have it
    place: int  # its first event in an example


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


def _simpler(pattern: Features) -> Iterator[Features]:
    """The patterns that have one value fewer, and no empty event."""
    positions = [event for event, _, _ in pattern]
    for at, event in enumerate(positions):
        rest = pattern[:at] + pattern[at + 1 :]
        if positions.count(event) > 1 or at == len(pattern) - 1:
            yield rest
        elif at == 0:
            yield tuple((later - 1, viewpoint, value) for later, viewpoint, value in rest)


def _extensions(
    data: Events, pattern: Features, starts: np.ndarray, inside: int, least: int, longest: int
) -> Iterator[tuple[Features, int, int, np.ndarray]]:
    """The frequent patterns with one more value at the end: their counts, and where they start."""
    viewpoints = range(len(data.values))
    last, used, _ = pattern[-1] if pattern else (-1, len(viewpoints), 0)
    slots = [(last, viewpoint) for viewpoint in viewpoints[used + 1 :]]
    if last + 1 < longest:
        slots += [(last + 1, viewpoint) for viewpoint in viewpoints]
    for event, viewpoint in slots:
        column, kinds = data.values[viewpoint][event:], len(data.names[viewpoint])
        values, counts, bounds, kept = _refine(starts, column, data.owner, inside, least, kinds)
        for at, (value, (own, other, _)) in enumerate(zip(values.tolist(), counts.tolist())):
            longer = (*pattern, (event, viewpoint, value))
            yield longer, own, other, kept[bounds[at] : bounds[at + 1]]


def _search(
    data: Events, starts: np.ndarray, inside: int, least: int, ratio: float, longest: int
) -> tuple[list[_Found], list[int], bool]:
    """One more value at a time, never beyond a rare pattern or a distinctive one.

    Also gives the number examined at each step, and whether the search ran to its end.
    """
    outside = int(data.owner[-1]) + 1 - inside
    found, examined, has_room = [], list[int](), True
    shared: dict[Features, np.ndarray] = {(): starts}  # frequent, but not distinctive
    while shared and has_room:
        known, room = set(shared), max(_MAX_PLACES, 50 * len(starts))
        parents, shared = shared, {}
        examined.append(0)
        while parents:
            for pattern, own, other, places in _extensions(
                data, *parents.popitem(), inside, least, longest
            ):
                examined[-1] += 1
                if not known.issuperset(_simpler(pattern)):
                    continue
                if own * outside >= ratio * other * inside:
                    owners = data.owner[places]
                    example = places[(data.in_melody[places] & (owners < inside)).argmax()]
                    found.append(_Found(pattern, pd.unique(owners), int(example)))
                elif (room := room - len(places)) > 0:
                    shared[pattern] = places.copy()
        has_room = room > 0 and sum(examined) < MAX_PATTERNS
    return found, examined, room > 0 and not shared


def _group_numbers(pieces: list[Piece], groups: Iterable[Any] | None) -> np.ndarray:
    """A number a piece; one with no group stands alone."""
    names = [piece.group for piece in pieces] if groups is None else list(groups)
    if len(names) != len(pieces) or not all(map(pd.api.types.is_hashable, names)):
        raise InputError(
            f"groups needs {len(pieces)} names: one for each piece of the corpus, "
            "and then one for each of the anticorpus"
        )
    numbers = pd.factorize(pd.Series(names, dtype=object))[0]
    return np.where(numbers < 0, len(pieces) + np.arange(len(pieces)), numbers)


def _examples(pieces: list[Piece], data: Events, found: list[_Found]) -> pd.DataFrame:
    """Where each pattern's example is."""
    firsts = np.array([each.place for each in found], int)
    owners = data.owner[firsts].tolist()
    rows = [data.rows[each.place :][: each.pattern[-1][0] + 1].tolist() for each in found]
    places = {owner: pieces[owner].places for owner in set(owners)}
    bars = {owner: table["bar"].tolist() for owner, table in places.items()}
    beats = {owner: table["beat"].tolist() for owner, table in places.items()}
    notes = [(owner, own[0]) for owner, own in zip(owners, rows)]
    return pd.DataFrame(
        {
            "example": [pieces[owner].id for owner in owners],
            "start": firsts - np.searchsorted(data.line, data.line[firsts]),
            "voice": np.array([pieces[owner].array["voice"][row] for owner, row in notes], int),
            "bar": pd.array([bars[owner][row] for owner, row in notes], dtype="Int64"),
            "beat": [beats[owner][row] for owner, row in notes],
            "rows": [*map(tuple, rows)],
        }
    )


def distinctive_patterns(
    corpus: Iterable[Piece],
    anticorpus: Iterable[Piece],
    groups: Iterable[Any] | None = None,
    *,
    viewpoints: Sequence[str] = ("interval", "rhythm", "vertical"),
    voices: str = "all",
    min_support: float = 0.15,
    min_distinctiveness: float = 3.0,
    max_length: int = 8,
) -> pd.DataFrame:
    """What sets a corpus apart, most significant first.

    Parameters
    ----------
    groups : the work of each piece of the corpus, and then of the anticorpus; by default,
        ``piece.group``. Pieces of one group are not taken for independent evidence.
    viewpoints : of notes (interval, contour, rhythm, length, degree, strength, and vertical,
        the interval over the bass) or of chords (root_movement, chord_quality, chord_degree).
    voices : ``"all"``, or ``"melody"`` for the tune alone.
    min_support : the least share of the corpus's pieces with the pattern, and never under two.
    min_distinctiveness : the least ratio of that share to the anticorpus's.
    max_length : the most events in a pattern.

    Returns
    -------
    A row a pattern: pattern, length, support, anti_support, distinctiveness, count, anti_count,
    p_value (one-sided, allowing for the pieces' lengths and groups) and p_adjusted (Bonferroni's
    correction for the patterns examined). Its example has a piece's id, start (the position in
    its line of notes or chords), voice, bar, beat and rows (of ``piece.notes``).

    Where long pieces share too many patterns, the search ends at simpler ones:
    ``table.attrs["max_values"]`` is then the most values in a pattern, and otherwise None.

    Examples
    --------
    >>> rising = [Piece.from_abc(f"C{note}cB") for note in "EFG"]
    >>> falling = [Piece.from_abc(f"C{note}cA") for note in "EFG"]
    >>> distinctive_patterns(rising, falling)[["pattern", "count", "anti_count"]].head(1)
      pattern  count  anti_count
    0    [-1]      3           0
    """
    own, others = as_pieces(corpus), as_pieces(anticorpus)
    if not (own and others):
        raise InputError("the corpus and the anticorpus each need at least one piece")
    if not (0 < min_support <= 1 <= min(min_distinctiveness, max_length)):
        raise InputError("min_support is a share; min_distinctiveness and max_length start at 1")
    if voices not in ("all", "melody"):
        raise InputError(f"voices must be 'all' or 'melody', not {voices!r}")
    numbers = _group_numbers(own + others, groups)
    data = events(own + others, viewpoints, melody_only=voices == "melody")
    least = max(int(np.ceil(min_support * len(own) - 1e-9)), min(len(own), 2))
    longest = min(max_length, int(np.bincount(data.line).max()))
    starts = data.fresh(max(longest, _RUN))
    found, examined, is_whole = _search(data, starts, len(own), least, min_distinctiveness, longest)
    # Runs that a piece repeats, or that the end of a line cuts short, give a pattern no new chance.
    whole = data.line[starts] == data.line.take(starts + _RUN, mode="clip")
    material = np.bincount(data.owner[starts[whole]], minlength=len(numbers)).clip(1)
    chance = p_values([each.pieces for each in found], len(own), material, numbers)
    count = np.array([(each.pieces < len(own)).sum() for each in found], int)
    anti_count = np.array([len(each.pieces) for each in found], int) - count
    # Each step of the search has an equal share of the risk, so the few simple patterns pay least.
    rivals = [examined[len(each.pattern) - 1] * np.count_nonzero(examined) for each in found]
    table = pd.DataFrame(
        {
            "pattern": pd.array([data.describe(each.pattern) for each in found], dtype=str),
            "length": np.array([each.pattern[-1][0] + 1 for each in found], int),
            "support": count / len(own),
            "anti_support": anti_count / len(others),
            "distinctiveness": pd.Series(count / len(own)) / (anti_count / len(others)),
            "count": count,
            "anti_count": anti_count,
            "p_value": chance,
            "p_adjusted": np.minimum(chance * rivals, 1),
        }
    ).join(_examples(own, data, found))
    table.attrs["max_values"] = None if is_whole else len(examined)
    return table.sort_values(["p_adjusted", "p_value", "pattern"], ignore_index=True)
