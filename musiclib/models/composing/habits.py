"""The examples that a class keeps to compose from, and their outlines."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from musiclib.encoding.duplicates import interval_codes
from musiclib.encoding.hashing import run_hashes
from musiclib.encoding.keys import MODES, find_keys
from musiclib.encoding.pulse import is_performed
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.notation import Notation
from musiclib.music.piece import Piece

EXAMPLES = 100  # tunes of a class that a classifier keeps to compose from
BORROWED = 20  # notes running that count as taken from a training tune
WIDEST = 29  # the most semitones in the compass of a model: a fiddle's, from G3 to C6
TICKS = 24  # to the quarter note
_CHOICE = 8  # the fewest tunes from which a model is drawn
_RARE = 0.25  # as common as the commonest metre: a rarer one is used only if it is asked for
_NEARLY_ALL = 0.8  # the share of a class that ends on the tonic, from which all new tunes do
_ODD_BARS = 2  # the most short or long bars in a model
_SILENCE = TICKS // 4  # the shortest rest
# As keys name them. A tune that seems lydian is nearly always a major one that visits its dominant.
_MODES = [{"maj": "", "lyd": "", "min": "m"}.get(mode, mode) for mode in MODES]


class Note(NamedTuple):
    """A note of a bar."""

    tick: int
    height: int  # semitones above the tonic
    held: int = 0  # its ticks if a rest follows, and otherwise 0


Bar = tuple[Note, ...]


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


def keys_of(pieces: Sequence[Piece], *, finished: bool = True) -> list[str]:
    """The keys that the melodies suggest; for an unfinished one, the major key of its scale."""
    keys = find_keys([replace(piece, array=piece.line) for piece in pieces])
    is_lydian = finished & (keys.mode == MODES.index("lyd"))
    majors = np.where(is_lydian, keys.tonic, keys.major).tolist()
    return [
        harmony.key_name(harmony.major_sharps(major), _MODES[mode] if finished else "")
        for major, mode in zip(majors, keys.mode.tolist())
    ]


class Sketch(NamedTuple):
    """An example's melody, in stretches of a bar that start with its pickup."""

    bars: tuple[Bar, ...]
    metre: str
    lead: float  # the pickup's length
    key: str
    home: int  # the tonic nearest to its last note, from which its notes are measured

    @property
    def compass(self) -> int:
        """Semitones from its lowest note to its highest."""
        return int(np.ptp([note.height for bar in self.bars for note in bar]))

    @property
    def ends_at_home(self) -> bool:
        """Whether its last note is the tonic."""
        return next(bar for bar in self.bars[::-1] if bar)[-1].height == 0


def nearest(pitch_class: int, pitch: int) -> int:
    """The pitch of a class that lies nearest to another.

    >>> nearest(2, 60), nearest(7, 60)
    (62, 55)
    """
    return pitch + (pitch_class - pitch + 6) % 12 - 6


def in_bars(line: np.ndarray, times: np.ndarray, home: int, length: float) -> tuple[Bar, ...]:
    """A melody as bars, at these `times` from 0. Of notes at one time, the first is kept."""
    ticks, size = np.round(times * TICKS).astype(int), round(length * TICKS)
    held = np.round(line["duration"] * TICKS).astype(int)
    held[np.diff(ticks, append=ticks[-1]) - held < _SILENCE] = 0
    count = max(round((times[-1] + line["duration"][-1]) / length), ticks.max() // size + 1)
    found: list[dict[int, Note]] = [{} for _ in range(count)]
    for tick, height, own in zip(ticks.tolist(), (line["pitch"] - home).tolist(), held.tolist()):
        if tick >= 0:
            found[tick // size].setdefault(tick % size, Note(tick % size, height, own))
    return tuple(tuple(sorted(bar.values())) for bar in found)


def _sketch(piece: Piece, key: str, metre: str, lead: float | None) -> Sketch:
    if piece.metre is None:
        piece = replace(piece, metre=metre, pickup=bars.estimate_pickup(piece.line, metre))
    line, length = piece.line, bars.bar_length(metre)
    _, numbers, offsets = bars.place_in_bars(np.round(line["onset"] * TICKS) / TICKS, [piece.grid])
    times = numbers * length + offsets
    times -= np.ceil(times[0] / length - bars.EPSILON) * length
    lead = round(-times[0] * TICKS) / TICKS if lead is None else lead
    home = nearest(harmony.parse_key(key)[0], int(line["pitch"][-1]))
    if is_performed(line["onset"]):  # a player's silences are not rests
        line = line.copy()
        line["duration"][:-1] = np.diff(times) + 1
    return Sketch(in_bars(line, times + lead, home, length), metre, lead, key, home)


class Habits:
    """A class's tunes in one metre, by default in its usual ones, and with any given pickup."""

    def __init__(
        self, tunes: Sequence[Piece], metre: str | None = None, lead: float | None = None
    ) -> None:
        counts = Counter(piece.metre for piece in tunes if piece.metre)
        usual = [name for name in sorted(counts) if counts[name] > _RARE * max(counts.values())]
        metres = [metre] if metre else usual or ["4/4"]
        chosen = [(piece, piece.metre) for piece in tunes if piece.metre in metres]
        chosen = chosen or [
            (piece, metres[0])
            for piece in tunes
            if not piece.metre or bars.pulses(piece.metre) == bars.pulses(metres[0])
        ]
        even = [own for own in chosen if len(own[0].bar_changes) <= _ODD_BARS]
        chosen = even if len(even) >= _CHOICE else chosen
        keys = keys_of([piece for piece, _ in chosen]) if chosen else []
        sketches = (_sketch(piece, key, own, lead) for (piece, own), key in zip(chosen, keys))
        self.sketches = [each for each in dict.fromkeys(sketches) if sum(map(bool, each.bars)) > 1]
        if not self.sketches:
            raise InputError(f"the class has no tune of two or more bars in {' or '.join(metres)}")

    def models(
        self, number: int, count: int | None, key: str | None, rng: np.random.Generator
    ) -> list[Sketch]:
        """So many models for tunes of `count` bars in a key. None comes twice before it must."""
        found = [own for own in self.sketches if own.compass <= WIDEST] or self.sketches
        found = [own for own in found if not key or is_minor(own.key) == is_minor(key)] or found
        at_home = [own for own in found if own.ends_at_home]
        found = at_home if len(at_home) >= _NEARLY_ALL * len(found) else found
        lengths = Counter(len(own.bars) for own in found)
        found = [found[at] for at in rng.permutation(len(found))]
        found.sort(key=lambda own: (len(own.bars) != count, -lengths[len(own.bars)]))
        best = found[: max(number, _CHOICE)]
        return [best[at] for at in np.resize(rng.permutation(len(best)), number)]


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
