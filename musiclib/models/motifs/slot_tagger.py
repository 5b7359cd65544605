"""Scerri's tagger: two LSTM layers that label each slot of a short window.

Chapter 4 of Scerri, *An Approach for Automated Pattern Discovery in Symbolic Music with LSTM
Neural Networks*. A slot's label is its own, where the thesis's outputs lag their input.
"""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
import pandas as pd

from musiclib.encoding.duplicates import in_learning_order
from musiclib.encoding.slots import REST, pattern_slots, pitch_slots
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.models.neural.batches import Batch
from musiclib.models.neural.network import Network
from musiclib.models.neural.shapes import SlotTagging
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.motifs import spans_by_piece
from musiclib.music.piece import Piece


class SlotTagger(Estimator):
    """The thesis's tagger, with the settings that it settles on as defaults.

    Parameters
    ----------
    pattern, pitch, slots_per_quarter : see `musiclib.encoding.slots`.
    window, hidden_size, epochs, optimizer : his batch length, hidden size, epochs, and
        ``"adam"`` or ``"sgd"``.
    n_folds, fold : the training pieces are dealt into folds, and this one is for validation.
    learning_rate, momentum : by default Keras's, as in the thesis.
    batch_size, stride : windows for each update of the weights, and slots from one window's
        start to the next. The thesis gives neither; see ``docs/scerri.md``.
    max_steps : a cap on the batches in an epoch.

    Attributes
    ----------
    validation_accuracy_ : the share of right slots in the validation fold after each epoch.

    Examples
    --------
    >>> import musiclib as ml
    >>> from musiclib.datasets.synthetic import stage_0
    >>> training, test = stage_0(20)
    >>> tagger = ml.SlotTagger(hidden_size=8, epochs=1).fit(training, training.motifs)
    >>> labels, chances = tagger.predict(test)[0], tagger.predict_proba(test)[0]
    >>> chances.shape == (len(labels), 3)
    True
    """

    def __init__(
        self,
        *,
        pattern: str = "class",
        pitch: str = "raw",
        slots_per_quarter: int = 1,
        window: int = 8,
        hidden_size: int = 128,
        epochs: int = 25,
        optimizer: str = "sgd",
        n_folds: int = 10,
        fold: int = 0,
        learning_rate: float | None = None,
        momentum: float = 0.0,
        batch_size: int = 32,
        stride: int = 1,
        max_steps: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.pattern = pattern
        self.pitch = pitch
        self.slots_per_quarter = slots_per_quarter
        self.window = window
        self.hidden_size = hidden_size
        self.epochs = epochs
        self.optimizer = optimizer
        self.n_folds = n_folds
        self.fold = fold
        self.learning_rate = learning_rate
        self.momentum = momentum
        self.batch_size = batch_size
        self.stride = stride
        self.max_steps = max_steps
        self.random_state = random_state

    @property
    def _shape(self) -> SlotTagging:
        if self.optimizer not in ("adam", "sgd"):
            raise InputError(f"optimizer must be 'adam' or 'sgd', not {self.optimizer!r}")
        rate = self.learning_rate or {"adam": 0.001, "sgd": 0.01}[self.optimizer]
        sizes = (REST + 1, len(self.classes_), self.hidden_size)
        return SlotTagging(*sizes, self.optimizer, rate, self.momentum, min(self.batch_size, 2))

    def _filled(self, slots: np.ndarray) -> np.ndarray:
        """Whole windows. The padding, -1, comes last, so it reaches no real slot's answer."""
        return np.append(slots, np.full(-len(slots) % self.window, -1)).astype(np.int32)

    def _slots(self, piece: Piece) -> np.ndarray:
        return pitch_slots(piece, self.slots_per_quarter, self.pitch)

    def _chances(self, net: Network, slots: np.ndarray) -> np.ndarray:
        windows = slots.reshape(-1, self.window).clip(0)
        batches = (windows[at : at + 512] for at in range(0, len(windows), 512))
        logs = np.concatenate([net.log_probabilities([batch])[0] for batch in batches])
        return np.exp(logs).reshape(len(slots), -1)

    def fit(self, pieces: Iterable[Piece], motifs: pd.DataFrame) -> Self:
        """Train on all folds but one."""
        pieces = in_learning_order(as_pieces(pieces))
        rng = np.random.default_rng(self.random_state)
        if len(pieces) < self.n_folds or not 0 <= self.fold < self.n_folds > 1:
            raise InputError(f"fold {self.fold} of {self.n_folds} needs more pieces or more folds")
        labels = [
            pattern_slots(piece, spans, self.slots_per_quarter, self.pattern).astype(str)
            for piece, spans in zip(pieces, spans_by_piece(pieces, motifs))
        ]
        self.classes_ = np.unique(np.concatenate(labels))
        tracks = [
            np.c_[
                self._filled(self._slots(piece)), self._filled(np.searchsorted(self.classes_, own))
            ]
            for piece, own in zip(pieces, labels)
        ]
        held = rng.permutation(len(pieces)) % self.n_folds == self.fold
        training, checks = ([tracks[row] for row in np.flatnonzero(mask)] for mask in (~held, held))
        ends = np.cumsum([len(track) for track in training])
        spans = [(end - len(track), end - self.window + 1) for track, end in zip(training, ends)]
        starts = np.concatenate([np.arange(*span, self.stride) for span in spans])
        slots, check = np.concatenate(training), np.concatenate(checks)

        def epoch() -> Iterator[Batch]:
            batches = np.array_split(rng.permutation(starts), -(-len(starts) // self.batch_size))
            for batch in batches[: self.max_steps]:
                windows = slots[batch[:, None] + np.arange(self.window)]
                real, windows = (windows[..., 1:] >= 0).astype(np.float32), windows.clip(0)
                yield [windows[..., 0]], windows[..., 1:], real

        accuracy = []
        with self._shape.network() as net:
            net.reset(rng)
            for _ in range(self.epochs):
                self.weights_, _ = net.train(epoch, 1)
                right = self._chances(net, check[:, 0]).argmax(axis=1) == check[:, 1]
                accuracy.append(right[check[:, 1] >= 0].mean())
        self.validation_accuracy_ = np.array(accuracy)
        return self

    def predict_proba(self, pieces: Iterable[Piece]) -> list[np.ndarray]:
        """For each piece, each slot's probability of each class."""
        check_fitted(self, "weights_")
        slots = [self._slots(piece) for piece in as_pieces(pieces)]
        if not slots:
            return []
        filled = [self._filled(own) for own in slots]
        with self._shape.network(self.weights_) as net:
            chances = self._chances(net, np.concatenate(filled))
        parts = np.split(chances, np.cumsum([len(own) for own in filled])[:-1])
        return [part[: len(own)] for part, own in zip(parts, slots)]

    def predict(self, pieces: Iterable[Piece]) -> list[np.ndarray]:
        """For each piece, each slot's label."""
        return [self.classes_[chances.argmax(axis=1)] for chances in self.predict_proba(pieces)]
