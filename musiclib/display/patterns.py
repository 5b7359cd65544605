"""A whole score with its patterns marked.

Under each staff, an occurrence is a row of dots in its pattern's colour, which opens with the
pattern's number. Occurrences that overlap take separate rows. The marks are lyrics, so the engraver
makes room for them, and so does any editor that opens the MusicXML.
"""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, tostring

from musiclib.display.engraver import engraver
from musiclib.display.notation import MOST_NOTES, stacked
from musiclib.display.style import PALETTE
from musiclib.display.text import Shown
from musiclib.io.writers import musicxml
from musiclib.io.writers.layout.score import lay_out
from musiclib.io.writers.musicxml_marks import add
from musiclib.music.errors import InputError, check_limit
from musiclib.music.pattern import Patterns

_COLOURS = [colour for colour in PALETTE if colour != "#F0E442"]  # yellow is faint on paper
_DOT = "•"
_LAYOUT = {"pageWidth": 2500, "pageHeight": 60000, "scale": 36, "lyricSize": 4}
_MOST_BARS = 12  # that the legend lists for a pattern


class _Written(NamedTuple):
    """A note on the page. A chord's lyrics hang from its first note."""

    note: Element
    chord: Element
    staff: tuple[int, str | None]
    time: tuple[int, int]  # its measure, and its offset there
    is_struck: bool


def pattern_colour(number: int) -> str:
    """The colour of the pattern with a number, from 1."""
    return _COLOURS[(number - 1) % len(_COLOURS)]


def _written_notes(score: Element) -> Iterator[_Written]:
    for number, part in enumerate(score.iter("part")):
        for bar, measure in enumerate(part):
            start = stop = 0
            for each in measure:
                if each.tag == "backup":
                    stop -= int(each.findtext("duration", "0"))
                elif each.tag == "note":
                    if each.find("chord") is None:
                        chord, start, stop = each, stop, stop + int(each.findtext("duration", "0"))
                    staff, is_tied = (
                        (number, each.findtext("staff")),
                        each.find("tie[@type='stop']"),
                    )
                    yield _Written(each, chord, staff, (bar, start), is_tied is None)


def _score(patterns: Patterns) -> tuple[Element, dict[int, list[_Written]]]:
    """The piece as MusicXML, and the note heads that stand for each of its rows."""
    piece = patterns.piece
    check_limit(len(piece.array), MOST_NOTES, "notes in a marked score")
    codes = {row: f"#{row:06X}" for row in range(len(piece.array))}  # colours that name the rows
    score, heads = fromstring(musicxml.dumps(piece, codes, legible=True)), defaultdict(list)
    for written in _written_notes(score):
        if code := written.note.attrib.pop("color", None):
            heads[int(code[1:], 16)].append(written)
    cells = (cell for staff in lay_out(piece, legible=True).staves for cell in staff.cells)
    events = (event for cell in cells for layer in cell.layers.values() for event in layer)
    for first, *again in (head.rows for event in events for head in event.heads):
        heads.update(dict.fromkeys(again, heads[first]))
    return score, heads


def marked_musicxml(patterns: Patterns) -> str:
    """MusicXML with the marks. A note in several patterns has the colour of the shortest."""
    score, heads = _score(patterns)
    verses = max((int(lyric.get("number", "1")) for lyric in score.iter("lyric")), default=0)
    taken: dict[tuple[object, int], set[tuple[int, int]]] = defaultdict(set)  # by staff and row
    drawn: set[tuple[int, frozenset[Element]]] = set()
    for number, pattern in sorted(enumerate(patterns, 1), key=lambda each: len(each[1].rows[0])):
        for rows in pattern.rows:
            staves: dict[object, dict[tuple[int, int], Element]] = defaultdict(dict)
            for written in (written for row in rows.tolist() for written in heads[row]):
                written.note.attrib.setdefault("color", pattern_colour(number))
                if written.is_struck:
                    staves[written.staff].setdefault(written.time, written.chord)
            for staff, chords in staves.items():
                if (key := (number, frozenset(chords.values()))) not in drawn:
                    drawn.add(key)
                    verse = verses + 1
                    while not taken[staff, verse].isdisjoint(chords):
                        verse += 1
                    taken[staff, verse].update(chords)
                    _mark(list(chords.values()), number, verse)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(score, "unicode")


def _mark(notes: list[Element], number: int, verse: int) -> None:
    for at, note in enumerate(notes):
        lyric = add(note, "lyric", number=str(verse), color=pattern_colour(number))
        add(lyric, "syllabic", "single")
        add(lyric, "text", _DOT if at else number, **({} if at else {"font-weight": "bold"}))


def marked_svg(patterns: Patterns) -> str:
    """The marked score, engraved."""
    toolkit = engraver(**_LAYOUT)
    toolkit.loadData(marked_musicxml(patterns))
    return stacked([toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())])


def _legend(patterns: Patterns) -> Iterator[str]:
    for number, own in patterns.table.groupby("pattern"):
        bars = own["bar"].dropna().unique().tolist()
        where = ", ".join(map(str, bars[:_MOST_BARS])) + (", …" if bars[_MOST_BARS:] else "")
        text = f"{number}: {own['notes'].median():.0f} notes, {len(own)} times"
        yield f"{text}, in bar{'s' if bars[1:] else ''} {where}" if bars else text


def show_patterns(patterns: Patterns) -> Shown:
    """The marked score under its legend, as HTML that needs no network and no scripts."""
    picture = b64encode(marked_svg(patterns).encode()).decode()
    title, legend = patterns.piece.title or patterns.piece.id, list(_legend(patterns))
    lines = "".join(
        f'<div><span style="color:{pattern_colour(number)}">●</span> {text}</div>'
        for number, text in enumerate(legend, 1)
    )
    html = (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{escape(title)}</b></p>'
        f"{lines or 'No patterns.'}"
        '<img alt="the score, with its patterns marked" style="max-width:100%;background:white" '
        f'src="data:image/svg+xml;base64,{picture}"></div>'
    )
    return Shown(html, "\n".join([title, *legend]))


def marked_file(patterns: Patterns, suffix: str) -> str:
    """The marked score as the text of a file with some extension."""
    if suffix in (".musicxml", ".xml"):
        return marked_musicxml(patterns)
    if suffix == ".svg":
        return marked_svg(patterns)
    if suffix != ".html":
        raise InputError(
            f"a marked score can be written as .svg, .html or .musicxml, not as {suffix!r}"
        )
    title = escape(patterns.piece.title or patterns.piece.id)
    head = f'<!DOCTYPE html><meta charset="utf-8"><title>{title}</title>'
    return head + show_patterns(patterns).html
