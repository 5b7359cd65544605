"""Tables of marked motifs: piece, motif, and their notes by number, time, bar and beat, or ABC."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from musiclib.io.store.files import PathName, blaming
from musiclib.io.tables import motif_places, sheets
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
    "bar": ("bar", "startbar", "firstbar", "frombar", "measure", "startmeasure"),
    "beat": ("beat", "startbeat", "firstbeat", "frombeat"),
    "end_bar": ("endbar", "lastbar", "tobar", "endmeasure"),
    "end_beat": ("endbeat", "lastbeat", "tobeat"),
    "notes": ("notes", "nnotes", "numberofnotes", "notecount"),
    "abc": ("abc", "abcnotation", "fragment"),
    "voice": ("voice",),
}
_SPANS = (("first_note", "last_note"), ("start", "end"), ("start_time", "end_time"))
_LAYOUTS: list[tuple[str, ...]] = [
    ("piece", "motif", *names) for names in (*_SPANS, ("bar", "end_bar"), ("bar", "notes"))
]
_LAYOUTS += [("abc",)]
_PLACES = ("bar", "beat", "end_bar", "end_beat")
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


def _in_another_voice(piece: Piece, cells: dict[str, str]) -> bool:
    """Whether a row lies outside the melody. `find_motif` leaves the start of such a row empty."""
    if not cells.get("voice"):
        return False
    name = sheets.name_in(cells["voice"])
    voice = piece.find_voice(int(name) if name.isdecimal() else name)
    return voice != piece.line["voice"][0] or (cells.get("start") == "" and "start_time" in cells)


def _spans(piece: Piece, cells: dict[str, str], numbers: dict[str, float]) -> list[tuple[int, int]]:
    """What one row marks in a piece."""
    if names := next((names for names in _SPANS if names[0] in numbers), None):
        return [_span(piece, names, *(numbers[name] for name in names))]
    if cells.get("abc"):
        return motif_places.typed(piece, cells["abc"], numbers.get("bar"), numbers.get("beat"))
    return motif_places.barred(piece, **numbers)


def _numbers(cells: dict[str, str], row: int) -> dict[str, float]:
    """The numbers of the first way of marking that a row uses."""
    pairs = [names for names in _SPANS if set(names) <= set(cells)]
    filled = next((names for names in pairs if cells[names[0]]), None)
    if filled or (pairs and not cells.get("bar") and not cells.get("abc")):
        names = list(filled or pairs[0])
    elif cells.get("abc"):
        names = [name for name in _PLACES[:2] if cells.get(name)]
    elif "bar" in cells:
        end = _PLACES[2:] if cells.get("end_bar") or "notes" not in cells else ("notes",)
        names = ["bar", *(name for name in ("beat", *end) if cells.get(name))]
    else:
        raise InputError(f"row {row}: there is no ABC")
    return {name: sheets.number(cells[name], row, name) for name in names}


def _marks(table: sheets.Table, finder: PieceFinder, pieces: list[Piece]) -> list[Mark]:
    spans = [names for names in _SPANS if set(names) <= set(table.columns)]
    sheets.check_decimal_marks(table.body, [table.columns[name] for name in chain(*spans)])
    found = finder.find_all(table.body, piece_columns(table.header))
    marks, left_out = [], []
    for (number, cells), (name, rows) in zip(sheets.records(table.body, table.columns), found):
        numbers = _numbers(cells, number)
        with _in_row(number):
            if len(rows) != 1:
                raise InputError(f"{name!r} names {len(rows) or 'none'} of the pieces")
            motif, piece = _name(cells), pieces[rows[0]]
            if _in_another_voice(piece, cells):
                left_out.append(number)
            else:
                marks += [(piece.id, motif, *span) for span in _spans(piece, cells, numbers)]
    if left_out:
        message = f"row {left_out[0]} and {len(left_out) - 1} more were left out: not in the melody"
        warnings.warn(message, stacklevel=3)
    return marks


def _searched(table: sheets.Table, pieces: list[Piece]) -> list[Mark]:
    """With no column of pieces, each row's ABC is marked wherever it is found."""
    marks = []
    for number, cells in sheets.records(table.body, table.columns):
        with _in_row(number):
            motif = _name(cells)
            found = motif_places.search(cells["abc"], pieces)
            marks += [(id, motif, start, end) for id, start, end in found]
    return marks


def _name(cells: dict[str, str]) -> str:
    if name := sheets.name_in(cells["motif"]) if "motif" in cells else cells["abc"]:
        return name
    raise InputError("the motif has no name")


@contextmanager
def _in_row(number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"row {number}: {error}") from None


def _table_in(rows: list[sheets.Row]) -> sheets.Table | None:
    return next(filter(None, (sheets.find_table(rows, _HEADINGS, own) for own in _LAYOUTS)), None)


def read_motifs(path: PathName, pieces: Iterable[Piece]) -> pd.DataFrame:
    """Read marked motifs from CSV or xlsx into the form of ``corpus.motifs``.

    The table has the columns ``piece`` and ``motif``, and one of these:

    - ``first_note``, ``last_note``: melody notes, counted from 1;
    - ``start``, ``end``: the same, counted from 0 as in ``corpus.motifs``;
    - ``start_time``, ``end_time``: quarter notes, from the first note's start to the last's end;
    - ``bar`` and ``beat``, with the last note's ``end_bar`` and ``end_beat``, or with how many
      ``notes`` there are;
    - ``abc``: the typed notes. Without ``piece``, they are marked in every piece that has them.

    A table from `find_motif` reads too, less any rows that lie outside the melody.
    A workbook's later sheets may mark further pieces.

    >>> import tempfile, musiclib as ml
    >>> tune = ml.Piece.from_abc("T:Scrap\\nM:2/4\\nL:1/8\\nK:C\\nCEGc | d2 z2 | DFAd |")
    >>> marks = pd.DataFrame({"piece": ["Scrap"], "motif": "rise", "bar": 3, "end_bar": 3})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ml.write_table(marks, f"{folder}/marks.csv")
    ...     ml.read_motifs(f"{folder}/marks.csv", [tune])
       piece motif  start  end
    0  piece  rise      5    8
    """
    pieces = as_pieces(pieces)
    finder = PieceFinder(pieces)
    by_sheet = {}
    with blaming(path):
        for name, rows in sheets.read_sheets(Path(path).expanduser()).items():
            with sheets.in_sheet(name):
                if table := _table_in(rows):
                    is_named = "piece" in table.columns
                    marks = _marks(table, finder, pieces) if is_named else _searched(table, pieces)
                    by_sheet[name] = marks
        if not by_sheet:
            raise InputError(
                "the table needs the columns piece and motif, with first_note and last_note, "
                "start and end, start_time and end_time, bar and end_bar, bar and notes, or abc"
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
