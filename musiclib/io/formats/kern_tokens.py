"""What one token of a **kern file means. Files repeat their tokens, so the answers are kept."""

import html
import re
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from musiclib.io.formats.instruments import CHOIR, program_of
from musiclib.music import harmony
from musiclib.music.bars import parse_metre
from musiclib.music.errors import InputError

_DURATION = re.compile(r"([0-9]+)(?:%([0-9]+))?")
_PITCH = re.compile(r"([a-gA-G])\1*")
_SINGERS = re.compile(r"soprn|cant|mezzo|calto|alto|ctenor|tenor|barit|bass")
_USUAL_LINES = {"G": "2", "F": "4", "C": "3"}
_LONGEST_TOKEN = 1000


class Tone(NamedTuple):
    """One note of a token."""

    duration: float
    pitch: int
    morphetic: int
    tied: bool
    held: bool


class Event(NamedTuple):
    """A note, chord or rest. A grace note has no length and no tones."""

    length: float
    tones: tuple[Tone, ...]
    slurs: tuple[tuple[str, bool], ...]  # the kind of bracket, and whether it opens


class BarLine(NamedTuple):
    """A bar line, with the number and the signs of the bar after it."""

    number: int | None
    closes: bool
    opens: bool
    signs: frozenset[str]


def _wholes(value: re.Match[str]) -> Fraction:
    """The length in whole notes of a value such as "4", "0" (a breve) or "3%2"."""
    if len(value[0]) > 16 or (value[2] and not int(value[2])):
        raise InputError(f"{value[0][:20]!r} is not a note value")
    wholes = Fraction(1, int(value[1])) if int(value[1]) else Fraction(2 ** len(value[1]))
    return wholes * int(value[2] or 1)


@lru_cache(1024)
def _duration(value: str, dots: int) -> float | None:
    match = _DURATION.fullmatch(value)
    return 4 * float(_wholes(match)) * (2 - 0.5**dots) if match else None


def _stated_duration(part: str) -> float | None:
    if "q" in part or "Q" in part:
        return 0.0
    match = _DURATION.search(part)
    return _duration(match[0], part.count(".")) if match else None


def _tone(part: str, duration: float) -> Tone | None:
    name = _PITCH.search(part)
    is_unpitched = "R" in part and "t" not in part.lower()  # after a trill, R is its closing turn
    if not name or not duration or "r" in part or is_unpitched:
        return None
    octave = len(name[0]) - 1 if name[1].islower() else -len(name[0])
    morphetic = 60 + 7 * octave + harmony.LETTERS.index(name[1].upper())
    pitch = harmony.natural_pitch(morphetic) + part.count("#") - part.count("-")
    return Tone(duration, pitch, morphetic, "[" in part or "_" in part, "]" in part or "_" in part)


@lru_cache(16384)
def event(token: str) -> Event:
    """A token of a kern spine. A chord is as long as its first note."""
    if len(token) > _LONGEST_TOKEN:
        raise InputError(f"{token[:20]!r} goes on for too long to be a chord")
    parts = token.split()
    durations = [_stated_duration(part) for part in parts]
    for part, duration in zip(parts, durations):
        if duration is None and "r" not in part and not _PITCH.search(part):
            raise InputError(f"{part[:20]!r} is neither a note nor a rest")
    length = next((duration for duration in durations if duration is not None), None)
    if length is None and "r" not in token:
        raise InputError(f"{token[:20]!r} has no duration")
    length = length or 0.0
    tones = [_tone(part, length if own is None else own) for part, own in zip(parts, durations)]
    slurs = [(pair, False) for pair in ("()", "{}") for _ in range(token.count(pair[1]))]
    slurs += [(pair, True) for pair in ("{}", "()") for _ in range(token.count(pair[0]))]
    return Event(length, tuple(filter(None, tones)), tuple(slurs))


@lru_cache(4096)
def bar_line(token: str) -> BarLine:
    """A token such as ``=12:|!``."""
    number = re.match(r"=+([0-9]{1,6})", token)
    style = re.sub(r"[^:|!]", "", token)
    signs: set[str] = set()
    if ":" not in style and (token.startswith("==") or style == "|!"):
        signs = {"section", "movement"}
    elif style in ("||", "!!"):
        signs = {"section"}
    closes, opens = style.startswith(":"), style.endswith(":")
    return BarLine(int(number[1]) if number else None, closes, opens, frozenset(signs))


def _metre(count: int, unit: re.Match[str]) -> str:
    """A metre. One that counts breves or the like is given in a usual unit: 3/0 is 6/1."""
    beat = _wholes(unit)
    whole = count * beat
    metre = f"{count}/{beat.denominator}"
    if beat.numerator > 1:
        metre = f"{whole.numerator}/{whole.denominator}"
    parse_metre(metre)
    return metre


@lru_cache(4096)
def interpretation(text: str) -> tuple[str, Any]:
    """The kind and the value of a token that starts with ``*``, given without that."""
    if match := re.fullmatch(r"M([0-9]{1,4}(?:\+[0-9]{1,4})*)/(.*)", text):
        unit = _DURATION.fullmatch(match[2])
        return ("metre", _metre(sum(map(int, match[1].split("+"))), unit)) if unit else ("", None)
    if match := re.match(r"MM([1-9][0-9]{0,3}(?:\.[0-9]+)?)", text):
        return "tempo", float(match[1])
    if match := re.fullmatch(r"([A-Ga-g])([#-]?):(\w*)", text):
        mode = match[3] if match[3] in harmony.MODES else ""
        mode = mode or ("m" if match[1].islower() else "")
        return "key", match[1].upper() + match[2].replace("-", "b") + mode
    if text.startswith("k["):
        return "signature", text.count("#") - text.count("-")
    if match := re.match(r"clef([GFC])(v|\^)?([1-5]?)", text):
        octave = {"v": "-8", "^": "+8", None: ""}[match[2]]
        return "clef", match[1] + (match[3] or _USUAL_LINES[match[1]]) + octave
    if text.startswith("clefX"):
        return "drums", None
    if match := re.fullmatch(r">([^\[]*)\[(.*)\]", text):
        sections = tuple(name.strip() for name in match[2].split(","))
        return "variant" if match[1] else "expansion", sections
    if text.startswith(">") and "[" not in text:
        return "section", text[1:].strip()
    if text.startswith(('I"', "I:")):
        name = html.unescape(text[2:]).strip("[] ")
        return "name", (name, program_of(name))
    if re.fullmatch(r"I[a-z]+", text):
        return "name", ("", CHOIR if _SINGERS.fullmatch(text[1:]) else program_of(text[1:]))
    if text.startswith("part"):
        return "part", text
    return ("thru", None) if text.startswith("thru") else ("", None)


@lru_cache(256)
def key_with_signature(named: str | None, sharps: int | None) -> str:
    """The key that has this signature, on the named key's tonic if some mode allows that.

    >>> key_with_signature("Dm", 0), key_with_signature("Dm", -1), key_with_signature(None, -1)
    ('Ddor', 'Dm', 'F')
    """
    if named and sharps in (None, harmony.parse_key(named)[1]):
        return named
    keys = [harmony.key_name(sharps or 0, mode) for mode in ("", "m", "dor", "mix", "phr", "lyd")]
    tonic = harmony.parse_key(named)[0] if named else None
    return next((key for key in keys if harmony.parse_key(key)[0] == tonic), keys[0])


def words(comment: str) -> str:
    """The text of a comment, or of a layout command such as ``!LO:TX:a:t=Fine``."""
    text = comment.lstrip("!")
    if not text.startswith("LO:"):
        return text
    _, kind, *settings = text.split(":")
    return next((html.unescape(each[2:]) for each in settings if each.startswith("t=")), kind)
