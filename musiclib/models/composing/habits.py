"""The examples that a class keeps to compose from, and their outlines."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from musiclib.encoding.duplicates import interval_codes
from musiclib.encoding.hashing import run_hashes
from musiclib.encoding.keys import MODES, find_keys
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.notation import Notation
from musiclib.music.piece import Piece

EXAMPLES = 100  # tunes of a class that a classifier keeps to compose from
BORROWED = 20  # notes running that count as taken from a training tune
WIDEST = 24  # semitones in the compass of a tune that serves as a model
TICKS = 24  # to the quarter note
Bar = tuple[tuple[int, int], ...]  # each note's tick, and its semitones above the tonic
_MODES = [{"maj": "", "min": "m"}.get(mode, mode) for mode in MODES]  # as keys name them


def examples_of(pieces: Sequence[Piece], typical: np.ndarray) -> list[Piece]:
    """Up to `EXAMPLES` pieces, with no names or titles, and not the least `typical` of a metre."""
    metres = np.array([piece.metre or "" for piece in pieces])
    share = min(max(0.8, 10 / len(pieces)), 1)
    order = np.argsort(-typical, kind="stable")
    chosen = [
        pieces[row]
        for metre in np.unique(metres)
        for row in order[metres[order] == metre][: int(np.ceil(share * (metres == metre).sum()))]
    ]
    chosen = chosen[:: -(-len(chosen) // EXAMPLES)]
    return [_bare(piece) for piece in chosen]


def _bare(piece: Piece) -> Piece:
    """Only what composing needs, so that a saved classifier opens quickly."""
    names: dict[str, Any] = {"id": "", "title": "", "other_titles": (), "source": "", "label": None}
    notation = Notation(key_changes=piece.notation.key_changes)
    return replace(piece, notation=notation, melody_voice=int(piece.line["voice"][0]), **names)


def phrase_prints(pieces: Sequence[Piece]) -> np.ndarray:
    """Hashes of every run of `BORROWED` notes, in any key."""
    intervals = np.concatenate([interval_codes(piece) for piece in pieces])
    return run_hashes(intervals, BORROWED - 1).astype(np.uint32)


def borrows(piece: Piece, known: np.ndarray) -> bool:
    """Whether the piece has one of the sorted `known` prints."""
    prints = phrase_prints([piece])
    return bool((np.searchsorted(known, prints) < np.searchsorted(known, prints, "right")).any())


def key_of(piece: Piece, *, finished: bool = True) -> str:
    """The key that the melody suggests; for an unfinished one, the major key of its scale."""
    keys = find_keys([replace(piece, array=piece.line)])
    mode = _MODES[keys.mode[0]] if finished else ""
    return harmony.key_name(harmony.major_sharps(int(keys.major[0])), mode)


class Sketch(NamedTuple):
    """An example's melody, in stretches of a bar that start with its pickup."""

    bars: tuple[Bar, ...]
    lead: float  # the pickup's length
    key: str
    home: int  # the tonic nearest to its last note, from which its notes are measured

    @property
    def compass(self) -> int:
        """Semitones from its lowest note to its highest."""
        return int(np.ptp([height for bar in self.bars for _, height in bar]))

    @property
    def ends_at_home(self) -> bool:
        """Whether its last note is the tonic."""
        return next(bar for bar in self.bars[::-1] if bar)[-1][1] == 0


def nearest(pitch_class: int, pitch: int) -> int:
    """The pitch of a class that lies nearest to another.

    >>> nearest(2, 60), nearest(7, 60)
    (62, 55)
    """
    return pitch + (pitch_class - pitch + 6) % 12 - 6


def in_bars(times: np.ndarray, heights: np.ndarray, length: float, count: int) -> tuple[Bar, ...]:
    """Notes as `count` bars or more, from time 0. Of notes at one time, the first is kept."""
    ticks, size = np.round(times * TICKS).astype(int), round(length * TICKS)
    found: list[dict[int, int]] = [{} for _ in range(max(count, ticks.max() // size + 1))]
    for tick, height in zip(ticks.tolist(), heights.tolist()):
        if tick >= 0:
            found[tick // size].setdefault(tick % size, height)
    return tuple(tuple(sorted(bar.items())) for bar in found)


def _sketch(piece: Piece, key: str, metre: str, lead: float | None) -> Sketch:
    if piece.metre is None:
        piece = replace(piece, metre=metre, pickup=bars.estimate_pickup(piece.line, metre))
    line, length = piece.line, bars.bar_length(metre)
    _, numbers, offsets = bars.place_in_bars(np.round(line["onset"] * TICKS) / TICKS, [piece.grid])
    times = numbers * length + offsets
    times -= np.ceil(times[0] / length - bars.EPSILON) * length
    lead = round(-times[0] * TICKS) / TICKS if lead is None else lead
    home = nearest(harmony.parse_key(key)[0], int(line["pitch"][-1]))
    count = round((times[-1] + lead + line["duration"][-1]) / length)
    return Sketch(in_bars(times + lead, line["pitch"] - home, length, count), lead, key, home)


class Habits:
    """A class's examples in one metre, by default their commonest, and with any given pickup."""

    def __init__(
        self, examples: Sequence[Piece], metre: str | None = None, lead: float | None = None
    ) -> None:
        metres = Counter(piece.metre for piece in examples if piece.metre)
        self.metre = metre or max(sorted(metres), key=lambda name: metres[name], default="4/4")
        self.bar = bars.bar_length(self.metre)
        chosen = [piece for piece in examples if piece.metre == self.metre]
        chosen = chosen or [
            piece
            for piece in examples
            if not piece.metre or bars.pulses(piece.metre) == bars.pulses(self.metre)
        ]
        sketches = (_sketch(piece, key_of(piece), self.metre, lead) for piece in chosen)
        self.sketches = [each for each in sketches if sum(map(bool, each.bars)) > 1]
        if not self.sketches:
            raise InputError(f"the class has no tune of two or more bars in {self.metre}")

    def suited(self, count: int | None, key: str | None) -> list[Sketch]:
        """Those that make the best models for so many bars in a key."""
        lengths = Counter(len(sketch.bars) for sketch in self.sketches)
        if lengths[count or 0] < len(self.sketches) / 5:
            count = lengths.most_common(1)[0][0]
        wishes: list[Callable[[Sketch], bool]] = [
            lambda sketch: sketch.compass <= WIDEST,
            lambda sketch: sketch.ends_at_home,
            lambda sketch: not key or is_minor(sketch.key) == is_minor(key),
            lambda sketch: len(sketch.bars) == count,
        ]
        found = self.sketches
        for wish in wishes:
            found = [*filter(wish, found)] or found
        return found


def scale_of(key: str) -> np.ndarray:
    """A key's seven notes, as semitones above its tonic.

    >>> scale_of("A dorian").tolist()
    [0, 2, 3, 5, 7, 9, 10]
    """
    tonic, sharps = harmony.parse_key(key)
    return np.sort((np.array(harmony.NATURALS) + 7 * sharps - tonic) % 12)


def steps_in(heights: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Semitones above the tonic as steps of a scale. A note between two is the lower, raised."""
    return 7 * (heights // 12) + np.searchsorted(scale, heights % 12, "right") - 1


def is_minor(key: str) -> bool:
    """Whether a key's third is minor."""
    return bool(scale_of(key)[2] == 3)
