"""What every kind of composer offers to `ComposerClassifier`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from musiclib.encoding.duplicates import fingerprint
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece


def number_classes(labels: Iterable[Any], count: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and the position of each label among them."""
    given = list(labels)
    if len(given) != count:
        raise InputError(f"there are {count} pieces but {len(given)} labels")
    if missing := sum(label is None or str(label) in ("nan", "<NA>") for label in given):
        raise InputError(
            f"{missing} of the {count} pieces have no label; read them with labels=, "
            "or leave those out with corpus[pandas.notna(corpus.labels)]"
        )
    return np.unique(np.array(given), return_inverse=True)


class Composer(Estimator, ABC):
    """A generative model of melody for each class of its training pieces.

    Attributes
    ----------
    classes_ : the labels, sorted.
    held_out_ : bits per note of each training piece under each class, from a model that had
        not learned that piece; NaN where there is none. The classifier calibrates on these.
    """

    classes_: np.ndarray
    held_out_: np.ndarray

    def fit(self, pieces: Iterable[Piece], labels: Iterable[Any] | None = None) -> Self:
        """Learn one style for each label, or a single style without labels."""
        pieces = as_pieces(pieces)
        if not pieces:
            raise InputError("there are no pieces to learn from")
        self.classes_, classes = number_classes(
            [0] * len(pieces) if labels is None else labels, len(pieces)
        )
        order = self._order(pieces, classes)
        self._learn([pieces[row] for row in order], classes[order])
        self.held_out_ = self.held_out_[np.argsort(order)]
        return self

    def _order(self, pieces: list[Piece], classes: np.ndarray) -> np.ndarray:
        """The order in which `_learn` gets the pieces: class by class, whatever the given one."""
        return np.lexsort((np.array([*map(fingerprint, pieces)]), classes))

    def surprise(self, pieces: Iterable[Piece]) -> list[np.ndarray]:
        """For each piece, the bits of each melody note under each class: (notes, classes)."""
        check_fitted(self, "held_out_")
        pieces = as_pieces(pieces)
        return self._surprise(pieces) if pieces else []

    def transform(self, pieces: Iterable[Piece]) -> np.ndarray:
        """Mean bits per note, shape (pieces, classes)."""
        pieces = as_pieces(pieces)
        batches = (pieces[start : start + 2000] for start in range(0, len(pieces), 2000))
        means = [bits.mean(axis=0) for batch in batches for bits in self.surprise(batch)]
        return np.array(means, dtype=float).reshape(-1, len(self.classes_))

    @abstractmethod
    def _learn(self, pieces: list[Piece], classes: np.ndarray) -> None:
        """Set the learned state, `held_out_` included."""

    @abstractmethod
    def _surprise(self, pieces: list[Piece]) -> list[np.ndarray]: ...

    @abstractmethod
    def expect_pitch(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """For each piece, each melody note's probability of every MIDI pitch: (notes, 128).

        A note's row depends on its own rhythm, the earlier notes and the written key, never on
        its own pitch or a later one. `style` is a position in `classes_`.
        """


def hold_back(classes: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """A mask of validation pieces: that share of each class, but never a class's only piece."""
    held = np.zeros(len(classes), bool)
    for style in np.unique(classes):
        rows = rng.permutation(np.flatnonzero(classes == style))
        held[rows[: min(int(np.ceil(share * len(rows) - 0.5)), len(rows) - 1)]] = True
    return held
