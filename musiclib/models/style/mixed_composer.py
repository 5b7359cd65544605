"""Two kinds of composer that judge together."""

from collections.abc import Sequence

import numpy as np

from musiclib.models.learning.estimator import clone
from musiclib.models.style.calibration import sharpness
from musiclib.models.style.composer import Composer
from musiclib.models.style.note_composer import NoteComposer
from musiclib.models.style.texture_composer import TextureComposer
from musiclib.models.style.viewpoint_composer import ViewpointComposer
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece


class MixedComposer(Composer):
    """A weighted mean of two composers' surprise; by default the viewpoint and note composers.

    Each is first put on the scale of its own calibrated log-odds, so that `share`, the second's
    share, means the same whatever their kinds. `random_state` seeds the default second composer.
    """

    def __init__(
        self,
        first: Composer | None = None,
        second: Composer | None = None,
        *,
        share: float = 0.3,
        random_state: int | None = 0,
    ) -> None:
        self.first = first
        self.second = second
        self.share = share
        self.random_state = random_state

    def _learn(self, pieces: list[Piece], classes: np.ndarray, groups: np.ndarray) -> None:
        second = self.second or NoteComposer(random_state=self.random_state)
        kinds = (self.first or ViewpointComposer(), second)
        if any(isinstance(kind, TextureComposer) for kind in kinds):
            raise InputError("a MixedComposer mixes composers of melody, not a TextureComposer")
        self.composers_ = [clone(kind).fit(pieces, classes, groups) for kind in kinds]
        self.learnable_ = all(getattr(each, "learnable_", True) for each in self.composers_)
        weights = [sharpness(each.held_out_, self.scales_, classes) for each in self.composers_]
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
