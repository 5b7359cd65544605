"""Writing tunes: one of the class's examples is the model, and its composer draws new pitches.

A tune is drafted again only if it is too like a real one, or is taken for another class. To pick
the likeliest of many drafts would make every tune more ordinary than real ones are.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from musiclib.models.composing.accompaniment import harmonize, progressions
from musiclib.models.composing.draft import Draft
from musiclib.models.composing.habits import Habits, Sketch, borrows, keys_of
from musiclib.models.composing.outline import parts_of
from musiclib.models.composing.plan import Plan
from musiclib.models.composing.repeat_signs import with_repeat_signs
from musiclib.models.composing.turns import Turns
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

DRAFTS = 6  # the most drafts of a tune
CONVINCING = 0.5  # the probability of its own class at which a tune needs no more
VARIANT = 0.6  # the share of its model's notes above which a draft is only a variant of it
MAX_BARS = 512


@dataclass
class Brief:
    """What the user asked for; see `ComposerClassifier.compose_many`."""

    count: int
    bars: int | None
    form: str | None
    temperature: float
    key: str | None
    metre: str | None
    opening: Piece | pd.DataFrame | None
    chords: bool

    def length(self) -> int:
        """The number of bars, checked."""
        parts = len(parts_of(self.form)) if self.form is not None else 1
        count = (8 * parts if self.form else 16) if self.bars is None else self.bars
        if not (isinstance(count, int | np.integer) and 1 <= count <= MAX_BARS):
            raise InputError(f"bars must be a whole number from 1 to {MAX_BARS}")
        if count % parts:
            raise InputError(f"{count} bars do not divide into the {parts} parts of {self.form}")
        return int(count)


def write(
    expect: Callable[[list[Piece]], list[np.ndarray]],
    judge: Callable[[list[Piece]], np.ndarray],
    examples: Sequence[Piece],
    more_tunes: Sequence[Piece],
    known_phrases: np.ndarray,
    brief: Brief,
    rng: np.random.Generator,
) -> list[Piece]:
    """New tunes. `expect` gives the last note's pitch probabilities; `judge`, the log-probability
    that a draft is of the class. The `examples` have their chords, and `more_tunes` need not.
    """
    count = brief.length()
    if not brief.temperature > 0 or brief.count < 1:
        raise InputError("the temperature and the number of tunes must be above 0")
    opening = brief.opening
    if opening is not None and not isinstance(opening, Piece):
        opening = Piece.from_notes(opening, id="opening")
    if opening and opening.metre and brief.metre not in (None, opening.metre):
        raise InputError(f"the opening is in {opening.metre}, and not in {brief.metre}")
    metre, lead = (opening.metre or brief.metre, opening.pickup) if opening else (brief.metre, None)
    habits = Habits([*examples, *more_tunes], metre, lead)
    key = brief.key or (opening.key or keys_of([opening], finished=False)[0] if opening else None)
    turns, length = Turns(habits.sketches), None if brief.form else count
    models = dict(enumerate(habits.models(brief.count, length, key, rng)))

    def draft(model: Sketch) -> Draft:
        alike = [own for own in habits.sketches if own.metre == model.metre and own is not model]
        others = [alike[at] for at in rng.permutation(len(alike))]
        others.sort(key=lambda own: (own.lead != model.lead, own.key != model.key))
        return Draft(Plan([model, *others], count, brief.form, key, opening), turns)

    best: dict[int, tuple[float, Piece]] = {}
    wanted = list(range(brief.count))
    for attempt in range(DRAFTS):
        if attempt >= 2:  # some models leave too little free
            models |= dict(zip(wanted, habits.models(len(wanted), length, key, rng)))
        drafts = [draft(models[tune]) for tune in wanted]
        while waiting := [own for own in drafts if own.advance()]:
            for own, chances in zip(waiting, expect([own.latest() for own in waiting])):
                own.draw(chances[0], brief.temperature, rng)
        pieces = [own.plan.piece(own.pitches) for own in drafts]
        for tune, own, piece, score in zip(wanted, drafts, pieces, judge(pieces)):
            merit = score - 1e6 * borrows(piece, known_phrases) - 1e3 * (own.likeness() > VARIANT)
            if tune not in best or merit > best[tune][0]:
                best[tune] = (merit, piece)
        if not (wanted := [tune for tune in wanted if best[tune][0] < np.log(CONVINCING)]):
            break
    chords = progressions(examples) if brief.chords else []
    tunes = [harmonize(tune, chords) if chords else tune for _, tune in best.values()]
    return [*map(with_repeat_signs, tunes)]
