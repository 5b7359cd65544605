"""Putting the page together: its sections, its data, and the files in ``web/``."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from typing import Any
from urllib.parse import quote

import pandas as pd

from musiclib.display.report.parcels import pack
from musiclib.display.report.sections import Section, sections
from musiclib.display.report.strip import text_font
from musiclib.display.sound import TIMBRES
from musiclib.display.style import PALETTE
from musiclib.io.store.files import write_bytes
from musiclib.io.writers.table import FORMULA

MOST_BYTES = 100_000_000  # of notation and sound in one file; more goes into a folder beside it
_WEB = Path(__file__).with_name("web")
_IMPORT = re.compile(r'^import [^;]* from "\./(\w+\.js)";\n', re.M)
_POLICY = "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; script-src"


def _script() -> str:
    """The modules as one, each after those that it imports. So no two may use one name."""
    modules = {path.name: path.read_text("utf-8") for path in sorted(_WEB.glob("*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in modules.items()})
    joined = "".join(_IMPORT.sub("", modules[name]) for name in order.static_order())
    return re.sub("(?m)^export ", "", joined)


def _plain(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="split", index=False, double_precision=6))


@dataclass
class Page:
    """A report.

    Attributes
    ----------
    pieces : a row a piece, with its id, title and facts.
    views, found : for each batch of pieces, its parcel of notation and sound, and what was found
        in each of its pieces.
    tables : whole tables, by name.
    class_colours : the colours of the notebooks' figures.
    alone : the id of a piece, to show only that.
    """

    title: str
    pieces: pd.DataFrame
    views: Sequence[str]
    found: Sequence[Sequence[Mapping[str, Any]]]
    sections: Sequence[Section] = field(default_factory=lambda: sections({}))
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    class_colours: Mapping[str, str] = field(default_factory=dict)
    alone: str | None = None

    def _index(self) -> dict[str, Any]:
        places = [(at, place) for at, batch in enumerate(self.found) for place in range(len(batch))]
        parcel, place = zip(*places)
        return {
            "title": self.title,
            "alone": self.alone,
            "pieces": _plain(self.pieces.assign(parcel=parcel, place=place)),
            "catalogue": list(self.pieces),
            "classified": "suggested" in self.pieces,
            "sections": [(section.name, section.heading) for section in self.sections],
            "tables": [(name, len(table)) for name, table in self.tables.items()],
            "colours": PALETTE,
            "classColours": list(self.class_colours.items()),
            "timbres": [timbre._asdict() for timbre in TIMBRES],
            "formula": FORMULA,
        }

    def _content(self, script: str, folder: str | None) -> Iterator[str]:
        """What the first search needs comes first, and runs while the rest is being read."""

        def held(name: str, parcel: str, more: str = "") -> str:
            return f'<script type="text/plain" id="{escape(name)}"{more}>{parcel}</script>'

        for section in self.sections:
            yield f'<template id="section:{section.name}">{section.html}</template>'
        yield held("index", pack(self._index()))
        yield f'<script type="module" async>{script}</script>'
        yield f"<style>{text_font()}</style>"
        for name, table in self.tables.items():
            yield held(f"table:{name}", pack(_plain(table)))
        for at, (views, found) in enumerate(zip(self.views, self.found, strict=True)):
            yield held(f"found{at}", pack(found))
            if folder:
                yield held(f"views{at}", "", f' data-src="{quote(folder)}/{at}.js"')
            else:
                yield held(f"views{at}", views)

    def html(self, folder: str | None = None) -> str:
        """The page. With a `folder`, it looks there for the notation and sound."""
        script = _script()
        digest = b64encode(sha256(script.encode()).digest()).decode()
        return Template((_WEB / "page.html").read_text("utf-8")).substitute(
            title=escape(self.title),
            policy=f"{_POLICY} 'sha256-{digest}'" + (" 'self' file:" if folder else ""),
            style=f"<style>{(_WEB / 'page.css').read_text('utf-8')}</style>",
            content="\n".join(self._content(script, folder)),
        )

    def write(self, path: str | Path) -> None:
        """Write one file; or, past `MOST_BYTES`, a file and a folder ``name.pieces`` beside it."""
        folder = Path(path).with_suffix(".pieces")
        is_large = sum(map(len, self.views)) > MOST_BYTES
        for earlier in folder.glob("*.js"):
            earlier.unlink()
        for at, views in enumerate(self.views if is_large else ()):
            handing_over = f'document.currentScript.dataset.parcel = "{views}";'
            write_bytes(folder / f"{at}.js", handing_over.encode())
        write_bytes(path, self.html(folder.name if is_large else None).encode())
