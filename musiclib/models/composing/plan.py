"""All of a new tune but its free pitches: rhythm, echoes, cadences, compass and scale."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from musiclib.models.composing import outline
from musiclib.models.composing.habits import (
    TICKS,
    Habits,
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
    """A tune as it is written, with each repeated section once. The first sketch is its model.

    Attributes
    ----------
    fixed : pitches that are settled ahead, by note.
    echoes : see `echoes`.
    contour : for each note, the height about which the model moves there.
    allowed : the pitches in its scale and its compass.
    """

    def __init__(
        self,
        habits: Habits,
        sketches: Sequence[Sketch],
        count: int,
        form: str | None,
        key: str | None,
        opening: Piece | None,
    ) -> None:
        model = sketches[0]
        self.key, self.metre, self.lead = key or model.key, habits.metre, model.lead
        self.bar, self.scale = round(habits.bar * TICKS), scale_of(self.key)
        self.given = opening.line if opening else None
        shape = outline.at_rest(outline.outline(sketches, count, form), self.bar)
        self.home = nearest(harmony.parse_key(self.key)[0], model.home)
        if key or harmony.mode_of(self.key) not in ("maj", "min"):
            shape = self._in_scale(shape, scale_of(model.key))
        shape, taken = self._opened(shape, opening) if opening else (shape, 0)
        self.sections = [
            own
            if at == 0 and opening
            else own._replace(bars=(outline.struck(own.bars[0]), *own.bars[1:]))
            for at, own in enumerate(outline.sections(shape, taken))
        ]
        # An opening's pickup comes before the bars that were asked for, so the last is filled.
        self.overhang = round(self.lead * TICKS) if opening else 0
        if self.overhang and self.sections[-1].plays > 1:
            self.sections[-1] = outline.Section(2 * self.sections[-1].bars, 1)
        self._lay_out([bar for section in self.sections for bar in section.bars])

    def _pitch(self, step: int) -> int:
        return self.home + 12 * (step // 7) + int(self.scale[step % 7])

    def _in_scale(self, shape: outline.Bars, own: np.ndarray) -> outline.Bars:
        heights = np.arange(-127, 128)
        moved = [self._pitch(step) - self.home for step in steps_in(heights, own).tolist()]
        return tuple(tuple((tick, moved[height + 127]) for tick, height in bar) for bar in shape)

    def _opened(self, shape: outline.Bars, opening: Piece) -> tuple[outline.Bars, int]:
        """The outline with the opening in it, and the number of bars that this takes."""
        line = opening.line
        whole, free_from = divmod(round((line["onset"] + line["duration"])[-1] * TICKS), self.bar)
        if whole * self.bar + free_from > len(shape) * self.bar - TICKS // 4:
            raise InputError(f"the opening leaves no room in {len(shape)} bars; ask for more bars")
        taken = whole + bool(free_from)
        usual = np.mean([height for bar in shape[: taken + 1] for _, height in bar] or [0])
        self.home = nearest(self.home, round(line["pitch"].mean() - usual))
        given = in_bars(line["onset"], line["pitch"] - self.home, self.bar / TICKS, taken)
        return outline.with_opening(shape, given[:taken], free_from), taken

    def _lay_out(self, written: list[outline.Bar]) -> None:
        notes = [(at, at * self.bar + t, h) for at, bar in enumerate(written) for t, h in bar]
        numbers, ticks, heights = np.array(notes).T
        pitches, steps = (self.home + heights).clip(0, 127), steps_in(heights, self.scale)
        self.onsets, self.end = ticks / TICKS, (len(written) * self.bar + self.overhang) / TICKS
        pulse = round(bars.pulses(self.metre)[1] * TICKS)
        self.echoes = echoes(ticks.tolist(), steps.tolist(), pulse)
        firsts: dict[outline.Bar, int] = {}
        for bar, row in zip(written, np.searchsorted(numbers, range(len(written))).tolist()):
            if (first := firsts.setdefault(bar, row)) < row:
                self.echoes |= {row + note: (first + note, 0) for note in range(len(bar))}
        middles = np.bincount(numbers, pitches) / np.maximum(np.bincount(numbers), 1)
        self.contour = middles[numbers]
        self.places = ((ticks - round(self.lead * TICKS)) % self.bar).tolist()
        in_scale = np.isin(heights % 12, self.scale)
        heard = heights[in_scale] % 12
        degrees = heard if len(set(heard.tolist())) >= 5 else self.scale  # gaps are kept
        low, high = min(pitches.min(), pitches.max() - 7), max(pitches.max(), 7)
        self.allowed = (
            np.isin((PITCHES - self.home) % 12, degrees) & (low <= PITCHES) & (high >= PITCHES)
        )

        # The model's own notes stay at its cadences, its extremes and its accidentals.
        closes = np.array([*accumulate(len(section.bars) for section in self.sections)]) - 1
        on_downbeat = ticks % self.bar == round(self.lead * TICKS)
        kept = np.isin(numbers, closes) | (numbers % 4 == 3) & on_downbeat
        kept |= ~in_scale | np.roll(~in_scale, 1)
        kept[[pitches.argmin(), pitches.argmax(), -1]] = True
        self.fixed: dict[int, int] = {}
        for row in np.flatnonzero(kept).tolist():
            origin = row
            while self.echoes.get(origin, (0, 1))[1] == 0:
                origin = self.echoes[origin][0]
            self.fixed |= {row: int(pitches[row]), origin: int(pitches[row])}
        self.fixed[len(pitches) - 1] = nearest(self.home, int(pitches[-1].clip(6, 121)))
        if self.given is not None:  # its own notes, off the grid of ticks too
            later = ticks >= round((self.given["onset"] + self.given["duration"])[-1] * TICKS)
            if (~later).sum() != len(self.given):
                raise InputError("the opening has notes too short or too early to continue from")
            self.fixed |= dict(enumerate(self.given["pitch"].tolist()))
            self.onsets[: len(self.given)] = self.given["onset"]

    def settled(self, row: int, pitches: Sequence[int]) -> int | None:
        """A note's pitch, if it is fixed, or follows from the `pitches` so far."""
        if row < len(pitches) or row in self.fixed:
            return pitches[row] if row < len(pitches) else self.fixed[row]
        source, shift = self.echoes.get(row, (row, 0))
        pitch = pitches[source] if source < len(pitches) else self.fixed.get(source)
        if pitch is None or not shift:
            return pitch
        moved = self._pitch(int(steps_in(np.array(pitch - self.home), self.scale)) + shift)
        return moved if 0 <= moved < 128 and self.allowed[moved] else None

    def piece(self, pitches: Sequence[int], first: int = 0) -> Piece:
        """The written notes from the `first`, with these pitches."""
        times = np.append(self.onsets, self.end)[first : first + len(pitches) + 1]
        durations = bars.exact(np.diff(times))
        held = np.empty(0) if self.given is None else self.given["duration"][first:]
        durations[: len(held)] = held
        notes = note_array(bars.exact(times[:-1]), durations, pitches)
        return Piece(notes, metre=self.metre, pickup=self.lead, key=self.key, melody_voice=0)
