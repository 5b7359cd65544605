"""Figures: short runs of events in one viewpoint of one strand, and how often each piece has them.

Stored models hold the hashes of figures, so a viewpoint's meaning must never change.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import sparse

from musiclib.encoding.hashing import MULTIPLIER, link
from musiclib.encoding.strands import Strand, strand
from musiclib.encoding.texture import Texture

# For each aspect and strand: the viewpoints, alone or linked, and the sizes of their figures.
_LOWER_MELODY = {"interval": (1, 2, 3), "interval ratio": (1,), "degree": (2,)}
_ECHOES: dict[str, tuple[int, ...]] = {
    "echo:3 echo:4": (1,),
    "echo:6 echo:8": (1,),
    "echo:12 echo:16": (1,),
}
Table = dict[str, dict[str, dict[str, tuple[int, ...]]]]
ASPECTS: Table = {
    "melody": {
        "top": {
            "interval": (1, 2, 3, 4),
            "steps": (3, 4),
            "contour": (3, 5),
            "interval ratio": (1, 2, 3),
            "interval length": (1, 2),
            "interval longer": (2, 3),
            "interval rest": (2,),
            "contour length": (2, 3),
            "contour cycle:6": (2,),
            "contour cycle:8": (2,),
            "direction length": (3, 5),
            "degree": (1, 2, 3, 4),
            "degree length": (1, 2),
            "degree longer": (2,),
            "degree length rest": (1,),
            "degree cycle:4": (1,),
            "degree above_final": (1,),
            "above_final": (1, 2),
            "height": (1, 2, 3),
            "from_centre": (1, 2),
            "register": (1,),
            "register interval": (1,),
            "register length": (1,),
            "compass": (1,),
            "scale": (1,),
            "scale above_final": (1,),
            "direction place": (4,),
            "since:2": (1, 2),
            "since:3": (1,),
            "since:4": (1, 2),
            "contour place": (2,),
            "degree place": (1,),
            "interval place": (1,),
        },
    },
    "rhythm": {
        "top": {
            "ratio": (2, 3, 4),
            "length": (1, 2, 3, 4, 6),
            "length rest": (1, 3),
            "since_long": (1, 2),
            "length cycle:6": (1, 3),
            "length cycle:8": (1, 3),
            "length cycle:12": (2,),
            "length cycle:16": (2,),
            "metre": (1,),
            "place": (1, 2),
            "rest place": (1, 2),
            "length place": (1, 3),
            "longer metre": (3,),
        },
        "bass": {"length": (1, 3)},
        "inner": {"length": (1, 3)},
        "voices": {"length rest": (1, 3)},
        "slices": {"ratio": (3,)},
        "notes": {"held": (2,)},
    },
    "form": {
        "top": {
            "echo:2 echo:3": (2,),
            "echo:3 echo:4": (3,),
            "echo:6 echo:8": (1, 3),
            "echo:12 echo:16": (1, 3),
            "echo:24 echo:32": (1, 3),
            "since_rest rest": (1,),
            "since_rest length": (1,),
            "length from_start": (1,),
            "degree from_start": (1,),
            "height length from_start": (1,),
            "interval from_end": (2,),
            "length from_end": (3,),
            "above_final length from_end": (1,),
            "size": (1,),
        },
        "bass": _ECHOES,
    },
    "harmony": {
        "slices": {
            "sonority": (1, 2),
            "chord": (1, 2),
            "chord_kind": (2, 3),
            "sonority bass_step": (1,),
            "sonority length": (1,),
            "sonority from_end": (1,),
            "bass_degree": (2,),
        },
        "notes": {"degree": (1, 2), "degree above_final": (1,)},
    },
    "voice leading": {
        "bass": _LOWER_MELODY,
        "inner": _LOWER_MELODY,
        "voices": {
            "interval": (2, 3),
            "interval length": (1, 2),
            "contour ratio": (2, 3),
            "contour length rest": (2,),
            "over_bass": (1, 2),
            "over_bass interval": (1, 2),
            "over_bass contour length": (1,),
            "over_bass interval bass_motion": (1,),
        },
        "slices": {
            "top_motion bass_motion": (1, 2),
            "top_step bass_step": (1,),
            "outer": (2, 3),
            "outer top_motion bass_motion": (1,),
        },
    },
    "texture": {
        "top": {"struck sounding": (1,)},
        "bass": {"register": (1,)},
        "inner": {"register": (1,)},
        "slices": {
            "span": (1, 2),
            "struck sounding": (1, 2, 3),
            "struck length": (2, 3),
            "upper_space lower_space": (1,),
            "shape": (1,),
            "entries": (3,),
            "entries length": (2,),
        },
        "notes": {
            "register": (1, 2),
            "from_centre": (1, 2),
            "interval": (1, 2, 3),
            "held register": (1,),
            "above_bass": (1,),
            "under_top": (1,),
        },
    },
    "dynamics": {
        "played": {
            "loudness": (1, 2),
            "loudness register": (1,),
            "loudness touch": (1,),
            "accent": (1, 2),
            "accent interval": (1,),
            "accent contour": (1,),
            "balance register": (1,),
        },
        "timed": {"swell": (2, 3), "loudest pace": (1,)},
    },
    "timing": {
        "played": {
            "late": (1,),
            "late accent": (1,),
            "late interval": (1,),
            "seconds_held": (1, 2),
            "seconds_held register": (1,),
            "seconds_held interval": (1,),
            "touch": (1, 2),
            "lasts": (2,),
            "lasts register": (1,),
        },
        "timed": {"pace": (1, 2), "pace struck": (1,), "rubato": (1, 2), "rubato swell": (1,)},
    },
}
NOTE_VALUES: Table = {"note values": {"top": {"written": (1, 2, 3)}, "bass": {"written": (1, 2)}}}

# What the strands and viewpoints are called for a reader. A pulse is the commonest note length.
_STRAND_WORDS = {
    "top": "top line",
    "bass": "bass line",
    "inner": "inner voice",
    "voices": "any voice",
    "slices": "all voices",
    "timed": "all voices",
    "notes": "each note",
    "played": "each note",
}
_WORDS = {
    "above_bass": "height above the bass",
    "above_final": "degree above the last note",
    "accent": "accent",
    "balance": "loudness within the chord",
    "bass_degree": "scale degree of the bass",
    "bass_motion": "step or leap in the bass",
    "bass_step": "interval in the bass",
    "chord": "chord within the key",
    "chord_kind": "kind of chord",
    "compass": "range",
    "contour": "step or leap",
    "cycle": "place in a group of {} pulses",
    "degree": "scale degree",
    "direction": "rise or fall",
    "echo": "repetition after {} pulses",
    "entries": "which outer voices move",
    "from_centre": "height above the average pitch",
    "from_end": "place in the ending",
    "from_start": "place in the opening",
    "height": "height above the last note",
    "held": "length held",
    "interval": "interval",
    "lasts": "how many notes it is held through",
    "late": "spread of the chord",
    "length": "note length",
    "longer": "longer or shorter note",
    "loudest": "loudness",
    "loudness": "loudness",
    "lower_space": "gap above the bass",
    "metre": "metre",
    "outer": "interval between the outer voices",
    "over_bass": "interval above the bass",
    "pace": "speed",
    "place": "place in the bar",
    "ratio": "change of note length",
    "register": "register",
    "rest": "whether a rest follows",
    "rubato": "rubato",
    "scale": "scale",
    "seconds_held": "seconds held",
    "shape": "spacing of the chord",
    "since": "interval across {} pulses",
    "since_long": "time since a long note",
    "since_rest": "notes since a rest",
    "size": "number of notes",
    "sonority": "chord above the bass",
    "sounding": "how many notes sound",
    "span": "distance from bass to top",
    "steps": "interval in scale steps",
    "struck": "how many notes begin",
    "swell": "crescendo or diminuendo",
    "top_motion": "step or leap at the top",
    "top_step": "interval at the top",
    "touch": "staccato or legato",
    "under_top": "depth below the top",
    "upper_space": "gap below the top",
    "written": "note value",
}


class Kind(NamedTuple):
    """A kind of figure: so many events of a strand, in some linked viewpoints."""

    strand: str
    viewpoints: str
    size: int
    aspect: str


def kinds_of(aspects: Table) -> list[Kind]:
    """Every kind of figure in a table like `ASPECTS`, strand by strand."""
    return sorted(
        Kind(name, viewpoints, size, aspect)
        for aspect, strands in aspects.items()
        for name, table in strands.items()
        for viewpoints, sizes in table.items()
        for size in sizes
    )


def describe(kind: Kind) -> str:
    """A kind of figure in words.

    >>> describe(Kind("bass", "interval ratio", 2, "voice leading"))
    'bass line: interval and change of note length, 2 in a row'
    >>> describe(Kind("top", "echo:6 echo:8", 1, "form"))
    'top line: repetition after 6 or 8 pulses'
    """
    steps: dict[str, list[str]] = {}
    for viewpoint in kind.viewpoints.split():
        name, *own = viewpoint.split(":")
        steps.setdefault(name, []).extend(own)
    *others, last = (_WORDS[name].format(" or ".join(own)) for name, own in steps.items())
    words = f"{', '.join(others)} and {last}" if others else last
    running = f", {kind.size} in a row" if kind.size > 1 else ""
    return f"{_STRAND_WORDS[kind.strand]}: {words}{running}"


def strand_shares(texture: Texture, names: Iterable[str]) -> dict[str, float]:
    """The share of the pieces that have each strand."""
    return {
        name: np.count_nonzero(np.diff(strand(texture, name).owner, prepend=-1)) / texture.count
        for name in names
    }


def endings(texture: Texture, kinds: Sequence[Kind]) -> Iterator[tuple[int, Strand, np.ndarray]]:
    """For each kind that is heard: its number, its strand, and the key of the figure that ends at
    each event. A key is the kind's number and then 32 bits of hash."""
    for name, own in groupby(enumerate(kinds), lambda pair: pair[1].strand):
        events = strand(texture, name)
        for number, kind in own if len(events.owner) else ():
            code = link(*map(events.view, kind.viewpoints.split())) + 1
            hashes = code
            for _ in range(kind.size - 1):
                hashes = np.where(events.opens, 1 << 40, events.before(hashes)) * MULTIPLIER + code
                hashes ^= hashes >> 29
            yield number, events, number << 32 | (hashes * MULTIPLIER) >> 32 & 0xFFFFFFFF


@dataclass
class Figures:
    """The sorted `keys` of figures, and their `counts` in some pieces: (pieces, figures)."""

    keys: np.ndarray
    counts: sparse.csc_array

    @property
    def kind(self) -> np.ndarray:
        """The number of each figure's kind."""
        return self.keys >> 32


def count_figures(texture: Texture, kinds: Sequence[Kind]) -> Figures:
    """How often each piece has each figure.

    >>> from musiclib import Piece
    >>> from musiclib.encoding.hearing import hear
    >>> scale = Texture([hear(Piece.from_abc("CDEFGA"))])
    >>> sorted(count_figures(scale, [Kind("top", "interval", 1, "melody")]).counts.data.tolist())
    [1.0, 1.0, 4.0]
    """
    keys, sizes, owners, counts = [], [], [], []
    for _, events, ending in endings(texture, kinds):
        cells = np.sort(ending << 20 | events.owner)
        starts = _run_starts(cells)
        counts.append(np.diff(starts, append=len(cells)).astype(np.float32))
        cells = cells[starts]
        owners.append((cells & 0xFFFFF).astype(np.int32))
        starts = _run_starts(cells >> 20)
        keys.append(cells[starts] >> 20)
        sizes.append(np.diff(starts, append=len(cells)))
    bounds = np.cumsum(np.concatenate([[0], *sizes]), dtype=np.int32)
    matrix = (np.concatenate(counts), np.concatenate(owners), bounds)
    return Figures(np.concatenate(keys), sparse.csc_array(matrix, (texture.count, len(bounds) - 1)))


def _run_starts(values: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.concatenate(([True], values[1:] != values[:-1])))
