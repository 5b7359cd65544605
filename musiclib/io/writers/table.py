"""Writing tables that are safe to open in a spreadsheet."""

import re
from collections.abc import Iterable

import pandas as pd

from musiclib.io.store.files import PathName, write_bytes
from musiclib.music.corpus import MOTIF_COLUMNS, as_pieces
from musiclib.music.piece import Piece

FORMULA = r"(?='*[=+\-@\t\r])"


def write_table(table: pd.DataFrame, path: PathName) -> None:
    """Write a CSV file that opens in a spreadsheet with its accents, and runs no formula."""

    def inert(cell: object) -> object:
        return re.sub(f"^{FORMULA}", "'", cell) if isinstance(cell, str) else cell

    safe = table.rename(columns=inert).copy()
    for position, dtype in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, safe.iloc[:, position].astype(object).map(inert))
    text = safe.to_csv(index=False, float_format="%.6g", lineterminator="\n")
    write_bytes(path, text.encode("utf-8" if text.isascii() else "utf-8-sig"))


def write_motifs(motifs: pd.DataFrame, path: PathName, pieces: Iterable[Piece]) -> None:
    """Write motifs, with note numbers from 1 and with times, as `read_motifs` reads them."""
    lines = {piece.id: piece.line for piece in as_pieces(pieces)}
    firsts = [lines[piece][start] for piece, start in zip(motifs["piece"], motifs["start"])]
    lasts = [lines[piece][end] for piece, end in zip(motifs["piece"], motifs["end"])]
    table = motifs[["piece", "motif"]].assign(
        first_note=motifs["start"] + 1,
        last_note=motifs["end"] + 1,
        start_time=[note["onset"] for note in firsts],
        end_time=[note["onset"] + note["duration"] for note in lasts],
    )
    write_table(pd.concat([table, motifs.drop(columns=MOTIF_COLUMNS)], axis=1), path)
