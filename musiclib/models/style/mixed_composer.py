"""Two kinds of composer that judge together."""

from collections.abc import Sequence

import numpy as np

from musiclib.models.learning.estimator import clone
from musiclib.models.style.calibration import sharpness
from musiclib.models.style.composer import Composer
from musiclib.models.style.note_composer import NoteComposer
from musiclib.models.style.viewpoint_composer import ViewpointComposer
from musiclib.music.piece import Piece


class MixedComposer(Composer):
    """A weighted mean of two composers' surprise; by default the viewpoint and note composers.

    Each is first put on the scale of its own calibrated log-odds, so that `share`, the second's
    share, means the same whatever their kinds.
    """

    def __init__(
        self, first: Composer | None = None, second: Composer | None = None, *, share: float = 0.3
    ) -> None:
        self.first = first
        self.second = second
        self.share = share

    def _learn(self, pieces: list[Piece], classes: np.ndarray) -> None:
        kinds = (self.first or ViewpointComposer(), self.second or NoteComposer())
        self.composers_ = [clone(kind).fit(pieces, classes) for kind in kinds]
        notes = np.array([len(piece.line) for piece in pieces])
        weights = [sharpness(composer.held_out_, notes, classes) for composer in self.composers_]
        self.weights_ = np.array([1 - self.share, self.share]) * weights
        self.held_out_ = self._mean([composer.held_out_ for composer in self.composers_])

    def _mean(self, bits: Sequence[np.ndarray]) -> np.ndarray:
        return np.average(bits, axis=0, weights=self.weights_)

    def _surprise(self, pieces: list[Piece]) -> list[np.ndarray]:
        return [self._mean(pair) for pair in zip(*(c.surprise(pieces) for c in self.composers_))]

    def expect_pitch(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """See `Composer.expect_pitch`: the geometric mean of the two, by `share`."""
        opinions = (c.expect_pitch(pieces, style, last_only=last_only) for c in self.composers_)
        mixed = [first ** (1 - self.share) * second**self.share for first, second in zip(*opinions)]
        return [chances / chances.sum(axis=1, keepdims=True) for chances in mixed]
