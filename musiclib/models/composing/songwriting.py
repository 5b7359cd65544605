"""Writing tunes: the class's habits lay out the bars, and its composer draws the pitches.

Several drafts of each tune are written, and the one most like its class is kept.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from musiclib.models.composing.accompaniment import harmonize, progressions
from musiclib.models.composing.draft import Draft
from musiclib.models.composing.habits import Habits, borrows, key_of
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

DRAFTS, ROUNDS = 8, 5  # drafts of a tune in a round, and the most rounds
CONVINCING = 0.95  # the probability of its own class at which a tune needs no more rounds
MAX_BARS = 512


@dataclass
class Brief:
    """What the user asked for; see `ComposerClassifier.compose_many`."""

    count: int
    bars: int
    temperature: float
    key: str | None
    opening: Piece | pd.DataFrame | None
    chords: bool


def write(
    expect: Callable[[list[Piece]], list[np.ndarray]],
    judge: Callable[[list[Piece]], np.ndarray],
    examples: Sequence[Piece],
    known_phrases: np.ndarray,
    brief: Brief,
    rng: np.random.Generator,
) -> list[Piece]:
    """New tunes. `expect` gives the last note's pitch probabilities; `judge`, the log-probability
    that a draft is of the class.
    """
    if not (isinstance(brief.bars, int | np.integer) and 1 <= brief.bars <= MAX_BARS):
        raise InputError(f"bars must be a whole number from 1 to {MAX_BARS}")
    if not brief.temperature > 0 or brief.count < 1:
        raise InputError("the temperature and the number of tunes must be above 0")
    opening = brief.opening
    if opening is not None and not isinstance(opening, Piece):
        opening = Piece.from_notes(opening, id="opening")
    habits = Habits(examples, opening.metre if opening else None)
    usual = opening and (opening.key or key_of(opening, finished=False))
    keys = [brief.key or usual or str(rng.choice(habits.keys)) for _ in range(brief.count)]
    best: dict[int, tuple[float, Piece]] = {}
    wanted = list(range(brief.count))
    for _ in range(ROUNDS):
        owners = np.repeat(wanted, DRAFTS).tolist()
        drafts = [Draft(habits, brief.bars, keys[tune], opening, rng) for tune in owners]
        while waiting := [draft for draft in drafts if draft.advance()]:
            for draft, chances in zip(waiting, expect([draft.piece(True) for draft in waiting])):
                draft.draw(chances[0], brief.temperature, rng)
        pieces = [draft.piece() for draft in drafts]
        for tune, piece, score in zip(owners, pieces, judge(pieces)):
            merit = score - 1e6 * borrows(piece, known_phrases)
            if tune not in best or merit > best[tune][0]:
                best[tune] = (merit, piece)
        if not (wanted := [tune for tune in wanted if best[tune][0] < np.log(CONVINCING)]):
            break
    tunes = [piece for _, piece in best.values()]
    chords = progressions(examples) if brief.chords else []
    return [harmonize(tune, chords) if chords else tune for tune in tunes]
