"""Learning which voice and which notes have the tune, from pieces whose first voice has it.

Each corpus is heard as it is, and in many `rearranged` settings.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from musiclib.models.analysis.arrangements import in_order, in_right_hand, rearranged
from musiclib.models.analysis.melody_training import Lesson, train
from musiclib.music import melody
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.music.melody_cues import note_cues, voice_cues
from musiclib.music.melody_network import Network
from musiclib.music.piece import Piece

Corpora = Sequence[Sequence[Piece]]
_LONGEST = 2500  # notes heard of one piece
_ON_TWO_STAVES = 0.3  # the share of settings that are laid out for a pianist's hands


def _is_accompanied(piece: Piece) -> bool:
    return piece.array["voice"].min() == 0 < piece.array["voice"].max()


def accompanied(pieces: Sequence[Piece]) -> Corpus:
    """The pieces that have a first voice and another, with the first as their melody."""
    return Corpus(
        replace(piece, melody_voice=0, melody_is_top_line=True)
        for piece in pieces
        if _is_accompanied(piece)
    )


def known_tune(notes: np.ndarray) -> np.ndarray:
    """The rows of the first voice's upper line."""
    rows = np.flatnonzero(notes["voice"] == 0)
    return rows[melody.paced_top_line(notes[rows])]


def _settings(
    pieces: Sequence[Piece], count: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """`count` rearrangements, of each piece in turn."""
    if not (len(pieces) and all(map(_is_accompanied, pieces))):
        raise InputError("each corpus needs pieces, all with a tune in voice 0 and another voice")
    for at in np.resize(rng.permutation(len(pieces)), count).tolist():
        yield rearranged(pieces[at].array, rng)


def _voice_lesson(notes: np.ndarray) -> Lesson:
    cues = voice_cues(notes)
    return cues, np.arange(len(cues.values)) == 0


def _note_lesson(notes: np.ndarray) -> Lesson:
    notes = in_order(notes)
    same = np.cumsum(np.r_[0, np.diff([notes[n] for n in ("onset", "pitch", "duration")]).any(0)])
    is_tune = np.isin(same, same[known_tune(notes)])  # an exact double cannot be told apart
    return note_cues(notes, melody.paced_top_line(notes)), is_tune


def fit_voices(
    corpora: Corpora, shares: Sequence[float], *, steps: int = 1200, random_state: int = 0
) -> Network:
    """The network that finds the tune's voice. `shares` says how often to hear each corpus."""
    rng = np.random.default_rng(random_state)
    lessons: list[Lesson] = []
    chances: list[float] = []
    for pieces, share in zip(corpora, shares, strict=True):
        count = max(round(1.5 * steps * share / sum(shares)), 1)
        for notes in _settings(pieces, count, rng):
            if rng.random() < _ON_TWO_STAVES:
                notes["voice"] = ~in_right_hand(notes, rng)
            lessons.append(_voice_lesson(notes))
        whole = rng.permutation(len(pieces))[:count]
        lessons += [_voice_lesson(pieces[at].array[:_LONGEST]) for at in whole]
        chances += [share / count] * count + [share / len(whole)] * len(whole)
    return train(lessons, chances, rng, steps=steps, batch=48, width=32, told=8, rounds=1)


def fit_notes(
    corpora: Corpora, shares: Sequence[float], *, steps: int = 8000, random_state: int = 0
) -> Network:
    """The network that finds the tune's notes when the voices are merged."""
    rng = np.random.default_rng(random_state)
    lessons: list[Lesson] = []
    chances: list[float] = []
    for pieces, share in zip(corpora, shares, strict=True):
        count = max(round(0.35 * steps * share / sum(shares)), 1)
        for notes in _settings(pieces, count, rng):
            upper_staff = rng.random() < _ON_TWO_STAVES
            lessons.append(_note_lesson(notes[in_right_hand(notes, rng)] if upper_staff else notes))
        whole = rng.permutation(len(pieces))[: count // 2 + 1]
        lessons += [_note_lesson(pieces[at].array[:_LONGEST]) for at in whole]
        chances += [1.3 * share / count] * count + [share / len(whole)] * len(whole)
    return train(lessons, chances, rng, steps=steps, batch=10, width=64, told=12, rounds=5)
