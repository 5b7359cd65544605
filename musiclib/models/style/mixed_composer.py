"""Two kinds of composer that judge together."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from musiclib.encoding.viewpoints import Melodies
from musiclib.models.learning.estimator import check_fitted, clone
from musiclib.models.style.calibration import log_softmax, sharpness
from musiclib.models.style.composer import Composer
from musiclib.models.style.note_composer import NoteComposer
from musiclib.models.style.open_scale import in_own_scales, over_scales, signature_odds
from musiclib.models.style.texture_composer import TextureComposer
from musiclib.models.style.viewpoint_composer import ViewpointComposer
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

_USUAL_SHARE = 0.3
_MOST_NOTES = 20_000  # held back; more would not move the share


def _in_key(
    composer: Composer, pieces: Sequence[Piece], style: int, last_only: bool = False
) -> list[np.ndarray]:
    """The logarithms of a composer's chances, with each piece's key taken at its word."""
    expect = getattr(composer, "expect_in_key", composer.expect_pitch)
    return [*map(np.log, expect(pieces, style, last_only=last_only))]


def _blend(first: np.ndarray, second: np.ndarray, share: float) -> np.ndarray:
    """The logarithms of a weighted geometric mean."""
    return log_softmax((1 - share) * first + share * second, axis=1)


def _best_share(
    composers: Sequence[Composer], pieces: Sequence[Piece], classes: np.ndarray
) -> float:
    """The second's share, in twentieths, that predicts these pieces' pitches in fewest bits."""
    shares, nats = np.linspace(0, 1, 21), np.zeros(21)
    for style in np.unique(classes).tolist():
        own = in_own_scales([piece for piece, kind in zip(pieces, classes) if kind == style])
        sung = np.concatenate([piece.line["pitch"] for piece in own])
        first, second = (np.concatenate(_in_key(each, own, style)) for each in composers)
        nats -= [_blend(first, second, share)[np.arange(len(sung)), sung].sum() for share in shares]
    return float(shares[nats.argmin()])


class MixedComposer(Composer):
    """A weighted mean of two composers' surprise; by default the viewpoint and note composers.

    Each is first put on the scale of its own calibrated log-odds, so that a share means the same
    whatever their kinds.

    Parameters
    ----------
    share : the second's share. By default it is 0.3 in telling classes apart. In predicting
        pitch, a `NoteComposer` beside a `ViewpointComposer` gets the share that does best on
        the pieces that it held back.
    random_state : seeds the default second composer.

    Attributes
    ----------
    composers_ : the two, fitted.
    pitch_share_ : the second's share in `expect_pitch`.

    Examples
    --------
    >>> tunes = [Piece.from_abc(text) for text in ("CDEFGABc", "CEGcGECG,")]
    >>> composer = MixedComposer(second=NoteComposer(units=4, epochs=1))
    >>> composer.fit(tunes, ["scale", "arpeggio"]).transform(tunes[:1]).shape
    (1, 2)
    """

    signature_odds_: np.ndarray | None = None  # None only in a model of format version 1

    def __init__(
        self,
        first: Composer | None = None,
        second: Composer | None = None,
        *,
        share: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.first = first
        self.second = second
        self.share = share
        self.random_state = random_state

    def _learn(self, pieces: list[Piece], classes: np.ndarray, groups: np.ndarray) -> None:
        if self.share is not None and not 0 <= self.share <= 1:
            raise InputError(f"share is {self.share}, but must be from 0 to 1")
        second = self.second or NoteComposer(random_state=self.random_state)
        kinds = (self.first or ViewpointComposer(), second)
        if any(isinstance(kind, TextureComposer) for kind in kinds):
            raise InputError("a MixedComposer mixes composers of melody, not a TextureComposer")
        self.composers_ = [clone(kind).fit(pieces, classes, groups) for kind in kinds]
        self.learnable_ = all(getattr(each, "learnable_", True) for each in self.composers_)
        weights = [sharpness(each.held_out_, self.scales_, classes) for each in self.composers_]
        share = _USUAL_SHARE if self.share is None else self.share
        self.weights_ = np.array([1 - share, share]) * weights
        self.held_out_ = self._mean([composer.held_out_ for composer in self.composers_])
        self.signature_odds_ = signature_odds(pieces, Melodies(pieces))
        self.pitch_share_ = self._pitch_share(pieces, classes) if self.share is None else share

    def _pitch_share(self, pieces: list[Piece], classes: np.ndarray) -> float:
        """Try the network on what it held back, beside n-grams that have not heard that either."""
        first, second = self.composers_
        held = np.isfinite(second.held_out_).all(axis=1)
        counts_degrees = isinstance(first, ViewpointComposer) and "degree" in first.counts_
        if not (counts_degrees and isinstance(second, NoteComposer) and held.any()):
            return _USUAL_SHARE
        first = clone(first).fit([pieces[row] for row in np.flatnonzero(~held)], classes[~held])
        rows = np.flatnonzero(held)
        rows = rows[:: 1 + sum(len(pieces[row].line) for row in rows) // _MOST_NOTES]
        return _best_share([first, second], [pieces[row] for row in rows], classes[rows])

    def _mean(self, bits: Sequence[np.ndarray]) -> np.ndarray:
        return np.average(bits, axis=0, weights=self.weights_)

    def _surprise(self, pieces: list[Piece]) -> list[np.ndarray]:
        return [self._mean(pair) for pair in zip(*(c.surprise(pieces) for c in self.composers_))]

    def expect_pitch(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """The geometric mean of the two, with keys treated as in `NoteComposer.expect_pitch`.

        >>> tune = Piece.from_abc("CDEFGABc")
        >>> composer = MixedComposer(second=NoteComposer(units=4, epochs=1)).fit([tune])
        >>> composer.expect_pitch([tune], 0)[0].shape
        (8, 128)
        """
        in_key = partial(self._blended, style=style)
        return over_scales(in_key, pieces, self.signature_odds_, last_only=last_only)

    def ask_each(self, method: str, *arguments: Any) -> list[Any]:
        """A method's answers from the first composer, the second and the mix, to compare them.

        >>> tune = Piece.from_abc("CDEFGABc")
        >>> composer = MixedComposer(second=NoteComposer(units=4, epochs=1)).fit([tune])
        >>> first, second, mix = composer.ask_each("transform", [tune])
        >>> bool(min(first, second) <= mix <= max(first, second))
        True
        """
        check_fitted(self, "held_out_")
        return [getattr(each, method)(*arguments) for each in [*self.composers_, self]]

    def _blended(
        self, pieces: Sequence[Piece], style: int, last_only: bool = False
    ) -> list[np.ndarray]:
        share = vars(self).get("pitch_share_", self.share or 0)  # version 1 had only `share`
        opinions = (_in_key(each, pieces, style, last_only) for each in self.composers_)
        return [np.exp(_blend(first, second, share)) for first, second in zip(*opinions)]
