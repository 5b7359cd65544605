"""HTML and sentences for a notebook's reader."""

import re
from dataclasses import dataclass
from html import escape

from musiclib.music.piece import Piece

NO_MATHS = "tex2jax_ignore mathjax_ignore"  # classes that keep JupyterLab from reading $ as maths


@dataclass
class Shown:
    """HTML for a notebook, with a line of text for where HTML cannot be shown."""

    html: str
    text: str

    def __add__(self, below: "Shown") -> "Shown":
        return Shown(self.html + below.html, f"{self.text}\n{below.text}")

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


def say(text: str, kind: str = "remark") -> Shown:
    """A sentence for the reader, in which users' text stays text."""
    return Shown(f'<p class="{kind} {NO_MATHS}">{escape(text)}</p>', text)


def title_link(piece: Piece) -> str:
    """A piece's title as HTML, which in a report opens the piece."""
    return f'<b data-piece="{escape(piece.id)}">{escape(piece.title or piece.id)}</b>'


def finding(text: str) -> Shown:
    """A sentence that also goes into the summary with which a report opens."""
    return say(text, "finding")


def nothing(text: str) -> Shown:
    """A sentence that says why there is nothing to show. A report leaves it out."""
    return say(text, "nothing")


def counted(count: int, noun: str) -> str:
    """A number and its noun.

    >>> counted(1, "class"), counted(2, "class"), counted(1200, "piece"), counted(0, "family")
    ('1 class', '2 classes', '1,200 pieces', '0 families')
    """
    plural = re.sub("(?<=[^aeiou])y$", "ie", re.sub("s$", "se", noun)) + "s"
    return f"{count:,} {noun if count == 1 else plural}"
