"""An ordered collection of pieces, with what could not be read and any marked motifs."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from typing import Any, overload

import numpy as np
import pandas as pd

from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

MOTIF_COLUMNS = ["piece", "motif", "start", "end"]


def as_pieces(pieces: Iterable[Piece]) -> list[Piece]:
    """Any sequence of pieces as a list, or an `InputError` that says what it is instead."""
    if isinstance(pieces, Piece):
        raise InputError("expected a sequence of pieces, but got one piece: write [piece]")
    found = list(pieces) if isinstance(pieces, Iterable) else [pieces]
    for item in found:
        if not isinstance(item, Piece):
            raise InputError(f"expected pieces from musiclib.read, but got a {type(item).__name__}")
    return found


def _composed(name: Any) -> Any:
    """A name with one form for each accent."""
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


class Corpus(Sequence[Piece]):
    """Pieces in a fixed order. Index by position, id, slice, mask, or list of positions or ids.

    Attributes
    ----------
    skipped : a row for each file or tune that could not be read: source, cause.
    motifs : a row for each marked occurrence: piece, motif, start, end. Start and end are
        0-based, inclusive positions in ``piece.melody``.
    unmatched : a row for each row of the label table that names no piece: row, piece, label.
    """

    def __init__(
        self,
        pieces: Iterable[Piece],
        *,
        skipped: Any = None,
        motifs: Any = None,
        unmatched: Any = None,
    ) -> None:
        self._pieces = as_pieces(pieces)
        self._by_id = {_composed(piece.id): piece for piece in self._pieces}
        self.skipped = pd.DataFrame(skipped, columns=["source", "cause"])
        self.motifs = pd.DataFrame(motifs, columns=MOTIF_COLUMNS)
        self.unmatched = pd.DataFrame(unmatched, columns=["row", "piece", "label"])

    def __len__(self) -> int:
        return len(self._pieces)

    def __iter__(self) -> Iterator[Piece]:
        return iter(self._pieces)

    @overload
    def __getitem__(self, index: int | str) -> Piece: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray | list[Any]) -> Corpus: ...
    def __getitem__(self, index: Any) -> Piece | Corpus:
        if isinstance(index, int | np.integer):
            return self._pieces[index]
        if isinstance(index, str):
            if _composed(index) not in self._by_id:
                raise InputError(f"the corpus has no piece with the id {index!r}")
            return self._by_id[_composed(index)]
        names = [] if isinstance(index, slice) else list(index)
        if names and all(isinstance(name, str) for name in names):
            pieces = [self[name] for name in names]
        else:
            pieces = [self._pieces[row] for row in np.arange(len(self))[index]]
        motifs = self.motifs[self.motifs["piece"].isin([piece.id for piece in pieces])]
        return Corpus(
            pieces,
            skipped=self.skipped,
            motifs=motifs.reset_index(drop=True),
            unmatched=self.unmatched,
        )

    @property
    def labels(self) -> np.ndarray:
        """Each piece's label, or None."""
        return np.array([piece.label for piece in self._pieces], dtype=object)

    @property
    def groups(self) -> np.ndarray:
        """Each piece's group, such as the work that it is a movement of, or None."""
        return np.array([piece.group for piece in self._pieces], dtype=object)

    @property
    def table(self) -> pd.DataFrame:
        """A row a piece: id, title, label, metre, n_notes, source."""
        return pd.DataFrame(
            [(p.id, p.title, p.label, p.metre, len(p.array), p.source) for p in self._pieces],
            columns=["id", "title", "label", "metre", "n_notes", "source"],
        )

    def with_labels(self, labels: Iterable[str]) -> Corpus:
        """The pieces that have one of these labels."""
        wanted = set(map(_composed, labels))
        return self[np.array([_composed(label) in wanted for label in self.labels], dtype=bool)]

    def write(self, path: str | PathLike[str]) -> None:
        """Write the pieces as one ABC tunebook (``.abc``), numbered from ``X:1``.

        >>> import tempfile
        >>> from musiclib import read
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     Corpus([Piece.from_abc("GAB"), Piece.from_abc("cde")]).write(f"{folder}/book.abc")
        ...     read(folder).table.id.tolist()
        ['book#1', 'book#2']
        """
        from musiclib.io.writers.by_extension import write_book

        write_book(self._pieces, path)

    def __repr__(self) -> str:
        classes = len({piece.label for piece in self._pieces} - {None})
        return f"Corpus({len(self)} pieces, {classes} labels, {len(self.skipped)} skipped)"
