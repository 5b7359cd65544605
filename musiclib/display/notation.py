"""Engraved notation and a player, as HTML that needs no network and no scripts."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from musiclib.display.engraver import engraver, opening
from musiclib.display.report.parcels import figure_parcel
from musiclib.display.sound import LONGEST, mp3, seconds
from musiclib.display.style import colours
from musiclib.display.text import Shown
from musiclib.io.writers import musicxml
from musiclib.music.piece import Piece

MOST_NOTES = 50_000  # engraved; a longer piece shows its opening
_LAYOUT = {"pageWidth": 2500, "pageHeight": 60000, "scale": 36}
_UNUSED = re.compile(r'(<g) id="[^"]*"(?= class=)')  # names that nothing refers to


def stacked(pages: list[str]) -> str:
    """Pages of SVG as one picture."""
    width = top = 0
    placed = []
    for page in pages:
        placed.append(page.replace("<svg ", f'<svg y="{top}" ', 1))
        size = dict(re.findall(r'(width|height)="(\d+)px"', page[: page.index(">")]))
        width, top = max(width, int(size["width"])), top + int(size["height"])
    frame = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}px" height="{top}px">'
    return pages[0] if len(pages) == 1 else f"{frame}{''.join(placed)}</svg>"


def engrave(piece: Piece, note_colours: Mapping[int, str] | None = None) -> str:
    """SVG notation. `note_colours` maps rows of ``piece.notes`` to colours.

    A note under a repeat sign takes the colour of the first time through that has one.

    >>> engrave(Piece.from_abc("GAB c")).count('class="note"')
    4
    """
    toolkit = engraver(**_LAYOUT)
    score = musicxml.dumps(opening(piece, MOST_NOTES), note_colours, legible=True)
    toolkit.loadData(score.decode())
    pages = [toolkit.renderToSVG(page + 1) for page in range(toolkit.getPageCount())]
    return _UNUSED.sub(r"\1", stacked(pages))


def _figure(piece: Piece, note_colours: Mapping[int, str], extra: str) -> str:
    picture = b64encode(engrave(piece, note_colours).encode()).decode()
    more = f" (the first {MOST_NOTES:,} notes)" if len(piece.array) > MOST_NOTES else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>{escape(piece.title or piece.id)}</b>{more}</p>"
        '<div style="max-height:60em;overflow-y:auto">'
        f'<img alt="notation" style="max-width:100%;background:white" '
        f'src="data:image/svg+xml;base64,{picture}"></div><div>{extra}</div></div>'
    )


def player(piece: Piece) -> str:
    """A piece's title, notation and sound."""
    sound = b64encode(mp3(piece)).decode()
    more = f" (the first {LONGEST // 60} minutes)" if seconds(piece) > LONGEST else ""
    audio = f'<audio controls src="data:audio/mpeg;base64,{sound}"></audio>'
    return _figure(piece, {}, audio + more)


def marked(
    piece: Piece,
    marks: Iterable[tuple[str, Iterable[int]]] = (),
    palette: Mapping[str, str] | None = None,
) -> Shown:
    """Notation with named sets of notes (rows of ``piece.notes``) in colour, and a legend.

    A notebook draws it. In a report it also plays, and fits the reader's screen.

    >>> tune = Piece.from_abc("CEGc DFAd")
    >>> marked(tune, [("opening", range(4)), ("answer", range(4, 8))])
    Piece('piece', 8 notes, no metre) with answer, opening
    """
    sets = [(name, list(map(int, rows))) for name, rows in marks]
    palette = palette or colours(name for name, _ in sets)
    note_colours = {row: palette[name] for name, rows in sets[::-1] for row in rows}
    legend = "".join(
        f'<span style="color:{colour};margin-right:1em">● {escape(name)}</span>'
        for name, colour in palette.items()
    )
    parcel = figure_parcel(piece, [(name, palette[name], rows) for name, rows in sets])
    html = f'<div data-view="{parcel}">{_figure(piece, note_colours, legend)}</div>'
    return Shown(html, f"{piece!r} with {', '.join(palette)}" if palette else repr(piece))


def with_motifs(piece: Piece, motifs: Any) -> Shown:
    """Notation with the piece's rows of a motif table (piece, motif, start, end) in colour."""
    own = motifs[motifs["piece"] == piece.id]
    spans = zip(own["motif"], own["start"], own["end"])
    return marked(piece, [(str(m), piece.melody_rows[start : end + 1]) for m, start, end in spans])
