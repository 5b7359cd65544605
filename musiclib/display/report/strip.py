"""A piece engraved as one long line, which the page cuts to fit the reader's screen."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from musiclib.display.engraver import engraver
from musiclib.io.writers import musicxml
from musiclib.music.piece import Piece

_OPTIONS: dict[str, Any] = {
    "breaks": "none",
    "smuflTextFont": "none",
    "svgAdditionalAttribute": ("measure@n",),
}
_OPTIONS |= {"pageMarginLeft": 4, "pageMarginTop": 15, "pageMarginBottom": 5}
_GLYPH = re.compile(r'<g id="(E\w{3})-\w+">(.*?)</g>')
_DRAWING = re.compile(r'viewBox="0 0 \d+ (\d+)">.*?translate\((.*?)\)">(.*)</g></svg>', re.S)
_HEAD = re.compile(r'<g id="n\d+_([\d_]+)" class="note"')
# Each of these lies inside a tag, and text has no raw angle brackets, so lyrics stay as they are.
_NAMES = re.compile(r'<g id="\w+"(?: class="(?:\w+MilestoneEnd \w+|accid)"/>)?')
_GLYPH_USE = re.compile(r'(<use href="#E\w{3})-\w+')
_ACROSS = re.compile(r'([MLC(" ])(-?\d+)(?=(?:, ?| )-?\d[^<>]*>)')


def _in_steps(drawing: str) -> str:
    """Distances across the line as "<>" and a step from the last, which deflates far better."""
    parts = _ACROSS.split(drawing)
    steps = np.diff(np.array(parts[2::3], int), prepend=0)
    parts[2::3] = [f"<>{step}" for step in steps.tolist()]
    return "".join(parts)


def _heads(drawing: str) -> list[list[int]]:
    """For each note head: its first row, as a step from the last head's, and its later rows'."""
    heads, last = [], 0
    for rows in _HEAD.findall(drawing):
        first, *later = map(int, rows.split("_"))
        heads.append([first - last, *(row - first for row in later)])
        last = first
    return heads


def strip(piece: Piece) -> dict[str, Any]:
    """The drawing, its height, the glyphs that it uses, and the notes behind each head.

    >>> strip(Piece.from_abc("M:2/4\\nL:1/4\\nK:C\\n|: c e :|"))["heads"]
    [[0, 2], [1, 2]]
    """
    toolkit = engraver(**_OPTIONS)
    toolkit.loadData(musicxml.dumps(piece, legible=True).decode())
    definitions, _, page = toolkit.renderToSVG(1).partition('<svg class="definition-scale"')
    ((height, margins, drawing),) = _DRAWING.findall(page)
    bare = _NAMES.sub(lambda tag: "" if tag[0].endswith(">") else "<g", drawing)
    return {
        "glyphs": dict(_GLYPH.findall(definitions)),
        "top": int(margins.split(",")[1]),
        "height": int(height),
        "heads": _heads(drawing),
        "drawing": _in_steps(_GLYPH_USE.sub(r"\1", bare)),
    }


def text_font() -> str:
    """CSS for the font of the sharps, flats and notes in chord symbols and tempo marks."""
    return Path(engraver(**_OPTIONS).getResourcePath(), "Leipzig.css").read_text("utf-8")
