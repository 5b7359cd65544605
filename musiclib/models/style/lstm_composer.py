"""Duarte's composer: an LSTM for each class that predicts the next sixteenth's note and chord.

Chapters 5 and 6 of Duarte, *Algorithmic Composer, an Unconventional Music Classification System*.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from musiclib import parallel
from musiclib.encoding.step_matrix import STEP, Rows, origin
from musiclib.models.neural.batches import Batch, padded, similar_lengths
from musiclib.models.neural.shapes import StepComposing
from musiclib.models.style.composer import Composer, hold_back
from musiclib.music.piece import Piece


class LSTMComposer(Composer):
    """The thesis's composer, with its settings as defaults. It depends on the key, as hers does.

    Parameters
    ----------
    layers, units : the number and size of the LSTM layers.
    alpha : the melody's share of the loss; the chords have the rest, if there are any.
    learning_rate, rho : RMSprop's settings.
    keep_input, keep_hidden : dropout, as the probabilities of keeping a value.
    window : steps that the network sees at a time.
    batch_size : windows for each update of the weights; the thesis does not give it.
    validation : the share of each class's pieces that decides when to stop. With a whole
        number, that many pieces from the end of each class.
    epochs, patience : the most epochs, and how many without progress end the training.
    rows : the rows of the matrix; by default, those that cover the training pieces. Composers
        can be compared only if they share them.

    Examples
    --------
    >>> import musiclib as ml
    >>> tune = ml.Piece.from_abc("M:4/4\\nL:1/8\\nK:G\\nGABc d2 B2 | c2 A2 G4 |")
    >>> composer = ml.LSTMComposer(units=8, epochs=1, validation=0).fit([tune])
    >>> composer.likeliest_steps([tune])[0].shape  # a note and a chord for each sixteenth
    (32, 2)
    """

    def __init__(
        self,
        *,
        layers: int = 2,
        units: int = 250,
        alpha: float = 0.5,
        learning_rate: float = 0.005,
        rho: float = 0.8,
        keep_input: float = 0.9,
        keep_hidden: float = 0.5,
        window: int = 128,
        batch_size: int = 16,
        validation: float = 0.3,
        epochs: int = 100,
        patience: int = 4,
        rows: Rows | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.layers = layers
        self.units = units
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.rho = rho
        self.keep_input = keep_input
        self.keep_hidden = keep_hidden
        self.window = window
        self.batch_size = batch_size
        self.validation = validation
        self.epochs = epochs
        self.patience = patience
        self.rows = rows
        self.random_state = random_state

    @property
    def _shape(self) -> StepComposing:
        keep, rates = (self.keep_input, self.keep_hidden), (self.learning_rate, self.rho)
        return StepComposing(self.rows_.sizes, self.layers, self.units, *keep, *rates)

    @property
    def _shares(self) -> np.ndarray:
        return np.array([self.alpha, 1 - self.alpha] if self.rows_.chords else [1, 0], np.float32)

    def _columns(self, steps: np.ndarray) -> np.ndarray:
        """Rows to one-hot columns; -1, before the first step and in padding, gives zeros."""
        blocks = [np.eye(size + 1, size, dtype=np.float32) for size in self.rows_.sizes]
        return np.concatenate([block[steps[..., head]] for head, block in enumerate(blocks)], -1)

    def _windows(self, pieces: Sequence[Piece]) -> list[np.ndarray]:
        """Windows of (the step before's two rows, the step's two rows)."""
        windows = []
        for piece in pieces:
            steps = self.rows_.steps(piece)
            pairs = np.c_[np.r_[[[-1, -1]], steps[:-1]], steps].astype(np.int32)
            windows += np.split(pairs, range(self.window, len(pairs), self.window))
        return windows

    def _batches(
        self, windows: list[np.ndarray], size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[np.ndarray, Batch]]:
        for rows in similar_lengths(np.array([len(w) for w in windows]), size, rng):
            pairs = padded([windows[row] for row in rows], -1)
            answers = pairs[..., 2:]
            weights = (answers >= 0) * self._shares
            yield rows, ([self._columns(pairs[..., :2])], np.maximum(answers, 0), weights)

    def _train(
        self, training: list[Piece], validation: list[Piece], rng: np.random.Generator
    ) -> tuple[list[np.ndarray], np.ndarray]:
        windows = self._windows(training)
        checks = [batch for _, batch in self._batches(self._windows(validation), 64)]
        with self._shape.network() as net:
            net.reset(rng)
            return net.train(
                lambda: (batch for _, batch in self._batches(windows, self.batch_size, rng)),
                self.epochs,
                checks,
                patience=self.patience,
            )

    def _order(self, pieces: list[Piece], classes: np.ndarray) -> np.ndarray:
        return super()._order(pieces, classes) if self.validation < 1 else np.arange(len(pieces))

    def _learn(self, pieces: list[Piece], classes: np.ndarray, groups: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        self.rows_ = self.rows or Rows.covering(pieces)
        held = hold_back(classes, groups, self.validation if self.validation < 1 else 0, rng)
        jobs = []
        for style, own_rng in enumerate([rng, *rng.spawn(len(self.classes_) - 1)]):
            own = np.flatnonzero(classes == style)
            held[own[max(len(own) - int(self.validation), 1) :]] = True
            training = [pieces[row] for row in own[~held[own]]]
            jobs.append((training, [pieces[row] for row in own[held[own]]], own_rng))
        order = np.argsort([-sum(piece.end for piece in job[0]) for job in jobs])  # longest first
        runs = [*parallel.in_threads(lambda at: self._train(*jobs[at]), order, light=len(jobs) < 2)]
        self.weights_ = [runs[at][0] for at in np.argsort(order)]
        self.history_ = [runs[at][1] for at in np.argsort(order)]
        self.held_out_ = np.full((len(pieces), len(self.classes_)), np.nan)
        self.held_out_[held] = self.transform([pieces[row] for row in np.flatnonzero(held)])

    def _expect(self, pieces: Sequence[Piece], style: int) -> list[np.ndarray]:
        """For each piece, each step's log-probability of each row: (steps, rows)."""
        windows = self._windows(pieces)
        with self._shape.network(self.weights_[style]) as net:
            found = net.end_to_end(self._batches(windows, 64), [*map(len, windows)])
        starts = np.flatnonzero(np.concatenate([window[:, 0] for window in windows]) < 0)
        return np.split(found, starts[1:])

    @staticmethod
    def _note_steps(piece: Piece, steps: int) -> np.ndarray:
        return np.minimum(
            ((piece.line["onset"] - origin(piece)) / STEP + 1e-6).astype(int), steps - 1
        )

    def _surprise(self, pieces: list[Piece]) -> list[np.ndarray]:
        """A note bears the loss of every step from its own up to the next note's."""
        bits = [np.empty((len(piece.line), len(self.classes_))) for piece in pieces]
        answers = [self.rows_.steps(piece) + np.array([0, self.rows_.sizes[0]]) for piece in pieces]
        for style in range(len(self.classes_)):
            for piece, out, steps, expected in zip(
                pieces, bits, answers, self._expect(pieces, style)
            ):
                loss = -np.take_along_axis(expected, steps, 1) @ self._shares / np.log(2)
                note = np.searchsorted(
                    self._note_steps(piece, len(loss)), range(len(loss)), "right"
                )
                out[:, style] = np.bincount(np.maximum(note - 1, 0), loss, len(out))
        return bits

    def expect_pitch(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """See `Composer.expect_pitch`. Holding a note counts as repeating it."""
        found = []
        for piece, expected in zip(pieces, self._expect(pieces, style)):
            steps = self._note_steps(piece, len(expected))[-1 if last_only else 0 :]
            chances = np.full((len(steps), 128), 1e-9)
            chances[:, self.rows_.lowest : self.rows_.highest + 1] += np.exp(
                expected[steps, : self.rows_.sizes[0] - 1]
            )
            found.append(chances / chances.sum(axis=1, keepdims=True))
        return found

    def likeliest_steps(self, pieces: Sequence[Piece], style: int = 0) -> list[np.ndarray]:
        """For each piece, each step's likeliest note and chord, in the form of `Rows.steps`."""
        notes = self.rows_.sizes[0]
        return [
            np.c_[expected[:, :notes].argmax(axis=1), expected[:, notes:].argmax(axis=1)]
            for expected in self._expect(pieces, style)
        ]
