"""The improved tagger: a bidirectional LSTM over several viewpoints of each note."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
import pandas as pd

from musiclib.encoding.duplicates import in_learning_order
from musiclib.encoding.viewpoints import Melodies
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.models.neural.batches import Batch, padded, similar_lengths
from musiclib.models.neural.shapes import NoteTagging
from musiclib.music.corpus import MOTIF_COLUMNS, as_pieces
from musiclib.music.errors import InputError
from musiclib.music.motifs import NONE, note_labels, spans_by_piece
from musiclib.music.piece import Piece

_VIEWPOINTS, _VALUES = 12, 128  # value 0 of a viewpoint is "hidden", and pads


class NoteTagger(Estimator):
    """A neural network that labels each melody note with a motif. It needs TensorFlow.

    It is the improved form of `SlotTagger`; for most uses `MotifFinder` is quicker and better. An
    LSTM reads the melody both ways, and also says on which notes an occurrence starts. Training
    hides whole notes and some of their traits at random, and gives rare motifs more weight.

    Parameters
    ----------
    pitch : ``"raw"`` lets it see the pitch itself; with ``"interval"`` it is independent of key.
    units : the size of the network.
    epochs, learning_rate : passes through the training pieces, and the size of the first steps.
    augmentation : how much is hidden in training, from 0 for nothing.
    random_state : the seed.

    Examples
    --------
    >>> tune = Piece.from_abc("GGGG CEGc BBBB")
    >>> marks = pd.DataFrame({"piece": [tune.id], "motif": "rise", "start": 4, "end": 7})
    >>> tagger = NoteTagger(units=16, epochs=100).fit([tune], marks)
    >>> tagger.predict([tune.transpose(2)])[["motif", "start", "end"]]
      motif  start  end
    0  rise      4    7
    >>> tagger.predict_proba([tune])[0].shape  # "none", "rise", and starting one
    (12, 3)
    """

    old_scale_ = False  # True only in a model of format version 1

    def __init__(
        self,
        *,
        pitch: str = "interval",
        units: int = 64,
        epochs: int = 60,
        learning_rate: float = 0.006,
        augmentation: float = 0.2,
        random_state: int | None = 0,
    ) -> None:
        self.pitch = pitch
        self.units = units
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.augmentation = augmentation
        self.random_state = random_state

    @property
    def _shape(self) -> NoteTagging:
        return NoteTagging(_VIEWPOINTS, _VALUES, len(self.classes_), self.units)

    def _symbols(self, pieces: list[Piece]) -> list[np.ndarray]:
        notes = Melodies(pieces, old_scale=self.old_scale_)
        timed, size = notes.has_metre[notes.owner], notes.lengths[notes.owner]
        length = 2 * np.log2(notes.gap)
        usual = (np.bincount(notes.owner, length) / notes.lengths)[notes.owner]
        lowest = np.minimum.reduceat(notes.pitch, notes.first)[notes.owner]
        columns = [
            notes.pitch * (self.pitch == "raw"),
            notes.view("interval") + 64,
            notes.view("contour") + 64,
            notes.view("degree") + 1,
            (notes.view("height") + 64) * timed,  # joined motifs have no metre, and no final note
            notes.pitch - lowest + 1,
            np.round(length) + 64,
            np.round(length - usual) + 64,
            2 * notes.length_ratio + notes.rest + 64,
            (notes.strength + 1) * timed,
            (notes.metre // 100) * timed,
            (10 * notes.index // size + 1) * timed,
        ]
        return notes.split(np.clip(np.transpose(columns), 0, _VALUES - 1).astype(np.int32))

    @staticmethod
    def _inputs(symbols: list[np.ndarray]) -> list[np.ndarray]:
        offsets = np.arange(_VIEWPOINTS, dtype=np.int32) * _VALUES
        return [padded(symbols) + offsets, padded([np.ones(len(own), bool) for own in symbols])]

    def fit(self, pieces: Iterable[Piece], motifs: pd.DataFrame) -> Self:
        """Learn from pieces whose motifs are all marked, in a table like ``corpus.motifs``."""
        pieces = in_learning_order(as_pieces(pieces))
        rng = np.random.default_rng(self.random_state)
        spans = spans_by_piece(pieces, motifs)
        if not any(spans):
            raise InputError("there are no marked motifs to learn from")
        labels = [note_labels(piece, own).astype(str) for piece, own in zip(pieces, spans)]
        self.classes_, counts = np.unique(np.concatenate(labels), return_counts=True)
        weight = np.sqrt(counts.mean() / counts)
        weight = (weight / np.average(weight, weights=counts)).astype(np.float32)
        answers = [
            np.c_[
                np.searchsorted(self.classes_, own), np.isin(range(len(own)), [s[1] for s in marks])
            ]
            for own, marks in zip(labels, spans)
        ]
        self.old_scale_ = False
        symbols = self._symbols(pieces)

        def hidden(own: np.ndarray) -> np.ndarray:
            shapes = (own.shape, (len(own), 1), (1, _VIEWPOINTS))
            draws = [rng.random(shape) > self.augmentation / 2 for shape in shapes]
            return own * (draws[0] & draws[1] & draws[2])

        def epoch() -> Iterator[Batch]:
            for rows in similar_lengths(np.array([len(own) for own in symbols]), 16, rng):
                inputs = self._inputs([hidden(symbols[row]) for row in rows])
                wanted = padded([answers[row] for row in rows]).astype(np.int32)
                yield inputs, wanted, np.stack([weight[wanted[..., 0]] * inputs[1], inputs[1]], -1)

        rates = np.linspace(self.learning_rate, 0, self.epochs, endpoint=False).tolist()
        with self._shape.network() as net:
            net.reset(rng)
            self.weights_, _ = net.train(epoch, self.epochs, rates=rates)
        return self

    def predict_proba(self, pieces: Iterable[Piece]) -> list[np.ndarray]:
        """For each piece, an array with a row a melody note.

        The columns are the probability of each of `classes_`, and then that of starting a motif.
        """
        check_fitted(self, "weights_")
        pieces = as_pieces(pieces)
        symbols = self._symbols(pieces) if pieces else []
        found = list(symbols)
        lengths = np.array([len(own) for own in symbols])
        with self._shape.network(self.weights_) as net:
            for length in np.unique(lengths):  # padding would reach the answers, read backwards
                rows = np.flatnonzero(lengths == length)
                classes, starts = net.log_probabilities(self._inputs([symbols[r] for r in rows]))
                for row, logs in zip(rows, np.concatenate([classes, starts[..., 1:]], -1)):
                    found[row] = np.exp(logs)
        return found

    def predict(self, pieces: Iterable[Piece], *, threshold: float = 0.0) -> pd.DataFrame:
        """A row for each occurrence found: piece, motif, start, end, confidence.

        A note counts only if its motif has a probability of `threshold` or more.
        """
        pieces, rows = as_pieces(pieces), []
        for piece, chances in zip(pieces, self.predict_proba(pieces)):
            best = chances[:, :-1].max(axis=1)
            labels = np.where(best < threshold, NONE, self.classes_[chances[:, :-1].argmax(axis=1)])
            rows += [(piece.id, *run) for run in runs(labels, best, chances[:, -1] > 0.5)]
        return pd.DataFrame(rows, columns=[*MOTIF_COLUMNS, "confidence"])


def runs(
    labels: np.ndarray, confidence: np.ndarray, breaks: np.ndarray | bool = False
) -> list[tuple[str, int, int, float]]:
    """Runs of notes with one label, other than "none": label, first, last, mean confidence."""
    starts = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]] | breaks).tolist()
    return [
        (str(labels[start]), start, stop - 1, float(confidence[start:stop].mean()))
        for start, stop in zip(starts, [*starts[1:], len(labels)])
        if labels[start] != NONE
    ]
