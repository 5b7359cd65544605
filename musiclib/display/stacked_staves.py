"""Aligned melodies as staves one above another, in SVG that needs no font for its music.

An engraver spaces notes by time, so these are drawn here, a column at a time, with the outlines of
verovio's Leipzig font. Lengths are in that font's units.
"""

import textwrap
from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from musiclib.display.style import PALETTE
from musiclib.display.text import NO_MATHS, Shown, title_link
from musiclib.music import bars, harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

STABLE, VARYING = PALETTE[0], PALETTE[4]
_SPACE, _HEAD, _COLUMN, _STAFF = 250, 314, 960, 2500  # between lines, across notes, between staves
_LETTER, _FONT = 290, 520  # of text
_PIXEL = 36
_NARROW = 11  # columns that fit a phone
_MIDDLE = 66  # the staff position of the treble staff's middle line
_CLEF, _DOT, _WHOLE, _HALF, _BLACK = "E050", "E1E7", "E0A2", "E0A3", "E0A4"  # as SMuFL numbers them
_FLAGS, _DIGITS = 0xE240, 0xE080
_SIGNS = {-2: "E264", -1: "E260", 0: "E261", 1: "E262", 2: "E263"}
_SHARPS, _FLATS = (4, 1, 5, 2, -1, 3, 0), (0, 3, -1, 2, -2, 1, -3)  # steps above the middle line


class _Drawing:
    """SVG elements, and the glyphs that they use."""

    def __init__(self) -> None:
        self.elements: list[str] = []
        self.glyphs: set[str] = set()

    def glyph(self, code: str, x: float, y: float) -> None:
        self.glyphs.add(code)
        self.elements.append(f'<use xlink:href="#{code}" x="{x:.0f}" y="{y:.0f}"/>')

    def box(self, x: float, y: float, width: float, height: float, fill: str = "") -> None:
        size = f'width="{width:.0f}" height="{height:.0f}"'
        paint = f' fill="{fill}"' if fill else ""
        self.elements.append(f'<rect x="{x:.0f}" y="{y:.0f}" {size}{paint}/>')

    def text(
        self, words: str, x: float, y: float, fill: str = "black", anchor: str = "end"
    ) -> None:
        words = escape("".join(filter(str.isprintable, words)))
        place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
        self.elements.append(f'<text {place} fill="{fill}">{words}</text>')

    def svg(self, width: float, height: float) -> str:
        font = files("verovio") / "data" / "Leipzig"
        outlines = "".join(
            (font / f"{code}.xml").read_text("utf-8") for code in sorted(self.glyphs)
        )
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
            f'width="{width / _PIXEL:.0f}" height="{height / _PIXEL:.0f}" '
            f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="serif" font-size="{_FONT}">'
            f'<defs>{outlines}</defs><rect width="100%" height="100%" fill="white"/>'
            f"{''.join(self.elements)}</svg>"
        )


def _as_written(piece: Piece, notes: pd.DataFrame, sharps: int) -> pd.DataFrame:
    """Notes with their step above the middle line, alteration, duration and bar."""
    line = piece.line[notes["note"].to_numpy()]
    lines = [time for time, _ in bars.downbeats(piece.grid, piece.end)] if piece.grid else []
    bar = np.searchsorted(lines, line["onset"] + 0.01)
    position = np.array([harmony.spell(pitch, sharps) for pitch in notes["pitch"]])
    return notes.assign(
        step=position - _MIDDLE,
        alteration=notes["pitch"] - [harmony.natural_pitch(each) for each in position],
        duration=line["duration"],
        opens_bar=np.diff(bar, prepend=bar[0]) > 0,
    )


def _accidentals(notes: pd.DataFrame, sharps: int) -> Iterator[str]:
    """The sign that each note of one staff needs, if any."""
    signature, in_force = harmony.signature(sharps), dict[int, int]()
    for step, alteration, opens_bar in zip(notes["step"], notes["alteration"], notes["opens_bar"]):
        if opens_bar:
            in_force.clear()
        expected = in_force.get(step, signature[(step + _MIDDLE - 60) % 7])
        in_force[step] = alteration
        yield "" if alteration == expected else _SIGNS[alteration]


def _note(drawing: _Drawing, note: Any, x: float, middle: float) -> None:
    """A note in the nearest plain or dotted value; a triplet's has the value that it stands for."""
    y, is_down = middle - note.step * _SPACE / 2, note.step >= 0
    for ledger in range(6, abs(note.step) + 1, 2):
        drawing.box(x - 70, middle - np.sign(note.step) * ledger * _SPACE / 2 - 12, _HEAD + 140, 24)
    size = np.log2(np.clip(note.duration, 1 / 16, 6))
    value = int(np.floor(size + 0.05))
    is_triplet = abs(size - value - np.log2(4 / 3)) < 0.02
    is_dotted = 0.5 < size - value < 0.85
    value = min(value + (is_triplet or size - value >= 0.85), 2)
    kind, colour = ("stable", STABLE) if note.stable else ("varying", VARYING)
    drawing.elements.append(f'<g class="note {kind}" fill="{colour}">')
    drawing.glyph({2: _WHOLE, 1: _HALF}.get(value, _BLACK), x, y)
    stem, tip = (x, y + 3.4 * _SPACE) if is_down else (x + _HEAD - 28, y - 3.4 * _SPACE)
    if value < 2:
        drawing.box(stem, min(y - 30, tip) + 60 * is_down, 28, 3.4 * _SPACE - 30)
    if value < 0:
        drawing.glyph(f"{_FLAGS + 2 * (-value - 1) + is_down:X}", stem, tip)
    if is_dotted:
        drawing.glyph(_DOT, x + _HEAD + 80, y - (note.step % 2 == 0) * _SPACE / 2)
    if note.sign:
        drawing.glyph(note.sign, x - 240, y)
    drawing.elements.append("</g>")


def _opening(drawing: _Drawing, x: float, middle: float, sharps: int, metre: str | None) -> None:
    """A clef, a key signature and a metre."""
    drawing.glyph(_CLEF, x + 120, middle + _SPACE)
    for at, step in enumerate(_SHARPS[:sharps] if sharps > 0 else _FLATS[:-sharps]):
        drawing.glyph(_SIGNS[np.sign(sharps)], x + 900 + at * 220, middle - step * _SPACE / 2)
    for number, y in zip(bars.parse_metre(metre) if metre else (), (-_SPACE, _SPACE)):
        left = x + 1400 + abs(sharps) * 220 - 200 * len(str(number))
        for at, digit in enumerate(str(number)):
            drawing.glyph(f"{_DIGITS + int(digit):X}", left + 400 * at, middle + y)


def stacked_staves(pieces: Sequence[Piece], table: pd.DataFrame, sharps: int, columns: int) -> str:
    """See `FamilyAlignment`. The melodies are moved by octaves onto the treble staff, together."""
    if columns < 1:
        raise InputError("a system needs at least one column")
    table = table.assign(pitch=table["pitch"] + 12 * round((70 - table["pitch"].median()) / 12))
    sharps, total = int(np.clip(sharps, -7, 7)), table["column"].max() + 1
    by_piece = table.groupby((table["note"] == 0).cumsum())
    staves = [_as_written(piece, notes, sharps) for piece, (_, notes) in zip(pieces, by_piece)]
    names = [textwrap.shorten(piece.title, 30, placeholder="…") for piece in pieces]
    if len(set(names) - {"", "…"}) < len(names):
        names = [piece.id if len(piece.id) <= 30 else f"…{piece.id[-29:]}" for piece in pieces]
    is_narrow = columns <= _NARROW  # the names then stand above the staves
    columns = -(-total // -(-total // columns))  # systems of equal length
    left = 100 if is_narrow else _LETTER * max(map(len, names)) + 600
    first = left + 2300 + abs(sharps) * 220
    stable = np.unique(table["column"][table["stable"]])
    drawing, top, right = _Drawing(), 0.0, first + columns * _COLUMN - 150
    for start in range(0, total, columns):
        for column in stable[(stable >= start) & (stable < start + columns)] - start:
            x = first + column * _COLUMN - (_COLUMN - _HEAD) / 2
            drawing.box(x, top + 300, _COLUMN, len(staves) * _STAFF - 200, "#E9F2F9")
        for at, (piece, name, notes) in enumerate(zip(pieces, names, staves)):
            middle = top + 200 + (at + 0.5) * _STAFF
            if not is_narrow:
                drawing.text(name, left - 300, middle + _FONT / 3)
            elif not start:
                drawing.text(name, left + 900, middle - 4 * _SPACE, anchor="start")
            for line in range(-2, 3):
                drawing.box(left, middle + line * _SPACE - 9, right - left, 18, "#555555")
            _opening(drawing, left, middle, sharps, None if start else piece.metre)
            notes = notes[notes["column"].between(start, start + columns - 1)]
            for note in notes.assign(sign=list(_accidentals(notes, sharps))).itertuples():
                x = first + (note.column - start) * _COLUMN
                if note.opens_bar:
                    drawing.box(x - 290, middle - 2 * _SPACE, 30, 4 * _SPACE)
                _note(drawing, note, x, middle)
        drawing.box(
            left, top + 200 + _STAFF / 2 - 2 * _SPACE, 36, (len(staves) - 1) * _STAFF + 1000
        )
        top += len(staves) * _STAFF + 1200
    drawing.text("stable notes (shaded columns)", left, top - 300, STABLE, "start")
    drawing.text("varying notes", left + 7500, top - 300, VARYING, "start")
    return drawing.svg(max(right, left + 11000) + 300, top + 200)


def family_figure(alignment: Any, caption: str) -> Shown:
    """A `FamilyAlignment` for a report: it fits the screen, and its titles open the pieces."""
    narrow, wide = (
        "data:image/svg+xml;base64," + b64encode(alignment.to_svg(columns=count).encode()).decode()
        for count in (_NARROW, 28)
    )
    titles = "; ".join(map(title_link, alignment.pieces))
    html = (
        f'<p class="{NO_MATHS}">{escape(caption)}: {titles}.</p><picture>'
        f'<source media="(max-width: 800px)" srcset="{narrow}">'
        f'<img alt="Stacked staves" style="max-width:100%" src="{wide}"></picture>'
    )
    return Shown(html, caption)
