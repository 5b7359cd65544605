"""Executed notebooks to the page's sections: their text and results, without the code.

A cell tagged "aside" is left out, and one tagged "method" goes to the section on methods. A part
under a heading is left out if its code shows nothing, and so is a notebook with no such part.
"""

import json
import re
from collections.abc import Iterator, Mapping
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import mistune
from bs4 import BeautifulSoup

_markdown = mistune.create_markdown(plugins=["table"])
_NO_NUMBER = ("NaN", "nan", "None", "<NA>")


class Section(NamedTuple):
    """One view of the page."""

    name: str
    heading: str  # in the list of contents
    html: str


def _tidied(html: str) -> str:
    """Empty the places that the page fills itself, and let wide tables scroll."""
    soup = BeautifulSoup(html, "html.parser")
    for unwanted in soup.select("style, .nothing"):
        unwanted.extract()
    for place in soup.select("[data-view], [data-table]"):
        place.clear()
    for cell in soup.select("td"):
        if cell.string in _NO_NUMBER:
            cell.string = "–"
    for heading in soup.select("thead th"):
        heading.string = heading.get_text().replace("_", " ")
    for table in soup.select("table"):
        table.wrap(soup.new_tag("div", attrs={"class": "wide", "tabindex": "0"}))
    return str(soup)


def _shown(output: dict[str, Any], about: str) -> str:
    data = {kind: "".join(text) for kind, text in output.get("data", {}).items()}
    if "image/png" in data:
        source = f"data:image/png;base64,{data['image/png']}"
        return f'<div class="wide"><img alt="Figure: {escape(about)}" src="{source}"></div>'
    return _tidied(data.get("text/html", ""))


class _Part:
    """What stands under one heading of a notebook."""

    def __init__(self, heading: str) -> None:
        self.heading, self.html, self.methods = heading, "", ""
        self.has_results = False

    def add(self, cell: dict[str, Any]) -> None:
        outputs = "".join(_shown(output, self.heading) for output in cell.get("outputs", []))
        is_text = cell["cell_type"] == "markdown"
        html = str(_markdown("".join(cell["source"]))) if is_text else outputs
        if "method" in cell["metadata"].get("tags", []):
            self.methods += html
        else:
            self.html += html
            self.has_results |= bool(outputs)


def _cells(notebook: Path) -> Iterator[dict[str, Any]]:
    """The cells, with any text cut before each heading."""
    for cell in json.loads(notebook.read_bytes())["cells"]:
        texts = re.split("(?m)^(?=#+ )", "".join(cell["source"]))
        is_text = cell["cell_type"] == "markdown"
        yield from [cell | {"source": text} for text in texts if text] if is_text else [cell]


def _parts(notebook: Path) -> Iterator[_Part]:
    """The notebook up to where it ended, which `Results.require` may have made early."""
    part = None
    for cell in _cells(notebook):
        heading = re.match("#+ (.*)", "".join(cell["source"]))
        if heading and cell["cell_type"] == "markdown":
            yield from [part] if part else []
            part = _Part(heading[1])
        if part and "aside" not in cell["metadata"].get("tags", []):
            part.add(cell)
        if any(output["output_type"] == "error" for output in cell.get("outputs", [])):
            break
    yield from [part] if part else []


def sections(notebooks: Mapping[Path, str]) -> list[Section]:
    """A summary of the notebooks' findings, a section for each under its heading, and methods."""
    found, summary, methods = [], "", ""
    for notebook, heading in notebooks.items():
        first, *others = _parts(notebook)
        parts = [first, *(part for part in others if part.has_results)]
        if not any(part.has_results for part in parts):
            continue
        name = heading.lower().replace(" ", "-")
        found.append(Section(name, heading, "".join(part.html for part in parts)))
        if findings := re.findall('<p class="finding[^>]*>(.*?)</p>', found[-1].html, re.S):
            link = f'<a href="#view={name}">{escape(heading)}</a>'
            summary += f"<h2>{link}</h2><p>{' '.join(findings)}</p>"
        if own := "".join(part.methods for part in parts):
            methods += f"<h2>{escape(heading)}</h2>{own}"
    guide = (
        '<p>Look up any piece in the <a href="#view=catalogue">catalogue</a>. Every title opens '
        "its piece, to see and to hear.</p>"
    )
    first_view = Section("summary", "Summary", f"<h1>What was found</h1>{guide}{summary}")
    last = [Section("methods", "Methods", f"<h1>Methods</h1>{methods}")] if methods else []
    return [first_view, *found, *last]
