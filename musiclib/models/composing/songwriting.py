"""Writing tunes: one of the class's examples is the model, and its composer draws new pitches.

Drafts are written until one is convincingly of its class.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from musiclib.models.composing.accompaniment import Chord, harmonize, progressions
from musiclib.models.composing.draft import Draft
from musiclib.models.composing.habits import TICKS, Habits, borrows, is_minor, key_of
from musiclib.models.composing.outline import parts_of
from musiclib.models.composing.plan import Plan
from musiclib.models.composing.repeat_signs import played_out
from musiclib.models.composing.turns import Turns
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

DRAFTS, ROUNDS = 3, 6  # drafts of a tune in a round, and the most rounds
CONVINCING = 0.95  # the probability of its own class at which a tune needs no more rounds
MAX_BARS = 512


@dataclass
class Brief:
    """What the user asked for; see `ComposerClassifier.compose_many`."""

    count: int
    bars: int | None
    form: str | None
    temperature: float
    key: str | None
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
    known_phrases: np.ndarray,
    brief: Brief,
    rng: np.random.Generator,
) -> list[Piece]:
    """New tunes. `expect` gives the last note's pitch probabilities; `judge`, the log-probability
    that a draft is of the class.
    """
    count = brief.length()
    if not brief.temperature > 0 or brief.count < 1:
        raise InputError("the temperature and the number of tunes must be above 0")
    opening = brief.opening
    if opening is not None and not isinstance(opening, Piece):
        opening = Piece.from_notes(opening, id="opening")
    habits = Habits(examples, opening.metre, opening.pickup) if opening else Habits(examples)
    key = brief.key or (opening.key or key_of(opening, finished=False) if opening else None)
    suited = habits.suited(None if brief.form else count, key)

    def plan(model: int) -> Plan:
        sketches = [suited[model], *(suited[at] for at in rng.permutation(len(suited)))]
        sketches = [*dict.fromkeys([*sketches, *habits.sketches])]
        return Plan(habits, sketches, count, brief.form, key, opening)

    @cache
    def turns(minor: bool) -> Turns:
        alike = [sketch for sketch in habits.sketches if is_minor(sketch.key) == minor]
        return Turns(alike if len(alike) >= 5 else habits.sketches, round(habits.bar * TICKS))

    best: dict[int, tuple[float, Draft]] = {}
    wanted, models = (
        list(range(brief.count)),
        itertools.cycle(rng.permutation(len(suited)).tolist()),
    )
    for _ in range(ROUNDS):
        plans = {tune: plan(next(models)) for tune in wanted}
        owners = np.repeat(wanted, DRAFTS).tolist()
        drafts = [Draft(plans[tune], turns(is_minor(plans[tune].key))) for tune in owners]
        while waiting := [draft for draft in drafts if draft.advance()]:
            for draft, chances in zip(waiting, expect([draft.latest() for draft in waiting])):
                draft.draw(chances[0], brief.temperature, rng)
        pieces = [_finished(draft, []) for draft in drafts]
        for tune, draft, piece, score in zip(owners, drafts, pieces, judge(pieces)):
            merit = score - 1e6 * borrows(piece, known_phrases)
            if tune not in best or merit > best[tune][0]:
                best[tune] = (merit, draft)
        if not (wanted := [tune for tune in wanted if best[tune][0] < np.log(CONVINCING)]):
            break
    chords = progressions(examples) if brief.chords else []
    return [_finished(draft, chords) for _, draft in best.values()]


def _finished(draft: Draft, chords: list[list[Chord]]) -> Piece:
    tune = draft.plan.piece(draft.pitches)
    return played_out(harmonize(tune, chords) if chords else tune, draft.plan.sections)
