"""Where on the page a moment lies, and who plays each voice."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from musiclib.music import bars
from musiclib.music.notation import Notation, Part


def beat_length(metre: str | None) -> float:
    """The beat that a musician counts: a dotted quarter in 6/8, and a quarter without a metre."""
    count, unit = bars.parse_metre(metre or "4/4")
    is_compound = count > 3 and count % 3 == 0
    return 4 / unit * (3 if is_compound else 1)


def places(times: np.ndarray, notation: Notation, grid: bars.Grid) -> pd.DataFrame:
    """The written bar and the beat, from 1, of some times; missing with no bars and no metre.

    >>> places(np.array([0, 0.5, 2]), Notation(), [(0.5, "6/8")]).round(2).to_numpy().tolist()
    [[0, 2.67], [1, 1.0], [1, 2.0]]
    """
    if notation.order:
        played = [notation.bars[index] for index in notation.order]
        lengths = np.array([bar.length for bar in played])
        starts = np.cumsum(lengths) - lengths
        at = np.maximum(np.searchsorted(starts, times + bars.EPSILON) - 1, 0)
        numbers = np.array([bar.number for bar in played])[at]
        offsets = times - starts[at] + np.array([bar.lead for bar in played])[at]
        beats = offsets / np.array([beat_length(bar.metre) for bar in played])[at]
    elif grid:
        found = bars.place_in_bars(times, [grid])
        numbers = found.bar + 1
        beats = found.offset / np.array([beat_length(metre) for _, metre in grid])[found.entry]
    else:
        numbers = beats = np.full(len(times), np.nan)
    beats = bars.exact(np.maximum(beats, 0)) + 1
    return pd.DataFrame({"bar": pd.array(numbers, dtype="Int64"), "beat": beats})


def parts(names: Sequence[str], notation: Notation, voices: np.ndarray) -> pd.DataFrame:
    """A row a voice: its name, its General MIDI instrument (from 0) and its opening clef."""
    count = max(len(names), len(notation.parts), int(voices.max()) + 1)
    clefs = {clef.voice: clef.clef for clef in reversed(notation.clefs)}
    known = [*notation.parts, *[Part()] * (count - len(notation.parts))]
    columns = {
        "name": [*names, *[""] * (count - len(names))],
        "instrument": pd.array([part.instrument for part in known], dtype="Int64"),
        "clef": [clefs.get(voice) for voice in range(count)],
    }
    return pd.DataFrame(columns).rename_axis("voice")
