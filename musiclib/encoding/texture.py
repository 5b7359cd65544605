"""Viewpoints of whole textures: of the slices, of the outer and inner lines, and of each note.

Every viewpoint gives a whole number for each event of a *strand*, and none depends on the key.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from musiclib.encoding.hearing import TICKS, Hearing

_SCALE = np.array([2, 0, 1.5, 0, 1.5, 1, 0, 2, 0, 1.5, 0, 1])
_SCALES = np.transpose([np.roll(_SCALE, shift) for shift in range(12)])
_SETS = np.arange(4096)
_ROTATED = np.array([(_SETS >> shift | _SETS << 12 - shift) & 4095 for shift in range(12)])
_MOST_SLICES = 64  # through which a held note is followed


def _doublings(values, parts=2):
    return np.floor(parts * np.log2(np.maximum(values, 1e-3)) + 0.501).astype(np.int64)


def _contour(interval):
    return np.sign(interval) * np.digitize(np.abs(interval), [1, 3, 5])


class Texture:
    """Many pieces as heard, end to end."""

    def __init__(self, hearings: Sequence[Hearing]) -> None:
        self.count = len(hearings)
        sizes = np.array([len(h.gaps) for h in hearings])
        notes = np.frombuffer(b"".join(h.notes.tobytes() for h in hearings), hearings[0].notes.dtype)
        self.owner = np.repeat(np.arange(self.count), [len(h.notes) for h in hearings])
        self.slice_owner = np.repeat(np.arange(self.count), sizes)
        self.last_slice = np.cumsum(sizes) - 1
        offset = (np.cumsum(sizes) - sizes)[self.owner]
        self.slice, self.until = notes["slice"] + offset, notes["until"] + offset
        self.pitch, self.velocity, self.voice, self.row = (notes[n].astype(np.int64) for n in ("pitch", "velocity", "voice", "row"))
        self.held, self.late = notes["held"].copy(), notes["late"].copy()
        self.gaps = np.concatenate([h.gaps for h in hearings])
        self.ticks = np.concatenate([h.ticks for h in hearings])
        self.clock = np.cumsum(self.ticks) - self.ticks + (self.slice_owner << 32)
        self.step, self.legato, self.performed = (np.array([getattr(h, n) for h in hearings]) for n in ("step", "legato", "performed"))
        self.starts = np.flatnonzero(np.diff(self.slice, prepend=-1))
        self.struck = np.diff(self.starts, append=len(self.slice))

        spans = np.minimum(self.until - self.slice, _MOST_SLICES)
        note = np.repeat(np.arange(len(spans)), spans)
        during = self.slice[note] + np.arange(len(note)) - (np.cumsum(spans) - spans)[note]
        sounding = np.sort(during * 256 + self.pitch[note] + 64)
        firsts = np.flatnonzero(np.diff(sounding >> 8, prepend=-1))
        pitches = (sounding & 255) - 64
        self.sounding = np.diff(firsts, append=len(sounding))
        self.low, self.high = pitches[firsts], pitches[firsts + self.sounding - 1]
        self.second = pitches[firsts + np.maximum(self.sounding - 2, 0)]
        self.tenor = pitches[firsts + np.minimum(self.sounding - 1, 1)]
        self.classes = np.bitwise_or.reduceat(1 << pitches % 12, firsts)
        self.in_parts = np.bincount(self.slice_owner, self.sounding > 1) > 0.2 * sizes
        self.final = self.low[self.last_slice]
        total = np.bincount(self.owner, self.pitch)
        self.centre = (total / np.bincount(self.owner) + 0.501) // 1
        self.centre = self.centre.astype(np.int64)
        cell = self.owner * 12 + (self.pitch - self.final[self.owner]) % 12
        time = np.bincount(cell, np.sqrt(self.ticks[self.slice]), 12 * self.count).reshape(-1, 12)
        fit = time @ _SCALES
        fit[:, 0] += 0.1 * time.sum(axis=1)
        self.tonic = self.final + fit.round(6).argmax(axis=1)

    @cached_property
    def strands(self):
        part = np.unique(self.owner << 32 | self.voice, return_inverse=True)[1]
        part_owner = np.zeros(part.max() + 1, int)
        part_owner[part] = self.owner
        notes = np.bincount(part)
        height = np.bincount(part, self.pitch) / notes
        busy = notes >= 0.25 * (np.bincount(part_owner, notes) / np.bincount(part_owner))[part_owner]
        order = np.lexsort((height, part_owner))
        order = order[busy[order]]
        owners = part_owner[order]
        lowest = order[np.diff(owners, prepend=-1) > 0][self.owner] == part
        highest = order[np.diff(owners, append=self.count) > 0][self.owner] == part
        by_part = np.argsort(part, kind="stable")
        chord = part[by_part] << 32 | self.slice[by_part]
        tops, bottoms = np.zeros((2, len(part)), bool)
        tops[by_part] = np.diff(chord, append=-1) != 0
        bottoms[by_part] = np.diff(chord, prepend=-1) != 0
        in_parts = self.in_parts[self.owner]
        alone = lowest & highest & in_parts
        centre = self.centre[self.owner]
        top = highest & tops & (~alone | (self.pitch == self.high[self.slice]) | (self.pitch > centre + 4))
        bass = lowest & bottoms & in_parts & (~alone | (self.pitch == self.low[self.slice]))
        inner = tops & ~highest & ~lowest & in_parts
        def line(mask):
            rows = by_part[mask[by_part]]
            return Line(self, rows, part[rows])
        played = np.flatnonzero(self.performed[self.owner])
        everything = np.flatnonzero(in_parts)
        return {
            "top": line(top), "bass": line(bass), "inner": line(inner),
            "voices": line((top | bass | inner) & in_parts),
            "slices": Slices(self, np.flatnonzero(self.in_parts[self.slice_owner])),
            "notes": Line(self, everything, self.owner[everything]),
            "played": Line(self, played, self.owner[played]),
            "timed": Slices(self, np.flatnonzero(self.performed[self.slice_owner])),
        }


class Strand:
    def __init__(self, texture, slices, run):
        self.texture, self.slice = texture, slices
        self.owner = texture.slice_owner[slices]
        self.opens = np.diff(run, prepend=-1) != 0
        self.closes = np.diff(run, append=-1) != 0
        self.run = np.cumsum(self.opens) - 1
        self.index = np.arange(len(run)) - np.flatnonzero(self.opens)[self.run]
        self._views = {}

    def view(self, name):
        if name not in self._views:
            kind, _, n = name.partition(":")
            self._views[name] = np.asarray(getattr(self, kind)(*([int(n)] if n else [])), np.int64)
        return self._views[name]

    def before(self, values):
        return np.where(self.opens, values, np.roll(values, 1))

    def change(self, values):
        return values - self.before(values)

    def clock(self): return self.texture.clock[self.slice] - (self.owner << 32) + (self.run << 32)
    def gap(self):
        clock = self.view("clock")
        return np.maximum(np.where(self.closes, self.texture.ticks[self.slice], np.roll(clock, -1) - clock), 1)
    def length(self): return _doublings(self.view("gap") / TICKS, 3).clip(-9, 12)
    def ratio(self): return _doublings(self.view("gap") / self.before(self.view("gap"))).clip(-6, 6)
    def longer(self): return np.sign(self.view("ratio"))
    def from_start(self): return np.minimum(self.index, 4)
    def from_end(self): return np.minimum(np.flatnonzero(self.closes)[self.run] - np.arange(len(self.run)), 6)
    def size(self): return _doublings(np.bincount(self.run), 3)[self.run]
    def sonority(self): return _ROTATED[self.texture.low[self.slice] % 12, self.texture.classes[self.slice]]
    def chord(self): return _ROTATED[self.texture.tonic[self.owner] % 12, self.texture.classes[self.slice]]
    def chord_kind(self): return _ROTATED.min(axis=0)[self.texture.classes[self.slice]]
    def struck(self): return np.minimum(self.texture.struck[self.slice], 7)
    def sounding(self): return np.minimum(self.texture.sounding[self.slice], 9)
    def earlier(self, steps):
        clock = self.view("clock")
        return np.searchsorted(clock, clock - steps * TICKS, "right") - 1
    def onset_echo(self, steps):
        rows, clock = self.view(f"earlier:{steps}"), self.view("clock")
        return (clock - clock[rows] == steps * TICKS)
    def place(self, steps):
        slots = steps * TICKS
        slot = (self.view("clock") - self.view("clock")[self.opens][self.run]) % slots
        accents = np.minimum(self.view("gap"), 4 * TICKS) ** 2
        weight = np.bincount(self.run * slots + slot, accents, self.opens.sum() * slots)
        return (slot - weight.reshape(-1, slots).argmax(axis=1)[self.run]) % slots


class Line(Strand):
    def __init__(self, texture, notes, run):
        super().__init__(texture, texture.slice[notes], run)
        self.notes, self.pitch = notes, texture.pitch[notes]

    def interval(self): return self.change(self.pitch).clip(-25, 25)
    def steps(self): return np.rint(self.view("interval") * 7 / 12 * 0.999)
    def contour(self): return _contour(self.view("interval"))
    def direction(self): return np.sign(self.view("interval"))
    def degree(self): return (self.pitch - self.texture.tonic[self.owner]) % 12
    def above_final(self): return (self.pitch - self.texture.final[self.owner]) % 12
    def height(self): return self.pitch - self.pitch[self.closes][self.run]
    def register(self): return (self.pitch - self.texture.centre[self.owner]) // 3
    def over_bass(self): return (self.pitch - self.texture.low[self.slice]) % 12
    def above_bass(self): return self.pitch - self.texture.low[self.slice]
    def under_top(self): return self.texture.high[self.slice] - self.pitch
    def bass_motion(self): return _contour(self.change(self.texture.low[self.slice]))
    def held(self): return _doublings(self.texture.held[self.notes]).clip(-5, 9)
    def rest(self):
        gap = self.view("gap") / TICKS
        return self.texture.held[self.notes] < np.minimum(0.7 * gap, gap - 0.45)
    def echo(self, steps):
        rows = self.view(f"earlier:{steps}")
        within = (rows >= 0) & (self.run[rows] == self.run)
        return within * (1 + self.view(f"onset_echo:{steps}") * (1 + (self.pitch[rows] == self.pitch) + (self.view("steps")[rows] == self.view("steps")) * 2))
    def since(self, steps): return np.rint((self.pitch - self.pitch[np.maximum(self.view(f"earlier:{steps}"), np.flatnonzero(self.opens)[self.run])]) * 7 / 12 * .999)
    def loudness(self): return self.texture.velocity[self.notes] // 6
    def accent(self): return np.rint(self.change(self.texture.velocity[self.notes]) / 6).clip(-6, 6)
    def late(self): return self.texture.late[self.notes] * self.texture.step[self.owner] // 0.008
    def seconds_held(self): return _doublings(self.texture.held[self.notes] * (self.texture.step * self.texture.legato)[self.owner])
    def touch(self): return _doublings(self.texture.held[self.notes] * self.texture.legato[self.owner] / self.texture.gaps[self.slice]).clip(-5, 8)


class Slices(Strand):
    def __init__(self, texture, slices):
        super().__init__(texture, slices, texture.slice_owner[slices])
        self.low, self.high = texture.low[slices], texture.high[slices]

    def top_step(self): return self.change(self.high).clip(-13, 13)
    def bass_step(self): return self.change(self.low).clip(-13, 13)
    def motion(self): return 7 * _contour(self.view("top_step")) + _contour(self.view("bass_step"))
    def outer(self): return (self.high - self.low) % 12
    def span(self): return (self.high - self.low) // 4
    def spacing(self): return np.minimum(self.high - self.texture.second[self.slice], 17) * 20 + np.minimum(self.texture.tenor[self.slice] - self.low, 17)
    def bass_degree(self): return (self.low - self.texture.tonic[self.owner]) % 12
    def shape(self):
        t = self.texture
        return np.bitwise_or.reduceat(1 << np.minimum(t.pitch - t.pitch[t.starts][t.slice], 50), t.starts)[self.slice]
    def entries(self):
        t = self.texture
        struck_low, struck_high = t.pitch[t.starts], t.pitch[t.starts + t.struck - 1]
        return (struck_low[self.slice] == self.low) + 2 * (struck_high[self.slice] == self.high)
    def pace(self): return _doublings(self.texture.gaps[self.slice] * self.texture.step[self.owner], 3)
    def rubato(self):
        gaps = self.texture.gaps[self.slice]
        r = np.log2(gaps / self.before(gaps))
        return np.sign(r) * np.digitize(np.abs(r), [0.04, 0.1, 0.2, 0.4, 0.8, 1.2])
    def loudest(self): return np.maximum.reduceat(self.texture.velocity, self.texture.starts)[self.slice] // 8
    def swell(self): return self.change(self.view("loudest")).clip(-3, 3)
