"""All of a new tune but its free pitches: rhythm, echoes, cadences, compass and scale."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from musiclib.models.composing import outline
from musiclib.models.composing.habits import (
    TICKS,
    Sketch,
    in_bars,
    nearest,
    scale_of,
    steps_in,
)
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece, note_array

_ECHO, _SEQUENCE = 4, 6  # the fewest notes of a repeat, at the same pitch and at another
PITCHES = np.arange(128)


def echoes(ticks: list[int], steps: list[int], pulse: int) -> dict[int, tuple[int, int]]:
    """For each note of a passage that repeats an earlier one: that note, and by what step it moves.

    The longest repeats are taken, from left to right. They lie a whole number of pulses apart.

    >>> echoes(list(range(8)), [0, 1, 4, 2] * 2, 4)
    {4: (0, 0), 5: (1, 0), 6: (2, 0), 7: (3, 0)}
    """
    moves = list(zip(np.diff(ticks).tolist(), np.diff(steps).tolist()))
    figures = [(tick % pulse, *moves[at : at + _ECHO - 1]) for at, tick in enumerate(ticks)]
    earlier: dict[object, list[int]] = defaultdict(list)
    found, free = dict[int, tuple[int, int]](), 0
    for at, figure in enumerate(figures):
        best = (0, False, 0)
        for source in earlier[figure] if at >= free else ():
            size = 1
            while at + size <= len(moves) and moves[source + size - 1] == moves[at + size - 1]:
                size += 1
            is_exact = steps[source] == steps[at]
            if size >= (_ECHO if is_exact else _SEQUENCE):
                best = max(best, (size, is_exact, source))
        size, _, source = best
        found |= {at + n: (source + n, steps[at] - steps[source]) for n in range(size)}
        free = max(free, at + size)
        earlier[figure].append(at)
    return found


class Plan:
    """A tune as it is played. The first sketch is its model.

    Attributes
    ----------
    guide : the model's steps of the scale, note by note.
    fixed : pitches that are settled ahead, by note.
    echoes : see `echoes`.
    copies : for each note that is no exact echo, the later ones that are echoes of it.
    """

    def __init__(
        self,
        sketches: Sequence[Sketch],
        count: int,
        form: str | None,
        key: str | None,
        opening: Piece | None,
    ) -> None:
        self.model = model = sketches[0]
        self.key, self.metre, self.lead = key or model.key, model.metre, model.lead
        self.bar, self.scale = round(bars.bar_length(self.metre) * TICKS), scale_of(self.key)
        self.given = opening.line if opening else None
        shape = outline.outline(sketches, count, form)
        # A model that is taken whole keeps its own close, which is not always on the tonic.
        self.is_closed = bool(key or form) or shape != model.bars
        shape = outline.at_rest(shape, self.bar) if self.is_closed else shape
        self.home = nearest(harmony.parse_key(self.key)[0], model.home)
        if key or harmony.mode_of(self.key) not in ("maj", "min"):
            shape = self._in_scale(shape, scale_of(model.key))
        shape = self._opened(shape, opening) if opening else (outline.struck(shape[0]), *shape[1:])
        # An opening's pickup comes before the bars that were asked for, so the last is filled.
        self.end = len(shape) * self.bar / TICKS + (self.lead if opening else 0)
        self._lay_out(shape)

    def _pitch(self, step: int) -> int:
        return self.home + 12 * (step // 7) + int(self.scale[step % 7])

    def _in_scale(self, shape: outline.Bars, own: np.ndarray) -> outline.Bars:
        heights = np.arange(-127, 128)
        moved = [self._pitch(step) - self.home for step in steps_in(heights, own).tolist()]
        return tuple(tuple(n._replace(height=moved[n.height + 127]) for n in bar) for bar in shape)

    def _opened(self, shape: outline.Bars, opening: Piece) -> outline.Bars:
        """The outline with the opening in it."""
        line = opening.line
        whole, free_from = divmod(round((line["onset"] + line["duration"])[-1] * TICKS), self.bar)
        if whole * self.bar + free_from > len(shape) * self.bar - TICKS // 4:
            raise InputError(f"the opening leaves no room in {len(shape)} bars; ask for more bars")
        taken = whole + bool(free_from)
        usual = np.mean([note.height for bar in shape[: taken + 1] for note in bar] or [0])
        self.home = nearest(self.home, round(line["pitch"].mean() - usual))
        given = in_bars(line, line["onset"], self.home, self.bar / TICKS)
        return outline.with_opening(shape, (*given, *[()] * taken)[:taken], free_from)

    def _lay_out(self, shape: outline.Bars) -> None:
        notes = [(at, *note) for at, bar in enumerate(shape) for note in bar]
        self.numbers, ticks, heights, held = np.array(notes).T
        self.ticks = ticks + self.numbers * self.bar
        self.onsets, self.held = self.ticks / TICKS, np.where(held, held / TICKS, np.inf)
        self.guide = steps_in(heights, self.scale)
        pulse = round(bars.pulses(self.metre)[1] * TICKS)
        self.echoes = echoes(self.ticks.tolist(), self.guide.tolist(), pulse)
        firsts: dict[outline.Bar, int] = {}
        for bar, row in zip(shape, np.searchsorted(self.numbers, range(len(shape))).tolist()):
            if (first := firsts.setdefault(bar, row)) < row:
                self.echoes |= {row + note: (first + note, 0) for note in range(len(bar))}
        self.origins = list(range(len(notes)))
        self.copies: dict[int, list[int]] = defaultdict(list)
        for row, (source, shift) in sorted(self.echoes.items()):
            if not shift:
                self.origins[row] = self.origins[source]
                self.copies[self.origins[row]].append(row)
        self._pitches = (self.home + heights).clip(0, 127)
        self._in_key = np.isin(heights % 12, self.scale)
        self._fix()

    @cached_property
    def _compass(self) -> np.ndarray:
        """Which pitches lie in the model's compass and in its scale, whose gaps are kept."""
        heard = (self._pitches[self._in_key] - self.home) % 12
        degrees = heard if len(set(heard.tolist())) >= 5 else self.scale
        high = max(self._pitches.max(), 7)
        low = min(self._pitches.min(), high - 7)
        return np.isin((PITCHES - self.home) % 12, degrees) & (low <= PITCHES) & (high >= PITCHES)

    def choices(self, row: int) -> np.ndarray:
        """The pitches that a free note may have. None clashes with its bar's accidentals."""
        near = self.numbers == self.numbers[row]
        heard, altered = self._pitches[near] % 12, self._pitches[near & ~self._in_key] % 12
        clashes = {*((altered + 1) % 12).tolist(), *((altered - 1) % 12).tolist()} - {*heard}
        return np.flatnonzero(self._compass & ~np.isin(PITCHES % 12, [*clashes]))

    def _fix(self) -> None:
        """Keep the model's notes where parts start, and at cadences, extremes and accidentals."""
        pitches, lead = self._pitches, round(self.lead * TICKS)
        is_last = np.diff(self.numbers, append=-1) != 0
        kept = np.isin(self.numbers % 8, (0, 3, 7)) & (self.ticks % self.bar == lead)
        kept |= (self.numbers % 8 == 7) & is_last
        kept |= ~self._in_key | np.roll(~self._in_key, 1)
        kept[[pitches.argmin(), pitches.argmax(), -1]] = True
        self.fixed: dict[int, int] = {}
        for row in np.flatnonzero(kept).tolist():
            self.fixed.setdefault(self.origins[row], int(pitches[self.origins[row]]))
            self.fixed[row] = int(pitches[row])
        if self.is_closed:
            self.fixed[len(pitches) - 1] = nearest(self.home, int(pitches[-1].clip(6, 121)))
        if self.given is not None:  # its own notes, off the grid of ticks too
            later = self.ticks >= round((self.given["onset"] + self.given["duration"])[-1] * TICKS)
            if (~later).sum() != len(self.given):
                raise InputError("the opening has notes too short or too early to continue from")
            self.fixed |= dict(enumerate(self.given["pitch"].tolist()))
            self.onsets[: len(self.given)] = self.given["onset"]
            self.held[: len(self.given)] = self.given["duration"]

    def settled(self, row: int, pitches: Sequence[int]) -> int | None:
        """A note's pitch, if it is fixed, or follows from the `pitches` so far."""
        if row < len(pitches) or row in self.fixed:
            return pitches[row] if row < len(pitches) else self.fixed[row]
        origin = self.origins[row]
        source, shift = self.echoes.get(row, (row, 0)) if origin == row else (origin, 0)
        pitch = pitches[source] if source < len(pitches) else self.fixed.get(source)
        if pitch is None or not shift:
            return pitch
        moved = self._pitch(int(steps_in(np.array(pitch - self.home), self.scale)) + shift)
        return moved if 0 <= moved < 128 and self._compass[moved] else None

    def piece(self, pitches: Sequence[int], first: int = 0) -> Piece:
        """The notes from the `first`, with these pitches."""
        times = np.append(self.onsets, self.end)[first : first + len(pitches) + 1]
        durations = bars.exact(np.minimum(np.diff(times), self.held[first : first + len(pitches)]))
        notes = note_array(bars.exact(times[:-1]), durations, pitches)
        return Piece(notes, metre=self.metre, pickup=self.lead, key=self.key, melody_voice=0)
