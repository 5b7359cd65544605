"""Scerri's file pair: a MIDI file, and a CSV of the class and duration of each stretch of it."""

from pathlib import Path

import numpy as np
import pandas as pd

from musiclib.io.reading import read
from musiclib.io.store.files import PathName, blaming, read_bytes
from musiclib.io.tables import sheets
from musiclib.io.writers.table import write_table
from musiclib.music.corpus import Corpus
from musiclib.music.errors import InputError
from musiclib.music.motifs import NONE, segments, spans_by_piece


def write_pairs(corpus: Corpus, folder: PathName) -> None:
    """Write ``0000.mid``, ``0000.csv`` and so on. Durations are in quarter notes."""
    for number, (piece, spans) in enumerate(zip(corpus, spans_by_piece(corpus, corpus.motifs))):
        piece.write(Path(folder, f"{number:04}.mid"))
        rows = [(motif, end - start) for motif, start, end in segments(piece, spans)]
        table = pd.DataFrame(rows, columns=["class", "duration"])
        write_table(table, Path(folder, f"{number:04}.csv"))


def read_pairs(folder: PathName) -> Corpus:
    """Read every MIDI file in a folder with the CSV of the same name, whose header is optional."""
    corpus, motifs = read(sorted(Path(folder).glob("*.[mM][iI][dD]"))), []
    for piece in corpus:
        path, time = Path(piece.source).with_suffix(".csv"), 0.0
        with blaming(path):
            rows = sheets.text_rows(read_bytes(path))
            names = {"class": ["class", "pattern"], "duration": ["duration"]}
            unheaded = sheets.Table([], {"class": 0, "duration": 1}, rows)
            table = sheets.find_table(rows, names, names) or unheaded
            for number, cells in sheets.records(table.body, table.columns):
                end = time + sheets.number(cells["duration"], number, "duration")
                if not time < end <= piece.end + 0.05:
                    raise InputError(f"row {number}: the duration does not fit the MIDI file")
                start, stop = np.searchsorted(piece.line["onset"], [time - 0.01, end - 0.01])
                if cells["class"].lower() != NONE and start < stop:
                    motifs.append((piece.id, cells["class"], start, stop - 1))
                time = end
    return Corpus(corpus, skipped=corpus.skipped, motifs=motifs)
