"""A neural composer over notes: one network for all classes, told which class to write in."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from musiclib.encoding.recall import CUES, recall
from musiclib.encoding.viewpoints import Melodies
from musiclib.models.neural.batches import Batch, padded, similar_lengths
from musiclib.models.neural.shapes import NoteComposing
from musiclib.models.style.composer import Composer, hold_back
from musiclib.models.style.next_pitch import (
    REACH,
    interval_origin,
    opening_pitch,
    spread_pitches,
)
from musiclib.models.style.open_scale import over_scales, signature_odds
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

LENGTHS = np.array([1, 1.5, 2, 3, 4, 4.5, 6, 8, 9, 12, 15, 18, 24, 30, 36, 48, 72, 96]) / 12
WINDOW = 64
_EDGES = np.sqrt(LENGTHS[1:] * LENGTHS[:-1])
_RHYTHMS = 2 * len(LENGTHS)  # each length with and without a rest in it
_CONTEXT = 11  # a note's symbols: these, its own rhythm, the degree before it, and the two answers
_ANSWERS = slice(_CONTEXT + 2, None)


def _encode(melodies: Melodies) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each melody: its symbols, its cues, and a summary of the cues."""
    origin, timed = interval_origin(melodies), melodies.has_metre[melodies.owner]
    interval = np.clip(melodies.pitch - origin, -REACH, REACH) + REACH
    rhythm = 2 * np.searchsorted(_EDGES, melodies.gap) + melodies.rest
    tick = np.where(timed, melodies.tick, np.round(melodies.onset * 24).astype(int) % 24)
    ago = np.transpose([melodies.sounding(n * melodies.bar_length) for n in (1, 2, 4, 8)])
    own_ago = ago - melodies.first[melodies.owner, None]
    columns = map(melodies.split, (melodies.pitch, origin, rhythm, tick, own_ago))
    cues, likest = zip(*(recall(*piece, REACH) for piece in zip(*columns)))
    recalled = np.concatenate(
        [np.where(r < 0, -1, r + at) for r, at in zip(likest, melodies.first)]
    )
    degree = (origin - melodies.tonic) % 12
    bar = np.minimum(np.round(melodies.bar_length * 2).astype(int), 16) * 2
    context = [
        (melodies.before(interval, -1) + 1, 40),
        (melodies.before(rhythm, -1) + 1, 40),
        (degree, 12),
        (np.clip(melodies.before(melodies.view("register"), 0), -8, 8) + 8, 17),
        (np.where(timed, np.minimum(tick // 2, 98) + 1, 0), 100),
        (np.where(timed, melodies.strength + 6 * (bar + (melodies.metre % 100 == 8)), 0), 210),
        (np.where(timed, melodies.bar_of_eight + 1, 0), 9),
        (np.where(recalled < 0, 0, rhythm[recalled] + 1), 40),
        (np.where(ago[:, 0] < 0, 0, rhythm[ago[:, 0]] + 1) * (ago[:, 0] < np.arange(len(ago))), 40),
        (np.where(ago[:, 2] < 0, 0, rhythm[ago[:, 2]] + 1) * (ago[:, 2] < np.arange(len(ago))), 40),
        (np.log2(melodies.index + 1).astype(int), 20),
    ]
    starts = np.cumsum([0] + [size for _, size in context])
    table = [values + start for (values, _), start in zip(context, starts)]
    symbols = np.transpose([*table, rhythm, degree, rhythm, interval]).astype(np.int32)
    encoded = []
    for own, own_cues in zip(melodies.split(symbols), cues):
        # How the cues fared on the note before tells the network how far to trust them now.
        summary = np.zeros((len(own), 2 * CUES), np.float32)
        summary[1:] = np.c_[own_cues[np.arange(len(own)), own[:, -1]], own_cues.max(axis=1)][:-1]
        encoded.append((own, own_cues.astype(np.float16), summary))
    return encoded


class NoteComposer(Composer):
    """A recurrent network that predicts each note's length, and then its pitch.

    It knows its place in the bar, recalls earlier passages of the tune (see
    `musiclib.encoding.recall`) and is independent of key. The class only tilts its last layer,
    so small classes share all the rest. Each bar also pays for its metre.

    Parameters
    ----------
    units, dropout : the size of the GRU, and the share of its values dropped in training.
    epochs, learning_rate : the rate falls from this to nothing over the epochs.
    validation : the share of each class kept out of training, for calibration.
    written_key : learn and judge by written key signatures, not by the scales that the notes use.
    warm_start : go on from the weights of the last fit, which must have had the same classes
        or more.

    Examples
    --------
    >>> tunes = [Piece.from_abc(text) for text in ("CDEFGABc", "CEGcGECG,")]
    >>> composer = NoteComposer(units=4, epochs=1).fit(tunes, ["scale", "arpeggio"])
    >>> composer.transform(tunes[:1]).shape  # bits a note, under each class
    (1, 2)
    """

    old_scale_ = False  # True only in a model of format version 1
    signature_odds_: np.ndarray | None = None  # None only in such a model

    def __init__(
        self,
        *,
        units: int = 48,
        dropout: float = 0.2,
        epochs: int = 12,
        learning_rate: float = 0.01,
        batch_size: int = 16,
        validation: float = 0.15,
        written_key: bool = False,
        warm_start: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.units = units
        self.dropout = dropout
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.validation = validation
        self.written_key = written_key
        self.warm_start = warm_start
        self.random_state = random_state

    @property
    def _shape(self) -> NoteComposing:
        sizes = (_CONTEXT, _RHYTHMS, REACH, CUES)
        return NoteComposing(len(self.styles_), self.units, self.dropout, *sizes)

    def _melodies(self, pieces: Sequence[Piece]) -> Melodies:
        return Melodies(pieces, written_key=self.written_key, old_scale=self.old_scale_)

    @staticmethod
    def _windows(melodies: Melodies) -> tuple[list[tuple[np.ndarray, ...]], np.ndarray]:
        """Stretches of the encoded melodies, and the melody that each is from."""
        windows = [
            tuple(array[start : start + WINDOW] for array in arrays)
            for arrays in _encode(melodies)
            for start in range(0, len(arrays[0]), WINDOW)
        ]
        return windows, melodies.owner[melodies.index % WINDOW == 0]

    @staticmethod
    def _batches(
        windows: Sequence[tuple[np.ndarray, ...]],
        styles: np.ndarray,
        size: int,
        rng: np.random.Generator | None = None,
    ) -> Iterator[tuple[np.ndarray, Batch]]:
        lengths = np.array([len(window[0]) for window in windows])
        for rows in similar_lengths(lengths, size, rng):
            symbols, cues, summary = (padded(arrays) for arrays in zip(*(windows[r] for r in rows)))
            real = np.arange(symbols.shape[1]) < lengths[rows, None]
            inputs = [symbols[..., : _ANSWERS.start], cues.astype(np.float32), summary]
            weights = np.repeat(real[..., None], 2, axis=-1).astype(np.float32)
            style = styles[rows, None].astype(np.int32)
            yield rows, ([*inputs, style], symbols[..., _ANSWERS], weights)

    def _learn(self, pieces: list[Piece], classes: np.ndarray, groups: np.ndarray) -> None:
        rng = np.random.default_rng(self.random_state)
        start = getattr(self, "weights_", None) if self.warm_start else None
        if start is None:
            self.styles_, self.old_scale_ = self.classes_, False
        if not np.isin(self.classes_, self.styles_).all():
            raise InputError("a warm start cannot add classes")
        held = hold_back(classes, groups, self.validation, rng)
        taught = [pieces[row] for row in np.flatnonzero(~held)]
        melodies = self._melodies(taught)
        windows, owner = self._windows(melodies)
        styles = np.searchsorted(self.styles_, self.classes_)[classes[~held][owner]]
        with self._shape.network() as net:
            net.reset(rng)
            if start is not None:
                net.model.set_weights(start)
            self.weights_, self.history_ = net.train(
                lambda: (b for _, b in self._batches(windows, styles, self.batch_size, rng)),
                self.epochs,
                rates=np.linspace(self.learning_rate, 0, self.epochs, endpoint=False).tolist(),
            )
        self.opening_ = opening_pitch(melodies)
        self.signature_odds_ = signature_odds(taught, melodies)
        metres = melodies.metre[melodies.first] * melodies.has_metre
        self.metres_ = np.unique(metres)
        counts = np.zeros((len(self.metres_) + 1, len(self.classes_)))
        np.add.at(counts, (np.searchsorted(self.metres_, metres), classes[~held]), 1)
        self.metre_bits_ = -np.log2((counts + 0.1) / (counts + 0.1).sum(axis=0))
        self.held_out_ = np.full((len(pieces), len(self.classes_)), np.nan)
        self.held_out_[held] = self.transform([pieces[row] for row in np.flatnonzero(held)])

    def _expect(self, windows: Sequence[tuple[np.ndarray, ...]], style: int) -> np.ndarray:
        """Each note's log-probability of every rhythm, and then of every interval."""
        styles = np.full(len(windows), np.searchsorted(self.styles_, self.classes_[style]))
        lengths = [len(symbols) for symbols, _, _ in windows]
        with self._shape.network(self.weights_) as net:
            return net.end_to_end(self._batches(windows, styles, 128), lengths)

    def _surprise(self, pieces: list[Piece]) -> list[np.ndarray]:
        melodies = self._melodies(pieces)
        windows, _ = self._windows(melodies)
        answers = np.concatenate([w[0][:, _ANSWERS] for w in windows]) + np.array([0, _RHYTHMS])
        nats = [
            -np.take_along_axis(self._expect(windows, style), answers, axis=1).sum(axis=1)
            for style in range(len(self.classes_))
        ]
        metre = melodies.metre
        row = np.where(np.isin(metre, self.metres_), np.searchsorted(self.metres_, metre), -1)
        opens_bar = (melodies.tick == 0) & melodies.has_metre[melodies.owner]
        return melodies.split(
            np.transpose(nats) / np.log(2) + self.metre_bits_[row] * opens_bar[:, None]
        )

    def expect_pitch(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """See `Composer.expect_pitch`. A written key is only a first guess at the scale.

        The notes so far can overrule it, or stand in for it. With `last_only`, which is for
        composing, it is obeyed.

        >>> tune = Piece.from_abc("CDEFGABc")
        >>> NoteComposer(units=4, epochs=1).fit([tune]).expect_pitch([tune], 0)[0].shape
        (8, 128)
        """
        in_key = partial(self.expect_in_key, style=style)
        return over_scales(in_key, pieces, self.signature_odds_, last_only=last_only)

    def expect_in_key(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """`expect_pitch` for pieces whose written keys are taken at their word.

        >>> tune = Piece.from_abc("K:G\\nGABcdefg")
        >>> NoteComposer(units=4, epochs=1).fit([tune]).expect_in_key([tune], 0)[0].shape
        (8, 128)
        """
        melodies = Melodies(pieces, written_key=True, old_scale=self.old_scale_)
        rows = melodies.last if last_only else np.arange(len(melodies.pitch))
        near = np.exp(self._expect(self._windows(melodies)[0], style)[rows, _RHYTHMS:])
        chances = spread_pitches(melodies, rows, near, self.opening_)
        return list(chances[:, None]) if last_only else melodies.split(chances)
