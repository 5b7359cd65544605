"""Tables of marked motifs: piece, motif, and the first and last note or their times."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from musiclib.io.store.files import PathName, blaming
from musiclib.io.tables import sheets
from musiclib.io.tables.labels import PIECE_HEADINGS, PieceFinder, unify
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


def read_motifs(path: PathName, pieces: Iterable[Piece]) -> pd.DataFrame:
    """Read marked motifs from CSV or xlsx into the form of ``corpus.motifs``.

    The table has the columns ``piece`` and ``motif``, and one of these pairs:

    - ``first_note``, ``last_note``: melody notes, counted from 1;
    - ``start``, ``end``: the same, counted from 0 as in ``corpus.motifs``;
    - ``start_time``, ``end_time``: quarter notes, from the first note's start to the last's end.
    """
    pieces = as_pieces(pieces)
    finder, found = PieceFinder(pieces), []
    with blaming(path):
        rows = sheets.read_rows(Path(path).expanduser())
        place, columns = sheets.find_header(rows, _HEADINGS, ["piece", "motif"]) or (0, {})
        spans = [names for names in _SPANS if set(names) <= set(columns)]
        if not spans:
            raise InputError(
                "the table needs the columns piece and motif, with first_note and last_note, "
                "start and end, or start_time and end_time"
            )
        body = [row for row in rows[place + 1 :] if row[1] != rows[place][1]]
        for number, cells in sheets.records(body, columns):
            names = next((names for names in spans if cells[names[0]]), spans[0])
            first, last = (sheets.number(cells[name], number, name) for name in names)
            try:
                named = finder.find(cells["piece"])
                if len(named) != 1:
                    raise InputError(
                        f"{cells['piece']!r} names {len(named) or 'none'} of the pieces"
                    )
                if not cells["motif"]:
                    raise InputError("the motif has no name")
                piece = pieces[named[0]]
                found.append((piece.id, cells["motif"], *_span(piece, names, first, last)))
            except InputError as error:
                raise InputError(f"row {number}: {error}") from None
    table = pd.DataFrame(found, columns=MOTIF_COLUMNS)
    table["motif"] = unify(table["motif"].tolist())
    return table.drop_duplicates(ignore_index=True)
