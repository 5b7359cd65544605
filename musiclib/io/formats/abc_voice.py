"""The notes of one ABC voice, read into written bars."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from musiclib.io.formats.assembly import Bar
from musiclib.music import harmony
from musiclib.music.bars import EPSILON, bar_length, parse_metre
from musiclib.music.errors import MAX_NOTES, MAX_PLAYED_BARS, InputError, check_limit

_NOTE = r"(?:\^\^?|__?|=)?[A-Ga-g][,']*\d*/*\d*"
_NUMBERS = r"\d+(?:[,-]\d+)*"
_TOKEN = re.compile(
    rf"""{_NOTE} | [zxZX]\d*/*\d*
    | \[\|\] | (?:\[?\|+\]?|:)(?:[:|]|\](?<=\|\]))*(?:\ ?\[?{_NUMBERS})? | \[{_NUMBERS}
    | "[^"]*" | \{{[^}}|]*\}} | ![^!\s|\[\]]+! | \+[^+\s|]+\+
    | \(\d(?::\d?){{0,2}} | \[ | \]\d*/*\d* | >+ | <+ | - | &""",
    re.VERBOSE,
)
_PITCHED = frozenset("ABCDEFGabcdefg^_=")
_OLD_CHORD = re.compile(rf"\+(?!f+\+)(?:{_NOTE}){{2,}}\+")
_SIGNS = {"segno": "segno", "fine": "fine", "dacoda": "tocoda", "coda": "coda"}
_SIGNS |= {"dacapo": "dacapo", "d.c.": "dacapo", "d.s.": "dalsegno"}


@lru_cache(4096)
def _length(text: str) -> float:
    top, slashes, bottom = re.findall(r"(\d*)(/*)(\d*)", text)[0]
    divisor = int(bottom) * 2 ** (len(slashes) - 1) if bottom else 2 ** len(slashes)
    if not divisor:
        raise InputError(f"the note length {text} divides by zero")
    return int(top or 1) / divisor


@lru_cache(4096)
def _note(token: str) -> tuple[int | None, int, int, int, float]:
    """Accidental, letter, staff position, natural pitch and length."""
    sign, name, octaves, length = re.findall(r"([_^=]*)(\w)([,']*)(.*)", token)[0]
    letter = harmony.LETTERS.index(name.upper())
    morphetic = 60 + letter + 7 * (name.islower() + octaves.count("'") - octaves.count(","))
    accidental = sign.count("^") - sign.count("_") if sign else None
    return accidental, letter, morphetic, harmony.natural_pitch(morphetic), _length(length)


def _endings(text: str) -> frozenset[int]:
    numbers: set[int] = set()
    for low, high in re.findall(r"(\d+)(?:-(\d+))?", text):
        check_limit(int(high or low), 100, "numbered endings")
        numbers.update(range(int(low), int(high or low) + 1))
    return frozenset(numbers)


class Voice:
    """A voice's settings, and the bars read so far."""

    def __init__(self, number: int) -> None:
        self.number, self.name = number, ""
        self.metre: str | None = None
        self.unit = 0.0
        self.key: tuple[int, ...] = (0,) * 7
        self.octave, self.drums, self.propagate = 0, False, "pitch"
        self.bars = [Bar()]
        self.time = 0.0
        self.accidentals: dict[int, int] = {}
        self.last: list[list[Any]] = []  # the latest note, or the notes of the latest chord
        self.last_length = 0.0
        self.chord: list[list[Any]] | None = None
        self.broken = 1.0
        self.tuplet, self.tuplet_left = 1.0, 0
        self.count = 0

    def inherit(self, header: Voice) -> None:
        """Take the tune's settings."""
        self.unit, self.key, self.propagate = header.unit, header.key, header.propagate
        self.octave = self.octave or header.octave
        self.set_metre(header.metre)

    def sibling(self, number: int) -> Voice:
        """A new voice with this one's settings."""
        voice = Voice(number)
        voice.inherit(self)
        return voice

    def set_metre(self, metre: str | None) -> None:
        """Change the metre from the next full bar."""
        self.metre = metre
        if not self.time:
            self.bars[-1].metre = metre

    def start_part(self, name: str) -> None:
        """Begin a part that the header's ``P:`` may call for."""
        self._close_bar()
        self.bars[-1].part = name

    def read(self, text: str) -> None:
        """Read a stretch of notes. Slurs, ornaments and grace notes change nothing."""
        if "+" in text:
            text = _OLD_CHORD.sub(lambda match: f"[{match[0][1:-1]}]", text)
        tokens = _TOKEN.findall(text)
        self.count += len(tokens)
        check_limit(self.count, 2 * MAX_NOTES, "signs in a voice")
        for token in tokens:
            first = token[0]
            if first in _PITCHED:
                self._pitched(token)
            elif first in "|:" or (first == "[" and len(token) > 1):
                self._bar_line(token)
            elif first in "zx":
                self._advance([], _length(token[1:]) * self.unit)
            else:
                self._other(first, token)

    def _pitched(self, token: str) -> None:
        accidental, letter, morphetic, natural, length = _note(token)
        morphetic += 7 * self.octave
        natural += 12 * self.octave
        scope = letter if self.propagate == "pitch" else morphetic
        if accidental is None:
            pitch = natural + self.accidentals.get(scope, self.key[letter])
            for before in self.last:
                if before[5] and before[4] == morphetic:
                    pitch = before[2]  # a tie carries its accidental over the bar line
        else:
            pitch = natural + accidental
            if self.propagate != "not":
                self.accidentals[scope] = accidental
        note = [self.time, length * self.unit, pitch, self.number, morphetic, False]
        if self.chord is not None:
            self.chord.append(note)
        elif length:
            self._advance([note], note[1])

    def _advance(self, notes: list[list[Any]], length: float, scale: float = 1.0) -> None:
        scale *= self.broken
        self.broken = 1.0
        if self.tuplet_left:
            self.tuplet_left -= 1
            scale *= self.tuplet
        if scale != 1.0:
            for note in notes:
                note[1] *= scale
        self.bars[-1].notes += notes
        self.last, self.last_length = notes, length * scale
        self.time += self.last_length

    def _close_chord(self, scale: float = 1.0) -> None:
        chord, self.chord = self.chord, None
        if chord:
            self._advance(chord, chord[0][1], scale)

    def _other(self, first: str, token: str) -> None:
        if first == "-":
            for note in self.chord[-1:] if self.chord else self.last:
                note[5] = True
        elif first in "<>":
            self._break_rhythm(token)
        elif first == "(":
            self._start_tuplet(token)
        elif first in "[]":
            self._close_chord(_length(token[1:]))
            self.chord = [] if first == "[" else None
        elif first == '"':
            if harmony.parse_chord(token[1:-1]) or token in ('"N.C."', '"NC"'):
                self.bars[-1].symbols.append((self.time, token[1:-1].strip()))
        elif first in "ZX":
            bars = int(_length(token[1:]))
            check_limit(bars + len(self.bars), MAX_PLAYED_BARS, "bars")
            for _ in range(0 if self.time else bars):
                self._close_bar()
                self._advance([], bar_length(self.metre or "4/4"))
        elif first == "&":
            self.bars[-1].length = max(self.bars[-1].length, self.time)
            self.time = 0.0
        elif first in "!+":
            self._sign(token[1:-1].lower())

    def _sign(self, name: str) -> None:
        sign = _SIGNS.get(name) or _SIGNS.get(name[:4] if name.startswith("d.") else "")
        if sign == "coda" and not any(bar.signs & {"dacapo", "dalsegno"} for bar in self.bars):
            sign = "tocoda"
        if sign:
            at_end = sign not in ("segno", "coda") and not self.time and len(self.bars) > 1
            follows_line = at_end and sign != "fine"
            self.bars[-2 if follows_line else -1].signs |= {sign}

    def _break_rhythm(self, token: str) -> None:
        if not self.time or self.chord is not None:
            return
        short = 0.5 ** len(token)
        scale, self.broken = (2 - short, short) if token[0] == ">" else (short, 2 - short)
        for note in self.last:
            note[1] *= scale
        self.time += self.last_length * (scale - 1)
        self.last_length *= scale

    def _start_tuplet(self, token: str) -> None:
        notes, time, count = [*(int(part or 0) for part in token[1:].split(":")), 0, 0][:3]
        if notes < 2:
            return
        compound = self.metre is not None and parse_metre(self.metre)[0] in (6, 9, 12)
        usual = 3 if notes in (2, 4, 8) or (compound and notes not in (3, 6)) else 2
        self.tuplet, self.tuplet_left = (time or usual) / notes, count or notes

    def _close_bar(self) -> None:
        self._close_chord()
        bar = self.bars[-1]
        bar.length = max(bar.length, self.time)
        if bar.length:
            self.bars.append(Bar(self.metre, endings=bar.endings))
            self.time = 0.0
        self.accidentals = {}

    def _bar_line(self, token: str) -> None:
        if token == ":":
            return
        self._close_bar()
        bar = self.bars[-1]
        line = token.rstrip("0123456789,- ")
        if line == "|" == token or line == "[|]":
            return
        if line[0] == ":" and len(self.bars) > 1:
            self.bars[-2].plays = max(
                2, len(line) - len(line.lstrip(":")) + 1 if "|" in line else 2
            )
            bar.endings = frozenset()
        if line[-1] == ":" and line != ":":
            bar.opens, bar.endings = True, frozenset()
        if "||" in line or "|]" in line or "[|" in line:
            bar.signs |= {"section"}
            bar.endings = frozenset()
        if line != token:
            bar.endings = _endings(token)

    def end_line(self) -> None:
        """A full bar ends with its line, even where the bar line is left out."""
        if self.metre and abs(self.time - bar_length(self.metre)) < EPSILON:
            self._close_bar()

    def finish(self) -> list[Bar]:
        """The bars. A last ending that nothing closes is as long as the ending before it."""
        self._close_bar()
        bars = self.bars[:-1]
        before = run = 0
        for previous, bar, endings in zip(bars, bars[1:], [bar.endings for bar in bars[1:]]):
            if not endings:
                before = run = 0
            elif previous.plays > 1 and previous.endings:
                before, run = run, 1
            else:
                run += 1
                if before and run > before:
                    bar.endings = frozenset()
        return bars
