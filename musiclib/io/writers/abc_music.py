"""Writing the bars of one ABC voice, so that every program reads the same notes."""

import re
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from math import gcd
from typing import NamedTuple

from musiclib.io.writers.layout.page import Cell, Event, Head, Mark, Score, Staff
from musiclib.io.writers.layout.rhythm import Value
from musiclib.music import harmony
from musiclib.music.notation import WrittenBar
from musiclib.music.places import beat_length

IN_QUOTES = '"[]|='
_ACCIDENTALS = {-2: "__", -1: "_", 0: "=", 1: "^", 2: "^^"}
_CLEFS = {"G2": "treble", "F4": "bass", "C3": "alto", "C4": "tenor", "G1": "treble1"}
_CLEFS |= {"F3": "bass3", "C1": "alto1", "C2": "alto2"}
_AT_START = {"segno": "!segno!", "coda": "!coda!"}
_AT_END = {"fine": "!fine!", "tocoda": "!dacoda!", "dacapo": "!D.C.!", "dalsegno": "!D.S.!"}
_MOST_IN_TUPLET = 32


def escape(text: str, also: str = "") -> str:
    """Text on one line, in which nothing is a comment, an accent, or a character of `also`."""
    line = " ".join("".join(each if each >= " " else " " for each in text).split())
    special = re.escape("\\" + also)
    line = re.sub(rf"[{special}]|&(?=#|\w)", lambda match: f"\\u{ord(match[0]):04x}", line)
    return line.replace("%", r"\%")


def _sharps(key: str | None) -> int | None:
    """The signature, if ABC has it."""
    sharps = harmony.parse_key(key)[1] if key else None
    return sharps if sharps is not None and abs(sharps) <= 7 else None


@lru_cache(256)
def key_field(key: str | None) -> str:
    """Such as ``K:F#m`` or ``K:Dmix``."""
    sharps = _sharps(key)
    if key is None or sharps is None:
        return "K:none"
    names = (harmony.key_name(sharps, mode) for mode in harmony.MODES)
    return "K:" + (key if key in names else harmony.key_name(sharps, harmony.mode_of(key)))


def tempo_field(quarters_a_minute: float, metre: str | None) -> str:
    """The speed in the metre's own beat, if that makes a whole number."""
    beat = beat_length(metre)
    count = quarters_a_minute / beat
    if beat in (0.5, 1.5, 2, 3) and count >= 1 and abs(count - round(count)) < 0.01:
        name = {0.5: "1/8", 1.5: "3/8", 2: "1/2", 3: "3/4"}[beat]
        return f"Q:{name}={round(count)}"
    return f"Q:1/4={max(round(quarters_a_minute), 1)}"


@lru_cache(1024)
def _length(ticks: int, unit: int) -> str:
    common = gcd(ticks, unit)
    top, bottom = ticks // common, unit // common
    if (top, bottom) == (1, 2):
        return "/"
    return (str(top) if top > 1 else "") + (f"/{bottom}" if bottom > 1 else "")


@lru_cache(256)
def _letter(position: int) -> str:
    octave, step = divmod(position - 60, 7)
    letter = harmony.LETTERS[step]
    return letter.lower() + "'" * (octave - 1) if octave > 0 else letter + "," * -octave


def _is_tuplet(value: Value) -> bool:
    return 1 < value.ratio[0] <= _MOST_IN_TUPLET and value.ratio[1] <= _MOST_IN_TUPLET


def _tuplet(value: Value) -> str:
    if not (value.opens and _is_tuplet(value)):
        return ""
    actual, normal = value.ratio
    return (
        "(3" if (actual, normal, value.opens) == (3, 2, 3) else f"({actual}:{normal}:{value.opens}"
    )


def _broken(one: Event, two: Event) -> str:
    """``>`` or ``<`` if two beamed notes are a dotted pair."""
    is_simple = all(len(event.heads) == 1 and event.value.ratio == (1, 1) for event in (one, two))
    if not is_simple or one.heads[0].tied_on or not _is_beamed_on(one.value):
        return ""
    if one.value.length == 3 * two.value.length:
        return ">"
    return "<" if two.value.length == 3 * one.value.length else ""


def _is_beamed_on(value: Value) -> bool:
    return value.beams[:1] in (("begin",), ("continue",))


class Bar(NamedTuple):
    """A bar's text, and for each note of its first layer the syllables by verse."""

    music: str
    lyrics: list[dict[int, str]]


class Voice:
    """One staff, with the key, accidentals and hairpin in force as it is written."""

    def __init__(self, score: Score, staff: Staff, unit: int) -> None:
        self.score, self.staff, self.unit = score, staff, unit
        changes = any(mark.kind == "clef" for cell in staff.cells for mark in cell.marks)
        octave = "" if changes or staff.clef[2:] not in ("-8", "+8") else staff.clef[2:]
        self.shift = {"-8": 7, "+8": -7, "": 0}[octave]  # an octave clef moves what follows it
        name = _CLEFS.get(staff.clef[:2], "treble") + octave
        self.clef = "" if name == "treble" else f" clef={name}"
        self.signature = harmony.signature(0)
        self.altered: dict[int, tuple[int, int] | None] = {}
        self.hairpin = ""

    def bars(self) -> Iterator[Bar]:
        """Each written bar, without its bar lines."""
        key, metre = self.score.keys[0], self.score.bars[0].metre
        for bar, own_key, cell in zip(self.score.bars, self.score.keys, self.staff.cells):
            fields = f"[M:{bar.metre or 'none'}] " if bar.metre != metre else ""
            if key_field(own_key) != key_field(key):
                fields += f"[{key_field(own_key)}] "
            key, metre = own_key, bar.metre
            self.signature = harmony.signature(_sharps(key) or 0)
            if self.score.is_barred and not (bar.lead or bar.endings):
                self.altered.clear()
            self._doubt_tied_notes(cell)
            sung = [dict(event.lyrics) for event in cell.layers[0] if event.heads]
            yield Bar(fields + self._cell(cell, bar), sung)

    def _doubt_tied_notes(self, cell: Cell) -> None:
        """A tie may carry its accidental over the bar line, to other notes of that letter."""
        for head in (head for events in cell.layers.values() for head in events[0].heads):
            step = (head.position - 60) % 7
            if head.tied_back and head.alter != self.signature[step]:
                self.altered[step] = None

    def _cell(self, cell: Cell, bar: WrittenBar) -> str:
        start = "".join(text for sign, text in _AT_START.items() if sign in bar.signs)
        end = "".join(f" {text}" for sign, text in _AT_END.items() if sign in bar.signs)
        layers = [self._layer(cell.layers[0], cell.marks, bar, is_first=True)]
        silence = "x" + _length(sum(event.value.length for event in cell.layers[0]), self.unit)
        for number in range(1, max(cell.layers) + 1):
            events = cell.layers.get(number)
            layers.append(self._layer(events, [], bar, is_first=False) if events else silence)
        return start + " & ".join(layers) + end

    def _layer(
        self, events: list[Event], marks: list[Mark], bar: WrittenBar, *, is_first: bool
    ) -> str:
        self.altered = dict.fromkeys(self.altered)
        waiting, words = deque(marks), []
        pair = ""  # the sign that joins this note to the one before
        for event, following in zip(events, [*events[1:], None]):
            value = event.value
            due = []
            while waiting and waiting[0].offset <= value.start:
                due.append(waiting.popleft())
            ticks = value.written if _is_tuplet(value) else value.length
            sign = ""
            if pair:
                ticks = ticks * 2 if pair == ">" else ticks * 2 // 3
            elif following and not (waiting and waiting[0].offset <= following.value.start):
                sign = _broken(event, following)
                ticks = (ticks + following.value.length) // 2 if sign else ticks
            before = self._marks(due, bar)
            slurs = ("(" * len(event.opens_slurs), ")" * len(event.closes_slurs))
            note = self._note(event, _length(ticks, self.unit), "z" if is_first else "x")
            words += [before, _tuplet(value), slurs[0], note, slurs[1], sign]
            words.append("" if _is_beamed_on(value) else " ")
            pair = sign
        return "".join([*words, self._marks(list(waiting), bar)]).strip()

    def _marks(self, marks: list[Mark], bar: WrittenBar) -> str:
        """The fields, and the chord symbol and decorations, that stand before a note."""
        fields = symbol = decorations = ""
        for _, kind, value in marks:
            if kind == "tempo":
                fields += f"[{tempo_field(value, bar.metre)}]"
            elif kind == "clef":
                fields += f"[K:clef={_CLEFS.get(value[:2], 'treble')}]"
            elif kind == "symbol":
                is_chord = harmony.parse_symbol(value) or value in ("N.C.", "NC")
                symbol = f'"{"" if is_chord else "^"}{escape(value, also=IN_QUOTES)}"'
            else:
                decorations += self._dynamic(value)
        return fields + symbol + decorations

    def _dynamic(self, mark: str) -> str:
        if mark in ("<", ">"):
            self.hairpin = mark
            return f"!{mark}(!"
        if mark == "|":
            return f"!{self.hairpin})!"
        return f"!{mark}!" if re.fullmatch("[pmfsrz]+", mark) else ""

    def _note(self, event: Event, length: str, rest: str) -> str:
        heads = event.heads
        if len(heads) <= 1:
            tie = "-" if heads and heads[0].tied_on else ""
            return (self._pitch(heads[0]) if heads else rest) + length + tie
        if all(head.tied_on for head in heads):
            return f"[{''.join(map(self._pitch, heads))}]{length}-"
        notes = (self._pitch(head) + ("-" if head.tied_on else "") for head in heads)
        return f"[{''.join(notes)}]{length}"

    def _pitch(self, head: Head) -> str:
        """Programs differ on how far an accidental reaches, so one is written wherever in doubt."""
        step, spelling = (head.position - 60) % 7, (head.position, head.alter)
        if step in self.altered:
            is_needed = self.altered[step] != spelling
        else:
            is_needed = self.signature[step] != head.alter
        if is_needed:
            self.altered[step] = spelling
        return (_ACCIDENTALS[head.alter] if is_needed else "") + _letter(head.position + self.shift)
