"""Many pieces as heard, end to end: what sounds in each slice, and which notes form lines."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from musiclib.encoding.hearing import HEARD, Hearing
from musiclib.encoding.key_cues import Notes
from musiclib.encoding.keys import keys_of
from musiclib.encoding.pulse import TICKS

_MOST_SLICES = 64  # through which a held note is followed
_IN_PARTS = 0.2  # of the slices have two notes or more, in music that is more than a tune


class Texture:
    """Arrays of three sizes: by note, by slice and by piece. See `Hearing` for most of them."""

    def __init__(self, hearings: Sequence[Hearing]) -> None:
        self.count = len(hearings)
        self.step = np.array([each.step for each in hearings])
        self.legato = np.array([each.legato for each in hearings])
        self.performed = np.array([each.performed for each in hearings])

        sizes = np.array([len(each.gaps) for each in hearings])
        self.slice_owner = np.repeat(np.arange(self.count), sizes)
        self.gaps = np.concatenate([each.gaps for each in hearings])
        self.ticks = np.concatenate([each.ticks for each in hearings])
        self.places = np.concatenate([each.places for each in hearings])
        self.clock = np.cumsum(self.ticks) - self.ticks

        notes = np.frombuffer(b"".join(each.notes.tobytes() for each in hearings), HEARD)
        self.owner = np.repeat(np.arange(self.count), [len(each.notes) for each in hearings])
        self.slice = notes["slice"] + (np.cumsum(sizes) - sizes)[self.owner]
        self.lasts = np.minimum(notes["until"] - notes["slice"], _MOST_SLICES)
        self.pitch, self.velocity = notes["pitch"].copy(), notes["velocity"].copy()
        self.voice, self.held, self.late = notes["voice"], notes["held"].copy(), notes["late"]
        self.starts = np.flatnonzero(np.diff(self.slice, prepend=-1))  # each slice's first note
        self.struck = np.diff(self.starts, append=len(notes))
        self._listen()

        self.in_parts = np.bincount(self.slice_owner, self.sounding > 1) > _IN_PARTS * sizes
        self.final = self.low[np.cumsum(sizes) - 1]
        mean = np.bincount(self.owner, self.pitch) / np.bincount(self.owner)
        self.centre = np.floor(mean + 0.5001).astype(np.int64)
        heard = Notes(self.clock[self.slice] / TICKS, self.held, self.pitch, self.owner)
        self.tonic = keys_of(heard).major

    def _listen(self) -> None:
        """For each slice: how many notes sound, the outer two pairs, and the pitch classes."""
        note = np.repeat(np.arange(len(self.lasts)), self.lasts)
        since = np.arange(len(note)) - (np.cumsum(self.lasts) - self.lasts)[note]
        sounding = np.sort((self.slice[note] + since) * 256 + self.pitch[note] + 64)
        firsts = np.flatnonzero(np.diff(sounding // 256, prepend=-1))
        pitches = sounding % 256 - 64
        self.sounding = np.diff(firsts, append=len(sounding))
        self.low, self.high = pitches[firsts], pitches[firsts + self.sounding - 1]
        self.second_lowest = pitches[firsts + np.minimum(self.sounding - 1, 1)]
        self.second_highest = pitches[firsts + np.maximum(self.sounding - 2, 0)]
        self.classes = np.bitwise_or.reduceat(1 << pitches % 12, firsts)  # as twelve bits

    @cached_property
    def part(self) -> np.ndarray:
        """Each note's voice, numbered through all of the pieces."""
        codes = self.owner * (self.voice.max() + 1) + self.voice
        return np.searchsorted(np.unique(codes), codes)

    def _outer_parts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each piece's lowest and highest part, of those that have a fair share of its notes."""
        notes = np.bincount(self.part)
        owner = np.zeros(len(notes), int)
        owner[self.part] = self.owner
        is_busy = notes >= (np.bincount(owner, notes) / np.bincount(owner))[owner] / 8
        order = np.lexsort(((np.bincount(self.part, self.pitch) / notes).round(6), owner))
        order = order[is_busy[order]]
        return (
            order[np.diff(owner[order], prepend=-1) > 0],
            order[np.diff(owner[order], append=self.count) > 0],
        )

    @cached_property
    def lines(self) -> dict[str, np.ndarray]:
        """The notes of the "top", "bass" and "inner" lines, and of all "voices", part by part.

        Where one part has everything, as at a piano, its outer notes are the lines.
        """
        lowest, highest = (parts[self.owner] == self.part for parts in self._outer_parts())
        by_part = np.argsort(self.part, kind="stable")
        chord = self.part[by_part] << 32 | self.slice[by_part]
        tops, bottoms = np.zeros((2, len(chord)), bool)
        tops[by_part] = np.diff(chord, append=-1) != 0
        bottoms[by_part] = np.diff(chord, prepend=-1) != 0
        in_parts = self.in_parts[self.owner]
        alone = lowest & highest & in_parts
        above = (self.pitch == self.high[self.slice]) | (self.pitch > self.centre[self.owner] + 4)
        top = highest & tops & (~alone | above)
        bass = lowest & bottoms & in_parts & (~alone | (self.pitch == self.low[self.slice]))
        inner = tops & in_parts & ~highest & ~lowest
        voices = in_parts & np.where(alone, top, top | bass | inner)
        masks = {"top": top, "bass": bass, "inner": inner, "voices": voices}
        return {name: by_part[mask[by_part]] for name, mask in masks.items()}
