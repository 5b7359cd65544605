"""How well two melodies' notes align, whatever their keys, note values, lengths and forms.

Each melody is cut down to its material, by dropping whatever it has played before. Each one's
material is then `cover`ed with the other's. The result depends on the two melodies alone.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from musiclib.encoding.hashing import MULTIPLIER, link, run_hashes
from musiclib.models.relatives.alignment import LENGTH, PITCH, STRENGTH, TIMED, Tunes, ranges
from musiclib.models.relatives.covering import ECHO, QUOTE, SEED, WEIGHT, cover, echoes

_REPEAT = 20  # notes, from which a passage that comes again counts as a repeat
_EDGE = 4.0  # the cost of starting or ending in the middle of a melody that is no longer
_UNQUOTED = 4  # the cost of a note outside the passages that the other has exactly
_TELLING = 16  # notes; fewer may be quoted by chance, so their rhythm has to agree too
_WHOLE = 768  # notes; a longer melody is taken in stretches, each against the likeliest window
_STRETCH = 256
_SHIFTS = np.array(sorted(range(-9, 10), key=abs))
_TRIES = 2  # shifts that are tried besides the one that shared figures point to
_REACH = 24  # semitones from the median


def material(tunes: Tunes) -> Tunes:
    """Melodies without their repeats, and with each note's `WEIGHT`."""
    owner = np.repeat(np.arange(len(tunes)), np.diff(tunes.bounds))
    passages = run_hashes(tunes.notes[:, PITCH].astype(np.int64), _REPEAT).view(np.int64)
    starts = np.flatnonzero(owner[: len(passages)] == owner[_REPEAT - 1 :])
    again = starts[pd.Index(link(passages[starts], owner[starts])).duplicated()]
    entering, leaving = (np.bincount(again + by, minlength=len(owner) + 1) for by in (0, _REPEAT))
    kept = (entering - leaving).cumsum()[:-1] == 0
    kept[ranges(tunes.bounds[:-1], np.minimum(np.diff(tunes.bounds), _REPEAT))] = True
    notes, owner = tunes.notes[kept], owner[kept]
    sizes = np.bincount(owner)

    def above_mean(values: np.ndarray) -> np.ndarray:
        return values - (np.bincount(owner, values) / sizes)[owner]

    notes[:, LENGTH] = above_mean(notes[:, LENGTH]).round(4)
    accent = above_mean(notes[:, STRENGTH]) * notes[:, TIMED]
    weight = 2 ** (0.5 * notes[:, LENGTH].clip(-1.5, 1.5) + 0.3 * accent)
    return Tunes(np.column_stack([notes, weight.astype(np.float32)]), np.r_[0, sizes.cumsum()])


@dataclass
class _Passages:
    """The notes of some melodies, with what is looked up about any span of them."""

    notes: np.ndarray

    def _hashes(self, intervals: int) -> np.ndarray:
        steps = np.diff(self.notes[:, PITCH], append=np.zeros(intervals)).astype(np.int64)
        return (run_hashes(steps, intervals) * MULTIPLIER >> 24).view(np.int64)

    @cached_property
    def _figures(self) -> tuple[np.ndarray, np.ndarray]:
        return self._hashes(SEED), self._hashes(QUOTE)

    def echoes(self, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        return echoes(self.notes, *self._figures, own, other)

    def weights(self, spans: np.ndarray) -> np.ndarray:
        return np.diff(np.r_[0, self.notes[:, WEIGHT].cumsum(dtype=float)][spans])[:, 0]


def _likeliest_shifts(tunes: Tunes, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The shifts that best bring each second melody's pitch histogram to the first's."""
    owner, width = np.repeat(np.arange(len(tunes)), np.diff(tunes.bounds)), 2 * _REACH + 1
    pitch = tunes.notes[:, PITCH].clip(-_REACH, _REACH).astype(int) + _REACH
    counts = np.bincount(owner * width + pitch, tunes.notes[:, WEIGHT], len(tunes) * width)
    profiles = (counts.reshape(-1, width) ** 0.7).astype(np.float32)
    own, other = profiles[first], profiles[second]
    fits = [np.einsum("ij,ij->i", own, np.roll(other, shift, axis=1)) for shift in _SHIFTS]
    return _SHIFTS[np.argsort(-np.round(fits, 3), axis=0, kind="stable")[:_TRIES]]


def _stretches(passages: _Passages, own: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, ...]:
    """Pairs of spans of a bounded size, and the pair of whole melodies that each is from."""
    sizes = np.diff(own)[:, 0]
    is_long = np.maximum(sizes, np.diff(other)[:, 0]) > _WHOLE
    counts = np.where(is_long, -(-sizes // _STRETCH), 1)
    pair, part = np.repeat(np.arange(len(own)), counts), ranges(0 * counts, counts)
    own = own[pair, :1] + (part[:, None] + [0, 1]) * sizes[pair, None] // counts[pair, None]
    other = other[pair]
    wide = np.flatnonzero(np.diff(other)[:, 0] > _WHOLE)
    place = passages.echoes(other[wide], own[wide])[:, ECHO.place].astype(int)
    start = np.clip(place - 2 * _STRETCH, other[wide, 0], other[wide, 1] - _WHOLE)
    other[wide] = start[:, None] + [0, _WHOLE]
    return own, other, pair


class Comparison(NamedTuple):
    """A value for each pair of melodies."""

    likeness: np.ndarray  # 1 for the same material; what chance gives is not yet taken off
    notes: np.ndarray  # of the shorter one's material
    shift: np.ndarray  # semitones that bring the second to the first, both above their medians


def compare(first: Tunes, rows: np.ndarray, second: Tunes, others: np.ndarray) -> Comparison:
    """Compare pairs of `material`: each of `rows` in the first, with each of `others` in turn."""
    (own_rows, rows), (other_rows, others) = map(np.unique_inverse, (rows, others))
    both = Tunes.joined([first.take(own_rows), second.take(other_rows)])
    sides = np.array([rows, others + len(own_rows)])
    spans, passages = np.column_stack([both.bounds[:-1], both.bounds[1:]]), _Passages(both.notes)
    sizes = np.diff(both.bounds)[sides]
    own, other, pair = _stretches(passages, spans[sides.ravel()], spans[sides[::-1].ravel()])
    shorter = np.minimum(sizes / sizes[::-1], 1).ravel()
    is_whole = (np.bincount(pair) == 1)[pair]
    edge = np.where(is_whole, _EDGE * shorter[pair] ** 2, 0).astype(np.float32)

    echo = passages.echoes(own, other)
    moves = echo[:, [ECHO.shift, ECHO.stretch]]
    totals = cover(both.notes, own, other, moves, edge)
    for usual in _likeliest_shifts(both, *sides):
        usual = np.r_[usual, -usual][pair]
        new = np.flatnonzero(is_whole & (usual != echo[:, ECHO.shift]))
        plain = np.column_stack([usual[new], np.zeros(len(new))])
        tried = cover(both.notes, own[new], other[new], plain, edge[new])
        better = tried > totals[new]
        totals[new[better]], moves[new[better]] = tried[better], plain[better]

    def summed(values: np.ndarray) -> np.ndarray:
        return np.bincount(pair, values).reshape(2, -1)

    aligned = summed(totals) / summed(passages.weights(own))
    # Parts that are only in another order should not pay for the jumps between them.
    verbatim = 1 - _UNQUOTED * (1 - summed(echo[:, ECHO.quoted]) / np.maximum(sizes, _TELLING))
    shares = np.maximum(aligned, verbatim)
    shift = moves[np.unique_all(pair).indices[: len(rows)], 0].astype(int)
    return Comparison(shares.mean(axis=0), sizes.min(axis=0), shift)
