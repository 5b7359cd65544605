"""The parts of a piece, such as AABB, from how its melody repeats as it is played."""

from collections.abc import Iterator
from itertools import pairwise
from string import ascii_uppercase

import numpy as np

from musiclib.encoding import pulse
from musiclib.music import bars
from musiclib.music.piece import Piece

MOST_BARS, MOST_PARTS = 1200, 16  # past these, no form is named
# Shares of two passages that agree. First and second endings leave an eight-bar part the same.
_SAME, _REPEATED, _VARIED, _SAME_OPENING = 0.86, 0.8, 0.5, 0.65
_CLEARLY = 0.15  # by so much more must bars recur, for another barring to be believed
_POINTS = 24  # at which a bar is heard
_USUAL = 8  # bars in a part


def played_bars(piece: Piece) -> np.ndarray:
    """The start and length of each bar as played, less pickups and any silence at the start.

    >>> played_bars(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\nG |: c e :|")).tolist()
    [[1.0, 2.0], [3.0, 2.0]]
    """
    first, end = piece.array["onset"][0], piece.end
    found = [(time, bars.bar_length(metre)) for time, metre in bars.downbeats(piece.grid, end)]
    starts, lengths = np.array(found).reshape(-1, 2).T
    heard = np.minimum(np.append(starts[1:], np.inf), starts + lengths) - np.maximum(starts, first)
    is_bar = (heard > lengths / 2) & (end - starts > lengths / 16)
    return np.c_[starts, lengths][is_bar]


def _supposed_bars(line: np.ndarray) -> Iterator[np.ndarray]:
    """Stretches of eight or six steps. A step is the usual note, or half the usual pair."""
    gaps = np.append(np.diff(line["onset"]), line["duration"][-1]).clip(0.01)
    steps = (pulse.commonest(own, performed=False) for own in (gaps, (gaps[1:] + gaps[:-1]) / 2))
    for length in dict.fromkeys(round(step * size, 6) for step in steps for size in (8, 6)):
        count = min(round(gaps.sum() / length + 0.2), MOST_BARS + 1)
        yield np.c_[line["onset"][0] + length * np.arange(count), np.full(count, length)]


def _agreement(line: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """For each pair of bars, the share of their time at which the melody has the same pitch."""
    times = spans[:, :1] + spans[:, 1:] * (np.arange(_POINTS) + 0.5) / _POINTS
    sung = line["pitch"][np.maximum(np.searchsorted(line["onset"], times) - 1, 0)].astype(np.int8)
    return (sung[:, None] == sung).mean(axis=2)


def _repeats(alike: np.ndarray) -> list[tuple[int, int]]:
    """The start and length of passages that are played twice running, and cover most together.

    Longer ones are preferred, and so are those that leave whole phrases between them.
    """
    count = len(alike)
    shortest = max(min(_USUAL // 2, count // 4), 2, count // 32)
    ending: list[list[tuple[int, float]]] = [[] for _ in range(count + 1)]
    for size in range(shortest, count // 2 + 1):
        sums = np.concatenate(([0], alike.diagonal(size).cumsum()))
        shares = (sums[size:] - sums[:-size]) / size
        for start in np.flatnonzero(shares >= _REPEATED).tolist():
            is_square = size % 4 == 0 and (start % 4 == 0 or (count - start) % 4 == 0)
            worth = 2 * size * shares[start] ** 0.5 + is_square - 2.5
            if not (0 < start < shortest or 0 < count - start - 2 * size < shortest) or size >= 8:
                ending[start + 2 * size].append((size, worth))
    best: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])]
    for stop in range(1, count + 1):
        best.append(best[-1])
        for size, worth in ending[stop]:
            before, chosen = best[stop - 2 * size]
            if before + worth > best[-1][0]:
                best[-1] = (before + worth, [*chosen, (stop - 2 * size, size)])
    return best[-1][1]


def _recurrence(alike: np.ndarray) -> float:
    """The share of bars that lie in repeats."""
    return sum(2 * size for _, size in _repeats(alike)) / len(alike)


def _cuts_by_repeats(alike: np.ndarray) -> list[int]:
    """Where parts meet, given the repeats. What lies between those is cut to the same length."""
    count, repeats = len(alike), _repeats(alike)
    if sum(2 * size for _, size in repeats) < count / 3:
        return []
    if repeats == [(0, count / 2)] and count >= 4 * _USUAL:  # the whole tune, twice through
        half = count // 2
        once = _cuts_by_repeats(alike[:half, :half]) or _even_cuts(alike[:half, :half]) or [0, half]
        return [*once, *(half + cut for cut in once[1:])]
    cuts, usual = [0], repeats[0][1]
    for start, size in [*repeats, (count, 0)]:
        between = start - cuts[-1]
        if between >= min(usual / 2, _USUAL / 2):
            step = next((n for n in (usual, _USUAL) if between in (n, 2 * n, 3 * n)), between)
            cuts += range(cuts[-1] + step, start + 1, step)
        cuts[-1] = start  # a bar or two over belong to no part of their own
        cuts += [start + size, start + 2 * size] if size else []
    return cuts


def _even_cuts(alike: np.ndarray) -> list[int]:
    """The fewest equal parts in which one returns; or else parts of the usual length."""
    count = len(alike)
    for parts in range(3, 9):
        size = count // parts
        if count % parts == 0 and size >= max(2, min(_USUAL // 2, count // 4)):
            cuts = list(range(0, count + 1, size))
            letters = [name[0] for name in _names(alike, cuts)]
            returns = any(
                one != two and two in letters[:at]
                for at, (one, two) in enumerate(pairwise(letters))
            )
            if returns or (len(set(letters)) < parts and (size >= _USUAL or count % 16)):
                return cuts
    return list(range(0, count + 1, _USUAL)) if count % _USUAL == 0 and count <= 32 else []


def _names(alike: np.ndarray, cuts: list[int]) -> list[str]:
    """A letter for each part: an earlier part's if it is the same, and with a prime if varied."""
    names: list[str] = []
    parts = list(pairwise(cuts))
    for number, (start, stop) in enumerate(parts):
        share, name = 0.0, ascii_uppercase[len({name[0] for name in names})]
        for (first, last), earlier in zip(parts[:number], names):
            pairs = alike[first:last, start:stop].diagonal()
            whole = pairs.sum() / max(stop - start, last - first)
            opens_alike = pairs[: (len(pairs) + 3) // 4].mean() >= _SAME_OPENING
            if whole > share and whole >= (_VARIED if opens_alike else _SAME):
                share, name = whole, earlier
        if 0 < share < _SAME:
            name = name[0] + "'" * len({each for each in names if each[0] == name[0]})
        names.append(name)
    return names


def find_form(piece: Piece) -> str | None:
    """The parts as letters, with a prime for a varied one; None if no parts can be told.

    Repeat signs have no say, so a tune that is written out in full has the same form.

    >>> find_form(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\n|: CE|GE|FD|C2 :: ce|dB|AB|c2 :|"))
    'AABB'
    """
    line = piece.line
    if len(line) < _USUAL:
        return None
    barrings = [played_bars(piece)] if piece.metre else []
    if not piece.metre or (piece.metre == "4/4" and not piece.notation.bars):  # MIDI's default
        barrings += _supposed_bars(line)
    tables = [_agreement(line, spans) for spans in barrings if 4 <= len(spans) <= MOST_BARS]
    if not tables:
        return None
    alike = tables[0]
    if tables[1:] and (own := _recurrence(alike)) < 1 - _CLEARLY:
        rival = max(tables[1:], key=_recurrence)
        alike = rival if _recurrence(rival) > own + _CLEARLY else alike
    cuts = _cuts_by_repeats(alike) or _even_cuts(alike)
    return "".join(_names(alike, cuts)) if 1 < len(cuts) <= MOST_PARTS + 1 else None
