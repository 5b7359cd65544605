"""What a laid-out score is made of. Offsets and lengths are ticks."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from musiclib.io.writers.layout.rhythm import Value
from musiclib.music.notation import WrittenBar


class Head(NamedTuple):
    """One spelled note head."""

    position: int  # on the staff, with middle C at 60
    alter: int
    rows: list[int]  # of ``piece.notes``, one for each time through
    tied_back: bool
    tied_on: bool


@dataclass(slots=True)
class Event:
    """A note, a chord or, with no heads, a rest."""

    value: Value
    heads: list[Head]
    opens_slurs: tuple[int, ...] = ()  # each slur has its own number
    closes_slurs: tuple[int, ...] = ()
    lyrics: tuple[tuple[int, str], ...] = ()  # verse and syllable


class Mark(NamedTuple):
    """A "clef", "tempo", "dynamic" or chord "symbol", with its value as the piece has it."""

    offset: int
    kind: str
    value: Any


@dataclass(slots=True)
class Cell:
    """One bar of one staff. Each layer fills the bar; the first is always there."""

    layers: dict[int, list[Event]] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)


@dataclass
class Staff:
    """A staff, with a cell for each written bar."""

    voice: int
    name: str
    instrument: int | None
    joined: bool  # to the staff above, as one part
    clef: str = "G2"
    cells: list[Cell] = field(default_factory=list)


class Score(NamedTuple):
    """The bars in the order of the page, each with its length and key, and the staves."""

    bars: list[WrittenBar]
    lengths: list[int]
    keys: list[str | None]
    staves: list[Staff]
    is_barred: bool  # if not, the bars only divide the page

    @property
    def parts(self) -> list[list[Staff]]:
        """The staves of each player."""
        parts: list[list[Staff]] = []
        for staff in self.staves:
            if not staff.joined:
                parts.append([])
            parts[-1].append(staff)
        return parts
