"""The turns of phrase of a class: which step of the scale follows which, at each place in the bar.

A composer hears all of a class's tunes alike. These counts keep major and minor apart, and can
look ahead, so that a new note leads well into one that is already settled.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from musiclib.models.composing.habits import TICKS, Sketch, scale_of, steps_in

_DISCOUNT = 0.8  # of each count, handed down to the shorter context
_REACH = 15  # steps to either side of the note before


def _contexts(before: Sequence[int], place: int) -> list[tuple[int, ...]]:
    """From the shortest: the last degree, the place in the bar, and the moves that led here."""
    moves = [before[-at] - before[-at - 1] for at in range(1, min(len(before), 4))]
    whole = (before[-1] % 7, place, *moves)
    return [(), *(whole[:size] for size in range(1, len(whole) + 1))]


class Turns:
    """Interpolated counts of the moves in some sketches, each counted once a tune."""

    def __init__(self, sketches: Sequence[Sketch], ticks: int) -> None:
        self.counts: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        self._known: dict[tuple[int, ...], np.ndarray] = {}
        for sketch in sketches:
            places, heights = np.array([note for bar in sketch.bars for note in bar]).T
            places = ((places - round(sketch.lead * TICKS)) % ticks).tolist()
            steps = steps_in(heights, scale_of(sketch.key)).tolist()
            heard = {
                (tuple(steps[max(at - 4, 0) : at]), places[at], steps[at] - steps[at - 1])
                for at in range(1, len(steps))
            }
            for before, place, move in heard:
                for context in _contexts(before, place) if abs(move) <= _REACH else ():
                    self.counts[context][move] += 1

    def _moves(self, contexts: Sequence[tuple[int, ...]]) -> np.ndarray:
        if not contexts:
            return np.full(2 * _REACH + 1, 1 / (2 * _REACH + 1))
        if contexts[-1] not in self._known:
            chances = self._moves(contexts[:-1])
            if counts := self.counts.get(contexts[-1]):
                chances = chances * _DISCOUNT * len(counts)
                chances[np.add([*counts], _REACH)] += np.subtract([*counts.values()], _DISCOUNT)
                chances /= counts.total()
            self._known[contexts[-1]] = chances
        return self._known[contexts[-1]]

    def chances(self, before: Sequence[int], place: int, steps: np.ndarray) -> np.ndarray:
        """The probability of each of some `steps` after the steps `before`."""
        moves = np.clip(steps - before[-1], -_REACH, _REACH) + _REACH
        return self._moves(_contexts(before, place))[moves]
