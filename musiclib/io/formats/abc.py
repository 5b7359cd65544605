"""ABC tunebooks (standard 2.1, and the older habits of real collections): which lines are what.

`abc_tune` takes a tune's fields, and `abc_voice` its notes.
"""

import re
from collections.abc import Collection, Iterator

from musiclib.io.formats.abc_tune import Tune
from musiclib.io.formats.abc_voice import DECORATION
from musiclib.io.store.files import blaming
from musiclib.music.errors import MAX_NOTES, InputError, check_limit
from musiclib.music.piece import Piece

_FIELD = re.compile(r"([A-Za-z+]) ?:(?![|:])(.*)|([HINTWw]):(.*)")
_COMMENT = re.compile(r"(?<!\\)%.*")
_TEXT_BLOCK = re.compile(
    r"^[ \t]*(?:%%|I:)begin(?:text|ps|svg|ml|js)\b.*?(?:^[ \t]*(?:%%|I:)end[^\n]*\n?|(?=^X:)|\Z)",
    re.MULTILINE | re.DOTALL,
)
_NOT_MUSIC = re.compile(rf'"[^"]*"|{DECORATION}|\[[A-Za-z]:[^\[\]]*\]')
_WORD_LETTER = re.compile(r"[h-jl-tw]")
_FOR_EVERY_TUNE = re.compile(r"[MLRU]:|(?:I:|%%)\s*(?:propagate|MIDI\s+(?:transpose|program))")


def _lines(text: str) -> list[str]:
    """The lines of a file, less its blocks of text."""
    text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
    if "%%begin" in text or "I:begin" in text:
        text = _TEXT_BLOCK.sub("", text)
    return [line.strip() for line in text.split("\n")]


def _is_prose(line: str, defined: Collection[str], after_blank: bool = False) -> bool:
    """Whether a line has too many letters that are neither notes nor `defined` decorations."""
    if not _WORD_LETTER.search(line):
        return False
    bare = _NOT_MUSIC.sub("", line)
    letters = sum(letter not in defined for letter in _WORD_LETTER.findall(bare))
    if after_blank:
        return letters >= 2 or (letters == 1 and bool(re.match(r"[A-Za-z]{0,9}[h-jl-tw]\b", bare)))
    return letters >= 2 and letters > len(bare) / (4 if "|" in bare else 8)


def split(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each tune's ``X:`` number and lines, with the file header's defaults put before them.

    A blank line should end a tune, but people leave them between parts too, so lines with bar
    lines and no words in them still belong to the tune above.
    """
    defaults: list[str] = []
    lines: list[str] = []
    number, has_key, after_blank = None, False, False
    pending: list[str] = []
    defined: set[str] = set()
    for line in _lines(text):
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
                defaults = list(filter(_FOR_EVERY_TUNE.match, lines))
                check_limit(len(defaults), 1000, "fields in the file's header")
            number = _COMMENT.sub("", line.partition(":")[2]).strip() if tag == "X" else ""
            lines, pending, has_key, after_blank = [], [], False, False
        elif tag == "U":
            defined.add(line.partition(":")[2].strip()[:1])
        if after_blank and (tag or "|" not in line or _is_prose(line, defined, after_blank)):
            pending += [line] if tag else []
            continue
        lines += [*pending, line]
        pending, after_blank = [], False
        has_key = has_key or tag == "K"
    if has_key or number is not None:
        yield number or "", defaults + lines


def _statements(lines: list[str]) -> list[tuple[str, str]]:
    """Each line's tag (empty for notes) and text, less comments, with ``+:`` lines joined."""
    statements: list[tuple[str, list[str]]] = []
    for line in lines:
        if line.startswith("%%"):
            line = "I:" + line[2:]
        if "%" in line:
            line = _COMMENT.sub("", line).rstrip()
        if not (match := _FIELD.match(line)):
            if line:
                statements.append(("", [line]))
        elif match[1] == "+" and statements and statements[-1][0]:
            statements[-1][1].append(match[2].strip())
        else:
            statements.append((match[1] or match[3], [(match[2] or match[4] or "").strip()]))
    return [(tag, " ".join(texts)) for tag, texts in statements]


def _has_notes(line: str) -> bool:
    return line.count("|") > 1 and all(re.search("[A-Ga-g]", at) for at in line.split("|", 1))


def read(lines: list[str], *, repeats: bool) -> Piece:
    """One tune from `split`. Its label is the ``R:`` field, which never affects the notes."""
    check_limit(sum(map(len, lines)), 5 * MAX_NOTES, "characters in a tune")
    tune = Tune()
    previous = ""
    for tag, text in _statements(lines):
        if tag:
            tune.field(tag, text)
        elif _is_prose(text, tune.header.decorations):
            continue
        elif tune.in_body:
            continues_bar_line = previous.endswith("\\") and previous.rstrip("\\ ").endswith("|")
            tune.music("[" + text if continues_bar_line and text[0] in "123456789" else text)
            previous = text
        elif _has_notes(text.lstrip("|:[ ")):
            break
    if not tune.in_body:
        raise InputError("there is no K: line before the notes")
    return tune.piece(repeats=repeats)


def read_typed(text: str) -> Piece:
    """A tune or a fragment, whose header may be left out."""
    with blaming(repr(text[:40])):
        lines = _lines(text)
        has_key = any(line.startswith("K:") for line in lines)
        return read(lines if has_key else ["K:C", *lines], repeats=True)
