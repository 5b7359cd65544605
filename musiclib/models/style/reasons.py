"""Why a piece is of one class and not another: by aspect, and figure by figure."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from musiclib.models.style.composer import Judgement
from musiclib.music.harmony import pitch_name
from musiclib.music.piece import Piece

_NAMED = 8  # notes of a figure


def _figure(piece: Piece, heard: np.ndarray, each: Judgement, figure: int) -> dict[str, object]:
    own = each.figure == figure
    rows, occurrence = heard[each.row[own]], each.occurrence[own]
    first = np.unique(rows[occurrence == occurrence[0]])
    names = [pitch_name(pitch) for pitch in piece.array["pitch"][first[:_NAMED]]]
    if len(set(rows)) > _NAMED and not each.figure.any():
        names, first = ["all"], first[:0]  # a trait of the whole line, such as its scale
    return {
        "figure": each.name,
        "notes": " ".join(names) + (" …" if len(first) > _NAMED else ""),
        "times": len(set(occurrence)),
        "rows": np.unique(rows).tolist(),
    }


def strongest_figures(
    piece: Piece, heard: np.ndarray, judgements: Iterable[Judgement], towards: np.ndarray
) -> pd.DataFrame:
    """A row for each kind of figure: its whole evidence in `total`, and its strongest figure.

    `towards` turns evidence for each class into bits for one class against another, and `heard`
    are the rows of the piece that the judgements count in.
    """
    found = []
    for each in judgements:
        bits = each.evidence @ towards
        best = _figure(piece, heard, each, int(bits.argmax()))
        found.append({"aspect": each.aspect, "total": bits.sum(), "bits": bits.max(), **best})
    table = pd.DataFrame(found).sort_values("bits", ascending=False, kind="stable")
    bars = piece.places["bar"].to_numpy(float, na_value=np.nan)
    own_bars = (np.unique(bars[rows]) for rows in table["rows"])
    table.insert(6, "bars", [own[np.isfinite(own)].astype(int).tolist() for own in own_bars])
    return table.reset_index(drop=True)


def by_aspect(figures: pd.DataFrame) -> pd.DataFrame:
    """From `strongest_figures`, a row an aspect: its whole evidence, and its strongest figure."""
    table = figures.drop_duplicates("aspect").set_index("aspect")
    table["bits"] = figures.groupby("aspect")["total"].sum()
    return table.drop(columns="total").sort_values("bits", ascending=False)
