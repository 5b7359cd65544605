"""The chords that notes make when they sound together, and their names."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from musiclib.music import harmony, melody
from musiclib.music.melody_cues import STRUCK_TOGETHER, pace

# What sounding notes may be called, the preferred first: each tone's fifths above the root.
_SHAPES = (
    ("", (0, 4, 1)),
    ("m", (0, -3, 1)),
    ("dim", (0, -3, -6)),
    ("aug", (0, 4, 8)),
    ("7", (0, 4, 1, -2)),
    ("m7", (0, -3, 1, -2)),
    ("maj7", (0, 4, 1, 5)),
    ("m7b5", (0, -3, -6, -2)),
    ("dim7", (0, -3, -6, -9)),
    ("m(maj7)", (0, -3, 1, 5)),
    ("maj7#5", (0, 4, 8, 5)),
    ("7#5", (0, 4, 8, -2)),
    ("7b5", (0, 4, -6, -2)),
    ("9", (0, 4, 1, -2, 2)),
    ("7b9", (0, 4, 1, -2, -5)),
    ("7sus4", (0, -1, 1, -2)),
    ("add9", (0, 4, 1, 2)),
    ("madd9", (0, -3, 1, 2)),
    ("sus4", (0, -1, 1)),
    ("5", (0, 1)),
    ("7", (0, 4, -2)),  # from here on, the fifth is left out
    ("m7", (0, -3, -2)),
    ("maj7", (0, 4, 5)),
    ("", (0, 4)),
    ("m", (0, -3)),
)


class Chord(NamedTuple):
    """A stretch of one harmony."""

    onset: float
    duration: float
    chord: str | None  # its symbol, if it has one
    pitch_classes: tuple[int, ...]  # a symbol's root first, or else the bass


class _Slice(NamedTuple):
    onset: float
    duration: float
    pitches: list[int]  # from the bass up
    rows: list[int]

    @property
    def tones(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(pitch % 12 for pitch in self.pitches))


def _slices(notes: np.ndarray, spread: float, overlap: float) -> Iterator[_Slice]:
    """What sounds at each onset. Onsets within `spread` are one, and a note that ends within
    `overlap` of an onset is over."""
    firsts = np.flatnonzero(np.diff(notes["onset"], prepend=-np.inf) > spread).tolist()
    onsets, pitches = notes["onset"][firsts].tolist(), notes["pitch"].tolist()
    ends = (notes["onset"] + notes["duration"]).tolist()
    held: dict[int, int] = {}  # the row that holds each pitch longest
    for onset, following, first, stop in zip(
        onsets, [*onsets[1:], np.inf], firsts, [*firsts[1:], len(notes)]
    ):
        held = {pitch: row for pitch, row in held.items() if ends[row] > onset + overlap}
        for row in range(first, stop):
            if ends[row] >= ends[held.get(pitches[row], row)]:
                held[pitches[row]] = row
        rising = sorted(held)
        rows = [held[pitch] for pitch in rising]
        yield _Slice(onset, min(following, max(ends[row] for row in rows)) - onset, rising, rows)


def _root_near(centre: float, root: int, shape: Sequence[int]) -> int:
    """The place of a root on the line of fifths that puts its chord nearest to `centre`."""
    return 7 * root + 12 * round((centre - sum(shape) / len(shape) - 7 * root) / 12)


@lru_cache(maxsize=2**14)
def _name(tones: frozenset[int], written: frozenset[int], centre: float) -> str | None:
    """The symbol for pitch classes, as `written` on the line of fifths or else near `centre`."""
    for quality, shape in _SHAPES:
        roots = [root for root in tones if {(root + 7 * tone) % 12 for tone in shape} == tones]
        places = [_root_near(centre, root, shape) for root in roots]
        spelled = [place for place in written if place * 7 % 12 in roots]
        if roots:
            place = min(
                spelled or places,
                key=lambda place: (
                    len(written - {place + tone for tone in shape}),
                    abs(place + sum(shape) / len(shape) - centre),
                    place,
                ),
            )
            return harmony.note_name(place) + quality
    return None


class Keys:
    """Where on the line of fifths the notes of the key in force lie."""

    def __init__(self, key: str | None, sharps: int, changes: Sequence[tuple[float, str]]) -> None:
        self._times = [time for time, _ in changes]
        self._centres = [self._middle(key) if key else sharps + 2.6]
        self._centres += [self._middle(name) for _, name in changes]

    @staticmethod
    def _middle(key: str) -> float:
        tonic, sharps = harmony.parse_key(key)
        is_minor = (tonic - 7 * sharps) % 12 == 9
        return sharps + (3.2 if is_minor else 2.6)  # minor keys raise their sixth and seventh

    def centre(self, time: float) -> float:
        """The middle of the key at a time."""
        return self._centres[bisect_right(self._times, time)]


def of_symbols(symbols: Sequence[tuple[float, str]], end: float, *, whole: bool) -> list[Chord]:
    """Written symbols, each lasting until the next; unless `whole`, with their opening tones."""
    tones = harmony.chord_tones if whole else harmony.opening_tones
    stops = [onset for onset, _ in symbols[1:]] + [end]
    chords = [
        Chord(onset, stop - onset, text, tones(text)) for (onset, text), stop in zip(symbols, stops)
    ]
    return [chord for chord in chords if chord.duration > 0 and chord.pitch_classes]


def of_accompaniment(notes: np.ndarray, keys: Keys) -> list[Chord]:
    """The chords of notes that were written down from chord symbols."""
    chords = []
    for each in _slices(notes, spread=0, overlap=0.02):
        if len(tones := each.tones) < 2:
            continue
        name = None
        if found := harmony.root_and_quality(tones):
            root, quality = found
            shape = [harmony.major_sharps(step) for step in harmony.QUALITIES[quality][:2]]
            name = harmony.note_name(_root_near(keys.centre(each.onset), root, shape)) + quality
        chords.append(Chord(each.onset, each.duration, name, tones))
    return chords


def of_all(notes: np.ndarray, keys: Keys) -> list[Chord]:
    """The chords of all that sounds. A lone melody has none, even with a few double stops."""
    if melody.is_one_line(notes):
        return []
    is_solo = np.ptp(notes["voice"]) == 0 and melody.is_nearly_all(
        melody.paced_top_line(notes), notes
    )
    places = [None if math.isnan(at) else int(at) for at in harmony.written_fifths(notes).tolist()]
    spread = STRUCK_TOGETHER * pace(notes)
    chords = []
    for each in _slices(notes, spread, overlap=spread):
        if len(tones := each.tones) < (3 if is_solo else 2):
            continue
        written = frozenset(place for row in each.rows if (place := places[row]) is not None)
        name = _name(frozenset(tones), written, keys.centre(each.onset))
        if len(each.pitches) == 2 and name and not name.endswith("5"):
            name = None  # a bare third belongs to two triads
        chords.append(Chord(each.onset, each.duration, name, tones))
    return chords


def block_voices(notes: np.ndarray) -> set[int]:
    """The voices that only strike whole chords, perhaps in turn with a bass note, and do so for a
    good part of the piece."""
    span = (notes["onset"] + notes["duration"]).max() - notes["onset"][0]
    notes = notes[np.argsort(notes["voice"], kind="stable")]
    is_new = (np.diff(notes["onset"]) != 0) | (np.diff(notes["voice"]) != 0)
    firsts = np.flatnonzero(np.r_[True, is_new])
    tones = np.bitwise_count(np.bitwise_or.reduceat(1 << notes["pitch"] % 12, firsts))
    length = np.minimum.reduceat(notes["duration"], firsts)
    is_whole = (tones >= 3) & (np.maximum.reduceat(notes["duration"], firsts) <= 1.1 * length)
    is_bass = np.diff(firsts, append=len(notes)) == 1
    voices, voice = np.unique(notes["voice"][firsts], return_inverse=True)
    counts = np.bincount(voice)
    are_block = (
        (np.bincount(voice, is_whole) >= 0.4 * counts)
        & (np.bincount(voice, is_whole | is_bass) >= 0.95 * counts)
        & (np.bincount(voice, length) >= span / 4)
    )
    return set(voices[are_block].tolist())
