"""Whether the passages that are marked as one motif are more alike than chance makes them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, expit, logit

from musiclib.models.relatives.alignment import Tunes, align, shifted
from musiclib.music.motifs import overlap

_PRIOR = 0.88  # that a motif is one, before any two of its marks have been compared
_AGREEING, _DIFFERING = 4, 0.8  # a beta prior on the share of a true motif's pairs that agree
_CHANCE = 0.05  # a generous share of unrelated pairs that agree
_PAIRS = 12  # the most pairs of a motif's marks that are compared
_RIVALS = 40  # the most passages that a mark is ranked among


class Mark(NamedTuple):
    """A song's position, and the first and last note of a passage in it."""

    song: int
    start: int
    end: int


def _sound_alike(songs: Tunes, one: Mark, other: Mark) -> bool:
    """Whether the other is like the one, and more so than nine in ten passages of its song."""
    song, size = songs[other.song], other.end - other.start + 1
    starts = np.unique(np.linspace(0, len(song) - size, _RIVALS).astype(int))
    starts = np.append(starts, other.start)
    notes = song[(starts[:, None] + np.arange(size)).ravel()]
    rivals = Tunes(notes, np.arange(len(starts) + 1) * size)
    scores = rivals.compare(songs[one.song][one.start : one.end + 1], np.arange(len(starts)))[0]
    return bool(scores[-1] > 0.2 and (scores > scores[-1]).mean() < 0.1)


def _correspond(songs: Tunes, one: Mark, other: Mark) -> bool:
    """Whether they lie at the same place in two songs that are alike."""
    (score,), (shift,) = songs.compare(songs[one.song], np.array([other.song]))
    if score <= 0 or one.song == other.song:
        return False
    partners = align(songs[one.song], shifted(songs[other.song], shift))
    landed = [note for note in partners[other.start : other.end + 1] if note >= 0]
    return bool(landed and overlap(landed[0], landed[-1], one.start, one.end) >= 0.5)


def trust_in_motifs(songs: Tunes, marks: Sequence[np.ndarray]) -> np.ndarray:
    """The probability that each motif's marks have something in common.

    `marks` has each song's rows of (motif, start, end). Each mark is compared with the next of its
    motif. Two agree if they sound alike or correspond, as most pairs of a true motif do.
    """
    by_motif: dict[int, list[Mark]] = {}
    for song, own in enumerate(marks):
        for motif, start, end in np.unique(own, axis=0).tolist():
            by_motif.setdefault(motif, []).append(Mark(song, start, end))
    agree, differ = np.zeros((2, len(by_motif)))
    for motif, every in by_motif.items():
        some = every[:: -(-len(every) // _PAIRS)]
        following = some[1:] + some[:1] if len(some) > 2 else some[1:]
        pairs = list(zip(some, following))
        agree[motif] = sum(_sound_alike(songs, *p) or _correspond(songs, *p) for p in pairs)
        differ[motif] = len(pairs) - agree[motif]
    as_motif = betaln(_AGREEING + agree, _DIFFERING + differ) - betaln(_AGREEING, _DIFFERING)
    by_chance = agree * np.log(_CHANCE) + differ * np.log(1 - _CHANCE)
    return expit(logit(_PRIOR) + as_motif - by_chance)
