"""Strands of a texture, and their viewpoints: a whole number for each event, in any key.

A strand is a sequence of events, notes or slices, in *runs*: one for each piece or each part.
A viewpoint is a method; ``"echo:8"`` names ``echo(8)``.
"""

import numpy as np

from musiclib.encoding.pulse import PLACES, TICKS
from musiclib.encoding.texture import Texture
from musiclib.encoding.viewpoints import PITCH_VIEWPOINTS

_SETS = np.arange(4096)  # of pitch classes, as twelve bits
_ABOVE = np.array([(_SETS >> root | _SETS << 12 - root) & 4095 for root in range(12)])
_contour = PITCH_VIEWPOINTS["contour"][1]


def _doublings(values: np.ndarray, parts: int = 2) -> np.ndarray:
    """The logarithm, in so many parts of a doubling."""
    return np.floor(parts * np.log2(np.maximum(values, 1e-3)) + 0.501)


def _scale_steps(semitones: np.ndarray) -> np.ndarray:
    return np.rint(semitones * 0.583)


class Strand:
    """What notes and slices have in common: their time, and the harmony around them."""

    def __init__(self, texture: Texture, slices: np.ndarray, runs: np.ndarray) -> None:
        self.texture, self.slice = texture, slices
        self.owner = texture.slice_owner[slices]
        self.opens, self.closes = np.diff(runs, prepend=-1) != 0, np.diff(runs, append=-1) != 0
        self.run = np.cumsum(self.opens) - 1
        self.first = np.flatnonzero(self.opens)[self.run]
        self.clock = texture.clock[slices] - texture.clock[slices[self.first]] + (self.run << 32)
        self.low, self.high = texture.low[slices], texture.high[slices]
        self._views: dict[str, np.ndarray] = {}

    def view(self, name: str) -> np.ndarray:
        """A viewpoint's values, computed once."""
        if name not in self._views:
            method, *arguments = name.split(":")
            self._views[name] = getattr(self, method)(*map(int, arguments)).astype(np.int64)
        return self._views[name]

    def notes_of(self, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The texture's notes that are struck in these events, and which event each is in."""
        sizes = self.texture.struck[self.slice[events]]
        within = np.repeat(np.arange(len(events)), sizes)
        offsets = self.texture.starts[self.slice[events]] - (np.cumsum(sizes) - sizes)
        return offsets[within] + np.arange(len(within)), within

    def before(self, values: np.ndarray) -> np.ndarray:
        """The previous event's value; the first of a run has its own."""
        return np.where(self.opens, values, np.concatenate((values[:1], values[:-1])))

    def _change(self, values: np.ndarray) -> np.ndarray:
        return values - self.before(values)

    def _latest(self, marks: np.ndarray) -> np.ndarray:
        """For each event, the last marked one up to it, or else the first of its run."""
        marks = marks | self.opens
        return np.flatnonzero(marks)[np.cumsum(marks) - 1]

    # Rhythm

    def gap(self) -> np.ndarray:
        """Ticks to the next event."""
        ahead = np.diff(self.clock, append=0)
        return np.maximum(np.where(self.closes, self.texture.ticks[self.slice], ahead), 1)

    def length(self) -> np.ndarray:
        return _doublings(self.view("gap") / TICKS, 3).clip(-9, 12)

    def written(self) -> np.ndarray:
        """The note value."""
        return _doublings(self.view("gap") / TICKS * self.texture.step[self.owner], 3)

    def ratio(self) -> np.ndarray:
        return _doublings(self.view("gap") / self.before(self.view("gap"))).clip(-6, 6)

    def longer(self) -> np.ndarray:
        return np.sign(self.view("ratio"))

    def since_long(self) -> np.ndarray:
        """Ticks since the last event that was longer than the one before it."""
        latest = self.before(self._latest(self.view("longer") > 0))
        return np.minimum(self.clock - self.clock[latest], 16 * TICKS)

    def cycle(self, steps: int) -> np.ndarray:
        """The place in a supposed bar of so many steps, which starts where the long notes do."""
        slots = steps * TICKS
        slot = (self.clock & 0xFFFFFFFF) % slots
        accents = np.minimum(self.view("gap"), 4 * TICKS) ** 2
        weight = np.bincount(self.run * slots + slot, accents, (self.run[-1] + 1) * slots)
        return (slot - weight.reshape(-1, slots).argmax(axis=1)[self.run]) % slots

    def place(self) -> np.ndarray:
        """The kind of metre, and the place in the measure."""
        return self.texture.places[self.slice]

    def metre(self) -> np.ndarray:
        return self.view("place") // PLACES

    def earlier(self, steps: int) -> np.ndarray:
        """The event that sounded so many steps ago; or one before the run's first."""
        return np.searchsorted(self.clock, self.clock - steps * TICKS, "right") - 1

    # Form

    def from_start(self) -> np.ndarray:
        return np.minimum(np.arange(len(self.run)) - self.first, 8)

    def from_end(self) -> np.ndarray:
        return np.minimum(np.flatnonzero(self.closes)[self.run] - np.arange(len(self.run)), 6)

    def size(self) -> np.ndarray:
        return _doublings(np.bincount(self.run), 3)[self.run]

    # Harmony and texture

    def sonority(self) -> np.ndarray:
        """The pitch classes that sound, over the bass."""
        return _ABOVE[self.low % 12, self.texture.classes[self.slice]]

    def chord(self) -> np.ndarray:
        """The same, over the tonic."""
        return _ABOVE[self.texture.tonic[self.owner] % 12, self.texture.classes[self.slice]]

    def chord_kind(self) -> np.ndarray:
        """The same, in any inversion and on any degree."""
        return _ABOVE.min(axis=0)[self.texture.classes[self.slice]]

    def bass_step(self) -> np.ndarray:
        return self._change(self.low).clip(-13, 13)

    def bass_motion(self) -> np.ndarray:
        return _contour(self.view("bass_step"))

    def struck(self) -> np.ndarray:
        return np.minimum(self.texture.struck[self.slice], 7)

    def sounding(self) -> np.ndarray:
        return np.minimum(self.texture.sounding[self.slice], 9)


class Notes(Strand):
    """A line of notes, or all of the notes from the bottom of each slice upwards."""

    def __init__(self, texture: Texture, notes: np.ndarray, runs: np.ndarray) -> None:
        super().__init__(texture, texture.slice[notes], runs[notes])
        self.notes, self.pitch = notes, texture.pitch[notes]

    def notes_of(self, events: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.notes[events], np.arange(len(events))

    def interval(self) -> np.ndarray:
        return self._change(self.pitch).clip(-36, 36)

    def steps(self) -> np.ndarray:
        return _scale_steps(self.view("interval"))

    def contour(self) -> np.ndarray:
        return _contour(self.view("interval"))

    def direction(self) -> np.ndarray:
        return np.sign(self.view("interval"))

    def since(self, steps: int) -> np.ndarray:
        """The interval from the note that sounded so many steps ago."""
        earlier = np.maximum(self.view(f"earlier:{steps}"), self.first)
        return _scale_steps(self.pitch - self.pitch[earlier])

    def echo(self, steps: int) -> np.ndarray:
        """So many steps ago: nothing yet, a held note, a new one, this pitch or this interval."""
        earlier, moves = self.view(f"earlier:{steps}"), self.view("steps")
        alike = 2 + (self.pitch[earlier] == self.pitch) + np.where(moves[earlier] == moves, 2, 0)
        is_struck = self.clock - self.clock[earlier] == steps * TICKS
        return np.where(earlier < self.first, 0, np.where(is_struck, alike, 1))

    def degree(self) -> np.ndarray:
        return (self.pitch - self.texture.tonic[self.owner]) % 12

    def above_final(self) -> np.ndarray:
        return (self.pitch - self.texture.final[self.owner]) % 12

    def height(self) -> np.ndarray:
        """Semitones above the line's last note."""
        return self.pitch - self.pitch[self.closes][self.run]

    def compass(self) -> np.ndarray:
        """The line's range, in tones."""
        starts = np.flatnonzero(self.opens)
        span = np.maximum.reduceat(self.pitch, starts) - np.minimum.reduceat(self.pitch, starts)
        return span[self.run] // 2

    def scale(self) -> np.ndarray:
        """The degrees that the line uses, as twelve bits."""
        return np.bitwise_or.reduceat(1 << self.view("degree"), np.flatnonzero(self.opens))[
            self.run
        ]

    def from_centre(self) -> np.ndarray:
        return self.pitch - self.texture.centre[self.owner]

    def register(self) -> np.ndarray:
        return self.view("from_centre") // 3

    def above_bass(self) -> np.ndarray:
        return self.pitch - self.low

    def over_bass(self) -> np.ndarray:
        return self.view("above_bass") % 12

    def under_top(self) -> np.ndarray:
        return self.high - self.pitch

    def held(self) -> np.ndarray:
        return _doublings(self.texture.held[self.notes]).clip(-5, 9)

    def rest(self) -> np.ndarray:
        """Whether a rest follows, and not just a breath."""
        gap = self.view("gap") / TICKS
        return self.texture.held[self.notes] < np.minimum(0.7 * gap, gap - 0.45)

    def since_rest(self) -> np.ndarray:
        latest = self._latest(self.before(self.view("rest")) > 0)
        return np.minimum(np.arange(len(latest)) - latest, 20)

    # Of a performance

    def loudness(self) -> np.ndarray:
        return self.texture.velocity[self.notes] // 6

    def accent(self) -> np.ndarray:
        return np.rint(self._change(self.texture.velocity[self.notes]) / 6).clip(-6, 6)

    def balance(self) -> np.ndarray:
        """How much softer the note is than the loudest of its slice."""
        loudest = np.maximum.reduceat(self.texture.velocity, self.texture.starts)
        return (loudest[self.slice] - self.texture.velocity[self.notes]) // 5

    def late(self) -> np.ndarray:
        """How long after the first note of its chord, in spans of 8 ms."""
        return self.texture.late[self.notes] * self.texture.step[self.owner] // 0.00801

    def seconds_held(self) -> np.ndarray:
        seconds = (self.texture.step * self.texture.legato)[self.owner]
        return _doublings(self.texture.held[self.notes] * seconds)

    def touch(self) -> np.ndarray:
        """From staccato to pedal: the time held, against the gap to the next slice."""
        held = self.texture.held[self.notes] * self.texture.legato[self.owner]
        return _doublings(held / self.texture.gaps[self.slice]).clip(-5, 8)

    def lasts(self) -> np.ndarray:
        """Through how many slices the note sounds."""
        return np.minimum(self.texture.lasts[self.notes], 12)


class Slices(Strand):
    """The slices of some pieces."""

    def __init__(self, texture: Texture, pieces: np.ndarray) -> None:
        slices = np.flatnonzero(pieces[texture.slice_owner])
        super().__init__(texture, slices, texture.slice_owner[slices])

    def top_step(self) -> np.ndarray:
        return self._change(self.high).clip(-13, 13)

    def top_motion(self) -> np.ndarray:
        return _contour(self.view("top_step"))

    def outer(self) -> np.ndarray:
        """The interval between the outer voices, within an octave."""
        return (self.high - self.low) % 12

    def span(self) -> np.ndarray:
        return (self.high - self.low) // 4

    def upper_space(self) -> np.ndarray:
        return np.minimum(self.high - self.texture.second_highest[self.slice], 17)

    def lower_space(self) -> np.ndarray:
        return np.minimum(self.texture.second_lowest[self.slice] - self.low, 17)

    def bass_degree(self) -> np.ndarray:
        return (self.low - self.texture.tonic[self.owner]) % 12

    def shape(self) -> np.ndarray:
        """The notes struck, as a bit for each semitone above the lowest of them."""
        pitch, starts = self.texture.pitch, self.texture.starts
        above = np.minimum(pitch - pitch[starts][self.texture.slice], 50)
        return np.bitwise_or.reduceat(1 << above, starts)[self.slice]

    def entries(self) -> np.ndarray:
        """Which of the outer notes are struck, and not held over."""
        first = self.texture.starts[self.slice]
        last = first + self.texture.struck[self.slice] - 1
        pitch = self.texture.pitch
        return np.where(pitch[last] == self.high, 2, 0) + (pitch[first] == self.low)

    # Of a performance

    def pace(self) -> np.ndarray:
        """Seconds to the next slice."""
        return _doublings(self.texture.gaps[self.slice] * self.texture.step[self.owner], 3)

    def rubato(self) -> np.ndarray:
        """The gap against the one before, finely graded near equality."""
        change = self._change(np.log2(self.texture.gaps[self.slice]))
        return np.sign(change) * np.digitize(np.abs(change), [0.04, 0.1, 0.2, 0.4, 0.8, 1.2])

    def loudest(self) -> np.ndarray:
        return np.maximum.reduceat(self.texture.velocity, self.texture.starts)[self.slice] // 8

    def swell(self) -> np.ndarray:
        return self._change(self.view("loudest")).clip(-3, 3)


def strand(texture: Texture, name: str) -> Strand:
    """One of `Texture.lines`; the "notes" or "slices" of music in parts; or the
    "played" notes or "timed" slices of performances."""
    if name in ("slices", "timed"):
        return Slices(texture, texture.in_parts if name == "slices" else texture.performed)
    if name in ("notes", "played"):
        pieces = texture.in_parts if name == "notes" else texture.performed
        return Notes(texture, np.flatnonzero(pieces[texture.owner]), texture.owner)
    return Notes(texture, texture.lines[name], texture.part)
