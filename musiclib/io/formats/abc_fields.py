"""The values of ABC's fields: metres, keys, clefs, speeds, orders of parts, and text."""

import html
import re
import unicodedata
from functools import lru_cache

from musiclib.music import harmony
from musiclib.music.bars import parse_metre
from musiclib.music.errors import MAX_PLAYED_BARS, InputError, check_limit

_KEY = re.compile(
    r"([A-Ga-g][#b♯♭]?)n?(?:(?=\s+m=)|\s*"
    r"((?i:maj|ion|lyd|mix|dor|min|aeo|phr|loc)[a-zA-Z]*|[mM](?![a-z]))?)(?![A-Za-z])"
)
_GERMAN_KEYS = {"H": "B", "Hm": "Bm", "Es": "Eb", "As": "Ab"}
_CLEFS = {"treble": "G2", "bass": "F4", "baritone": "F3", "tenor": "C4", "alto": "C3"}
_CLEFS |= {"mezzosoprano": "C2", "mezzo": "C2", "soprano": "C1", "perc": "perc"}
_CLEFS |= {"g": "G2", "f": "F4", "c": "C3", "p": "perc"}
_CLEF_NAMES = "|".join(name for name in _CLEFS if len(name) > 1)
_CLEF = re.compile(
    rf"(?:^|\s|clef\s*=\s*)((?<==)[gfcp]|{_CLEF_NAMES})(?:ussion)?([1-5]?)([+-]8)?(?![a-z=])", re.I
)
_NO_KEY = re.compile(rf"$|none|clef|{_CLEF_NAMES}|\w+=|[_^=]", re.I)
_SETTING = re.compile(r'\b([A-Za-z]{2,12}|[mt])=(?:"([^"]*)"|(\S+))')
_FRACTION = r"([1-9][0-9]{0,3})\s*/\s*([1-9][0-9]{0,3})"

_MARKS = dict(
    zip(
        "`'^~\"=.ocuvHk",
        "\u0300\u0301\u0302\u0303\u0308\u0304\u0307\u030a\u0327\u0306\u030c\u030b\u0328",
    )
)
_LETTERS = {"AA": "Å", "aa": "å", "AE": "Æ", "ae": "æ", "OE": "Œ", "oe": "œ", "ss": "ß"}
_LETTERS |= {"/O": "Ø", "/o": "ø", "/L": "Ł", "/l": "ł", "/D": "Đ", "/d": "đ", ",C": "Ç", ",c": "ç"}
_LETTERS |= {"DH": "Ð", "dh": "ð", "TH": "Þ", "th": "þ", "\\": "\\", "%": "%", "&": "&", '"': '"'}
_ESCAPE = re.compile(
    r"\\u(?![dD][89a-fA-F])(?P<code>[0-9a-fA-F]{4})|\\U(?P<long>000[1-9a-fA-F][0-9a-fA-F]{4})"
    rf"|\\(?P<ligature>{'|'.join(name for name in _LETTERS if len(name) == 2)})"
    rf"|\{{?\\(?P<mark>[{re.escape(''.join(_MARKS))}])\{{?(?P<letter>[A-Za-z])\}}?"
    r'|\\(?P<sign>[\\%&"])|(?P<entity>&#?\w{1,8};)'
)


def _unescaped(match: re.Match[str]) -> str:
    if digits := match["code"] or match["long"]:
        return chr(int(digits, 16))
    if match["mark"]:
        return match["letter"] + _MARKS[match["mark"]]
    if match["entity"]:
        return html.unescape(match["entity"])
    return _LETTERS[match["ligature"] or match["sign"]]


def plain_text(value: str) -> str:
    r"""Text with ABC's spellings of accents as letters.

    >>> plain_text(r"\'Eire, gar\ccon, Stra\sse, &Aring;sa")
    'Éire, garçon, Straße, Åsa'
    """
    if "\\" in value or "&" in value:
        value = _ESCAPE.sub(_unescaped, value)
    return unicodedata.normalize("NFC", value)


@lru_cache(256)
def metre(value: str) -> str | None:
    """An ``M:`` field; None for free metre."""
    if value[:1] in ("C", "c"):
        return "2/2" if "|" in value else "4/4"
    if match := re.match(r"\(?([0-9]{1,4}(?:\+[0-9]{1,4})*)\)?\s*/\s*([0-9]{1,4})", value):
        found = f"{sum(map(int, match[1].split('+')))}/{int(match[2])}"
        parse_metre(found)
        return found
    return None


@lru_cache(256)
def unit(value: str) -> float:
    """An ``L:`` field, in quarter notes."""
    match = re.match(rf"{_FRACTION}|([1-9])$", value)
    if not match:
        raise InputError(f"the note length L:{value[:20]} is not a fraction such as 1/8")
    return 4 * int(match[1] or match[3]) / int(match[2] or 1)


def tempo(value: str, unit: float) -> float | None:
    """A ``Q:`` field in quarter notes a minute. A bare number counts notes of the `unit` length.

    >>> tempo('"Lively" 3/8=80', 0.5), tempo("120", 0.5), tempo('"Slow"', 0.5)
    (120.0, 60.0, None)
    """
    beat, _, speed = re.sub(r'"[^"]*"', "", value).rpartition("=")
    count = re.fullmatch(r"\s*([1-9][0-9]{0,3}(?:\.[0-9]+)?)(?:\s[^0-9]*)?", speed)
    if not count:
        return None
    quarters = sum(4 * int(top) / int(bottom) for top, bottom in re.findall(_FRACTION, beat))
    units = re.search(r"[1-9]", beat)
    return float(count[1]) * (quarters or unit * int(units[0] if units else 1))


@lru_cache(256)
def key(value: str, in_body: bool) -> tuple[str | None, tuple[int, ...] | None]:
    """A ``K:`` field's key and signature; no signature where the field only sets a clef."""
    value = _GERMAN_KEYS.get(value, value)
    name, alters = None, None
    if value[:2] in ("HP", "Hp"):
        return "Amix", tuple(harmony.signature(2))
    if match := _KEY.match(value):
        name = match[1].capitalize() + (match[2] or "")[:3].lower()  # so "EM" is minor
        alters = harmony.signature(harmony.parse_key(name)[1])
        value = value[match.end() :]
    elif not _NO_KEY.match(value) and not (in_body and re.match(r"[a-z]{4}", value)):
        raise InputError(f"the key K:{value[:40]} is not one that ABC knows")
    value = _SETTING.sub("", value)
    if "exp" in value or value.lower().startswith("none"):
        alters = harmony.signature(0)
    for sign, letter in re.findall(r"(\^\^?|__?|=)([A-Ga-g])", value):
        alters = alters or harmony.signature(0)
        alters[harmony.LETTERS.index(letter.upper())] = sign.count("^") - sign.count("_")
    return name, tuple(alters) if alters else None


def clef(value: str) -> str | None:
    """The clef in a ``K:`` or ``V:`` field, named as in `Clef`, or "perc".

    >>> clef("G clef=treble-8"), clef("bass3"), clef('name="first bass"')
    ('G2-8', 'F3', None)
    """
    match = _CLEF.search(re.sub(r'"[^"]*"', "", value))
    if not match:
        return None
    usual = _CLEFS[match[1].casefold()] if match[1].isascii() else "G2"
    return usual if usual == "perc" else usual[0] + (match[2] or usual[1]) + (match[3] or "")


def settings(value: str) -> dict[str, str]:
    """The settings such as ``transpose=-2`` in a ``K:`` or ``V:`` field."""
    return {name.lower(): quoted or bare for name, quoted, bare in _SETTING.findall(value)}


def part_order(value: str) -> str:
    """``"A(BC)2"`` as ``"ABCBC"``; empty where the field is a remark."""
    order = value.replace(".", "").replace(" ", "")
    if not re.fullmatch(r"[A-Z()0-9]+", order):
        return ""
    limit = MAX_PLAYED_BARS // 100
    check_limit(len(order), limit, "parts in P:")
    while match := re.search(r"([A-Z])([0-9]+)|\(([A-Z]*)\)([0-9]*)", order):
        parts, times = match[1] or match[3], min(int(match[2] or match[4] or 1), limit)
        check_limit(len(order) + len(parts) * times, limit, "parts in P:")
        order = order[: match.start()] + parts * times + order[match.end() :]
    return order
