"""Writing tables that are safe to open in a spreadsheet."""

import io
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from musiclib.io.store.files import PathName, write_bytes
from musiclib.music.corpus import MOTIF_COLUMNS, as_pieces
from musiclib.music.errors import InputError, check_limit
from musiclib.music.piece import Piece

FORMULA = r"(?='*[=+\-@\t\r])"


def _workbook(table: pd.DataFrame) -> bytes:
    from openpyxl import Workbook  # slow to import
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    def as_cell(value: Any) -> Any:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return None
        value = value.item() if isinstance(value, np.number | np.bool_) else value
        if isinstance(value, int | float) and math.isfinite(value):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", str(value)))
        cell.data_type = "s"  # never a formula or an error value
        if re.match(FORMULA, cell.value):
            cell.quotePrefix = True  # nor after it is edited
        return cell

    rows = [list(table.columns), *table.itertuples(index=False, name=None)]
    check_limit(len(rows), 2**20, "rows in a workbook")
    check_limit(table.shape[1], 2**14, "columns in a workbook")
    lengths = (len(value) for row in rows for value in row if isinstance(value, str))
    check_limit(max(lengths, default=0), 2**15 - 1, "characters in a workbook's cell")
    book, sink = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("Table")
    sheet.freeze_panes = "A2"
    for row in rows:
        sheet.append(list(map(as_cell, row)))
    book.save(sink)
    return sink.getvalue()


def _text(table: pd.DataFrame, separator: str) -> bytes:
    def inert(cell: object) -> object:
        return re.sub(f"^{FORMULA}", "'", cell) if isinstance(cell, str) else cell

    safe = table.rename(columns=inert).copy()
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(inert))
    text = safe.to_csv(index=False, sep=separator, float_format="%.6g", lineterminator="\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def write_table(table: pd.DataFrame, path: PathName) -> None:
    """Write a table that opens in a spreadsheet with its accents, and runs no formula.

    It is a workbook if the name ends in ``.xlsx``, has tabs for ``.tsv``, and is otherwise CSV.

    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_table(pd.DataFrame({"title": ["=Sí Bheag"]}), f"{folder}/tunes.xlsx")
    ...     pd.read_excel(f"{folder}/tunes.xlsx").title.tolist()
    ['=Sí Bheag']
    """
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsb", ".xlsm", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files are not written; name it .xlsx or .csv")
    separator = "\t" if suffix == ".tsv" else ","
    write_bytes(path, _workbook(table) if suffix == ".xlsx" else _text(table, separator))


def write_motifs(motifs: pd.DataFrame, path: PathName, pieces: Iterable[Piece]) -> None:
    """Write motifs as a table to check and correct, which `read_motifs` reads back.

    Notes are counted from 1, and times are in quarter notes. `pieces` are those that the motifs
    lie in. Of the rows of `find_motif`, those in the melody are written.

    >>> import tempfile
    >>> marks = pd.DataFrame({"piece": ["piece"], "motif": "rise", "start": 0, "end": 3})
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_motifs(marks, f"{folder}/marks.csv", [Piece.from_abc("[L:1/8] CEGc d4")])
    ...     pd.read_csv(f"{folder}/marks.csv")
       piece motif  first_note  last_note  start_time  end_time
    0  piece  rise           1          4           0         2
    """
    motifs = motifs.dropna(subset=["start", "end"])
    lines = {piece.id: piece.line for piece in as_pieces(pieces)}
    firsts = [lines[piece][start] for piece, start in zip(motifs["piece"], motifs["start"])]
    lasts = [lines[piece][end] for piece, end in zip(motifs["piece"], motifs["end"])]
    table = motifs[["piece", "motif"]].assign(
        first_note=motifs["start"] + 1,
        last_note=motifs["end"] + 1,
        start_time=[note["onset"] for note in firsts],
        end_time=[note["onset"] + note["duration"] for note in lasts],
    )
    written = [*MOTIF_COLUMNS, *table.columns]
    write_table(pd.concat([table, motifs.drop(columns=written, errors="ignore")], axis=1), path)
