"""One piece of music. Times are in quarter notes and pitches are MIDI numbers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from musiclib.music import bars, harmony, melody, places, sonorities
from musiclib.music.errors import MAX_NOTES, MAX_QUARTERS, InputError, check_limit
from musiclib.music.notation import Notation

COLUMNS = ["onset", "duration", "pitch", "velocity", "voice"]
NOTE = np.dtype([(name, "f8" if name in COLUMNS[:2] else "i4") for name in [*COLUMNS, "morphetic"]])
UNSPELLED = -1
VELOCITY = 80
_CACHED = ("melody_rows", "line", "_harmony", "chords")


def note_array(
    onset: Any,
    duration: Any,
    pitch: Any,
    velocity: Any = VELOCITY,
    voice: Any = 0,
    morphetic: Any = UNSPELLED,
) -> np.ndarray:
    """Check columns of numbers, and pack them as notes sorted by onset and then pitch."""
    if len(onset) == 0:
        raise InputError("there are no pitched notes")
    check_limit(len(onset), MAX_NOTES, "notes in a piece")
    onset, duration, pitch = np.asarray(onset), np.asarray(duration), np.asarray(pitch)
    if not np.isfinite(onset + duration).all() or duration.min() < 0:
        raise InputError("every onset and duration must be a number, and no duration negative")
    check_limit((np.abs(onset) + duration).max(), MAX_QUARTERS, "quarter notes in a piece")
    if not (pitch.min() >= 0 and pitch.max() <= 127 and (pitch % 1 == 0).all()):
        raise InputError("every pitch must be a whole MIDI number from 0 to 127")
    notes = np.empty(len(onset), NOTE)
    for name, values in zip(NOTE.names or (), (onset, duration, pitch, velocity, voice, morphetic)):
        notes[name] = values
    return notes[np.lexsort((notes["duration"], notes["voice"], pitch, onset))]


def _frame(notes: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {name: notes[name].astype(float if name in COLUMNS[:2] else int) for name in COLUMNS}
    )


@dataclass(eq=False, repr=False)
class Piece:
    """One tune, movement or performance: its notes, and what the score says about them.

    Pieces come from `musiclib.read`, `from_abc` or `from_notes`. They hold the music as written:
    ties are merged, and ornaments, grace notes and drums give no notes. Times are in quarter notes
    (crotchets), and pitches are MIDI numbers, with middle C at 60. In a notebook, a piece shows as
    notation and sound. You may set any attribute, such as ``piece.label = "jig"``.

    Attributes
    ----------
    id, source : its name in the corpus, and the file that it came from.
    title, other_titles : its title, and further ones, such as an ABC tune's later ``T:`` lines.
    label : its class, such as a tune type or a composer, or None.
    group : the work or recording that it belongs to, if any. Tests keep a group together.
    metre, pickup : the opening metre, such as ``"3/4"``, and the time of the first downbeat.
    bar_changes : later ``(downbeat, metre)``, wherever the metre or the bar lines shift.
    key : the written key, such as ``"F#m"``, if the file has one.
    voices : the voices' names. The ``voice`` column of `notes` counts them from 0.
    symbols : written chord symbols, as ``(onset, text)``.
    notation : parts, written bars, tempi, key changes, clefs, dynamics, lyrics and phrases.
    melody_voice : the voice that has the tune; by default, the one most like a tune. It can be
        set by number or by name.
    melody_is_top_line : take the upper line of the melody's voice, and not the likeliest notes.
    harmony_is_accompaniment : always leave the melody's notes out of the chords, and hear only
        the first quality of a symbol (the 7 of ``A7b9``), as files of format version 1 expect.
    array : the notes as a NumPy record array; `notes` gives them as a table.

    Examples
    --------
    >>> piece = Piece.from_abc("T:A Scrap\\nM:6/8\\nL:1/8\\nK:Em\\nB | EFG B2A | G2F E3 |")
    >>> piece.title, piece.metre, piece.key, piece.pickup
    ('A Scrap', '6/8', 'Em', 0.5)
    """

    array: np.ndarray
    id: str = "piece"
    title: str = ""
    label: str | None = None
    metre: str | None = None
    pickup: float = 0.0
    bar_changes: bars.Grid = ()
    key: str | None = None
    voices: tuple[str, ...] = ()
    melody_voice: int | None = None
    symbols: tuple[tuple[float, str], ...] = ()
    source: str = ""
    notation: Notation = field(default_factory=Notation)
    melody_is_top_line: bool = False
    harmony_is_accompaniment: bool = False
    group: str | None = None
    other_titles: tuple[str, ...] = ()

    def __setattr__(self, name: str, value: Any) -> None:
        """A change takes effect at once: what was worked out before it is forgotten."""
        state = self.__dict__
        if name in state:
            if name == "melody_voice" and value is not None:
                value = self.find_voice(value)
            for cached in _CACHED:
                state.pop(cached, None)
        object.__setattr__(self, name, value)

    @classmethod
    def from_notes(
        cls,
        frame: pd.DataFrame,
        id: str = "piece",
        metre: str | None = None,
        pickup: float = 0.0,
        **details: Any,
    ) -> Piece:
        """Make a piece from a table with the columns onset, duration and pitch.

        The columns velocity and voice are optional. `pickup` is the time of the first downbeat, and
        `details` are further attributes, such as ``title=``.

        >>> notes = pd.DataFrame({"onset": [0, 1, 2], "duration": 1, "pitch": [60, 62, 64]})
        >>> Piece.from_notes(notes, id="steps", metre="3/4")
        Piece('steps', 3 notes, 3/4)
        """
        try:
            frame = pd.DataFrame(frame)
            if missing := [name for name in COLUMNS[:3] if name not in frame]:
                raise InputError(f"the notes have no column {', '.join(missing)}")
            columns = {name: frame[name].to_numpy(float) for name in COLUMNS if name in frame}
            if not all((columns[name] >= 0).all() for name in COLUMNS[3:] if name in columns):
                raise InputError("every velocity and voice must be a number from 0 up")
            if metre is not None:
                bars.parse_metre(metre)
            if not 0 <= pickup < MAX_QUARTERS:
                raise InputError(f"the pickup {pickup} is not a time from 0 up")
            piece = cls(note_array(**columns), id=id, metre=metre, pickup=float(pickup), **details)
            piece.melody_voice = details.get("melody_voice")  # setting it checks it
            return piece
        except (TypeError, ValueError) as error:
            raise InputError(f"{id}: {error}") from None

    @classmethod
    def from_abc(cls, text: str) -> Piece:
        """Make a piece from typed ABC: a whole tune, or just a few notes.

        Without a ``K:`` field it has no sharps or flats. Fields may stand in brackets.

        >>> Piece.from_abc("G2 AB c4").melody.pitch.tolist()
        [67, 69, 71, 72]
        >>> Piece.from_abc("[M:6/8][L:1/8][K:D] FAA d3 |")
        Piece('piece', 4 notes, 6/8)
        """
        from musiclib.io.formats.abc import read_typed

        return read_typed(text)

    @property
    def notes(self) -> pd.DataFrame:
        """A row a note, in order of time: onset, duration, pitch, velocity (loudness) and voice.

        The table is a copy. To change the notes, edit it and give it to `from_notes`.

        >>> Piece.from_abc("[L:1/4] [CE] G2").notes
           onset  duration  pitch  velocity  voice
        0    0.0       1.0     60        80      0
        1    0.0       1.0     64        80      0
        2    1.0       2.0     67        80      0
        """
        return _frame(self.array)

    @property
    def melody(self) -> pd.DataFrame:
        """The tune alone, one note at a time, with the columns of `notes`. It is a copy.

        In music with several voices it is found for you, unless you set `melody_voice`.

        >>> Piece.from_abc("[CE] [DF] G2").melody.pitch.tolist()
        [64, 65, 67]
        """
        return _frame(self.line)

    def find_voice(self, voice: int | str) -> int:
        """The number of a voice that has notes, given by its number or name.

        >>> duet = Piece.from_abc("V:1 name=Flute\\ncde\\nV:2 name=Cello\\nC,G,C")
        >>> duet.find_voice("cello")
        1
        """
        present = np.unique(self.array["voice"]).tolist()
        names = {number: "".join(self.voices[number : number + 1]) for number in present}
        for number, name in names.items():
            if voice == number or (name and str(voice).strip().casefold() == name.casefold()):
                return number
        choices = ", ".join(f"{number} {name}".strip() for number, name in names.items())
        raise InputError(f"there is no voice {voice!r}; the voices are {choices}")

    @cached_property
    def melody_rows(self) -> np.ndarray:
        """The rows of `notes` that make up the melody.

        >>> Piece.from_abc("[CE] [DF] G2").melody_rows.tolist()
        [1, 3, 4]
        """
        voice = self.melody_voice
        is_silent = voice in range(len(self.voices)) and voice not in self.array["voice"]
        if voice is None or is_silent:  # the tune's voice may rest throughout an excerpt
            voice = melody.choose_voice(self.array, self.voices, self.notation.lyrics)
        else:
            voice = self.find_voice(voice)
        rows = np.flatnonzero(self.array["voice"] == voice)
        choose = melody.top_line if self.melody_is_top_line else melody.choose_notes
        return rows[choose(self.array[rows])]

    @cached_property
    def line(self) -> np.ndarray:
        """The melody as a NumPy record array; each note ends no later than the next begins.

        >>> Piece.from_abc("GAB").line["pitch"].tolist()
        [67, 69, 71]
        """
        line = self.array[self.melody_rows]
        room = np.diff(line["onset"], append=np.inf)
        line["duration"] = np.where(line["duration"] > room + 1e-9, room, line["duration"])
        return line

    @property
    def places(self) -> pd.DataFrame:
        """Where each row of `notes` stands on the page: its bar, and its beat from 1.

        A pickup is bar 0, and a repeated bar has the same number each time.

        >>> Piece.from_abc("[M:2/4][L:1/4] G |: c e :|").places
           bar  beat
        0    0   2.0
        1    1   1.0
        2    1   2.0
        3    1   1.0
        4    1   2.0
        """
        return places.places(self.array["onset"], self.notation, self.grid)

    @property
    def parts(self) -> pd.DataFrame:
        """A row a voice: name, instrument (a General MIDI program, from 0) and opening clef.

        >>> Piece.from_abc("V:1 name=Cello clef=bass\\nK:C\\nC,").parts.name.tolist()
        ['Cello']
        """
        return places.parts(self.voices, self.notation, self.array["voice"])

    @property
    def tempo(self) -> float | None:
        """The opening speed in quarter notes a minute, or None if the file gives none.

        >>> Piece.from_abc("Q:3/8=100\\nK:G\\nGAB").tempo
        150.0
        """
        return self.notation.tempi[0].quarters_a_minute if self.notation.tempi else None

    @property
    def end(self) -> float:
        """The time at which the last note stops, in quarter notes.

        >>> Piece.from_abc("[L:1/4] C D E2").end
        4.0
        """
        return float((self.array["onset"] + self.array["duration"]).max())

    @property
    def sharps(self) -> int:
        """The opening key signature, with flats below 0; without a key, the one that fits best.

        >>> Piece.from_abc("[K:Gm] GAB").sharps
        -2
        """
        if self.key:
            return harmony.parse_key(self.key)[1]
        return harmony.likely_sharps(self.array)

    @property
    def grid(self) -> bars.Grid:
        """Where the bars fall: ``(downbeat, metre)`` at the start and at each change.

        It is empty without a metre.

        >>> Piece.from_abc("[M:3/4][L:1/4] G | c2 e | [M:2/4] d c |").grid
        [(1.0, '3/4'), (4.0, '2/4')]
        """
        return [(self.pickup, self.metre), *self.bar_changes] if self.metre else []

    @cached_property
    def _harmony(self) -> list[sonorities.Chord]:
        notes = self.array
        if self.symbols:
            return sonorities.of_symbols(
                self.symbols, self.end, whole=not self.harmony_is_accompaniment
            )
        keys = sonorities.Keys(self.key, self.sharps, self.notation.key_changes)
        if self.harmony_is_accompaniment:
            return sonorities.of_accompaniment(np.delete(notes, self.melody_rows), keys)
        if block_voices := sonorities.block_voices(notes):
            tune = np.flatnonzero(notes["voice"] == self.line["voice"][0])
            if block_voices != {self.line["voice"][0]}:
                rest = np.delete(notes, tune[melody.paced_top_line(notes[tune])])
                return sonorities.of_accompaniment(rest, keys)
        return sonorities.of_all(notes, keys)

    @property
    def harmony(self) -> pd.DataFrame:
        """A row a chord: onset, duration, chord (a symbol, or None), pitch_classes.

        It comes from the chord symbols; or else from the accompaniment, if a voice has block
        chords; or else from all that sounds.

        >>> Piece.from_abc("K:A\\n[A,CE] [G,B,E] [F,A,C]").harmony.chord.tolist()
        ['A', 'E', 'F#m']
        """
        return pd.DataFrame(self._harmony, columns=list(sonorities.Chord._fields))

    @cached_property
    def chords(self) -> list[tuple[float, float, tuple[int, ...]]]:
        """`harmony` as a list of ``(onset, duration, pitch classes)``, the root or bass first.

        A pitch class is a note in any octave: C is 0, and B is 11.

        >>> Piece.from_abc('[L:1/4] "G"B2 "C"c2').chords
        [(0.0, 2.0, (7, 11, 2)), (2.0, 2.0, (0, 4, 7))]
        """
        return [(each.onset, each.duration, each.pitch_classes) for each in self._harmony]

    @property
    def progression(self) -> list[tuple[int, str]]:
        """The root (C is 0) and the plain quality of each chord that has a name.

        >>> Piece.from_abc('"G/B"B "D7b9"A').progression
        [(7, ''), (2, '7')]
        """
        return [plain for each in self._harmony if (plain := harmony.parse_chord(each.chord or ""))]

    def transpose(self, semitones: int) -> Piece:
        """The same piece in another key, spelled with as few sharps or flats as may be.

        >>> piece = Piece.from_abc('K:G\\n"G/B"B2 "D7b9"A2').transpose(3)
        >>> piece.key, piece.harmony.chord.tolist()
        ('Bb', ['Bb/D', 'F7b9'])
        """
        steps = harmony.plainest_steps(semitones, self.sharps)
        columns = {name: self.array[name] for name in NOTE.names or ()}
        columns["pitch"] = columns["pitch"] + semitones
        spelling = columns["morphetic"]
        columns["morphetic"] = np.where(spelling == UNSPELLED, UNSPELLED, spelling + steps)
        key_changes = tuple(
            change._replace(key=harmony.transpose_key(change.key, semitones, steps))
            for change in self.notation.key_changes
        )
        return replace(
            self,
            array=note_array(**columns),
            key=self.key and harmony.transpose_key(self.key, semitones, steps),
            symbols=tuple(
                (onset, harmony.transpose_symbol(text, semitones, steps))
                for onset, text in self.symbols
            ),
            notation=replace(self.notation, key_changes=key_changes),
        )

    def without_metre(self) -> Piece:
        """The same notes with no metre, pickup or bar lines.

        >>> Piece.from_abc("M:3/4\\nG2|c6|").without_metre()
        Piece('piece', 2 notes, no metre)
        """
        notation = replace(self.notation, bars=(), order=())
        return replace(self, metre=None, pickup=0.0, bar_changes=(), notation=notation)

    def write(self, path: str | PathLike[str]) -> None:
        """Write the piece as ABC (``.abc``), MIDI (``.mid``) or MusicXML (``.musicxml``).

        >>> import tempfile, musiclib as ml
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     ml.Piece.from_abc("[M:3/4][L:1/4] GAB | c3 |").write(f"{folder}/tune.musicxml")
        ...     ml.read(folder)[0]
        Piece('tune', 4 notes, 3/4)
        """
        from musiclib.io.writers.by_extension import write

        write(self, path)

    def to_musicxml(self, colours: Mapping[int, str] | None = None) -> str:
        """The piece as MusicXML text. `colours` maps rows of `notes` to their colours.

        >>> 'color="#0072B2"' in Piece.from_abc("GAB").to_musicxml({0: "#0072B2"})
        True
        """
        from musiclib.io.writers.musicxml import dumps

        return dumps(self, colours).decode()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached, so that equal pieces travel and hash alike."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def _repr_html_(self) -> str:
        from musiclib.display.notation import player

        return player(self)

    def __repr__(self) -> str:
        return f"Piece({self.id!r}, {len(self.array)} notes, {self.metre or 'no metre'})"
