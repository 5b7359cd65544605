"""A pattern that repeats within a piece."""

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from musiclib.music.piece import Piece

Points = list[np.ndarray]  # a pattern as MIREX has it: each occurrence's (onset, pitch) rows


@dataclass(eq=False, repr=False)
class Pattern:
    """A passage that comes more than once in a piece, as `musiclib.discover` finds it.

    Attributes
    ----------
    piece : the piece that it is in.
    rows : for each occurrence, its rows of ``piece.notes``.
    score : its rank among the piece's patterns; higher is better.

    Examples
    --------
    >>> tune = Piece.from_abc("[M:2/4][L:1/8] CEGc | d2 z2 | DFAd |")
    >>> rise = Pattern(tune, [np.arange(4), np.arange(5, 9)], score=1.0)
    >>> rise
    Pattern(4 notes, 2 times, score 1.00)
    >>> rise.places[["bar", "beat", "notes"]]
       bar  beat  notes
    0    1   1.0      4
    1    3   1.0      4
    >>> rise.occurrences[1][["pitch", "bar", "beat"]]
       pitch  bar  beat
    5     62    3   1.0
    6     65    3   1.5
    7     69    3   2.0
    8     74    3   2.5
    """

    piece: Piece
    rows: list[np.ndarray]
    score: float

    @property
    def occurrences(self) -> list[pd.DataFrame]:
        """Each occurrence's notes, indexed as in ``piece.notes``, with written bar and beat."""
        notes = self.piece.notes.join(self.piece.places)
        return [notes.iloc[rows] for rows in self.rows]

    @property
    def places(self) -> pd.DataFrame:
        """A row an occurrence, as in `Patterns.table`."""
        return Patterns([self], self.piece).table.drop(columns=["pattern", "score"])

    def __repr__(self) -> str:
        return f"Pattern({len(self.rows[0])} notes, {len(self.rows)} times, score {self.score:.2f})"


class Patterns(list[Pattern]):
    """A list of one piece's patterns, best first. They are numbered from 1 wherever shown.

    >>> tune = Piece.from_abc("[M:2/4][L:1/8] CEGc | d2 z2 | DFAd |")
    >>> rise = Pattern(tune, [np.arange(4), np.arange(5, 9)], score=1.0)
    >>> patterns = Patterns([rise], tune)
    >>> patterns.table[["pattern", "voice", "bar", "beat", "notes"]]
       pattern  voice  bar  beat  notes
    0        1      0    1   1.0      4
    1        1      0    3   1.0      4
    >>> score = patterns.show()  # a notebook draws it
    """

    def __init__(self, patterns: Iterable[Pattern], piece: Piece) -> None:
        super().__init__(patterns)
        self.piece = piece

    def __getitem__(self, index: Any) -> Any:
        own = super().__getitem__(index)
        return Patterns(own, self.piece) if isinstance(own, list) else own

    @property
    def table(self) -> pd.DataFrame:
        """A row an occurrence: pattern, voice, part, bar, beat, last_bar, onset, notes and score.

        Bars are the written ones. An occurrence in several voices has the number of the voice
        with most of its notes, and under `part` the names of all.
        """
        notes, places, names = self.piece.array, self.piece.places, self.piece.parts["name"]
        every = [rows for pattern in self for rows in pattern.rows]
        counts = np.array([len(pattern.rows) for pattern in self], int)
        first, last = (np.array([rows[at] for rows in every], int) for at in (0, -1))
        voices, named = [np.bincount(notes["voice"][rows]) for rows in every], names.tolist()
        parts = [dict.fromkeys(named[at] for at in own.nonzero()[0] if named[at]) for own in voices]
        columns = {
            "pattern": np.repeat(np.arange(1, len(self) + 1), counts),
            "voice": np.array([own.argmax() for own in voices], int),
            "part": pd.array([", ".join(own) for own in parts], dtype=str),
            "bar": places["bar"].array[first],
            "beat": places["beat"].array[first],
            "last_bar": places["bar"].array[last],
            "onset": notes["onset"][first],
            "notes": np.array([*map(len, every)], int),
            "score": np.repeat([pattern.score for pattern in self], counts),
        }
        return pd.DataFrame(columns)

    def show(self) -> Any:
        """The whole score for a notebook, with each pattern's number and colour under its notes."""
        from musiclib.display.patterns import show_patterns

        return show_patterns(self)

    def write(self, path: str | PathLike[str]) -> None:
        """Write the marked score as ``.svg``, ``.html`` or ``.musicxml``.

        >>> import tempfile
        >>> tune = Piece.from_abc("[M:2/4][L:1/8] CEGc | d2 z2 | DFAd |")
        >>> rise = Pattern(tune, [np.arange(4), np.arange(5, 9)], score=1.0)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     Patterns([rise], tune).write(f"{folder}/marked.musicxml")
        """
        from musiclib.display.patterns import marked_file
        from musiclib.io.store.files import write_bytes

        write_bytes(path, marked_file(self, Path(path).suffix.lower()).encode())


def as_points(pattern: Any) -> Points:
    """A `Pattern`, or any list of occurrences of ``(onset, pitch)``, as arrays."""
    if isinstance(pattern, Pattern):
        notes = pattern.piece.array
        return [np.c_[notes["onset"][rows], notes["pitch"][rows]] for rows in pattern.rows]
    return [np.array(occurrence, dtype=float).reshape(-1, 2) for occurrence in pattern]


def distinct_rows(piece: Piece) -> np.ndarray:
    """The rows of the notes, less those that double an earlier one's onset and pitch."""
    notes = piece.array
    return np.flatnonzero(
        np.r_[True, (np.diff(notes["onset"]) > 0) | (np.diff(notes["pitch"]) != 0)]
    )
