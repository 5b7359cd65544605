"""The notes of one ABC voice, read into written bars."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from musiclib.io.formats import abc_lyrics, page
from musiclib.io.formats.page import Bar, Direction, Note, SlurEnd, Symbol
from musiclib.music import harmony
from musiclib.music.bars import EPSILON, bar_length, parse_metre
from musiclib.music.errors import InputError
from musiclib.music.notation import Clef, Dynamic, KeyChange, Tempo

_LENGTH = r"[0-9]*/*[0-9]*"
_NOTE = rf"(?:\^\^?|__?|=)?[A-Ga-g][,']*{_LENGTH}"
_NUMBERS = r"[0-9]+(?:[,-][0-9]+)*"
# Old files end a line with a lone "!", so a decoration may have spaces only between words.
_WORDS = r"(?=[^!+|]{0,40}(?:[h-jl-tw]|D\.[ ]?[CS]))[^!+|\[\]\"]{1,40}"
DECORATION = rf"![^!\s|\[\]]+!|\+[^+\s|]+\+|!{_WORDS}!|\+{_WORDS}\+"
_TOKEN = re.compile(
    rf"""{_NOTE} | [zxZX]{_LENGTH}
    | \[\|\] | (?:\[?\|+\]?|:)(?:[:|]|\](?<=\|\]))*(?:\ ?\[?{_NUMBERS})? | \[{_NUMBERS}
    | "[^"]*" | \{{[^{{}}|]*\}} | {DECORATION}
    | \([0-9]{{1,2}}(?::[0-9]{{0,2}}){{0,2}} | \(& | &\) | &+
    | \]{_LENGTH} | >+ | <+ | [-\[()H-Wh-w]""",
    re.VERBOSE,
)
_PITCHED = frozenset("ABCDEFGabcdefg^_=")
_OLD_CHORD = re.compile(r"\+(?!f+\+)((?:[_^=]{0,2}[A-Ga-g][,']*[0-9/]*){2,})\+")
_HAIRPINS = {"crescendo(": "<", "<(": "<", "diminuendo(": ">", ">(": ">"}
_HAIRPINS |= dict.fromkeys(["crescendo)", "<)", "diminuendo)", ">)"], "|")


def tokenize(text: str) -> list[str]:
    """The signs in a stretch of notes."""
    return _TOKEN.findall(_OLD_CHORD.sub(r"[\1]", text) if "+" in text else text)


def bars_of_rest(tokens: list[str]) -> int:
    """How many bars the signs such as ``Z4`` stand for."""
    return sum(int(_length(token[1:])) for token in tokens if token[0] in "ZX")


@lru_cache(4096)
def _length(text: str) -> float:
    if len(text) > 12:
        raise InputError(f"{text[:20]} is not a note length")
    top, slashes, bottom = re.findall(r"([0-9]*)(/*)([0-9]*)", text)[0]
    divisor = int(bottom) * 2 ** (len(slashes) - 1) if bottom else 2 ** len(slashes)
    if not divisor:
        raise InputError(f"the note length {text} divides by zero")
    return int(top or 1) / divisor


@lru_cache(4096)
def _note(token: str) -> tuple[int | None, int, int, int, float]:
    """Accidental, letter, staff position, natural pitch and length."""
    sign, name, octaves, length = re.findall(r"([_^=]*)([A-Ga-g])([,']*)(.*)", token)[0]
    letter = harmony.LETTERS.index(name.upper())
    morphetic = 60 + letter + 7 * (name.islower() + octaves.count("'") - octaves.count(","))
    accidental = sign.count("^") - sign.count("_") if sign else None
    return accidental, letter, morphetic, harmony.natural_pitch(morphetic), _length(length)


@dataclass
class Settings:
    """What the fields have said about a voice so far."""

    metre: str | None = None
    unit: float = 0.0
    key: str | None = None  # as written
    signature: tuple[int, ...] = (0,) * 7
    clef: str | None = None
    octave: int | None = None
    transpose: int | None = None
    slashes: bool = False
    propagate: str = "pitch"
    instrument: int | None = None
    decorations: dict[str, str] = field(default_factory=lambda: {"S": "segno", "O": "coda"})

    def interval(self) -> tuple[int, int]:
        """Semitones and steps from written to sounding. A clef's octave, restated, counts once."""
        semitones = self.transpose or 0
        octave = self.octave
        if octave is None:
            is_restated = semitones and not semitones % 12
            octave = 0 if is_restated else {"+8": 1, "-8": -1}.get((self.clef or "")[2:], 0)
        semitones += 12 * octave
        sharps = harmony.parse_key(self.key or "C")[1]
        return semitones, harmony.plainest_steps(semitones, sharps)


class Voice:
    """A voice's settings, and the bars read so far."""

    def __init__(self, number: int, settings: Settings) -> None:
        self.number, self.name, self.drums = number, "", False
        self.settings = replace(settings)  # `decorations` stay the whole tune's
        self.semitones = self.steps = 0
        self.silent = self.slash_next = False
        self.opening_key: str | None = None
        self.bar = Bar(settings.metre)
        self.bars = [self.bar]
        self.at, self.time = 0, 0.0  # the position of `bar`, and the time in it
        self.accidentals: dict[int, int] = {}
        self.last: list[Note] = []  # the latest note, or the notes of the latest chord
        self.last_length = 0.0
        self.chord: list[Note] | None = None
        self.broken = 1.0
        self.tuplet, self.tuplet_left = 1.0, 0
        self.layer = 0  # above 0 in an overlay
        self.last_of_layer: dict[int, list[Note]] = {}
        self.overlay_start: tuple[int, float] | None = None
        self.before_endings: tuple[list[Note], dict[int, int]] = ([], {})
        self.line_start = self.unsung_start = (0, 0)
        self.verse = 0
        self.is_line_ended = True

    @property
    def is_empty(self) -> bool:
        """Whether no note or rest has been read."""
        return len(self.bars) == 1 and not self.time and not self.bar.length

    def apply_settings(self) -> None:
        """Let changed settings hold from here on; a new metre waits for the next bar."""
        settings = self.settings
        self.semitones, self.steps = settings.interval()
        self.silent = settings.slashes or settings.clef == "perc"
        if not self.time:
            self.bar.metre = settings.metre
        key = settings.key and harmony.transpose_key(settings.key, self.semitones, self.steps)
        if self.is_empty:
            self.opening_key = key
        if key and self.number == 0:
            self.bar.marks.append(KeyChange(self.time, key))
        if settings.clef and settings.clef != "perc":
            self.bar.marks.append(Clef(self.time, self.number, settings.clef))

    def set_tempo(self, quarters_a_minute: float | None) -> None:
        """Change the speed, if one is given."""
        if quarters_a_minute:
            self.bar.marks.append(Tempo(self.time, quarters_a_minute))

    def start_part(self, name: str) -> None:
        """Begin a part that the header's ``P:`` may call for."""
        self._close_bar()
        self.bar.part, self.bar.endings = name, () if name.isupper() else self.bar.endings

    def sing(self, text: str) -> int:
        """Add a verse to the latest notes. Returns how many notes that took."""
        self.verse += 1
        return abc_lyrics.set_words(text, self.verse, self.bars, self.line_start, self.unsung_start)

    def read(self, tokens: list[str]) -> None:
        """Read a stretch of notes. Ornaments and grace notes change nothing."""
        if self.is_line_ended and tokens:
            self.line_start = self.at, len(self.bar.notes)
            if self.verse:
                self.unsung_start = self.line_start
            self.verse, self.is_line_ended = 0, False
        for token in tokens:
            first = token[0]
            if first in _PITCHED:
                self._pitched(token)
            elif first in "|:" or (first == "[" and len(token) > 1):
                self._bar_line(token)
            elif first in "zx":
                self._advance([], _length(token[1:]) * self.settings.unit)
            else:
                self._other(first, token)

    def _pitched(self, token: str) -> None:
        accidental, letter, morphetic, natural, length = _note(token)
        settings = self.settings
        morphetic += self.steps
        natural += self.semitones
        scope = letter if settings.propagate == "pitch" else morphetic
        if accidental is None:
            pitch = natural + self.accidentals.get(scope, settings.signature[letter])
            for before in self.last:
                if before.tied and before.morphetic == morphetic:
                    pitch = before.pitch  # a tie carries its accidental over the bar line
        else:
            pitch = natural + accidental
            if settings.propagate != "not":
                self.accidentals[scope] = accidental
        note = Note(self.time, length * settings.unit, pitch, self.number, morphetic)
        if self.chord is None:
            if length:
                self._advance([note], note.duration)
        elif len(self.chord) < 128:
            self.chord.append(note)
        else:
            raise InputError("a chord that opens with [ is never closed")

    def _advance(self, notes: list[Note], length: float, scale: float = 1.0) -> None:
        scale *= self.broken
        self.broken = 1.0
        if self.tuplet_left:
            self.tuplet_left -= 1
            scale *= self.tuplet
        if scale != 1.0:
            for note in notes:
                note.duration *= scale
        if self.silent or self.slash_next:
            self.slash_next = False
        else:
            self.bar.notes += notes
        self.last, self.last_length = notes, length * scale
        self.time += self.last_length

    def _close_chord(self, scale: float = 1.0) -> None:
        chord, self.chord = self.chord, None
        if chord:
            self._advance(chord, chord[0].duration, scale)

    def _other(self, first: str, token: str) -> None:
        if token == "(":
            self.bar.marks.append(SlurEnd(self.time, self.number, self.number, True))
        elif token == ")":
            onset = self.time if self.chord else self.time - self.last_length
            self.bar.marks.append(SlurEnd(onset, self.number, self.number, False))
        elif first == "-":
            for note in self.chord[-1:] if self.chord else self.last:
                note.tied = True
        elif first in "<>":
            self._break_rhythm(token)
        elif first in "[]":
            self._close_chord(_length(token[1:]))
            self.chord = [] if first == "[" else None
        elif first == '"':
            self._quoted(token[1:-1].strip())
        elif first in "!+":
            self._decoration(token[1:-1].lower())
        elif first == "&" or token == "(&":
            self._overlay(token)
        elif first == "(":
            self._start_tuplet(token)
        elif first in "ZX":
            for _ in range(0 if self.time else int(_length(token[1:]))):
                self._close_bar()
                self._advance([], bar_length(self.settings.metre or "4/4"))
        elif token in self.settings.decorations:
            self._decoration(self.settings.decorations[token])

    def _quoted(self, text: str) -> None:
        if harmony.parse_symbol(text) or text in ("N.C.", "NC"):
            if self.semitones % 12:
                text = harmony.transpose_symbol(text, self.semitones, self.steps)
            self.bar.marks.append(Symbol(self.time, text))
        elif sign := page.sign_in(text.lstrip("^_<>@")):
            self.bar.marks.append(Direction(self.time, self.number, sign))

    def _decoration(self, name: str) -> None:
        if name in _HAIRPINS or page.is_dynamic(name):
            self.bar.marks.append(Dynamic(self.time, self.number, _HAIRPINS.get(name, name)))
        elif name == "style=rhythm":
            self.slash_next = True
        elif sign := page.sign_in(name.replace("alfine", " ").replace("alcoda", " ")):
            self.bar.marks.append(Direction(self.time, self.number, sign))

    def _break_rhythm(self, token: str) -> None:
        if not self.time or self.chord is not None:
            return
        short = 0.5 ** min(len(token), 8)
        scale, self.broken = (2 - short, short) if token[0] == ">" else (short, 2 - short)
        for note in self.last:
            note.duration *= scale
        self.time += self.last_length * (scale - 1)
        self.last_length *= scale

    def _start_tuplet(self, token: str) -> None:
        notes, time, count = [*(int(part or 0) for part in token[1:].split(":")), 0, 0][:3]
        if not notes or (notes == 1 and not time):
            return
        compound = parse_metre(self.settings.metre or "4/4")[0] in (6, 9, 12)
        usual = 3 if notes in (2, 4, 8) or (compound and notes not in (3, 6)) else 2
        self.tuplet, self.tuplet_left = (time or usual) / notes, count or notes

    def _overlay(self, token: str) -> None:
        """Go back to the start of the bar, a bar more for each further ``&``, or to ``(&``."""
        if token == "(&":
            self.overlay_start = self.at, self.time
            return
        self._close_chord()
        self.bar.length = max(self.bar.length, self.time)
        if token == "&)":
            at, time, layer = len(self.bars) - 1, self.bars[-1].length, 0
            self.overlay_start = None
        else:
            at, time = self.overlay_start or (max(self.at + 1 - len(token), 0), 0.0)
            layer = self.layer + 1
        if at != self.at:
            self.accidentals = {}
        self.at, self.bar, self.time = at, self.bars[at], time
        self._change_layer(layer)

    def _change_layer(self, layer: int) -> None:
        self.last_of_layer[self.layer] = self.last
        self.layer, self.last, self.last_length = layer, self.last_of_layer.get(layer, []), 0.0

    def _close_bar(self) -> None:
        if self.chord is not None:
            self._close_chord()
        bar = self.bar
        self.accidentals = {}
        if self.time > bar.length:
            bar.length = self.time
        if not bar.length:
            self._return_directions()
        elif bar is self.bars[-1]:
            self.bar = Bar(self.settings.metre, bar.endings)
            self.bars.append(self.bar)
            self.at, self.time = self.at + 1, 0.0
            if self.layer and not self.overlay_start:
                self._change_layer(0)
        elif self.time:
            self.at, self.time = self.at + 1, 0.0
            self.bar = self.bars[self.at]

    def _return_directions(self) -> None:
        """A "Fine" or "D.C." after a bar line, with no note to belong to, ends the bar before."""
        marks = self.bar.marks
        while self.at and marks and isinstance(last := marks[-1], Direction):
            if last.sign in ("segno", "coda"):
                break
            before = self.bars[self.at - 1]
            before.marks.append(marks.pop()._replace(time=before.length))

    def _bar_line(self, token: str) -> None:
        if token == "|" or token == "[|]":
            self._close_bar()
            return
        if token == ":":
            return
        line = token.rstrip("0123456789,- ")
        accidentals = self.accidentals
        self._close_bar()
        bar = self.bar
        if line == "[":
            self.accidentals = accidentals  # an ending starts with no bar line
        if line[0] == ":" and self.at:
            colons = len(line) - len(line.lstrip(":"))
            self.bars[self.at - 1].plays = colons + 1 if "|" in line else 2
            bar.endings = ()
        if line[-1] == ":" and line != ":":
            bar.opens, bar.endings = True, ()
        if "||" in line or "|]" in line or "[|" in line:
            bar.signs |= {"section"}
            bar.endings = ()
        if line != token:
            self._start_ending(page.ending_numbers(token))

    def _start_ending(self, turns: tuple[int, ...]) -> None:
        """Every ending follows on from the same note, with its tie and its accidentals."""
        self.bar.endings = turns
        if 1 in turns:
            self.before_endings = self.last, dict(self.accidentals)
        else:
            self.last, accidentals = self.before_endings
            self.accidentals = dict(accidentals)

    def end_line(self) -> None:
        """A full bar ends with its line, even where the bar line is left out."""
        metre = self.settings.metre
        if metre and abs(self.time - bar_length(metre)) < EPSILON:
            self._close_bar()
        elif not self.time:
            self._return_directions()
        self.is_line_ended = True

    def finish(self) -> list[Bar]:
        """The bars. A last ending that nothing closes is as long as the ending before it."""
        if self.at < len(self.bars) - 1:
            self._overlay("&)")
        self._close_bar()
        bars = page.without_last(self.bars)
        page.shorten_last_endings(bars)
        return bars
