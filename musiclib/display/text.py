"""HTML and sentences for a notebook's reader."""

from dataclasses import dataclass
from html import escape


@dataclass
class Shown:
    """HTML for a notebook, with a line of text for where HTML cannot be shown."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return self.html

    def __repr__(self) -> str:
        return self.text


def say(text: str) -> Shown:
    """A sentence for the reader, in which users' text stays text."""
    return Shown(f'<p class="tex2jax_ignore mathjax_ignore">{escape(text)}</p>', text)
