"""The annotated patterns of JKUPDD and BPS-Motif."""

from pathlib import Path

import numpy as np
import pandas as pd

from musiclib.datasets.downloads import fetch
from musiclib.datasets.named import load_dataset
from musiclib.io.formats.midi_events import read_events
from musiclib.io.formats.midi_notes import pitched_notes
from musiclib.io.mirex import read_patterns
from musiclib.music.errors import InputError
from musiclib.music.pattern import Points
from musiclib.music.piece import Piece

_ROUNDING = 0.011  # quarter notes; the files round triplets differently


def _snap(points: np.ndarray, onsets: np.ndarray) -> np.ndarray:
    nearest = onsets[np.searchsorted((onsets[1:] + onsets[:-1]) / 2, points[:, 0])]
    snapped = np.where(np.abs(nearest - points[:, 0]) <= _ROUNDING, nearest, points[:, 0])
    return np.unique(np.c_[snapped, points[:, 1]], axis=0)


def _bps_patterns(folder: Path, name: str) -> list[Points]:
    events = read_events((folder / "motif_midi" / f"{name}.mid").read_bytes())
    notes = pitched_notes(events)
    tracks = [notes.only(notes.line == line) for line in np.unique(notes.line)]
    patterns: dict[str, Points] = {}
    for row in pd.read_csv(folder / "csv_label" / f"{name}.csv").itertuples():
        time = tracks[row.track].start / events.ticks
        inside = (time >= row.start_midi - _ROUNDING) & (time < row.end_midi - _ROUNDING)
        points = np.c_[time + row.start - row.start_midi, tracks[row.track].pitch][inside]
        patterns.setdefault(row.type, []).extend([points] if len(points) else [])
    return list(patterns.values())


def load_patterns(name: str) -> list[tuple[Piece, list[Points]]]:
    """Each piece of ``"jkupdd"`` or ``"bps-motif"`` and its patterns, on the piece's own onsets."""
    if name not in ("jkupdd", "bps-motif"):
        raise InputError(f"only jkupdd and bps-motif have patterns, not {name!r}")
    folder, found = fetch(name), []
    for piece in load_dataset(name):
        if name == "jkupdd":
            patterns = read_patterns(folder / "patterns" / f"{piece.id}.txt")
        else:
            patterns = _bps_patterns(folder, piece.id)
        onsets = np.unique(piece.array["onset"])
        found.append((piece, [[_snap(points, onsets) for points in own] for own in patterns]))
    return found
