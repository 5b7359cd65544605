"""The opening of a melody as one line of ABC."""

import numpy as np

from musiclib.encoding import pulse
from musiclib.music import bars
from musiclib.music.piece import Piece

_BARS = 2  # after any pickup; twice as many if those have few notes
_FEWEST, _USUAL, _MOST = 8, 12, 32  # notes; the usual number is for music with no bars


def _as_meant(line: np.ndarray) -> np.ndarray:
    """A player's first notes in plain values, of which the commonest is a quaver."""
    notes = line[: _USUAL + 1].copy()
    gaps = np.append(np.diff(notes["onset"]), notes["duration"][-1]).clip(0.01)
    ticks = pulse.as_meant(gaps / pulse.commonest(gaps, performed=True), performed=True)
    notes["duration"] = np.ceil(2 * ticks / pulse.TICKS - 0.5).clip(1, 16) / 4
    notes["onset"] = np.cumsum(notes["duration"]) - notes["duration"]
    return notes[:_USUAL]


def _tidied(notes: np.ndarray) -> np.ndarray:
    """Loosely sequenced notes on the nearest semiquavers, each held until the next."""
    times = 24 * np.append(notes["onset"], notes["onset"][-1] + notes["duration"][-1])
    if np.allclose(times[:-1], np.rint(times[:-1]), atol=0.01):
        return notes
    times = np.rint(times / 6) / 4
    times[-1] = max(times[-1], times[-2] + 0.25)
    notes["onset"], notes["duration"] = times[:-1], np.diff(times)
    return notes[notes["duration"] > 0]


def _as_written(piece: Piece) -> tuple[np.ndarray, bars.Grid]:
    """The melody's first bars, from time 0, and their grid."""
    notes = piece.line[: _MOST + 1].copy()
    if not piece.notation.bars:
        notes = _tidied(notes)
    gaps = np.diff(notes["onset"])
    if len(gaps) > 3 and (notes["duration"][:-1] < 0.99 * gaps).mean() > 0.8:
        notes["duration"][:-1] = gaps  # a sequencer has shortened every note
    start, size, grid = notes["onset"][0], _USUAL, []
    if piece.metre:
        _, bar, offset = bars.place_in_bars(notes["onset"], [piece.grid])
        bar -= bar[0] + (offset[0] > bars.EPSILON)
        size = int((bar < (_BARS if (bar < _BARS).sum() >= _FEWEST else 2 * _BARS)).sum())
        grid = [(time - start, metre) for time, metre in piece.grid]
        at = max(sum(time <= 0 for time, _ in grid) - 1, 0)
        downbeat, metre = grid[at]
        phase = float(bars.exact(np.array(downbeat % bars.bar_length(metre))))
        last = notes["onset"][:size][-1] - start
        grid = [(phase, metre), *(entry for entry in grid[at + 1 :] if entry[0] <= last)]
    notes["onset"] = bars.exact(notes["onset"] - start)
    return notes[: min(size, _MOST)], grid


def incipit(piece: Piece, key: str | None, *, performed: bool = False) -> str:
    """About two bars, with their metre, note length and `key`; `Piece.from_abc` reads them.

    >>> incipit(Piece.from_abc("M:6/8\\nL:1/8\\nK:D\\nA | dcd AFA | Bcd e3 | fed cBA |"), "D")
    '[M:6/8][L:1/8][K:D] A | dcd AFA | Bcd e3 |'
    """
    from musiclib.io.writers.abc import dumps  # as `Piece.write` reaches the writers

    notes, grid = (_as_meant(piece.line), []) if performed else _as_written(piece)
    notes["voice"] = 0
    text = dumps([Piece(notes, key=key, **bars.grid_details(grid))]).decode()
    metre, unit, signature, *music = text[text.index("\nM:") :].strip().split("\n")
    return f"[{metre}][{unit}][{signature}] " + " ".join(music).removesuffix("]")
