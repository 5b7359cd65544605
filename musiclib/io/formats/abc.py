"""ABC tunebooks (standard 2.1, and the older habits of real collections): tunes and fields.

`musiclib.io.formats.abc_voice` reads the notes themselves.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from musiclib.io.formats.abc_voice import Voice
from musiclib.io.formats.assembly import assemble
from musiclib.io.store.files import blaming
from musiclib.music import harmony
from musiclib.music.bars import bar_length, parse_metre
from musiclib.music.errors import MAX_NOTES, MAX_PLAYED_BARS, InputError, check_limit
from musiclib.music.piece import Piece

_FIELD = re.compile(r"([A-Za-z+]) ?:(?![|:])(.*)|([HINTW]):(.*)")
_INLINE_FIELD = re.compile(r"\[([A-Za-z]):([^\]|]*\|?)\]")
_COMMENT = re.compile(r"(?<!\\)%.*")
_NOT_MUSIC = re.compile(r'"[^"]*"|![^! ]*!|\+[^+ ]*\+|\[[A-Za-z]:[^\]]*\]')
_NOTES = re.compile(r"[A-Ga-g].*\|.*[A-Ga-g]")
_WORD_LETTER = re.compile(r"[h-jl-tw]")
_KEY = re.compile(
    r"([A-Ga-g][#b♯♭]?)n?\s*((?i:maj|ion|lyd|mix|dor|min|aeo|phr|loc)[a-zA-Z]*|[mM](?![a-z]))?"
    r"(?![A-Za-z])"
)
_MARKS = dict(zip("`'^~\"", "\u0300\u0301\u0302\u0303\u0308"))
_ACCENT = re.compile(r"\\([`'^~\"])([A-Za-z])")
_GERMAN_KEYS = {"H": "B", "Hm": "Bm", "Es": "Eb", "As": "Ab"}
_CLEF = re.compile(r"$|none|clef|treble|bass|alto|tenor|perc|\w+=|[_^=]", re.I)


def split(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each tune's ``X:`` number and lines, with the file header's defaults put before them.

    A blank line should end a tune, but people leave them between parts too, so lines with bar
    lines in them still belong to the tune above.
    """
    defaults: list[str] = []
    lines: list[str] = []
    number, has_key, after_blank = None, False, False
    pending: list[str] = []
    for line in text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").split("\n"):
        line = line.strip()
        if line and not after_blank and ":" not in line:
            lines.append(line)
            continue
        if not line:
            after_blank = has_key
            continue
        tag = line[0] if _FIELD.match(line) else "%" if line[0] == "%" else ""
        new_untitled = tag == "T" and after_blank
        if tag == "X" or new_untitled:
            if has_key or number is not None:
                yield number or "", defaults + lines
            else:
                defaults = [kept for kept in lines if kept.startswith(("M:", "L:", "R:", "%%"))]
            number = _COMMENT.sub("", line.partition(":")[2]).strip() if tag == "X" else ""
            lines, pending, has_key, after_blank = [], [], False, False
        if after_blank and (tag or "|" not in line or _is_prose(line)):
            pending += [line] if tag else []
            continue
        lines += [*pending, line]
        pending, after_blank = [], False
        has_key = has_key or tag == "K"
    if has_key or number is not None:
        yield number or "", defaults + lines


def _is_prose(line: str) -> bool:
    letters = len(_WORD_LETTER.findall(line))
    if letters < 2:
        return False
    bare = _NOT_MUSIC.sub("", line)
    letters = len(_WORD_LETTER.findall(bare))
    return letters >= 2 and letters > len(bare) / (4 if "|" in bare else 8)


@cache
def _metre(value: str) -> str | None:
    if value[:1] in ("C", "c"):
        return "2/2" if "|" in value else "4/4"
    if match := re.match(r"\(?(\d+(?:\+\d+)*)\)?\s*/\s*(\d+)", value):
        metre = f"{sum(map(int, match[1].split('+')))}/{int(match[2])}"
        parse_metre(metre)
        return metre
    return None


def _unit(value: str) -> float:
    match = re.match(r"([1-9]\d*)(?:\s*/\s*([1-9]\d*)|$)", value)
    if not match:
        raise InputError(f"the note length L:{value} is not a fraction such as 1/8")
    return 4 * int(match[1]) / int(match[2] or 1)


@cache
def _key(value: str) -> tuple[str | None, tuple[int, ...] | None]:
    """The key's name and signature; no signature where the field only sets a clef."""
    value = _GERMAN_KEYS.get(value, value)
    name, alters = None, None
    if value[:2] in ("HP", "Hp"):
        return "Amix", tuple(harmony.signature(2))
    if match := _KEY.match(value):
        name = match[1].capitalize() + (match[2] or "")[:3].lower()  # so "EM" is minor
        alters = harmony.signature(harmony.parse_key(name)[1])
        value = value[match.end() :]
    elif not _CLEF.match(value):
        raise InputError(f"the key K:{value} is not one that ABC knows")
    if "exp" in value or value.lower().startswith("none"):
        alters = harmony.signature(0)
    for sign, letter in re.findall(r"(\^\^?|__?|=)([A-Ga-g])", re.sub(r"\w+=\S+", "", value)):
        alters = alters or harmony.signature(0)
        alters[harmony.LETTERS.index(letter.upper())] = sign.count("^") - sign.count("_")
    return name, tuple(alters) if alters else None


def _plain_text(value: str) -> str:
    """Text with ABC's spellings of accents, such as ``\\'e`` and ``&eacute;``, as letters."""
    value = _ACCENT.sub(lambda match: match[2] + _MARKS[match[1]], value)
    return unicodedata.normalize("NFC", html.unescape(value.replace("\\%", "%")))


def _part_order(value: str) -> str:
    """``"A(BC)2"`` as ``"ABCBC"``; empty where the field is a remark."""
    order = value.replace(".", "").replace(" ", "")
    if not re.fullmatch(r"[A-Z()\d]+", order):
        return ""
    while match := re.search(r"([A-Z])(\d+)|\(([A-Z]*)\)(\d*)", order):
        parts, times = match[1] or match[3], int(match[2] or match[4] or 1)
        check_limit(len(order) + len(parts) * times, MAX_PLAYED_BARS // 100, "parts in P:")
        order = order[: match.start()] + parts * times + order[match.end() :]
    return order


class _Tune:
    """The fields of one tune, and the voices that they govern."""

    def __init__(self) -> None:
        self.header = Voice(0)
        self.voice = self.header
        self.voices: dict[str, Voice] = {}
        self.texts: dict[str, str] = {}
        self.key: str | None = None
        self.in_body = False
        self.signs = 0

    def field(self, tag: str, value: str) -> None:
        voice = self.voice if self.in_body else self.header
        if tag == "M":
            voice.set_metre(_metre(value))
        elif tag == "L":
            voice.unit = _unit(value)
        elif tag == "K":
            name, alters = _key(value)
            voice.key = alters or voice.key
            self._clef(voice, value)
            if not self.in_body:
                self._start_body(name)
        elif tag == "V" and value:
            name = value.split()[0]
            if name not in self.voices:
                unused = not self.voices and self.in_body
                self.voices[name] = self.voice if unused else self.header.sibling(len(self.voices))
                self.voices[name].name = name
            self.voice = self.voices[name]
            if match := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', value):
                self.voice.name = match[1] or match[2] or name
            self._clef(self.voice, value)
        elif tag == "P" and self.in_body:
            voice.start_part(value)
        elif tag == "I" and value.startswith("propagate-accidentals"):
            voice.propagate = value.split()[-1]
        elif tag == "I" and re.match(r"MIDI\s+channel\s+10\b", value):
            self.voice.drums = True
        elif tag == "I" and (match := re.match(r"MIDI\s+transpose\s+([+-]?(?:12|24))\b", value)):
            self.voice.octave = int(match[1]) // 12
        else:
            self.texts.setdefault(tag, value)

    def _start_body(self, key: str | None) -> None:
        header = self.header
        header.unit = header.unit or (
            0.25 if header.metre and bar_length(header.metre) < 3 else 0.5
        )
        for voice in self.voices.values():
            voice.inherit(header)
        self.key, self.in_body = key, True
        self.voice = next(iter(self.voices.values()), None) or header.sibling(0)

    @staticmethod
    def _clef(voice: Voice, value: str) -> None:
        if match := re.search(r"\boctave=([+-]?\d)", value):
            voice.octave = int(match[1])
        elif match := re.search(r"(?:treble|bass|alto|tenor)([+-])8", value):
            voice.octave = 1 if match[1] == "+" else -1
        voice.drums = voice.drums or bool(re.search(r"(?:^|[\s=])perc\b", value))

    def music(self, line: str) -> None:
        first, *rest = _INLINE_FIELD.split(line)
        self._notes(first)
        for tag, value, notes in zip(rest[::3], rest[1::3], rest[2::3]):
            self.field(tag, value.strip())
            self._notes(notes)
        self.voice.end_line()

    def _notes(self, text: str) -> None:
        before = self.voice.count
        self.voice.read(text)
        self.signs += self.voice.count - before
        check_limit(self.signs, 2 * MAX_NOTES, "signs in a tune")


def read(lines: list[str], *, repeats: bool) -> Piece:
    """One tune from `split`. Its label is the ``R:`` field, which never affects the notes."""
    check_limit(sum(map(len, lines)), 5 * MAX_NOTES, "characters in a tune")
    tune = _Tune()
    for line in lines:
        if line.startswith("%%"):
            line = "I:" + line[2:]
        if "%" in line:
            line = _COMMENT.sub("", line)
        if match := _FIELD.match(line):
            tune.field(match[1] or match[3], (match[2] or match[4] or "").strip())
        elif tune.in_body and not _is_prose(line):
            tune.music(line)
        elif (
            line.count("|") > 1 and not tune.in_body and _NOTES.search(line) and not _is_prose(line)
        ):
            break
    if not tune.in_body:
        raise InputError("there is no K: line before the notes")
    voices = list(tune.voices.values()) or [tune.voice]
    return assemble(
        [voice.finish() for voice in voices if not voice.drums],
        repeats=repeats,
        parts=_part_order(tune.texts.get("P", "")),
        title=_plain_text(tune.texts.get("T", "")),
        label=_plain_text(tune.texts.get("R", "")) or None,
        key=tune.key,
        voices=tuple(voice.name for voice in voices),
    )


def read_typed(text: str) -> Piece:
    """A tune or a fragment, whose header may be left out."""
    with blaming(repr(text[:40])):
        lines = [line.strip() for line in text.splitlines()]
        has_key = any(line.startswith("K:") for line in lines)
        return read(lines if has_key else ["K:C", *lines], repeats=True)
