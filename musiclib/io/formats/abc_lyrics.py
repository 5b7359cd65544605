"""Setting the syllables of an ABC ``w:`` line to notes."""

import re
from collections.abc import Sequence

from musiclib.io.formats.abc_fields import plain_text
from musiclib.io.formats.page import Bar, Note
from musiclib.music.notation import Syllable

_SYLLABLE = re.compile(r"(?:\\.|[^\s\-_*|\\])+(?:_*-)?|[-_*|]")
Place = tuple[int, int]  # a bar, and a count of its notes


def _sung(bars: Sequence[Bar], start: Place) -> list[tuple[Bar, Note]]:
    """One note of each chord from a place on, less overlays."""
    first, skipped = start
    sung = []
    for bar in bars[first:]:
        latest = -1.0
        for note in bar.notes[skipped:]:
            if note.offset > latest:
                sung.append((bar, note))
                latest = note.offset
        skipped = 0
    return sung


def set_words(text: str, verse: int, bars: Sequence[Bar], line: Place, unsung: Place) -> int:
    """Add a line of words to the bars, and return how many notes were looked at.

    They go under the last `line` of notes or, if they are too many for that, under all the notes
    that have no words yet.
    """
    tokens = _SYLLABLE.findall(text)
    notes = _sung(bars, line)
    if len(tokens) - tokens.count("|") > len(notes) + 2:
        notes = _sung(bars, unsung)
    at, after_line = 0, True
    for token in tokens:
        if at >= len(notes):
            break
        if token == "|":
            current = notes[at if after_line and at else max(at - 1, 0)][0]
            while at < len(notes) and at and notes[at][0] is current:
                at += 1
            after_line = True
            continue
        bar, note = notes[at]
        at, after_line = at + 1, False
        if token not in ("-", "_", "*"):
            if held := re.search(r"(?<!\\)_+(?=-$)", token):
                at += len(held[0])
                token = token[: held.start()] + "-"
            syllable = plain_text(re.sub(r"(?<!\\)~", " ", token).replace("\\-", "-"))
            bar.marks.append(Syllable(note.offset, note.voice, verse, syllable))
    return len(notes)
