"""Viewpoints: whole-number descriptions of each melody note, none of which depends on the key.

After Conklin and Witten, "Multiple Viewpoint Systems for Music Prediction" (1995).
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from musiclib.encoding import timing
from musiclib.encoding.hashing import link
from musiclib.encoding.key_cues import Notes
from musiclib.encoding.keys import keys_of
from musiclib.encoding.scale_of_version_1 import scale_above
from musiclib.encoding.timing import TICKS
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import NOTE, Piece

_CONTOUR = np.sign(np.arange(-5, 6)) * np.digitize(np.abs(np.arange(-5, 6)), [1, 3, 5])

# A pitch viewpoint is a function of the distance from some reference pitch.
PITCH_VIEWPOINTS: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    "interval": ("previous", lambda distance: distance),
    "contour": ("previous", lambda distance: _CONTOUR.take(distance + 5, mode="clip")),
    "direction": ("previous", np.sign),
    "degree": ("tonic", lambda distance: distance % 12),
    "above_final": ("final", lambda distance: distance % 12),
    "height": ("final", lambda distance: distance),
    "register": ("centre", lambda distance: (distance + 1) // 2),
    "from_bar_start": ("bar_start", lambda distance: distance),
    "from_pulse_before": ("pulse_before", lambda distance: distance),
}
NEEDS_METRE = {"position", "strength", "from_bar_start", "from_pulse_before", "bar_echo"}
NEEDS_METRE |= {"bar_rhythm", "bar_shape", "bar_of_eight", "bars_left", "phrase_end"}


class Melodies:
    """The melodies of many pieces, end to end. Each viewpoint is computed on first use.

    With `written_key`, the tonic comes from the piece's key, if it has one, and so says nothing
    about notes still to come. Otherwise it is estimated from all of the notes; with
    `old_scale`, as models of format version 1 expect. Bar lines have no say in it.
    """

    def __init__(
        self, pieces: Sequence[Piece], *, written_key: bool = False, old_scale: bool = False
    ) -> None:
        lines = [piece.line for piece in pieces]
        notes = np.frombuffer(b"".join(line.tobytes() for line in lines), NOTE)
        self.lengths = np.array([len(line) for line in lines])
        self.bounds = np.array([0, *accumulate(map(len, lines))])
        self.owner = np.repeat(np.arange(len(lines)), self.lengths)
        self.first, self.last = self.bounds[:-1], self.bounds[1:] - 1
        self.opening = self.first[self.owner]  # each note's piece's first
        self.index = np.arange(len(notes)) - self.opening
        self.onset, self.duration = notes["onset"].copy(), notes["duration"].copy()
        self.pitch = notes["pitch"].astype(np.int64)
        self.has_metre = np.array([piece.metre is not None for piece in pieces])
        self._grids = [piece.grid or [(0.0, "4/4")] for piece in pieces]
        self._keys = [piece.key if written_key else None for piece in pieces]
        self._old_scale = old_scale

    def view(self, name: str, rows: Any = slice(None), pitch: np.ndarray | None = None) -> Any:
        """A viewpoint's values; for `rows` only, and as if they had another `pitch`, if given."""
        if name in PITCH_VIEWPOINTS:
            reference, describe = PITCH_VIEWPOINTS[name]
            sung = self.pitch[rows] if pitch is None else pitch
            return describe(sung - getattr(self, reference)[rows])
        if name.startswith("_") or not isinstance(getattr(Melodies, name, None), cached_property):
            raise InputError(f"there is no viewpoint {name!r}")
        return getattr(self, name)[rows]

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Values for every note, cut into pieces."""
        return np.split(values, self.bounds[1:-1])

    def before(self, values: np.ndarray, fill: Any = None) -> np.ndarray:
        """The previous note's value; a first note has `fill`, or else its own."""
        shifted = np.concatenate((values[-1:], values[:-1]))
        shifted[self.first] = values[self.first] if fill is None else fill
        return shifted

    def _sum_before(self, values: np.ndarray, since: np.ndarray) -> np.ndarray:
        sums = values.cumsum() - values
        return sums - sums[since]

    # Time

    @cached_property
    def _clock(self) -> np.ndarray:
        """Ticks on one rising scale, with the pieces far apart."""
        ticks = np.rint((self.onset - self.onset[self.opening]) * TICKS)
        return ticks.astype(np.int64) + (self.owner << 32)

    @cached_property
    def gap(self) -> np.ndarray:
        """Quarter notes to the next onset; for a last note, its duration."""
        gap = np.concatenate((self.onset[1:], self.onset[:1])) - self.onset
        gap[self.last] = self.duration[self.last]
        return np.maximum(gap, 1 / 96)

    @cached_property
    def length(self) -> np.ndarray:
        """`gap` in twelfths of a quarter note."""
        return np.minimum(self.gap * 12 + 0.501, 192).astype(np.int64)

    @cached_property
    def length_ratio(self) -> np.ndarray:
        """Length against the previous note's, in half doublings."""
        return np.rint(2 * np.log2(self.gap / self.before(self.gap))).astype(np.int64)

    @cached_property
    def rest(self) -> np.ndarray:
        """Whether a rest follows."""
        return (self.gap > self.duration + 0.1).astype(np.int64)

    @cached_property
    def notes_gone(self) -> np.ndarray:
        """Notes since the start, up to 6."""
        return np.minimum(self.index, 6)

    @cached_property
    def notes_left(self) -> np.ndarray:
        """Notes to the end, up to 6."""
        return np.minimum(self.lengths[self.owner] - 1 - self.index, 6)

    @cached_property
    def size(self) -> np.ndarray:
        """The melody's number of notes, in half doublings."""
        return (2 * np.log2(self.lengths)).astype(np.int64)[self.owner]

    def sounding(self, lag: np.ndarray) -> np.ndarray:
        """The note that sounded so many quarter notes before each note, or -1."""
        return timing.sounding(self._clock, self.opening, np.rint(lag * TICKS).astype(np.int64))

    def _echoes(self, *counts: int, unit: np.ndarray | None = None) -> np.ndarray:
        unit = np.ones(len(self.pitch)) if unit is None else unit
        return timing.echoes(self._clock, self.opening, self.pitch, unit, np.array(counts))

    @cached_property
    def near_echo(self) -> np.ndarray:
        """Repetition after 6 and 8 quarter notes: with the next two, a trace of the metre."""
        return self._echoes(6, 8)

    @cached_property
    def phrase_echo(self) -> np.ndarray:
        """Repetition after 12 and 16 quarter notes."""
        return self._echoes(12, 16)

    @cached_property
    def part_echo(self) -> np.ndarray:
        """Repetition after 24 and 32 quarter notes."""
        return self._echoes(24, 32)

    def _cycle(self, quarters: int) -> np.ndarray:
        slots = quarters * TICKS
        slot = (self._clock & 0xFFFFFFFF) % slots
        accents = np.minimum(self.length, 48) ** 2
        weight = np.bincount(self.owner * slots + slot, accents, len(self.lengths) * slots)
        return (slot - weight.reshape(-1, slots).argmax(axis=1)[self.owner]) % slots

    @cached_property
    def in_three(self) -> np.ndarray:
        """Position in a supposed bar of 3 quarter notes that starts where the long notes do."""
        return self._cycle(3)

    @cached_property
    def in_four(self) -> np.ndarray:
        """The same for a bar of 4."""
        return self._cycle(4)

    # Bars

    @cached_property
    def _bars(self) -> dict[str, np.ndarray]:
        places = bars.place_in_bars(self.onset, self._grids, self.owner)
        facts = np.array([timing.metre_facts(metre) for grid in self._grids for _, metre in grid])
        codes, pulses = facts[:, 0].astype(np.int64), facts[:, 1:].copy()
        found = timing.accents(self.index == 0, tuple(places), pulses)
        return dict(zip(("tick", "strength", "first", "number"), found)) | {
            "metre": codes[places.entry],
            "length": pulses[places.entry, 0],
            "pulse": pulses[places.entry, 1],
        }

    @cached_property
    def tick(self) -> np.ndarray:
        """Ticks since the bar line."""
        return self._bars["tick"]

    @cached_property
    def metre(self) -> np.ndarray:
        """The metre: 608 for 6/8."""
        return self._bars["metre"]

    @cached_property
    def bar_length(self) -> np.ndarray:
        """The bar's length in quarter notes."""
        return self._bars["length"]

    @cached_property
    def position(self) -> np.ndarray:
        """The metre and the place in the bar."""
        return self.metre * 10_000 + self.tick

    @cached_property
    def strength(self) -> np.ndarray:
        """5 on the downbeat, down to 0."""
        return self._bars["strength"]

    @cached_property
    def bar_of_eight(self) -> np.ndarray:
        """The bar's place in an eight-bar part."""
        return self._bars["number"] % 8

    @cached_property
    def phrase_end(self) -> np.ndarray:
        """1 in a part's fourth bar, and 2 in its eighth."""
        return np.array([0, 0, 0, 1, 0, 0, 0, 2])[self.bar_of_eight]

    @cached_property
    def bars_left(self) -> np.ndarray:
        """Bars to the end, up to 3."""
        number = self._bars["number"]
        return np.minimum(number[self.last][self.owner] - number, 3)

    @cached_property
    def bar_echo(self) -> np.ndarray:
        """Repetition after 1, 2 and 4 bars."""
        return self._echoes(1, 2, 4, unit=self.bar_length)

    @cached_property
    def bar_rhythm(self) -> np.ndarray:
        """The position, with the bar's onsets before it."""
        return link(self._sum_before((self.tick + 7) ** 5, self._bars["first"]), self.position)

    @cached_property
    def bar_shape(self) -> np.ndarray:
        """`bar_rhythm`, with the direction of each of those notes."""
        moves = (self.view("direction") + 2) ** 3 * (
            self._bars["first"] != np.arange(len(self.pitch))
        )
        steps = (self.tick + 7) ** 5 * moves
        return link(self._sum_before(steps, self._bars["first"]), self.position)

    # Reference pitches

    @cached_property
    def previous(self) -> np.ndarray:
        """The note before."""
        return self.before(self.pitch)

    @cached_property
    def final(self) -> np.ndarray:
        """The last note, or the written tonic."""
        finals = self.pitch[self.last]
        written = [harmony.parse_key(key)[0] if key else f for key, f in zip(self._keys, finals)]
        return np.array(written)[self.owner]

    @cached_property
    def tonic(self) -> np.ndarray:
        """The first degree of the major scale that the melody uses, as a pitch class."""
        if self._old_scale:
            finals = self.pitch[self.last]
            found = finals + scale_above(finals, self.pitch, np.sqrt(self.gap), self.owner)
        elif all(self._keys):
            found = self.first  # any values, as none is used
        else:
            found = keys_of(Notes(self.onset, self.duration, self.pitch, self.owner)).major
        written = [7 * harmony.parse_key(key)[1] if key else t for key, t in zip(self._keys, found)]
        return np.array(written)[self.owner] % 12

    @cached_property
    def centre(self) -> np.ndarray:
        """The mean of the notes so far."""
        total = self._sum_before(self.pitch, self.opening)
        return np.where(self.index, total // np.maximum(self.index, 1), self.pitch)

    @cached_property
    def bar_start(self) -> np.ndarray:
        """The first note of the bar; for that note, the first of the bar before."""
        return self.pitch[self.before(self._bars["first"])]

    @cached_property
    def pulse_before(self) -> np.ndarray:
        """The note that sounded half a bar earlier, or a beat earlier in triple time."""
        rows = self.sounding(self._bars["pulse"])
        return self.pitch[np.where(rows < 0, self.opening, rows)]
