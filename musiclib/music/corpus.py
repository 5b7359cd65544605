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
    """A collection of pieces in a fixed order, as `musiclib.read` gives it.

    A position or an id picks one piece. A slice, a list of positions or ids, or a mask (a True or
    False for each piece) picks a smaller corpus.

    Attributes
    ----------
    skipped : a row for each file or tune that could not be read: source, cause.
    motifs : a row for each marked occurrence: piece, motif, start, end. Start and end are its
        first and last note in ``piece.melody``, counted from 0.
    unmatched : a row for each row of the label table that names no piece: row, piece, label.

    Examples
    --------
    >>> import musiclib as ml
    >>> tunes = ml.load_dataset("ryans")
    >>> tunes[0]
    Piece('42dHighlandRegimentStrathspey', 252 notes, 4/4)
    >>> tunes["AcaciaReel"].title
    'Acacia -- Reel'
    >>> tunes[["AcaciaReel", "AcrobatsHornpipe"]]
    Corpus(2 pieces, 2 labels, 0 skipped)
    >>> tunes[tunes.labels == "strathspey"]
    Corpus(49 pieces, 1 labels, 0 skipped)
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
        """Each piece's label, or None.

        >>> tunes = Corpus([Piece.from_abc("GAB"), Piece.from_abc("cde")])
        >>> tunes[0].label = "jig"
        >>> tunes.labels
        array(['jig', None], dtype=object)
        """
        return np.array([piece.label for piece in self._pieces], dtype=object)

    @property
    def groups(self) -> np.ndarray:
        """Each piece's group, such as the work that it is a movement of, or None.

        >>> movements = Corpus([Piece.from_abc("GAB"), Piece.from_abc("cde")])
        >>> movements[0].group = movements[1].group = "op. 1"
        >>> movements.groups
        array(['op. 1', 'op. 1'], dtype=object)
        """
        return np.array([piece.group for piece in self._pieces], dtype=object)

    @property
    def table(self) -> pd.DataFrame:
        """A row a piece, as the files have it: id, title, label, metre, n_notes, source.

        `musiclib.catalogue` gives what can be worked out from the notes.

        >>> Corpus([Piece.from_abc("T:Scrap\\nM:6/8\\nGAB")]).table[["title", "metre", "n_notes"]]
           title metre  n_notes
        0  Scrap   6/8        3
        """
        return pd.DataFrame(
            [(p.id, p.title, p.label, p.metre, len(p.array), p.source) for p in self._pieces],
            columns=["id", "title", "label", "metre", "n_notes", "source"],
        )

    def with_labels(self, labels: Iterable[str]) -> Corpus:
        """The pieces that have one of these labels, as a smaller corpus.

        >>> tunes = Corpus([Piece.from_abc("GAB"), Piece.from_abc("cde")])
        >>> tunes[0].label, tunes[1].label = "jig", "march"
        >>> tunes.with_labels(["jig", "reel"])
        Corpus(1 pieces, 1 labels, 0 skipped)
        """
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
