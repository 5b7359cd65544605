"""One composer for each class; the least surprised one wins."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from musiclib import parallel
from musiclib.models.composing import songwriting
from musiclib.models.composing.habits import examples_of, phrase_prints
from musiclib.models.learning.estimator import Classifier, check_fitted, clone
from musiclib.models.style import caution
from musiclib.models.style.calibration import log_softmax, sharpness
from musiclib.models.style.composer import Composer, Verdicts, number_classes
from musiclib.models.style.reasons import by_aspect, strongest_figures
from musiclib.models.style.texture_composer import TextureComposer
from musiclib.models.style.viewpoint_composer import ViewpointComposer
from musiclib.models.style.voting import vote
from musiclib.models.style.works import number_groups, testable, work_groups
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece


class ComposerClassifier(Classifier):
    """Says what kind of piece something is, and why; and writes new tunes of each kind.

    It trains a *composer*, a model of a style, on each class. A piece belongs to the class whose
    composer is least surprised by it. Surprise is counted in bits.

    Parameters
    ----------
    composer : the kind of composer; by default a `TextureComposer`, which hears everything. The
        other kinds hear the melody, as it is written.
    melody_only, written_values : make the default hear only ``piece.melody``, or note values as
        they are written. With both, it is a `ViewpointComposer`.
    use_metre : False withholds every piece's metre, pickup and bar lines.
    n_composers : composers for each class, with different seeds.
    voting : how several composers decide: by their ``"mean"`` surprise, or by the
        ``"majority"`` of the least surprised. Probabilities always come from the mean.
    random_state : the first composer's seed; the default composer draws nothing at random.

    Attributes
    ----------
    classes_ : the labels, sorted. Arrays of results have a column for each, in this order.
    learnable_ : whether works left out were told apart clearly better than by chance. If not,
        the probabilities hardly depend on the piece, and `suggest` suggests nothing.

    Examples
    --------
    >>> import musiclib as ml
    >>> tunes = ml.load_dataset("ryans").with_labels(["jig", "strathspey"])
    >>> new, known = tunes[:3], tunes[3:]
    >>> classifier = ml.ComposerClassifier().fit(known, known.labels)
    >>> classifier.learnable_
    True
    >>> classifier.suggest(new)[["id", "label", "runner_up"]]
                                    id       label runner_up
    0    42dHighlandRegimentStrathspey  strathspey       jig
    1  AWillieWeHaveMissdYouStrathspey  strathspey       jig
    2   AlistairMaclalastairStrathspey  strathspey       jig
    """

    def __init__(
        self,
        composer: Composer | None = None,
        *,
        melody_only: bool = False,
        written_values: bool = False,
        use_metre: bool = True,
        n_composers: int = 1,
        voting: str = "mean",
        random_state: int | None = None,
    ) -> None:
        self.composer = composer
        self.melody_only = melody_only
        self.written_values = written_values
        self.use_metre = use_metre
        self.n_composers = n_composers
        self.voting = voting
        self.random_state = random_state

    def _heard(self, pieces: Iterable[Piece]) -> list[Piece]:
        return [piece if self.use_metre else piece.without_metre() for piece in as_pieces(pieces)]

    def _default(self) -> Composer:
        if self.melody_only and self.written_values:
            return ViewpointComposer()
        return TextureComposer(melody_only=self.melody_only, written_values=self.written_values)

    def _member(self, number: int) -> Composer:
        composer = clone(self.composer or self._default())
        for name, seed in composer.get_params().items():
            first = seed if self.random_state is None else self.random_state
            if name.endswith("random_state") and first is not None:
                composer.set_params(**{name: first + number})
        return composer

    def fit(
        self, pieces: Iterable[Piece], labels: Iterable[Any], groups: Iterable[Any] | None = None
    ) -> Self:
        """Learn the classes from pieces and their labels, one label a piece.

        It also tests itself on works that it has left out, to learn how sure it may be. `groups`
        names each piece's work, and is by default the pieces' own ``group``. A work's pieces are
        left out together, and so are duplicates.

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> classifier.classes_.tolist()
        ['arpeggio', 'scale']
        """
        pieces = self._heard(pieces)
        if self.n_composers < 1:
            raise InputError("n_composers must be at least 1")
        classes, styles = number_classes(labels, len(pieces))
        named = number_groups(pieces, groups)
        members = map(self._member, range(self.n_composers))
        jobs = [(member, pieces, classes[styles], named) for member in members]
        self.composers_ = parallel.run(Composer.fit, jobs, "composers")
        self.classes_ = classes

        works, scales = work_groups(pieces, named), self.composers_[0].scales_
        fair = np.where(testable(styles, works), 1, np.nan)[:, None]
        held_out = [composer.held_out_ * fair for composer in self.composers_]
        self.sharpness_ = np.mean([sharpness(bits, scales, styles) for bits in held_out])
        odds = -held_out[0] * scales[:, None] * self.sharpness_
        may_be = getattr(self.composers_[0], "learnable_", True)  # where a composer has a doubt
        self.learnable_ = may_be and caution.can_be_learned(odds, styles, works)
        self.trust_ = 1 - caution.doubt(styles, works) if self.learnable_ else caution.UNLEARNED
        self.priors_ = (np.bincount(styles) / len(styles) + 1 / len(classes)) / 2

        typical = np.nan_to_num(log_softmax(odds, axis=1), nan=np.log(0.5))
        self.examples_ = []
        for style in range(len(classes)):
            rows = np.flatnonzero(styles == style)
            self.examples_.append(examples_of([pieces[row] for row in rows], typical[rows, style]))
        self.phrases_ = np.sort(phrase_prints(pieces))
        return self

    def _verdicts(self, pieces: Iterable[Piece], bits: np.ndarray | None = None) -> list[Verdicts]:
        check_fitted(self, "composers_")
        pieces = self._heard(pieces)
        return [composer.judge(pieces, bits) for composer in self.composers_]

    def transform(self, pieces: Iterable[Piece]) -> np.ndarray:
        """Each class's surprise at each piece, in bits per note. The lowest wins.

        The array has a row a piece, and a column for each of `classes_`.

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> arpeggio, scale = classifier.transform([Piece.from_abc("GABcdefg")])[0]
        >>> print(scale < arpeggio)
        True
        """
        return np.mean([each.bits for each in self._verdicts(pieces)], axis=0)

    def fit_transform(
        self, pieces: Iterable[Piece], labels: Iterable[Any], groups: Iterable[Any] | None = None
    ) -> np.ndarray:
        """Fit, and give each piece's bits from composers that had not learned it, where known.

        A classifier further down a pipeline then trains on features like those of new pieces.

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> ComposerClassifier().fit_transform(tunes, ["scale", "arpeggio"]).shape
        (2, 2)
        """
        pieces = as_pieces(pieces)
        self.fit(pieces, labels, groups)
        bits = np.mean([composer.held_out_ for composer in self.composers_], axis=0)
        missing = np.flatnonzero(np.isnan(bits[:, 0]))
        bits[missing] = self.transform([pieces[row] for row in missing])
        return bits

    def predict(self, pieces: Iterable[Piece]) -> np.ndarray:
        """The likeliest class of each piece, however unlikely. `suggest` can say "none".

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> classifier.predict([Piece.from_abc("GABcdefg")]).tolist()
        ['scale']
        """
        winners = vote(np.array([each.bits for each in self._verdicts(pieces)]), self.voting)
        return self.classes_[winners]

    def _calibrated(self, verdicts: list[Verdicts]) -> np.ndarray:
        bits = np.mean([each.bits for each in verdicts], axis=0)
        return log_softmax(-bits * verdicts[0].scales[:, None] * self.sharpness_, axis=1)

    def _cautious(self, verdicts: list[Verdicts]) -> np.ndarray:
        trust = self.trust_ * verdicts[0].familiarity
        return caution.fall_back(self._calibrated(verdicts), trust, self.priors_)

    def probabilities(self, bits: np.ndarray, pieces: Sequence[Piece]) -> np.ndarray:
        """`predict_proba` from these pieces' bits, such as those of `fit_transform`.

        That gives fair probabilities for the training pieces themselves.

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier()
        >>> bits = classifier.fit_transform(tunes, ["scale", "arpeggio"])
        >>> classifier.probabilities(bits, tunes).shape
        (2, 2)
        """
        return np.exp(self._cautious(self._verdicts(pieces, bits)))

    def predict_log_proba(self, pieces: Iterable[Piece]) -> np.ndarray:
        """The natural logarithm of `predict_proba`.

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> np.exp(classifier.predict_log_proba([Piece.from_abc("GABcdefg")])).round(1)
        array([[0.5, 0.5]])
        """
        return self._cautious(self._verdicts(pieces))

    def predict_proba(self, pieces: Iterable[Piece]) -> np.ndarray:
        """The probability of each class: a row a piece, and a column for each of `classes_`.

        They fall back towards the *priors*, the chances before any note is heard, for music unlike
        any class, where a class has very few works, and where the labels cannot be learned. The
        priors lie halfway between the classes' shares and equal shares, so that a large class does
        not win by size alone. One tune a class is too few to be sure of anything:

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> classifier.predict_proba([Piece.from_abc("GABcdefg")]).round(1)
        array([[0.5, 0.5]])
        """
        return np.exp(self.predict_log_proba(pieces))

    def suggest(self, pieces: Iterable[Piece], *, at_least: float = 0.5) -> pd.DataFrame:
        """A class for each piece, or none: id, label, confidence, likeliest and runner_up.

        The confidence is the likeliest class's probability. The label is missing for "none of
        these": where the music is unlike every class, the confidence is below `at_least`, or the
        labels cannot be learned. The last two columns always name the two leading classes.

        The class's own example gets answers. Here one tune a class is too few for any:

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> classifier.suggest([Piece.from_abc("GABcdefg")])[["label", "likeliest"]]
          label likeliest
        0  None     scale
        """
        pieces = as_pieces(pieces)
        verdicts = self._verdicts(pieces)
        chances = np.exp(self._cautious(verdicts))
        ranked = np.argsort(-self._calibrated(verdicts), axis=1, kind="stable")[:, :2]
        labels, confidence = self.classes_[ranked[:, 0]], chances.max(axis=1)
        fits = self.learnable_ & (verdicts[0].familiarity >= 0.5) & (confidence >= at_least)
        label = pd.Series(np.where(fits, labels.astype(object), np.array(None)), dtype=object)
        ids = [piece.id for piece in pieces]
        table = pd.DataFrame({"id": ids, "label": label, "confidence": confidence})
        return table.assign(likeliest=labels, runner_up=self.classes_[ranked[:, -1]])

    def explain(self, piece: Piece) -> pd.DataFrame:
        """The surprise note by note: a row for each note heard, and its bits under each class.

        The rows are those of ``piece.notes``, or of ``piece.melody`` where only that is heard.
        The columns' means are `transform`.

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> classifier.explain(Piece.from_abc("GABcdefg")).mean().idxmin()
        'scale'
        """
        check_fitted(self, "composers_")
        heard = self._heard([piece])
        bits = np.mean([composer.surprise(heard)[0] for composer in self.composers_], axis=0)
        return pd.DataFrame(bits, columns=self.classes_.tolist()).rename_axis("note")

    def _style(self, label: Any) -> int:
        check_fitted(self, "composers_")
        if label not in self.classes_.tolist():
            known = ", ".join(map(str, self.classes_))
            raise InputError(f"there is no class {label!r}; the classes are {known}")
        return self.classes_.tolist().index(label)

    def _figures(self, piece: Piece, label: Any, against: Any) -> pd.DataFrame:
        ranked = np.argsort(self.transform([piece])[0], kind="stable").tolist()
        rival = None if against is None else self._style(against)
        ranked = [style for style in ranked if style != rival]
        style = next(iter(ranked), rival) if label is None else self._style(label)
        if rival is None:
            rival = next((other for other in ranked if other != style), style)
        if style == rival:
            raise InputError("reasons compare two different classes")
        towards = np.zeros(len(self.classes_))
        towards[np.array([style, rival])] = np.array([1, -1]) * self.sharpness_ / np.log(2)
        (heard,), composers = self._heard([piece]), self.composers_
        judgements = (each for composer in composers for each in composer.judgements(heard))
        rows = composers[0].rows_heard(heard)
        table = strongest_figures(piece, rows, judgements, towards / len(composers))
        table.insert(0, "against", self.classes_[rival])
        table.insert(0, "label", self.classes_[style])
        return table

    def reasons(self, piece: Piece, label: Any = None, against: Any = None) -> pd.DataFrame:
        """Why a piece is of one class and not another: the evidence of melody, rhythm and so on.

        It compares `label` with `against`; by default, the two likeliest classes. There is a row
        an aspect, strongest first. The column bits is its whole evidence: each bit doubles the
        odds, and a negative number speaks for the other class. The other columns describe the
        aspect's strongest figure, as in `figures`.

        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> classifier.reasons(Piece.from_abc("GABcdefg")).index[0]
        'melody'
        """
        return by_aspect(self._figures(piece, label, against))

    def figures(
        self, piece: Piece, label: Any = None, against: Any = None, *, count: int = 10
    ) -> pd.DataFrame:
        """The `count` short passages that speak most for one class against another.

        `label` and `against` are as in `reasons`. There is a row a figure, and at most one figure
        of each kind.

        Returns
        -------
        label, against : the two classes.
        aspect, figure : what is heard in it, such as "rhythm", and what kind of figure it is.
        bits : its evidence. Each bit doubles the odds.
        notes, times : its notes at the first hearing, and how many times it comes.
        bars, rows : where it comes, as written bars and as rows of ``piece.notes``.

        Examples
        --------
        >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
        >>> classifier = ComposerClassifier().fit(tunes, ["scale", "arpeggio"])
        >>> classifier.figures(Piece.from_abc("GABcdefg"), count=1).label.tolist()
        ['scale']
        """
        return self._figures(piece, label, against).drop(columns="total").head(count)

    def compose(self, label: Any, bars: int | None = None, **options: Any) -> Piece:
        """A new tune of a class. The options are those of `compose_many`.

        >>> jig = Piece.from_abc("M:6/8\\nK:G\\nGAB dBG|ABc edc|BdB AFD|G3 G3")
        >>> classifier = ComposerClassifier().fit([jig], ["jig"])
        >>> tune = classifier.compose("jig", 8, key="D", random_state=0)
        >>> tune.title, tune.metre, tune.key
        ('New jig', '6/8', 'D')
        """
        return self.compose_many(label, 1, bars=bars, **options)[0]

    def compose_many(
        self,
        label: Any,
        count: int,
        *,
        bars: int | None = None,
        form: str | None = None,
        temperature: float = 1.0,
        key: str | None = None,
        metre: str | None = None,
        opening: Piece | pd.DataFrame | None = None,
        chords: bool = True,
        random_state: int | None = None,
    ) -> list[Piece]:
        """New tunes of a class, each on the outline of one of its examples.

        Parameters
        ----------
        bars : with the repeats played out; by default 16, or 8 for each part of a `form`.
        form : such as ``"AABB"`` or ``"AA'BA"``, in parts of one length.
        temperature : below 1 is tamer, above 1 wilder.
        key : such as ``"D"``, ``"Em"`` or ``"A mixolydian"``; by default, the opening's or a
            usual one.
        metre : such as ``"3/4"``; by default, the opening's or one of the class's usual ones.
        opening : notes to continue from. They count towards `bars`; a pickup does not.
        chords : add chords, if the class's training tunes have them.

        Examples
        --------
        >>> jig = Piece.from_abc("M:6/8\\nK:G\\nGAB dBG|ABc edc|BdB AFD|G3 G3")
        >>> classifier = ComposerClassifier().fit([jig], ["jig"])
        >>> [tune.id for tune in classifier.compose_many("jig", 2, bars=4, random_state=0)]
        ['composed-1', 'composed-2']
        """
        style = self._style(label)
        book = getattr(self.composers_[0], "tunebook_", None)
        tunes = songwriting.write(
            lambda drafts: self.composers_[0].expect_pitch(
                self._heard(drafts), style, last_only=True
            ),
            lambda drafts: self._calibrated(self._verdicts(drafts))[:, style],
            self.examples_[style],
            book.whole_tunes(style) if book else [],
            self.phrases_,
            songwriting.Brief(count, bars, form, temperature, key, metre, opening, chords),
            np.random.default_rng(random_state),
        )
        for number, tune in enumerate(tunes, 1):
            tune.id, tune.label = f"composed-{number}", str(label)
            tune.title = f"New {label}" + (" (a melody with chords)" if tune.symbols else "")
        return tunes
