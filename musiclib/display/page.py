"""Executed notebooks to one HTML page, with no code, no scripts and nothing to fetch."""

import json
import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from typing import Any

import mistune

_STYLE = """
body {font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 62em; margin: 2em auto;
      padding: 0 1em}
h2 {border-top: 1px solid #ccc; padding-top: 1em; margin-top: 2em}
nav a {margin-right: 1.2em; white-space: nowrap; display: inline-block}
table {border-collapse: collapse; font-size: 14px; margin: 1em 0; border: 0}
th, td {border: 0; border-bottom: 1px solid #ddd; padding: .2em .7em; text-align: left !important}
img {max-width: 100%} section > div {overflow-x: auto} audio {margin-bottom: 1em}
"""
_POLICY = "default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'"
_markdown = mistune.create_markdown(plugins=["table"])


def _output(output: dict[str, Any]) -> str:
    data = {kind: "".join(text) for kind, text in output.get("data", {}).items()}
    if "image/png" in data:
        return f'<div><img alt="figure" src="data:image/png;base64,{data["image/png"]}"></div>'
    return f"<div>{data['text/html']}</div>" if "text/html" in data else ""


def _section(notebook: Path) -> Iterator[str]:
    """A notebook's text and results, up to where it ended. Cells tagged "aside" are left out."""
    for cell in json.loads(notebook.read_text("utf-8"))["cells"]:
        if "aside" in cell["metadata"].get("tags", []):
            continue
        if cell["cell_type"] == "markdown":
            yield str(_markdown(re.sub(r"(?m)^#", "##", "".join(cell["source"]))))
        for output in cell.get("outputs", []):
            if output["output_type"] == "error":
                return
            yield _output(output)


def page(title: str, notebooks: Sequence[Path]) -> str:
    """The report: a section for each notebook, under a list of contents."""
    sections = ["".join(_section(notebook)) for notebook in notebooks]
    headings = [re.findall("<h2>(.*?)</h2>", section)[0] for section in sections]
    links = "".join(f'<a href="#s{at}">{heading}</a>' for at, heading in enumerate(headings))
    body = "".join(f'<section id="s{at}">{text}</section>' for at, text in enumerate(sections))
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f'<meta name="viewport" content="width=device-width"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style><h1>{escape(title)}</h1><nav>{links}</nav>{body}</html>"
    )
