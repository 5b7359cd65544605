"""Engraved notation and a player, as HTML that needs no network and no scripts."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from html import escape
from typing import Any

from musiclib.display.sound import mp3
from musiclib.display.style import colours
from musiclib.display.text import Shown
from musiclib.music.piece import Piece

MOST_NOTES = 600  # engraved; a longer piece shows its opening
_LAYOUT = {"pageWidth": 2500, "pageHeight": 60000, "adjustPageHeight": True, "scale": 36}
_LAYOUT |= {"svgRemoveXlink": True, "svgFormatRaw": True}


@cache
def _engraver() -> Any:
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(_LAYOUT | {"header": "none", "footer": "none", "xmlIdChecksum": True})
    return toolkit


def engrave(piece: Piece, note_colours: Mapping[int, str] | None = None) -> str:
    """SVG notation. `note_colours` maps rows of ``piece.notes`` to colours."""
    excerpt = replace(piece, array=piece.array[:MOST_NOTES], voices=())
    symbols = tuple(symbol for symbol in piece.symbols if symbol[0] < excerpt.end)
    toolkit = _engraver()
    toolkit.loadData(replace(excerpt, symbols=symbols).to_musicxml(note_colours))
    return toolkit.renderToSVG(1)


def _figure(piece: Piece, note_colours: Mapping[int, str], extra: str) -> str:
    picture = b64encode(engrave(piece, note_colours).encode()).decode()
    more = f" (the first {MOST_NOTES} notes)" if len(piece.array) > MOST_NOTES else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>{escape(piece.title or piece.id)}</b>{more}</p>"
        f'<img alt="notation" style="max-width:100%;background:white" '
        f'src="data:image/svg+xml;base64,{picture}"><div>{extra}</div></div>'
    )


def player(piece: Piece) -> str:
    """A piece's title, notation and sound."""
    sound = b64encode(mp3(piece)).decode()
    return _figure(piece, {}, f'<audio controls src="data:audio/mpeg;base64,{sound}"></audio>')


def marked(piece: Piece, marks: Iterable[tuple[str, Iterable[int]]]) -> Shown:
    """Notation with named sets of notes (rows of ``piece.notes``) in colour, and a legend."""
    marks = list(marks)
    palette = colours(name for name, _ in marks)
    note_colours = {int(row): palette[name] for name, rows in marks[::-1] for row in rows}
    legend = "".join(
        f'<span style="color:{colour};margin-right:1em">● {escape(name)}</span>'
        for name, colour in palette.items()
    )
    return Shown(_figure(piece, note_colours, legend), f"{piece!r} with {', '.join(palette)}")


def with_motifs(piece: Piece, motifs: Any) -> Shown:
    """Notation with the piece's rows of a motif table (piece, motif, start, end) in colour."""
    own = motifs[motifs["piece"] == piece.id]
    spans = zip(own["motif"], own["start"], own["end"])
    return marked(piece, [(str(m), piece.melody_rows[start : end + 1]) for m, start, end in spans])
