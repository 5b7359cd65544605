"""One ABC tune: its fields, and the voices that they govern."""

import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate

from musiclib.io.formats import abc_fields as fields
from musiclib.io.formats.abc_voice import Settings, Voice, bars_of_rest, tokenize
from musiclib.io.formats.assembly import as_written, assemble
from musiclib.io.formats.instruments import program_of
from musiclib.io.formats.page import Bar
from musiclib.music.bars import EPSILON, bar_length
from musiclib.music.errors import MAX_NOTES, check_limit
from musiclib.music.notation import Part
from musiclib.music.piece import Piece
from musiclib.music.repeats import playing_order

_INLINE_FIELD = re.compile(r"\[([A-Za-z]):([^\[\]|]*\|?)\]")
_PROGRAM = re.compile(r"MIDI\s*=?\s*program\s+(?:[0-9]{1,2}\s+)?([0-9]{1,3})\b", re.I)
_SMALL_NUMBER = re.compile(r"[+-]?[0-9]{1,2}")
_MAX_VOICES = 1000
_MOST_SHARED_PARTS = 100


def _share_parts(bars: Sequence[Bar], times: Mapping[str, float]) -> None:
    """Start each part in a voice that does not name it, at the time that another voice does."""
    starts = list(accumulate((bar.length for bar in bars), initial=0.0))
    named = {bar.part for bar in bars}
    for part, time in times.items():
        at = bisect_left(starts, time - EPSILON)
        if part not in named and at < len(bars):
            bars[at].part = bars[at].part or part


class Tune:
    """Takes a tune's fields and lines of notes in order."""

    def __init__(self) -> None:
        self.header = Settings()
        self.declared: list[tuple[str, str]] = []  # the header's fields for single voices
        self.voices: dict[str, Voice] = {}
        self.voice = Voice(0, self.header)
        self.texts: dict[str, str] = {}
        self.other_titles: list[str] = []
        self.part_starts: dict[str, float] = {}
        self.in_body = False
        self.signs = 0

    @property
    def settings(self) -> Settings:
        """Those that a field changes now."""
        return self.voice.settings if self.in_body else self.header

    def field(self, tag: str, value: str) -> None:
        """Take a field such as ``K:G``. A directive such as ``%%MIDI`` has the tag I."""
        settings = self.settings
        if tag == "M":
            settings.metre = fields.metre(value)
        elif tag == "L":
            settings.unit = fields.unit(value)
        elif tag == "K":
            self._key(value)
        elif tag == "V" and value:
            self._voice(value)
        elif tag == "I":
            self._directive(value)
        elif tag == "U" and (match := re.match(r"([H-Wh-w~])\s*=(.*)", value)):
            settings.decorations[match[1]] = match[2].strip('!+"^_ ').lower()
        elif tag == "T" and "T" in self.texts and not self.in_body:
            self.other_titles.append(fields.plain_text(value))
        elif not self.in_body or tag not in "PQw":
            self.texts.setdefault(tag, value)
        elif tag == "P":
            self._part(value)
        elif tag == "Q":
            self.voice.set_tempo(fields.tempo(value, settings.unit))
        else:
            self._count(self.voice.sing(value) // 10)
        if self.in_body and tag in "MKVI":
            self.voice.apply_settings()

    def _part(self, name: str) -> None:
        self.voice.start_part(name)
        if name not in self.part_starts and len(self.part_starts) < _MOST_SHARED_PARTS:
            self.part_starts[name] = sum(bar.length for bar in self.voice.bars)

    def _key(self, value: str) -> None:
        settings = self.settings
        name, signature = fields.key(value, self.in_body)
        settings.key = name or settings.key
        settings.signature = signature or settings.signature
        self._staff(value)
        if not self.in_body:
            self._start_body()

    def _staff(self, value: str) -> None:
        """Take the clef and the transposition from a ``K:`` or ``V:`` field."""
        settings, named = self.settings, fields.settings(value)
        settings.clef = fields.clef(value) or settings.clef
        if match := _SMALL_NUMBER.match(named.get("octave", "")):
            settings.octave = int(match[0])
        if match := _SMALL_NUMBER.match(named.get("transpose", named.get("t", ""))):
            settings.transpose = int(match[0])
        if "style" in named:
            settings.slashes = named["style"] == "rhythm"

    def _voice(self, value: str) -> None:
        name, *rest = value.split(maxsplit=1)
        if not self.in_body:
            self.declared.append(("V", value))
            return
        if name not in self.voices:
            check_limit(len(self.voices), _MAX_VOICES, "voices")
            if not self.voices and name != "1" and not self.voice.is_empty:
                self.voices["1"] = self.voice  # notes before any V: are the first voice
            self.voices[name] = Voice(len(self.voices), self.header) if self.voices else self.voice
            self.voices[name].name = name
        self.voice = self.voices[name]
        for details in rest:
            named = fields.settings(details)
            title = fields.plain_text(named.get("name", named.get("nm", "")).replace("\\n", " "))
            self.voice.name = title or self.voice.name
            self._staff(details)
            self._directive(details)

    def _directive(self, value: str) -> None:
        settings = self.settings
        if value.startswith("propagate-accidentals"):
            settings.propagate = value.split()[-1]
        elif value.startswith(("score", "staves")):
            self.texts["score"] = value
        elif not self.in_body and self.declared and value.startswith("MIDI"):
            self.declared.append(("I", value))
        elif re.match(r"MIDI\s+channel\s+10\b", value):
            self.voice.drums = self.in_body
        elif match := re.match(r"MIDI\s+transpose\s+([+-]?(?:12|24))\b", value):
            settings.transpose = int(match[1])
        elif (match := _PROGRAM.search(value)) and int(match[1]) < 128:
            settings.instrument = int(match[1])

    def _start_body(self) -> None:
        header = self.header
        is_short = header.metre and bar_length(header.metre) < 3
        header.unit = header.unit or (0.25 if is_short else 0.5)
        self.in_body = True
        self.voice = first = Voice(0, header)
        first.set_tempo(fields.tempo(self.texts.get("Q", ""), header.unit))
        for tag, value in self.declared:
            self.field(tag, value)
        self.voice = first

    def music(self, line: str) -> None:
        """Take a line of notes, with any fields in brackets."""
        first, *rest = _INLINE_FIELD.split(line)
        self._notes(first)
        for tag, value, notes in zip(rest[::3], rest[1::3], rest[2::3]):
            self.field(tag, value.strip())
            self._notes(notes)
        self.voice.end_line()

    def _notes(self, text: str) -> None:
        tokens = tokenize(text)
        self._count(len(tokens) + (bars_of_rest(tokens) if "Z" in text or "X" in text else 0))
        self.voice.read(tokens)

    def _count(self, signs: int) -> None:
        self.signs += signs
        check_limit(self.signs, 2 * MAX_NOTES, "signs in a tune")

    def _parts(self, voices: dict[str, Voice]) -> list[Part]:
        """Staves in braces, as in ``%%score {RH LH}``, have one player."""
        braces = re.findall(r"\{([^{}]*)\}", self.texts.get("score", ""))
        joined = {name for brace in braces for name in re.findall(r"[^\s|()]+", brace)[1:]}
        parts: list[Part] = []
        for name, voice in voices.items():
            stated = voice.settings.instrument
            instrument = program_of(voice.name) if stated is None else stated
            parts.append(Part(instrument, name in joined and bool(parts)))
        return parts

    def piece(self, *, repeats: bool) -> Piece:
        """The finished tune."""
        voices = self.voices or {"": self.voice}
        pitched = [voice for voice in voices.values() if not voice.drums]
        staves = [voice.finish() for voice in pitched]
        for bars in staves if len(voices) > 1 else ():
            _share_parts(bars, self.part_starts)
        unfold = partial(playing_order, parts=fields.part_order(self.texts.get("P", "")))
        return assemble(
            staves,
            unfold if repeats else as_written,
            parts=self._parts(voices),
            key=next((voice.opening_key for voice in pitched if voice.opening_key), None),
            title=fields.plain_text(self.texts.get("T", "")),
            other_titles=tuple(filter(None, self.other_titles)),
            label=fields.plain_text(self.texts.get("R", "")) or None,
            voices=tuple(voice.name for voice in voices.values()),
        )
