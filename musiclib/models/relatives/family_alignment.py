"""Aligning all of a family's melodies at once.

The melodies join one at a time, the most central first. Each is aligned with the columns that the
others have made so far, and then once more with the columns of all the rest.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from os import PathLike

import numpy as np
import pandas as pd

from musiclib.models.relatives.alignment import (
    DOWNBEAT,
    LENGTH,
    PITCH,
    STRENGTH,
    TIMED,
    Tunes,
    shifted,
)
from musiclib.models.relatives.covering import gain
from musiclib.models.relatives.material import compare, material
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError, check_limit
from musiclib.music.piece import Piece

MOST_NOTES = 20_000  # in all of the melodies together
MOST_CELLS = 10_000_000  # a melody's notes, times the columns
_OPEN, _EXTEND = 0.7, 0.3  # a gap costs the first, and the second for each note in it
_BAR_LINE = 0.7  # what two downbeats gain besides, so that the staves' bar lines meet
_JUDGES = 30  # the most melodies against which each one's centrality is measured


@dataclass(eq=False)
class FamilyAlignment:
    """Melodies in columns and in one key. A notebook shows it as stacked staves.

    Attributes
    ----------
    table : a row a melody note: id; note (its row in ``piece.melody``); column; pitch, in the
        common key; agreement, the share of all melodies with that pitch in that column; stable.
    pieces : the pieces, as given and in the table's order.
    sharps : the signature of the common key, which is the most central melody's.

    >>> family = align_family([Piece.from_abc("GABd e2dB"), Piece.from_abc("CDEG AcGE")])
    >>> family.table.groupby("column").size().tolist()
    [2, 2, 2, 2, 2, 1, 2, 2]
    """

    table: pd.DataFrame
    pieces: list[Piece]
    sharps: int

    def opening(self, columns: int) -> "FamilyAlignment":
        """Only the first so many columns, and the melodies that have notes in them.

        >>> family = align_family([Piece.from_abc("GABd e2dB"), Piece.from_abc("CDEG AcGE")])
        >>> len(family.opening(3).table)
        6
        """
        if columns < 1:
            raise InputError("an opening needs at least one column")
        table = self.table[self.table["column"] < columns]
        starts = self.table["column"][self.table["note"] == 0]
        return FamilyAlignment(table, list(compress(self.pieces, starts < columns)), self.sharps)

    def to_svg(self, *, columns: int = 48) -> str:
        """Stacked staves, with at most so many columns in a system.

        >>> family = align_family([Piece.from_abc("GABd e2dB"), Piece.from_abc("CDEG AcGE")])
        >>> family.to_svg()[:4]
        '<svg'
        """
        from musiclib.display.stacked_staves import stacked_staves

        return stacked_staves(self.pieces, self.table, self.sharps, columns)

    def write(self, path: str | PathLike[str], *, columns: int = 48) -> None:
        """Write `to_svg` to a file.

        >>> from tempfile import TemporaryDirectory
        >>> family = align_family([Piece.from_abc("GABd e2dB"), Piece.from_abc("CDEG AcGE")])
        >>> with TemporaryDirectory() as folder:
        ...     family.write(f"{folder}/family.svg")
        """
        from musiclib.io.store.files import write_bytes

        if not str(path).lower().endswith(".svg"):
            raise InputError(f"{path}: an alignment is written as .svg; `table` has its notes")
        write_bytes(path, self.to_svg(columns=columns).encode())

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __repr__(self) -> str:
        columns = self.table["column"].max() + 1
        return f"FamilyAlignment({len(self.pieces)} melodies, {columns} columns)"


def _gains(melody: np.ndarray, notes: np.ndarray, column: np.ndarray) -> np.ndarray:
    """What each of a melody's notes gains in each column, summed over the notes that are in it."""
    found = []
    for note in melody:
        apart = notes - note
        timed = notes[:, TIMED] * note[TIMED]
        gains = gain(apart[:, PITCH], apart[:, STRENGTH], apart[:, LENGTH], timed)
        gains += _BAR_LINE * timed * (np.minimum(notes[:, STRENGTH], note[STRENGTH]) == DOWNBEAT)
        found.append(np.bincount(column, gains))
    return np.array(found)


def best_path(gains: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Each note's column, or -1, by Gotoh's method. A column's gap costs as it is `filled`."""
    notes, columns = gains.shape
    passing = np.r_[0, _EXTEND * filled.cumsum()]
    opening = np.r_[_OPEN * filled, 0]
    best, paired, inserted = np.full((3, notes + 1, columns + 1), -np.inf)
    paired[0, 0] = 0
    for row in range(notes + 1):
        if row:
            paired[row, 1:] = best[row - 1, :-1] + gains[row - 1]
            inserted[row] = np.maximum(inserted[row - 1], best[row - 1] - _OPEN) - _EXTEND
        arrived = np.maximum(paired[row], inserted[row])
        best[row] = np.maximum(
            arrived, np.maximum.accumulate(arrived - opening + passing) - passing
        )
    found, row, column, in_gap = np.full(notes, -1), notes, columns, False
    while row:
        arrived = np.maximum(paired[row], inserted[row])
        if not in_gap and best[row, column] > arrived[column]:
            column = int((arrived - opening + passing)[: column + 1].argmax())
        if in_gap or inserted[row, column] > paired[row, column]:
            in_gap = inserted[row - 1, column] > best[row - 1, column] - _OPEN
        else:
            found[row - 1] = column = column - 1
        row -= 1
    return found


def _place(melodies: list[np.ndarray], placed: dict[int, np.ndarray], row: int) -> None:
    """Give one melody's notes columns among those of the others, and renumber them all."""
    placed.pop(row, None)
    notes = np.concatenate([melodies[other] for other in placed])
    column = np.unique_inverse(np.concatenate(list(placed.values()))).inverse_indices
    check_limit(len(melodies[row]) * (column.max() + 1), MOST_CELLS, "notes times columns")
    gains = _gains(melodies[row], notes, column) / len(placed)
    path = best_path(gains, np.bincount(column) / len(placed))
    between = np.maximum.accumulate(path) + np.arange(1, len(path) + 1) / (len(path) + 1)
    column = np.unique_inverse(np.r_[column, np.where(path < 0, between, path)]).inverse_indices
    ends = np.cumsum([len(own) for own in placed.values()])
    placed.update(zip([*placed, row], np.split(column, ends)))


def _from_the_centre(tunes: Tunes) -> tuple[np.ndarray, np.ndarray]:
    """The melodies from the most central outwards, and the shift that brings each to the first."""
    every = np.arange(len(tunes))
    judges = every[:: -(-len(tunes) // _JUDGES)]
    likeness = compare(
        tunes, every.repeat(len(judges)), tunes, np.tile(judges, len(every))
    ).likeness
    centre = likeness.reshape(len(every), -1).mean(axis=1).round(5).argmax()
    likeness, _, shifts = compare(tunes, np.full(len(every), centre), tunes, every)
    return np.lexsort((-likeness, every != centre)), shifts


def align_family(pieces: Iterable[Piece], *, stable: float = 0.75) -> FamilyAlignment:
    """Align the melodies of a tune family, whatever their keys and note values.

    A note is *stable* if at least that share of the melodies have its pitch in its column.

    >>> variants = [Piece.from_abc(text) for text in ["GABd e2dB", "CDEG AcGE", "GABd e2dB"]]
    >>> align_family(variants).table.query("not stable").note.tolist()
    [5]
    """
    pieces = list(as_pieces(pieces))
    if len(pieces) < 2:
        raise InputError("an alignment needs at least two pieces")
    sizes = [len(piece.line) for piece in pieces]
    check_limit(sum(sizes), MOST_NOTES, "melody notes in a family that is aligned")
    tunes = Tunes.of(pieces)
    (centre, *others), shifts = _from_the_centre(material(tunes))
    melodies = [shifted(tunes[row], shift) for row, shift in enumerate(shifts)]
    placed = {centre: np.arange(sizes[centre])}
    for row in [*others, centre, *others]:
        _place(melodies, placed, row)
    median = pieces[centre].line["pitch"][0] - melodies[centre][0, PITCH]
    table = pd.DataFrame(
        {
            "id": np.repeat([piece.id for piece in pieces], sizes),
            "note": np.concatenate([np.arange(size) for size in sizes]),
            "column": np.concatenate([placed[row] for row in range(len(pieces))]),
            "pitch": (np.concatenate(melodies)[:, PITCH] + median).astype(int),
        }
    )
    table["agreement"] = table.groupby(["column", "pitch"])["note"].transform("size") / len(pieces)
    table["stable"] = table["agreement"] >= stable
    return FamilyAlignment(table, pieces, pieces[centre].sharps)
