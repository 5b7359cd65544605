"""One attempt at a tune: its bars are laid out first, and then its pitches are drawn."""

from bisect import bisect
from typing import NamedTuple

import numpy as np

from musiclib.models.composing.habits import Habits, Rhythm
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import NOTE, Piece, note_array

_RECALLED = 256  # notes that the composer hears before the next, so that time grows with length
_PITCHES = np.arange(128)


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


class Draft:
    """A tune whose rhythm is settled, and whose pitches are drawn one by one."""

    def __init__(
        self, habits: Habits, count: int, key: str, opening: Piece | None, rng: np.random.Generator
    ) -> None:
        self.key, self.metre, self.pickup = key, habits.metre, opening.pickup if opening else 0.0
        self.bar = habits.bar
        self.end = self.pickup + count * self.bar
        self.final, sharps = harmony.parse_key(key)
        self.in_key = np.isin((_PITCHES - 7 * sharps) % 12, harmony.NATURALS)
        self.goals: dict[int, int] = {}  # pitches that are fixed ahead, by note
        self._begin_with(opening)
        if self.free_from > self.end - 0.24:
            raise InputError(f"the opening leaves no room in {count} bars; ask for more bars")
        self._place(habits)
        for number, bar in enumerate(_layout(habits, count, rng)):
            self._add_bar(number, bar, is_last=number == count - 1)
        self.sources[-1] = len(self.sources) - 1
        self._aim(0)

    def _begin_with(self, opening: Piece | None) -> None:
        given = opening.line if opening else np.empty(0, NOTE)
        self.onsets: list[float] = given["onset"].tolist()
        self.pitches: list[int] = given["pitch"].tolist()
        self.held: list[float] = given["duration"].tolist()
        self.sources = list(range(len(given)))  # the note that each note repeats
        self.free_from = self.onsets[-1] + self.held[-1] if opening else 0.0

    def _repeated(self, number: int, bar: _Bar) -> list[tuple[float, int]]:
        """The offsets and notes of the earlier bar that this one repeats, if it does."""
        origin = self.pickup + bar.model * self.bar
        if bar.model >= number or (bar.cadence and origin < self.free_from):
            return []
        first, stop = (bisect(self.onsets, origin + at - 1 / 48) for at in (0, self.bar))
        return [(round((self.onsets[row] - origin) * 24) / 24, row) for row in range(first, stop)]

    def _add_bar(self, number: int, bar: _Bar, *, is_last: bool) -> None:
        start = self.pickup + number * self.bar
        for offset, row in self._repeated(number, bar) or [(offset, -1) for offset in bar.rhythm]:
            after_the_end = is_last and offset > max(bar.cadence)
            if start + offset > self.free_from - 1e-6 and not after_the_end:
                self._add(start + offset, row)
                self._aim(bar.cadence.get(offset) if row < 0 else None)
        if start < self.free_from + 1e-6 < start + self.bar:
            self._resume(self.free_from)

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
        first = max(count - _RECALLED, 0) if with_next else 0
        times = bars.exact(
            np.array([*self.onsets[first : count + 1], self.end][: count + 1 - first])
        )
        durations = bars.exact(np.diff(times))
        durations[: len(self.held[first:])] = self.held[first:]
        stand_in = [60] if with_next else []
        notes = note_array(times[:-1], durations, self.pitches[first:] + stand_in)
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
