"""One attempt at a tune's free pitches."""

from itertools import takewhile

import numpy as np

from musiclib.models.composing.habits import steps_in
from musiclib.models.composing.plan import Plan
from musiclib.models.composing.turns import Turns
from musiclib.music.piece import Piece

_RECALLED = 256  # notes that the composer hears before the next, so that time grows with length
_LEEWAY = 3.5  # semitones by which a note usually strays from the contour
_SHARE = 0.25  # the composer's, against the class's turns of phrase


class Draft:
    """The pitches of a plan, drawn one by one."""

    def __init__(self, plan: Plan, turns: Turns) -> None:
        self.plan, self.turns = plan, turns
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

    def _by_turns(self, choices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log-probability of each choice after the notes so far, and of what must follow it."""
        plan, row = self.plan, len(self.pitches)
        ahead = [plan.settled(at, self.pitches) for at in range(row + 1, len(plan.onsets))[:2]]
        known = [*self.pitches[-4:], *takewhile(lambda pitch: pitch is not None, ahead)]
        steps = steps_in(np.array([*known, *choices]) - plan.home, plan.scale)
        before, after, own = np.split(steps, [min(row, 4), len(known)])
        now = (
            self.turns.chances(before.tolist(), plan.places[row], own) if row else np.ones(len(own))
        )
        later = np.ones(len(own))
        for at in range(len(after)):
            paths = ([*before.tolist(), step, *after[:at].tolist()] for step in own.tolist())
            later *= [self.turns.chances(p, plan.places[row + 1 + at], after[at]) for p in paths]
        if not len(after) and ahead[1:] and ahead[1] is not None:
            later = np.exp(-0.5 * np.maximum(np.abs(choices - ahead[1]) - 7, 0))
        return np.log(now), np.log(later)

    def draw(self, chances: np.ndarray, temperature: float, rng: np.random.Generator) -> None:
        """Draw the next pitch, given the composer's `chances` of each."""
        choices = np.flatnonzero(self.plan.allowed)
        now, later = self._by_turns(choices)
        logs = _SHARE * np.log(chances[choices]) + (1 - _SHARE) * now + later
        logs -= 0.5 * ((choices - self.plan.contour[len(self.pitches)]) / _LEEWAY) ** 2
        if len(self.pitches) >= 3 and len(set(self.pitches[-3:])) == 1:
            logs[choices == self.pitches[-1]] -= 2
        weights = np.exp((logs - logs.max()) / temperature)
        self.pitches.append(int(rng.choice(choices, p=weights / weights.sum())))
