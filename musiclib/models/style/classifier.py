"""One composer for each class; the least surprised one wins."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from musiclib import parallel
from musiclib.models.composing import songwriting
from musiclib.models.composing.habits import examples_of, phrase_prints
from musiclib.models.learning.estimator import Classifier, check_fitted, clone
from musiclib.models.style.calibration import log_softmax, sharpness
from musiclib.models.style.composer import Composer, number_classes
from musiclib.models.style.viewpoint_composer import ViewpointComposer
from musiclib.models.style.voting import vote
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece


class ComposerClassifier(Classifier):
    """Classifies pieces by which class's composer is least surprised, and writes new ones.

    Parameters
    ----------
    composer : the kind of composer; by default a `ViewpointComposer`.
    use_metre : False withholds every piece's metre, pickup and bar lines.
    n_composers : composers for each class, with different seeds.
    voting : how several composers decide: by their ``"mean"`` surprise, or by the
        ``"majority"`` of the least surprised. Probabilities always come from the mean.
    random_state : the first composer's seed; the default composer draws nothing at random.

    Examples
    --------
    >>> import musiclib as ml
    >>> tunes = ml.load_dataset("ryans").with_labels(["jig", "strathspey"])
    >>> classifier = ComposerClassifier().fit(tunes[1:], tunes.labels[1:])
    >>> bool(classifier.predict(tunes[:1])[0] == tunes[0].label)
    True
    """

    def __init__(
        self,
        composer: Composer | None = None,
        *,
        use_metre: bool = True,
        n_composers: int = 1,
        voting: str = "mean",
        random_state: int | None = None,
    ) -> None:
        self.composer = composer
        self.use_metre = use_metre
        self.n_composers = n_composers
        self.voting = voting
        self.random_state = random_state

    def _heard(self, pieces: Iterable[Piece]) -> list[Piece]:
        return [piece if self.use_metre else piece.without_metre() for piece in as_pieces(pieces)]

    def _member(self, number: int) -> Composer:
        composer = clone(self.composer or ViewpointComposer())
        for name, seed in composer.get_params().items():
            first = seed if self.random_state is None else self.random_state
            if name.endswith("random_state") and first is not None:
                composer.set_params(**{name: first + number})
        return composer

    def fit(self, pieces: Iterable[Piece], labels: Iterable[Any]) -> Self:
        """Train the composers, and calibrate them on pieces that they had not learned."""
        pieces = self._heard(pieces)
        if self.n_composers < 1:
            raise InputError("n_composers must be at least 1")
        classes, styles = number_classes(labels, len(pieces))
        jobs = [
            (self._member(number), pieces, classes[styles]) for number in range(self.n_composers)
        ]
        self.composers_ = parallel.run(Composer.fit, jobs, "composers")
        self.classes_ = classes
        notes = np.array([len(piece.line) for piece in pieces])
        self.sharpness_ = np.mean([sharpness(c.held_out_, notes, styles) for c in self.composers_])
        odds = self._log_odds(self.composers_[0].held_out_, pieces)
        typical = np.nan_to_num(log_softmax(odds, axis=1), nan=np.log(0.5))
        self.examples_ = []
        for style in range(len(classes)):
            rows = np.flatnonzero(styles == style)
            self.examples_.append(examples_of([pieces[row] for row in rows], typical[rows, style]))
        self.phrases_ = np.sort(phrase_prints(pieces))
        return self

    def _bits(self, pieces: Iterable[Piece]) -> np.ndarray:
        check_fitted(self, "composers_")
        pieces = self._heard(pieces)
        return np.array([composer.transform(pieces) for composer in self.composers_])

    def transform(self, pieces: Iterable[Piece]) -> np.ndarray:
        """Bits per note under each class's composer, shape (pieces, classes)."""
        return self._bits(pieces).mean(axis=0)

    def fit_transform(self, pieces: Iterable[Piece], labels: Iterable[Any]) -> np.ndarray:
        """Fit, and give each piece's bits from composers that had not learned it, where known.

        A classifier further down a pipeline then trains on features like those of new pieces.
        """
        pieces = as_pieces(pieces)
        bits = np.mean([composer.held_out_ for composer in self.fit(pieces, labels).composers_], 0)
        missing = np.flatnonzero(np.isnan(bits[:, 0]))
        bits[missing] = self.transform([pieces[row] for row in missing])
        return bits

    def predict(self, pieces: Iterable[Piece]) -> np.ndarray:
        """The class of each piece."""
        winners = vote(self._bits(pieces), self.voting)
        return self.classes_[winners]

    def _log_odds(self, bits: np.ndarray, pieces: Sequence[Piece]) -> np.ndarray:
        return -bits * np.sqrt([len(piece.line) for piece in pieces])[:, None] * self.sharpness_

    def probabilities(self, bits: np.ndarray, pieces: Sequence[Piece]) -> np.ndarray:
        """Calibrated probabilities from these pieces' bits, such as those of `fit_transform`."""
        return np.exp(log_softmax(self._log_odds(bits, pieces), axis=1))

    def predict_log_proba(self, pieces: Iterable[Piece]) -> np.ndarray:
        """The logarithm of `predict_proba`."""
        pieces = as_pieces(pieces)
        return log_softmax(self._log_odds(self.transform(pieces), pieces), axis=1)

    def predict_proba(self, pieces: Iterable[Piece]) -> np.ndarray:
        """Calibrated probabilities, shape (pieces, classes)."""
        return np.exp(self.predict_log_proba(pieces))

    def explain(self, piece: Piece) -> pd.DataFrame:
        """A row for each note of ``piece.melody``, and a column of its bits under each class.

        The columns' means are `transform`.
        """
        check_fitted(self, "composers_")
        heard = self._heard([piece])
        bits = np.mean([composer.surprise(heard)[0] for composer in self.composers_], axis=0)
        return pd.DataFrame(bits, columns=self.classes_.tolist()).rename_axis("note")

    def compose(self, label: Any, bars: int = 16, **options: Any) -> Piece:
        """A new tune of a class. The options are those of `compose_many`."""
        return self.compose_many(label, 1, bars=bars, **options)[0]

    def compose_many(
        self,
        label: Any,
        count: int,
        *,
        bars: int = 16,
        temperature: float = 0.9,
        key: str | None = None,
        opening: Piece | pd.DataFrame | None = None,
        chords: bool = True,
        random_state: int | None = None,
    ) -> list[Piece]:
        """New tunes of a class, in its usual metre and form.

        Parameters
        ----------
        temperature : below 1 is tamer, above 1 wilder.
        key : such as ``"D"``, ``"Em"`` or ``"A mixolydian"``; by default, the opening's or a
            usual one.
        opening : notes to continue from. They count towards `bars`; a pickup does not.
        chords : add chords, if the class's training tunes have them.
        """
        check_fitted(self, "composers_")
        if label not in self.classes_.tolist():
            known = ", ".join(map(str, self.classes_))
            raise InputError(f"there is no class {label!r}; the classes are {known}")
        style = self.classes_.tolist().index(label)
        tunes = songwriting.write(
            lambda drafts: self.composers_[0].expect_pitch(
                self._heard(drafts), style, last_only=True
            ),
            lambda drafts: self.predict_log_proba(drafts)[:, style],
            self.examples_[style],
            self.phrases_,
            songwriting.Brief(count, bars, temperature, key, opening, chords),
            np.random.default_rng(random_state),
        )
        for number, tune in enumerate(tunes, 1):
            tune.id, tune.title, tune.label = f"composed-{number}", f"New {label}", str(label)
        return tunes
