"""Tables of marked motifs: piece, motif, and the first and last note or their times."""

import warnings
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from musiclib.io.store.files import PathName, blaming
from musiclib.io.tables import sheets
from musiclib.io.tables.finder import PIECE_HEADINGS, PieceFinder, piece_columns
from musiclib.io.tables.labels import unify
from musiclib.music.corpus import MOTIF_COLUMNS, as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

_HEADINGS = {
    "piece": PIECE_HEADINGS,
    "motif": ("motif", "motifclass", "motifname", "motive", "pattern", "class", "label"),
    "first_note": ("firstnote", "first", "startnote", "fromnote"),
    "last_note": ("lastnote", "last", "endnote", "tonote"),
    "start": ("start", "startindex"),
    "end": ("end", "endindex"),
    "start_time": ("starttime", "begintime", "onset"),
    "end_time": ("endtime", "offset"),
}
_SPANS = (("first_note", "last_note"), ("start", "end"), ("start_time", "end_time"))
_SLACK = 0.02  # quarter notes: a typed 0.33 is a triplet's third
Mark = tuple[str, str, int, int]


def _span(piece: Piece, names: tuple[str, str], first: float, last: float) -> tuple[int, int]:
    onsets = piece.line["onset"]
    stated = f"{names[0]} {first:g} to {names[1]} {last:g}"
    if names[0] == "start_time":
        start, stop = np.searchsorted(onsets, [first - _SLACK, last - _SLACK])
        if start >= stop or first < min(onsets[0], 0) - _SLACK or not last <= piece.end + _SLACK:
            raise InputError(
                f"{stated} is not a span of notes in {piece.id!r}, "
                f"which lasts {piece.end:g} quarter notes"
            )
        return int(start), int(stop) - 1
    if first % 1 or last % 1:
        raise InputError(f"{stated} are not note numbers; head times start_time and end_time")
    base = int(names[0] == "first_note")
    if not base <= first <= last < len(onsets) + base:
        raise InputError(
            f"{stated} is out of range: the notes of {piece.id!r} "
            f"run from {base} to {len(onsets) - 1 + base}"
        )
    return int(first) - base, int(last) - base


def _marks(table: sheets.Table, finder: PieceFinder, pieces: list[Piece]) -> list[Mark]:
    spans = [names for names in _SPANS if set(names) <= set(table.columns)]
    sheets.check_decimal_marks(table.body, [table.columns[name] for name in chain(*spans)])
    found = finder.find_all(table.body, piece_columns(table.header))
    marks = []
    for (number, cells), (name, rows) in zip(sheets.records(table.body, table.columns), found):
        names = next((names for names in spans if cells[names[0]]), spans[0])
        first, last = (sheets.number(cells[column], number, column) for column in names)
        try:
            if len(rows) != 1:
                raise InputError(f"{name!r} names {len(rows) or 'none'} of the pieces")
            motif, piece = sheets.name_in(cells["motif"]), pieces[rows[0]]
            if not motif:
                raise InputError("the motif has no name")
            marks.append((piece.id, motif, *_span(piece, names, first, last)))
        except InputError as error:
            raise InputError(f"row {number}: {error}") from None
    return marks


def _table_in(rows: list[sheets.Row]) -> sheets.Table | None:
    tables = (sheets.find_table(rows, _HEADINGS, ["piece", "motif", *names]) for names in _SPANS)
    return next(filter(None, tables), None)


def read_motifs(path: PathName, pieces: Iterable[Piece]) -> pd.DataFrame:
    """Read marked motifs from CSV or xlsx into the form of ``corpus.motifs``.

    The table has the columns ``piece`` and ``motif``, and one of these pairs:

    - ``first_note``, ``last_note``: melody notes, counted from 1;
    - ``start``, ``end``: the same, counted from 0 as in ``corpus.motifs``;
    - ``start_time``, ``end_time``: quarter notes, from the first note's start to the last's end.

    A workbook's later sheets may mark further pieces.
    """
    pieces = as_pieces(pieces)
    finder = PieceFinder(pieces)
    by_sheet = {}
    with blaming(path):
        for name, rows in sheets.read_sheets(Path(path).expanduser()).items():
            with sheets.in_sheet(name):
                if table := _table_in(rows):
                    by_sheet[name] = _marks(table, finder, pieces)
        if not by_sheet:
            raise InputError(
                "the table needs the columns piece and motif, with first_note and last_note, "
                "start and end, or start_time and end_time"
            )
    found: list[Mark] = []
    for name, marks in by_sheet.items():
        marked = {piece for piece, *_ in found}
        if any(piece in marked for piece, *_ in set(marks) - set(found)):
            message = f"{path}: sheet {name!r} was left out, as an earlier sheet marks its pieces"
            warnings.warn(message, stacklevel=2)
        else:
            found += marks
    motifs = pd.DataFrame(found, columns=MOTIF_COLUMNS)
    motifs["motif"] = unify(motifs["motif"].tolist())
    return motifs.drop_duplicates(ignore_index=True)
