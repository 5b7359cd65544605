"""Times as whole ticks, fine enough for every tuplet up to twenty-two."""

import numpy as np

from musiclib.music import bars

QUARTER = bars.TICKS * 11 * 13 * 17 * 19
_ROUNDING = 48  # to the quarter note, for a time that lies on no grid
_COMMON = (48, 64, 96, 20, 28, 36, 44, 52)
_RARE = (192, 240, 336, 144, 176, 208, 136, 152)
_TOLERANCE = 1.1 / bars.TICKS  # an end is the sum of two rounded times
_SEMIQUAVER = QUARTER // 4


def _lies_on(times: np.ndarray, grid: int, tolerance: float = _TOLERANCE) -> np.ndarray:
    return np.abs(times - np.round(times * grid) / grid) < tolerance


def is_performed(onsets: np.ndarray) -> bool:
    """Whether more than a tenth of the onsets lie off every usual grid."""
    fits = [_lies_on(onsets, grid, 0.001) for grid in _COMMON]
    return bool(np.any(fits, axis=0).mean() < 0.9)


class Clock:
    """Turns quarter notes into ticks, from `start`.

    A score's times are kept exactly. In other pieces a tuplet is believed only if onsets show it.
    """

    def __init__(self, onsets: np.ndarray, start: float, *, is_score: bool) -> None:
        self.start, self.is_score = start, is_score
        self.grids = [*_COMMON, *_RARE] if is_score else [_ROUNDING]
        if not is_score and not is_performed(onsets):
            unexplained = onsets[~_lies_on(onsets, _ROUNDING)]
            self.grids += [64, *(grid for grid in _COMMON if _lies_on(unexplained, grid).any())]

    def ticks(self, times: np.ndarray | list[float]) -> np.ndarray:
        """The ticks of some times."""
        moved = np.asarray(times, dtype=float) - self.start
        grids = np.full(len(moved), _ROUNDING)
        for grid in (28, 20, 12) if self.is_score else ():  # in files with coarse divisions
            grids[_lies_on(moved, grid, 0.004)] = grid
        for grid in reversed(self.grids):
            grids[_lies_on(moved, grid)] = grid
        return np.round(moved * grids).astype(np.int64) * (QUARTER // grids)

    def spans(self, notes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where some notes start and stop. None is left without a length."""
        starts = self.ticks(notes["onset"])
        stops = self.ticks(notes["onset"] + notes["duration"])
        return starts, np.where(stops > starts, stops, starts + QUARTER // _ROUNDING)


def _to_semiquavers(ticks: np.ndarray) -> np.ndarray:
    return (ticks + _SEMIQUAVER // 2) // _SEMIQUAVER * _SEMIQUAVER


def legible(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One staff's times as a reader would want them, where they were played and not written.

    Loose onsets go to the nearest semiquaver. With loose ends, the staff becomes a run of chords.
    """
    stops = np.where(stops - starts > QUARTER // _ROUNDING, stops, starts + QUARTER // 8)
    is_tidy = (starts % (QUARTER // 8) == 0) | (starts % (QUARTER // 6) == 0)
    is_exact = np.isin(stops, starts) | (stops % _SEMIQUAVER == 0) | (stops % (QUARTER // 3) == 0)
    if is_exact.mean() > 0.9:
        return starts, stops
    if is_tidy.mean() < 0.8:
        is_tidy[:] = False
    starts = np.where(is_tidy, starts, _to_semiquavers(starts))
    onsets, chord = np.unique(starts, return_inverse=True)
    ends = _to_semiquavers(onsets) + _SEMIQUAVER
    np.maximum.at(ends, chord, _to_semiquavers(stops))
    following = np.append(onsets[1:], ends[-1])
    ends = np.where(following - ends <= _SEMIQUAVER, following, ends)
    return starts, ends[chord]
