"""The default composer: it hears every voice, and nothing that only the file decides."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from musiclib.encoding import figures
from musiclib.encoding.hearing import Hearing, hear
from musiclib.encoding.texture import Texture
from musiclib.models.learning.estimator import check_fitted
from musiclib.models.style.calibration import log_softmax
from musiclib.models.style.composer import Composer, Judgement, Verdicts
from musiclib.models.style.evidence import learn_evidence
from musiclib.models.style.familiarity import Familiarity
from musiclib.models.style.profiles import Profiles
from musiclib.models.style.sharing import among_notes, among_rows
from musiclib.models.style.tunebook import Tunebook
from musiclib.models.style.works import work_groups
from musiclib.music.corpus import as_pieces
from musiclib.music.piece import Piece

_PITCH_ASPECTS = ("melody", "harmony", "voice leading")  # a new rhythm is too common to tell
_BATCH_NOTES = 300_000
_FEWEST = 0.01  # of the training pieces must have a kind of figure for it to be heard


def _batches(pieces: Sequence[Piece]) -> Iterator[slice]:
    batch = np.cumsum([max(len(piece.array), 150) for piece in pieces]) // _BATCH_NOTES
    for rows in np.split(np.arange(len(pieces)), np.flatnonzero(np.diff(batch)) + 1):
        if len(rows):
            yield slice(rows[0], rows[-1] + 1)


def _bits(odds: np.ndarray, notes: np.ndarray) -> np.ndarray:
    """What it costs to name each class once the piece is heard, spread over its notes."""
    return -log_softmax(odds, axis=1) / np.log(2) / notes[:, None]


class TextureComposer(Composer):
    """The default composer. It hears melody, rhythm, harmony, voice leading, texture and touch.

    It cuts a piece into *figures*, short runs of notes or chords, and counts how much more often
    each class has a figure than the others do. Regressions that contrast the classes add their
    evidence, and all of it is weighed on works left out. Key, doubled or halved note values,
    repeats and an even shortening of notes make no difference to it.

    Parameters
    ----------
    melody_only : hear ``piece.melody`` and nothing else.
    written_values : also hear note values as they are written.

    Examples
    --------
    >>> tunes = [Piece.from_abc(text) for text in ("CDEFGABc", "CEGcGECG,")]
    >>> composer = TextureComposer().fit(tunes, ["scale", "arpeggio"])
    >>> new = Piece.from_abc("G2A2B2c2d2")
    >>> print(composer.classes_[composer.transform([new]).argmin()])
    scale
    >>> by_note, by_aspect = next(composer.evidence([new], np.array([[0, 1]])))
    >>> by_note.shape, "melody" in by_aspect
    ((5, 2), True)
    """

    def __init__(self, *, melody_only: bool = False, written_values: bool = False) -> None:
        self.melody_only = melody_only
        self.written_values = written_values

    def _hear(self, piece: Piece) -> Hearing:
        return hear(replace(piece, array=piece.line, symbols=()) if self.melody_only else piece)

    def rows_heard(self, piece: Piece) -> np.ndarray:
        """See `Composer.rows_heard`."""
        return piece.melody_rows if self.melody_only else np.arange(len(piece.array))

    @property
    def _kinds(self) -> list[figures.Kind]:
        return [figures.Kind(*kind) for kind in self.kinds_]

    @property
    def _aspects(self) -> tuple[np.ndarray, np.ndarray]:
        """The names of the aspects, and the number of each kind's."""
        return np.unique([kind.aspect for kind in self._kinds], return_inverse=True)

    def _profiles(self, texture: Texture) -> Profiles:
        return Profiles.of(figures.count_figures(texture, self._kinds), len(self.kinds_))

    def _learn(self, pieces: list[Piece], classes: np.ndarray, groups: np.ndarray) -> None:
        groups = work_groups(pieces, groups)
        texture = Texture([*map(self._hear, pieces)])
        table = figures.ASPECTS | (figures.NOTE_VALUES if self.written_values else {})
        kinds = figures.kinds_of(table)
        heard = figures.strand_shares(texture, {kind.strand for kind in kinds})
        kinds = [kind for kind in kinds if heard[kind.strand] >= _FEWEST]
        self.kinds_: list[tuple] = [tuple(kind) for kind in kinds]
        profiles = self._profiles(texture)
        watched = np.array([kind.size < 3 and kind.aspect in _PITCH_ASPECTS for kind in kinds])
        # More threads would round otherwise, and on a busy machine take several times as long.
        with threadpool_limits(1, "blas"):
            self.evidence_, odds = learn_evidence(profiles, self._aspects[1], classes, groups)
            self.familiarity_ = Familiarity.learn(profiles, groups, watched, odds)
        self.tunebook_ = Tunebook.of(pieces, classes)
        notes = np.bincount(texture.owner)
        self.held_out_, self.scales_ = _bits(odds, notes), notes * np.log(2)

    def judge(self, pieces: Iterable[Piece], bits: np.ndarray | None = None) -> Verdicts:
        """See `Composer.judge`."""
        check_fitted(self, "held_out_")
        found = [Verdicts(self.held_out_[:0], np.zeros(0), np.zeros(0))]
        pieces = as_pieces(pieces)
        for batch in _batches(pieces):
            texture = Texture([*map(self._hear, pieces[batch])])
            profiles, notes = self._profiles(texture), np.bincount(texture.owner)
            odds = self.evidence_.log_odds(profiles)
            familiarity = self.familiarity_.of(profiles, odds)
            found.append(Verdicts(_bits(odds, notes), notes * np.log(2), familiarity))
        verdicts = Verdicts(*map(np.concatenate, zip(*found)))
        return verdicts if bits is None else verdicts._replace(bits=bits)

    def transform(self, pieces: Iterable[Piece]) -> np.ndarray:
        """Bits per note, shape (pieces, classes). A repeat's notes count once."""
        return self.judge(pieces).bits

    def judgements(self, piece: Piece) -> Iterator[Judgement]:
        """See `Composer.judgements`: one for each kind of figure that the piece has."""
        hearing = self._hear(piece)
        texture, kinds = Texture([hearing]), self._kinds
        profiles = self._profiles(texture)
        evidence = self.evidence_.of_cells(profiles, np.arange(len(self.classes_))[None])
        for number, strand, keys in figures.endings(texture, kinds):
            kind = kinds[number]
            own, figure = np.unique(np.searchsorted(profiles.keys, keys), return_inverse=True)
            ends = np.repeat(np.arange(len(keys)), kind.size)
            events = ends - np.tile(np.arange(kind.size), len(keys))
            whole = events >= strand.first[ends]
            notes, within = strand.notes_of(events[whole])
            occurrence = ends[whole][within]
            rows = hearing.notes["row"][notes]
            name = figures.describe(kind)
            yield Judgement(kind.aspect, name, evidence[own], figure[occurrence], occurrence, rows)

    def evidence(
        self, pieces: Sequence[Piece], asked: np.ndarray
    ) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """For each piece, what each note heard and each aspect adds to some classes' log-odds.

        `asked` has a row of positions in `classes_` for each piece. A figure's evidence is shared
        by its notes, and a note's by its repeats.
        """
        kinds, (names, aspect) = self._kinds, self._aspects
        for batch in _batches(pieces):
            hearings = [*map(self._hear, pieces[batch])]
            texture = Texture(hearings)
            profiles = self._profiles(texture)
            cells = self.evidence_.of_cells(profiles, asked[batch])
            owner, figure = profiles.cells
            totals = np.zeros((texture.count, len(names), cells.shape[1]))
            np.add.at(totals, (owner, aspect[profiles.kind[figure]]), cells)
            notes = among_notes(texture, kinds, profiles, cells)
            by_piece = np.split(notes, np.cumsum(np.bincount(texture.owner)))
            for hearing, own, total, has in zip(hearings, by_piece, totals, profiles.has):
                heard = np.unique(aspect[has > 0])
                yield among_rows(hearing, own), dict(zip(names[heard].tolist(), total[heard]))

    def _surprise(self, pieces: list[Piece]) -> list[np.ndarray]:
        every, found = np.arange(len(self.classes_))[None], []
        for piece in pieces:
            evidence, notes = next(self.evidence([piece], every))[0], len(self._hear(piece).notes)
            mean = _bits(evidence.sum(axis=0)[None] + self.evidence_.prior, np.array([notes]))
            away = (evidence - evidence.mean(axis=0)) / np.log(2)
            found.append(mean - away * len(evidence) / notes)
        return found

    def expect_pitch(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """See `Composer.expect_pitch`. It comes from n-gram models of the training melodies."""
        check_fitted(self, "held_out_")
        composer = self.tunebook_.composer(style)
        return composer.expect_pitch(pieces, len(composer.classes_) - 1, last_only=last_only)
