"""Melodies kept compactly, from which a composer of pitch is made when one is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from musiclib.models.style.viewpoint_composer import ViewpointComposer, pitch_viewpoints
from musiclib.music import bars
from musiclib.music.piece import Piece

_NOTES = 400  # of each melody
_MOST = 500  # melodies of a class


@dataclass
class Tunebook:
    """The `notes` of the melodies end to end, with their `sizes`, `grids` and `classes`."""

    notes: np.ndarray
    sizes: np.ndarray
    grids: list[bars.Grid]
    classes: np.ndarray

    @classmethod
    def of(cls, pieces: Sequence[Piece], classes: np.ndarray) -> "Tunebook":
        """Keep the melodies of pieces that come class by class."""
        kept = np.flatnonzero(np.arange(len(classes)) - np.searchsorted(classes, classes) < _MOST)
        lines = [pieces[row].line[:_NOTES] for row in kept.tolist()]
        notes = np.frombuffer(b"".join(line.tobytes() for line in lines), lines[0].dtype).copy()
        notes["voice"] = 0
        grids: list[bars.Grid] = [pieces[row].grid for row in kept.tolist()]
        return cls(notes, np.array([*map(len, lines)]), grids, classes[kept])

    @cached_property
    def _composers(self) -> dict[int, ViewpointComposer]:
        return {}

    @cached_property
    def _tunes(self) -> list[Piece]:
        return [
            Piece(line, melody_voice=0, melody_is_top_line=True, **bars.grid_details(grid))
            for line, grid in zip(np.split(self.notes, np.cumsum(self.sizes)), self.grids)
        ]

    def whole_tunes(self, style: int) -> list[Piece]:
        """The melodies of a class that were short enough to be kept to their end."""
        return [*compress(self._tunes, (self.classes == style) & (self.sizes < _NOTES))]

    def composer(self, style: int) -> ViewpointComposer:
        """A composer whose last class is `style`; any other is the rest of the tunes."""
        if style not in self._composers:
            composer = ViewpointComposer(viewpoints=pitch_viewpoints())
            self._composers[style] = composer.fit(self._tunes, self.classes == style)
        return self._composers[style]
