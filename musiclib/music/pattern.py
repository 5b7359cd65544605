"""A pattern that repeats within a piece."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from musiclib.music.piece import Piece

Points = list[np.ndarray]  # a pattern as MIREX has it: each occurrence's (onset, pitch) rows


@dataclass(eq=False, repr=False)
class Pattern:
    """`rows` holds each occurrence's rows of ``piece.notes``. A higher `score` ranks first."""

    piece: Piece
    rows: list[np.ndarray]
    score: float

    @property
    def occurrences(self) -> list[pd.DataFrame]:
        """Each occurrence's notes, with their index in ``piece.notes``."""
        notes = self.piece.notes
        return [notes.iloc[rows] for rows in self.rows]

    def __repr__(self) -> str:
        return f"Pattern({len(self.rows[0])} notes, {len(self.rows)} times, score {self.score:.2f})"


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
