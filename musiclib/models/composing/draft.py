"""One attempt at a tune's free pitches."""

import numpy as np

from musiclib.models.composing.habits import steps_in
from musiclib.models.composing.plan import Plan
from musiclib.models.composing.turns import FORESIGHT, RECALL, Setting, Turns
from musiclib.music.piece import Piece

_RECALLED = 256  # notes that the composer hears before the next, so that time grows with length
_SHARE = 0.15  # the weight of the composer's log-odds, beside those of the class's turns of phrase
_FOLLOWED = 12  # notes running that are the model's own, after which a draft must leave it
_SHYNESS = 0.25  # taken off the log-odds of the model's own note at other times


class Draft:
    """The pitches of a plan, drawn one by one."""

    def __init__(self, plan: Plan, turns: Turns) -> None:
        self.plan, self.turns = plan, turns
        self.setting = Setting.of(plan.ticks, plan.guide, plan.metre, plan.lead)
        self.pitches: list[int] = []

    def advance(self) -> bool:
        """Fill in the notes that repeat or are fixed; True if a free note comes next."""
        while len(self.pitches) < len(self.plan.onsets):
            if (pitch := self.plan.settled(len(self.pitches), self.pitches)) is None:
                return True
            self.pitches.append(pitch)
        return False

    def latest(self) -> Piece:
        """The latest notes, and a stand-in for the next."""
        first = max(len(self.pitches) - _RECALLED, 0)
        return self.plan.piece([*self.pitches[first:], 60], first)

    def _steps(self, pitches: object) -> np.ndarray:
        return steps_in(np.array(pitches, int) - self.plan.home, self.plan.scale)

    def _settled_step(self, row: int) -> int | None:
        pitch = self.plan.settled(row, self.pitches) if row < len(self.plan.onsets) else None
        return None if pitch is None else int(self._steps(pitch))

    def _by_turns(self, steps: np.ndarray) -> np.ndarray:
        """The log-odds of each step, after the notes so far and before those that are settled."""
        plan, row = self.plan, len(self.pitches)
        if not row:
            return -np.abs(steps - plan.guide[0]).astype(float)
        ahead = [self._settled_step(row + gap) for gap in range(1, FORESIGHT + 1)]
        before = self._steps(self.pitches[-RECALL:]).tolist()
        setting = self.setting.at(row)
        return np.log(self.turns.chances(before, ahead, setting, plan.scale, plan.model, steps))

    def _awkwardness(self, steps: np.ndarray) -> np.ndarray:
        """By how many steps the moves around the note's echoes differ in size from the model's."""
        plan, row = self.plan, len(self.pitches)
        known = set(plan.origins[max(row - 1, 0) : row + 2])  # the turns see to these
        found = np.zeros(len(steps))
        for copy in plan.copies[row]:
            for at in (copy - 1, copy + 1):
                if (step := self._settled_step(at)) is not None and plan.origins[at] not in known:
                    known.add(plan.origins[at])
                    found += np.abs(np.abs(steps - step) - abs(plan.guide[copy] - plan.guide[at]))
        return found

    def draw(self, chances: np.ndarray, temperature: float, rng: np.random.Generator) -> None:
        """Draw the next pitch, given the composer's `chances` of each."""
        row, guide = len(self.pitches), self.plan.guide
        choices = self.plan.choices(row)
        steps, latest = self._steps(choices), self._steps(self.pitches[-_FOLLOWED:])
        logs = _SHARE * np.log(chances[choices]) + self._by_turns(steps) - self._awkwardness(steps)
        follows = row >= _FOLLOWED and np.array_equal(latest, guide[row - _FOLLOWED : row])
        logs[steps == guide[row]] -= 20 if follows else _SHYNESS
        weights = np.exp((logs - logs.max()) / temperature)
        self.pitches.append(int(rng.choice(choices, p=weights / weights.sum())))

    def likeness(self) -> float:
        """The share of a finished draft's notes that are the model's own, after any opening."""
        first = 0 if self.plan.given is None else len(self.plan.given)
        is_same = (self._steps(self.pitches) == self.plan.guide)[first:]
        return float(is_same.sum() / max(len(is_same), 1))
