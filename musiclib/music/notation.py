"""What a score says besides its notes. None of it is needed to hear the piece's pitches and rhythm.

Times are quarter notes of the piece as played, like the notes' onsets, so a mark inside a repeat
stands once for each time through. Each kind of mark is sorted by time.
"""

from dataclasses import dataclass
from typing import NamedTuple


class Part(NamedTuple):
    """Who plays one voice. Its name is in ``piece.voices``."""

    instrument: int | None = None  # a General MIDI program, from 0
    joined: bool = False  # a further staff of the part before it, as a pianist's left hand is


class WrittenBar(NamedTuple):
    """What lies between two bar lines on the page.

    `signs` may hold "segno", "coda", "section" (a double bar) and "movement" (a final bar line),
    which stand at the bar's start; and "fine", "tocoda", "dacapo", "dalsegno" and "again" (the
    repeat that closes here is played after a jump too), at its end.
    """

    number: int  # as printed; a pickup is 0, and both halves of a bar that a sign cuts share one
    length: float
    metre: str | None = None
    lead: float = 0.0  # how far into a full bar it starts, as a pickup does
    opens: bool = False  # a repeat starts here
    plays: int = 1  # above 1 where the bar closes a repeat
    endings: tuple[int, ...] = ()
    signs: tuple[str, ...] = ()
    part: str | None = None  # the name of a section that starts here, such as ABC's ``P:A``


class Tempo(NamedTuple):
    """A speed, from this time on."""

    time: float
    quarters_a_minute: float


class KeyChange(NamedTuple):
    """A new key signature, at sounding pitch and named as ``piece.key`` is."""

    time: float
    key: str


class Clef(NamedTuple):
    """A sign and its line from the bottom, with any octave: "G2", "F4", "C3", "G2-8"."""

    time: float
    voice: int
    clef: str


class Dynamic(NamedTuple):
    """A mark such as "pp" or "sfz"; or "<" or ">" where a hairpin starts, and "|" where it ends."""

    time: float
    voice: int
    mark: str


class Syllable(NamedTuple):
    """Sung text at a note's onset. It ends with "-" if its word goes on."""

    time: float
    voice: int
    verse: int  # from 1
    text: str


class Phrase(NamedTuple):
    """A slur or phrase mark, from the onset of its first note to that of its last."""

    time: float
    voice: int
    last: float


@dataclass(frozen=True)
class Notation:
    """Whatever of this the file has. `parts` has an entry a voice, or none.

    `bars` are the written bars in the order of the page, and `order` gives their positions as
    they are played, end to end from time 0. Both are empty where a file has no bar lines.
    """

    parts: tuple[Part, ...] = ()
    bars: tuple[WrittenBar, ...] = ()
    order: tuple[int, ...] = ()
    tempi: tuple[Tempo, ...] = ()
    key_changes: tuple[KeyChange, ...] = ()
    clefs: tuple[Clef, ...] = ()
    dynamics: tuple[Dynamic, ...] = ()
    lyrics: tuple[Syllable, ...] = ()
    phrases: tuple[Phrase, ...] = ()
