"""The turns of phrase of a class: how its tunes go on from places like the one in a new tune.

Every note of the class votes for its own move. Its vote weighs more, the more its surroundings are
like the new note's: what led to it, its rhythm and metre, the height and harmony of its beat, and
where it leads. Like is compared with like, so leaps are as common as in the real tunes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from musiclib.models.composing.habits import TICKS, Sketch, scale_of, steps_in
from musiclib.music import bars

RECALL = 5  # notes before a new one that are compared
FORESIGHT = 4  # and notes after it, where they are settled
_REACH = 15  # steps to either side of the note before
_MOST = 20_000  # notes that vote
_NOWHERE = 99  # a move from before a tune's start, or to beyond its end

# What each likeness adds to the logarithm of a vote: round numbers, set on Ryan's and Nottingham.
_DEGREE, _MODE = 5, 2  # the same degree before it, and the same mode
_MOVES = (5, 3, 2, 1)  # each further note back to which the same moves reach
_AHEAD = (5, 3, 2, 2)  # the same way on to a settled note, so many notes later
_PLACE, _BEAT, _GAP = 3, 1, 2  # the same place in the bar and in the pulse, and each note value
_HARMONY = 1.5  # the same degrees in its pulse
_CONTOUR = 0.3  # taken off for each squared step between the two pulses' heights
_UNHEARD = 1e-5 * 0.5 ** np.abs(np.arange(-_REACH, _REACH + 1))  # odds of a move with no votes


class Setting(NamedTuple):
    """What surrounds each note of a melody, but for its neighbours' pitches."""

    place: np.ndarray  # its tick in the bar, with the bar's length
    beat: np.ndarray  # its tick in the pulse
    before: np.ndarray  # ticks since the note before
    after: np.ndarray  # and until the next
    level: np.ndarray  # the mean step of its pulse
    chord: np.ndarray  # (notes, 7): the degrees in its pulse, as a vector of length 1

    @classmethod
    def of(cls, ticks: np.ndarray, steps: np.ndarray, metre: str, lead: float) -> "Setting":
        """Of notes at these `ticks` and `steps` of a scale."""
        bar, pulse = (round(length * TICKS) for length in bars.pulses(metre)[:2])
        ticks = ticks + bar - round(lead * TICKS)
        _, pulses = np.unique(ticks // pulse, return_inverse=True)
        level = np.bincount(pulses, steps) / np.bincount(pulses)
        chord = np.bincount(7 * pulses + steps % 7, minlength=7 * len(level)).reshape(-1, 7)
        chord = chord / np.linalg.norm(chord, axis=1, keepdims=True)
        gaps = np.diff(ticks, prepend=ticks[0], append=ticks[-1])
        rhythm = np.array([ticks % bar + 1000 * bar, ticks % pulse, gaps[:-1], gaps[1:]], np.int32)
        return cls._make([*rhythm, level[pulses], chord[pulses]])

    def at(self, rows: int | np.ndarray) -> "Setting":
        """Of some of the notes."""
        return Setting(*(column[rows] for column in self))


def _heard(sketch: Sketch) -> tuple[np.ndarray, Setting]:
    """Each different turn of a tune: the steps around a note, and its setting."""
    bar, scale = round(bars.bar_length(sketch.metre) * TICKS), scale_of(sketch.key)
    notes = [(at * bar + n.tick, n.height) for at, own in enumerate(sketch.bars) for n in own]
    ticks, heights = np.array(notes).T
    steps = steps_in(heights, scale)
    setting = Setting.of(ticks, steps, sketch.metre, sketch.lead)
    padded = np.concatenate([[-_NOWHERE] * RECALL, steps, [_NOWHERE] * FORESIGHT])
    around = padded[np.arange(len(steps))[:, None] + np.arange(RECALL + 1 + FORESIGHT)]
    usable = (heights % 12 == scale[steps % 7]) & (np.abs(steps - around[:, RECALL - 1]) <= _REACH)
    turns = zip(setting.place.tolist(), map(tuple, around[:, RECALL - 2 : RECALL + 3].tolist()))
    firsts = {turn: row for row, turn in enumerate(turns) if usable[row]}
    rows = np.array([*firsts.values()], int)
    return around[rows], setting.at(rows)


def _mode(scale: np.ndarray) -> int:
    """A number for each mode."""
    return int((1 << scale).sum())


class Turns:
    """The notes of some sketches, each turn once a tune, as seen from the note before."""

    def __init__(self, sketches: Sequence[Sketch]) -> None:
        heard, total = [], 0
        for sketch in sketches:
            heard.append(_heard(sketch))
            if (total := total + len(heard[-1][0])) > _MOST:
                break
        self._numbers = {id(sketch): number for number, sketch in enumerate(sketches)}
        self._owner = np.repeat(np.arange(len(heard)), [len(own) for own, _ in heard])
        self._modes = np.array([_mode(scale_of(own.key)) for own in sketches])[self._owner]
        around = np.concatenate([own for own, _ in heard])
        setting = Setting(*map(np.concatenate, zip(*(own for _, own in heard))))
        last = around[:, RECALL - 1]
        self._around = np.ascontiguousarray((around - last[:, None]).T, np.int16)
        self._degree = (last % 7).astype(np.int8)
        chord = np.take_along_axis(setting.chord, (np.arange(7) + last[:, None]) % 7, axis=1)
        level = setting.level - last
        self._setting = setting._replace(level=level.astype("f4"), chord=chord.astype("f4"))

    def _by_setting(self, setting: Setting, last: int, scale: np.ndarray) -> np.ndarray:
        own = self._setting
        score = own.chord @ (_HARMONY * np.roll(setting.chord, -last)).astype("f4")
        score -= _CONTOUR * np.minimum((own.level - np.float32(setting.level - last)) ** 2, 25)
        for weight, agrees in [
            (_DEGREE, self._degree == last % 7),
            (_MODE, self._modes == _mode(scale)),
            (_PLACE, own.place == setting.place),
            (_BEAT, own.beat == setting.beat),
            (_GAP, own.before == setting.before),
            (_GAP, own.after == setting.after),
        ]:
            score += np.float32(weight) * agrees
        return score

    def _by_neighbours(self, before: Sequence[int], ahead: Sequence[int | None]) -> np.ndarray:
        score, last = np.zeros(len(self._owner), np.float32), before[-1]
        agrees = np.ones(len(score), bool)
        for back, weight in zip(range(2, len(before) + 1), _MOVES):
            agrees &= self._around[RECALL - back] == before[-back] - last
            score += np.float32(weight) * agrees
        settled = [(gap, step) for gap, step in enumerate(ahead) if step is not None]
        agrees = np.ones(len(score), bool)
        for gap, step in settled:
            missed = np.abs(self._around[RECALL + 1 + gap] - (step - last))
            agrees &= missed == 0
            is_first = gap == settled[0][0]  # only there is a near miss better than a wide one
            gain = -np.sqrt(np.minimum(missed, 4), dtype="f4") if is_first else agrees
            score += np.float32(_AHEAD[gap]) * gain
        return score

    def chances(
        self,
        before: Sequence[int],
        ahead: Sequence[int | None],
        setting: Setting,
        scale: np.ndarray,
        model: Sketch,
        steps: np.ndarray,
    ) -> np.ndarray:
        """The odds of each of some `steps` after the steps `before`.

        `ahead` has the steps of the next notes, where they are settled. The `model` has no vote,
        for it would only give its own notes back.
        """
        score = self._by_setting(setting, before[-1], scale) + self._by_neighbours(before, ahead)
        weights = np.exp(score) * (self._owner != self._numbers[id(model)])
        votes = np.bincount(self._around[RECALL] + _REACH, weights, len(_UNHEARD))
        odds = votes / max(votes.sum(), 1e-30) + _UNHEARD
        return odds[np.clip(steps - before[-1], -_REACH, _REACH) + _REACH]
