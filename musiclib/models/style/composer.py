"""What every kind of composer offers to `ComposerClassifier`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from musiclib.encoding.duplicates import fingerprint
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.models.style.works import number_groups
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


def _scales(pieces: Sequence[Piece]) -> np.ndarray:
    """A melody's notes are not independent, so its evidence grows as the root of their number."""
    return np.sqrt([len(piece.line) for piece in pieces])


class Verdicts(NamedTuple):
    """What a composer makes of some pieces."""

    bits: np.ndarray  # per note: (pieces, classes)
    scales: np.ndarray  # what a bit a note counts for in each piece's log-odds, before calibration
    familiarity: np.ndarray  # from 0, for music unlike any class, to 1


class Judgement(NamedTuple):
    """The figures of one kind in a piece. The last three have an entry for each of their notes."""

    aspect: str
    name: str
    evidence: np.ndarray  # each figure's part of the log-odds: (figures, classes)
    figure: np.ndarray
    occurrence: np.ndarray
    row: np.ndarray  # among `Composer.rows_heard`


class Composer(Estimator, ABC):
    """What every kind of composer offers: a model of each class, and its surprise at each note.

    You seldom need these calls, since `ComposerClassifier` makes them for you.

    Attributes
    ----------
    classes_ : the labels, sorted.
    held_out_ : bits per note of each training piece under each class, from a model that had
        not learned that piece; NaN where there is none. The classifier calibrates on these.
    scales_ : how much a bit per note counts for in each training piece, as in `judge`.

    Examples
    --------
    >>> import musiclib as ml
    >>> tunes = [ml.Piece.from_abc("CDEFGABc"), ml.Piece.from_abc("CEGcGECG,")]
    >>> composer = ml.ViewpointComposer().fit(tunes, ["scale", "arpeggio"])
    >>> new = ml.Piece.from_abc("GABcdefg")
    >>> composer.surprise([new])[0].shape  # eight notes, two classes
    (8, 2)
    >>> print(composer.classes_[composer.transform([new]).argmin()])
    scale
    >>> composer.rows_heard(new).tolist()
    [0, 1, 2, 3, 4, 5, 6, 7]
    >>> composer.judge([new]).familiarity
    array([1.])
    >>> [judgement.aspect for judgement in composer.judgements(new)]
    ['melody']
    >>> chances = composer.expect_pitch([new], style=1)[0]
    >>> chances.shape, round(float(chances[-1].sum()), 3)
    ((8, 128), 1.0)
    """

    classes_: np.ndarray
    held_out_: np.ndarray

    def fit(
        self,
        pieces: Iterable[Piece],
        labels: Iterable[Any] | None = None,
        groups: Iterable[Any] | None = None,
    ) -> Self:
        """Learn one style for each label, or a single style without labels.

        Pieces with the same `groups`, by default their own ``group``, are held out together.
        """
        pieces = as_pieces(pieces)
        if not pieces:
            raise InputError("there are no pieces to learn from")
        self.classes_, classes = number_classes(
            [0] * len(pieces) if labels is None else labels, len(pieces)
        )
        order = self._order(pieces, classes)
        works = number_groups(pieces, groups)[order]
        pieces = [pieces[row] for row in order]
        self.scales_ = _scales(pieces)
        self._learn(pieces, classes[order], pd.factorize(works)[0])
        self.held_out_ = self.held_out_[np.argsort(order)]
        self.scales_ = self.scales_[np.argsort(order)]
        return self

    def _order(self, pieces: list[Piece], classes: np.ndarray) -> np.ndarray:
        """The order in which `_learn` gets the pieces: class by class, whatever the given one."""
        return np.lexsort((np.array([*map(fingerprint, pieces)]), classes))

    def surprise(self, pieces: Iterable[Piece]) -> list[np.ndarray]:
        """For each piece, the surprise in bits: a row a note heard, and a column a class."""
        check_fitted(self, "held_out_")
        pieces = as_pieces(pieces)
        return self._surprise(pieces) if pieces else []

    def transform(self, pieces: Iterable[Piece]) -> np.ndarray:
        """The mean surprise in bits per note: a row a piece, and a column a class."""
        pieces = as_pieces(pieces)
        batches = (pieces[start : start + 2000] for start in range(0, len(pieces), 2000))
        means = [bits.mean(axis=0) for batch in batches for bits in self.surprise(batch)]
        return np.array(means, dtype=float).reshape(-1, len(self.classes_))

    def rows_heard(self, piece: Piece) -> np.ndarray:
        """The rows of ``piece.notes`` that the composer hears."""
        return piece.melody_rows

    def judge(self, pieces: Iterable[Piece], bits: np.ndarray | None = None) -> Verdicts:
        """The pieces' `transform`, unless their `bits` are given, and how far it can be trusted.

        The result has ``bits``; ``scales``, which turn a piece's bits per note into evidence; and
        ``familiarity``, from 0 for music unlike any class, to 1.
        """
        pieces = as_pieces(pieces)
        bits = self.transform(pieces) if bits is None else bits
        return Verdicts(bits, _scales(pieces), np.ones(len(pieces)))

    def judgements(self, piece: Piece) -> Iterator[Judgement]:
        """The evidence figure by figure. For a composer of melody, a figure is a single note."""
        bits = self.surprise([piece])[0]
        notes = np.arange(len(bits))
        evidence = -bits * _scales([piece]) / len(bits)
        yield Judgement("melody", "a note of the melody", evidence, notes, notes, notes)

    @abstractmethod
    def _learn(self, pieces: list[Piece], classes: np.ndarray, groups: np.ndarray) -> None:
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


def hold_back(
    classes: np.ndarray, groups: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """A mask of validation pieces: that share of each class's groups, but never its only one."""
    held = np.zeros(len(classes), bool)
    for style in np.unique(classes):
        own = rng.permutation(np.unique(groups[classes == style]))
        chosen = own[: min(int(np.ceil(share * len(own) - 0.5)), len(own) - 1)]
        held |= (classes == style) & np.isin(groups, chosen)
    return held
