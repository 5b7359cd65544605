"""Writing tunes: the class's habits lay out the bars, and its composer draws the pitches.

Several drafts of each tune are written, and the one most like its class is kept.
"""

from bisect import bisect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from musiclib.models.composing.accompaniment import harmonize, progressions
from musiclib.models.composing.habits import Habits, Rhythm, borrows, key_of
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece, note_array

DRAFTS, ROUNDS = 8, 5  # drafts of a tune in a round, and the most rounds
CONVINCING = 0.95  # the probability of its own class at which a tune needs no more rounds
MAX_BARS = 512
_RECALLED = 256  # notes that the composer hears before the next, so that time grows with length
_PITCHES = np.arange(128)


@dataclass
class Brief:
    """What the user asked for; see `ComposerClassifier.compose_many`."""

    count: int
    bars: int
    temperature: float
    key: str | None
    opening: Piece | pd.DataFrame | None
    chords: bool


class _Bar(NamedTuple):
    model: int  # the first bar that this one repeats
    rhythm: Rhythm
    cadence: dict[float, int]  # fixed notes, as semitones above the tonic by offset


def _layout(habits: Habits, count: int, rng: np.random.Generator) -> list[_Bar]:
    """Parts in the class's form. One that is never repeated may stop on the fifth."""
    form = habits.form if count >= 8 else (0,)
    size = count // len(form)
    sizes = [size] * (len(form) - 1) + [count - size * (len(form) - 1)]
    layout: list[_Bar] = []
    for part, (model, length) in enumerate(zip(form, sizes)):
        start, rhythms = len(layout), habits.rhythms(length - 1, rng)
        fresh = [_Bar(start + echo, rhythms[echo], {}) for echo in habits.echoes(length - 1, rng)]
        rhythm, cadence = habits.cadence(rng)
        if part < len(form) - 1 and form.count(model) == 1:
            cadence = {max(cadence): int(rng.choice([0, 7, 7]))}
        fresh.append(_Bar(start + length - 1, rhythm, cadence))
        if model < part and length == size:
            fresh = layout[model * size : (model + 1) * size]
        layout += fresh
    return layout


class _Draft:
    """A tune whose rhythm is settled, and whose pitches are drawn one by one."""

    def __init__(
        self, habits: Habits, count: int, key: str, opening: Piece | None, rng: np.random.Generator
    ) -> None:
        self.key, self.metre, self.pickup = key, habits.metre, opening.pickup if opening else 0.0
        self.end = self.pickup + count * habits.bar
        given = opening.line if opening else None
        free_from = float(given["onset"][-1] + given["duration"][-1]) if given is not None else 0.0
        if free_from > self.end - 0.24:
            raise InputError(f"the opening leaves no room in {count} bars; ask for more bars")
        self.onsets: list[float] = [] if given is None else given["onset"].tolist()
        self.pitches: list[int] = [] if given is None else given["pitch"].tolist()
        self.held = [] if given is None else given["duration"].tolist()
        self.sources = list(range(len(self.onsets)))  # the note that each note repeats
        self.final, self.sharps = harmony.parse_key(key)
        self.in_key = np.isin((_PITCHES - 7 * self.sharps) % 12, harmony.NATURALS)
        self.goals: dict[int, int] = {}
        self._place(habits)
        for number, (model, rhythm, cadence) in enumerate(_layout(habits, count, rng)):
            start, origin = (self.pickup + at * habits.bar for at in (number, model))
            rows = range(*(bisect(self.onsets, origin + at - 1 / 48) for at in (0, habits.bar)))
            repeats = model < number and not (cadence and origin < free_from)
            notes = [(round((self.onsets[row] - origin) * 24) / 24, row) for row in rows if repeats]
            for offset, row in notes or [(offset, -1) for offset in rhythm]:
                if start + offset > free_from - 1e-6 and (
                    number < count - 1 or offset <= max(cadence)
                ):
                    self._add(start + offset, row)
                    self._aim(cadence.get(offset) if row < 0 else None)
            if start < free_from + 1e-6 < start + habits.bar:
                self._resume(free_from)
        self.sources[-1] = len(self.sources) - 1
        self._aim(0)

    def _add(self, onset: float, source: int) -> None:
        self.sources.append(len(self.onsets) if source < 0 else self.sources[source])
        self.onsets.append(onset)

    def _resume(self, time: float) -> None:
        """Make sure that a note starts where the opening stops."""
        first = len(self.pitches)
        if first == len(self.onsets):
            self._add(time, -1)
        self.onsets[first] = time

    def _place(self, habits: Habits) -> None:
        """Choose the compass, and the tonic within it on which the tune comes to rest."""
        low, high = habits.compass()
        if self.pitches:
            shift = max(max(self.pitches) - high, 0) or min(min(self.pitches) - low, 0)
            low, high = low + shift, high + shift
        self.allowed = (low <= _PITCHES) & (high >= _PITCHES)
        tonics = _PITCHES[self.allowed & (self.final == _PITCHES % 12)]
        self.home = int(tonics[np.argmin(np.abs(tonics - (low + (high - low) / 3)))])

    def _aim(self, step: int | None) -> None:
        """Fix the latest note so far above the tonic, if the key and the compass allow."""
        if step is not None:
            fits = np.flatnonzero(
                self.allowed & self.in_key & ((_PITCHES - self.home - step) % 12 == 0)
            )
            if len(fits):
                self.goals[len(self.onsets) - 1] = fits[np.argmin(np.abs(fits - self.home - step))]

    def _settled(self, row: int) -> int | None:
        source = self.sources[row]
        return self.pitches[source] if source < len(self.pitches) else self.goals.get(source)

    def advance(self) -> bool:
        """Fill in the notes that repeat or are fixed; True if a free note comes next."""
        while len(self.pitches) < len(self.onsets):
            if (pitch := self._settled(len(self.pitches))) is None:
                return True
            self.pitches.append(int(pitch))
        return False

    def piece(self, with_next: bool = False) -> Piece:
        """The notes so far; or only the latest of them, and a stand-in for the next."""
        count = len(self.pitches) + with_next
        first = max(count - _RECALLED, 0) * with_next
        times = bars.exact(
            np.array([*self.onsets[first : count + 1], self.end][: count + 1 - first])
        )
        durations = bars.exact(np.diff(times))
        durations[: len(self.held[first:])] = self.held[first:]
        notes = note_array(times[:-1], durations, self.pitches[first:] + [60] * with_next)
        return Piece(notes, metre=self.metre, pickup=self.pickup, key=self.key, melody_voice=0)

    def draw(self, chances: np.ndarray, temperature: float, rng: np.random.Generator) -> None:
        """Draw the next pitch, within the compass and heading for the next fixed note."""
        row = len(self.pitches)
        logs = np.log(chances) - 2 * ~self.in_key
        for ahead in range(1, min(4, len(self.onsets) - row)):
            if (goal := self._settled(row + ahead)) is not None:
                logs -= 0.7 * np.maximum(np.abs(_PITCHES - goal) - 3 * ahead, 0)
                break
        if row >= 3 and len(set(self.pitches[-3:])) == 1:
            logs[self.pitches[-1]] -= 2
        weights = np.exp(
            np.where(self.allowed, logs - logs[self.allowed].max(), -np.inf) / temperature
        )
        self.pitches.append(int(rng.choice(128, p=weights / weights.sum())))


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
        drafts = [_Draft(habits, brief.bars, keys[tune], opening, rng) for tune in owners]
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
