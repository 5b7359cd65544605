"""Learning which voice and which notes have the tune, from pieces whose first voice has it.

Each corpus is heard as it is, and in many `rearranged` settings.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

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


class _Setting(NamedTuple):
    notes: np.ndarray
    right_hand: np.ndarray | None  # which notes are on the upper staff, if there are two
    chance: float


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
    corpora: Corpora,
    shares: Sequence[float],
    total: float,
    rng: np.random.Generator,
    ostinato: bool,
) -> Iterator[_Setting]:
    """About `total` rearrangements, and up to half as many pieces as they are."""
    for pieces, share in zip(corpora, shares, strict=True):
        if not (len(pieces) and all(map(_is_accompanied, pieces))):
            raise InputError("each corpus needs pieces with a tune in voice 0, and another voice")
        count = max(round(total * share / sum(shares)), 1)
        order = rng.permutation(len(pieces))
        for at in np.resize(order, count).tolist():
            notes = rearranged(pieces[at].array, rng, ostinato)
            hand = in_right_hand(notes, rng) if rng.random() < _ON_TWO_STAVES else None
            yield _Setting(notes, hand, 1.3 * share / count)
        whole = order[: count // 2 + 1].tolist()
        for at in whole:
            yield _Setting(pieces[at].array[:_LONGEST], None, share / len(whole))


def _voice_lesson(setting: _Setting) -> Lesson:
    notes = setting.notes.copy()
    if setting.right_hand is not None:
        notes["voice"] = ~setting.right_hand
    cues = voice_cues(notes)
    return Lesson(cues, np.arange(len(cues.values)) == 0, setting.chance)


def _note_lesson(setting: _Setting) -> Lesson:
    notes, right_hand, chance = setting
    notes = in_order(notes if right_hand is None else notes[right_hand])
    differs = np.diff([notes["onset"], notes["pitch"], notes["duration"]]).any(axis=0)
    sound = np.cumsum(np.r_[0, differs])
    is_tune = np.isin(sound, sound[known_tune(notes)])  # an exact double cannot be told apart
    return Lesson(note_cues(notes, melody.paced_top_line(notes)), is_tune, chance)


def fit_voices(
    corpora: Corpora, shares: Sequence[float], *, steps: int = 1200, random_state: int = 0
) -> Network:
    """The network that finds the tune's voice. `shares` says how often to hear each corpus."""
    rng = np.random.default_rng(random_state)
    lessons = [*map(_voice_lesson, _settings(corpora, shares, 1.5 * steps, rng, True))]
    return train(lessons, rng, steps=steps, batch=48, width=32, told=8, rounds=1)


def fit_notes(
    corpora: Corpora, shares: Sequence[float], *, steps: int = 8000, random_state: int = 0
) -> Network:
    """The network that finds the tune's notes when the voices are merged."""
    rng = np.random.default_rng(random_state)
    # With a low tune under an ostinato among its lessons, it takes an Alberti bass for the tune.
    lessons = [*map(_note_lesson, _settings(corpora, shares, 0.35 * steps, rng, False))]
    return train(lessons, rng, steps=steps, batch=10, width=64, told=12, rounds=5)
