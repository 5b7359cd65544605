"""A composer of melody: variable-order models of many viewpoints, mixed geometrically."""

from collections.abc import Iterable, Sequence
from functools import cache, partial

import numpy as np

from musiclib.encoding.duplicates import fingerprint
from musiclib.encoding.hashing import link
from musiclib.encoding.kernels import kernel
from musiclib.encoding.viewpoints import NEEDS_METRE, Melodies
from musiclib.models.learning.estimator import check_fitted
from musiclib.models.style import ngrams
from musiclib.models.style.calibration import weigh_experts
from musiclib.models.style.caution import can_be_learned
from musiclib.models.style.composer import Composer
from musiclib.models.style.next_pitch import (
    INTERVALS,
    interval_origin,
    opening_pitch,
    spread_pitches,
)
from musiclib.models.style.open_scale import over_scales, signature_odds
from musiclib.models.style.works import work_groups
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece
from musiclib.parallel import in_threads

# What is predicted | what is given, and the most earlier notes that form its context.
VIEWPOINTS = {
    "interval": 2,
    "interval length_ratio": 2,
    "contour length_ratio": 2,
    "length_ratio": 2,
    "length rest": 2,
    "degree": 2,
    "degree interval": 1,
    "degree above_final": 1,
    "register": 1,
    "interval | notes_left": 2,
    "length | notes_left": 1,
    "height length | notes_gone": 1,
    "near_echo": 2,
    "phrase_echo": 1,
    "part_echo": 2,
    "contour | in_four": 2,
    "length | in_three": 1,
    "size": 0,
    "position": 0,
    "length rest | position": 2,
    "interval | position": 2,
    "degree | strength": 2,
    "bar_echo | position": 2,
    "contour | bar_shape": 2,
    "from_pulse_before | strength": 2,
    "from_bar_start | position": 0,
    "direction length | position bar_of_eight": 2,
    "direction length | bar_rhythm phrase_end": 2,
    "contour length | position bars_left": 2,
    "above_final | position bars_left": 0,
    "length | bar_rhythm bars_left": 1,
}
# These say what the next pitch is, from nothing that comes later.
_PITCH_EXPERTS = ("interval", "interval length_ratio", "degree", "degree interval", "register")
_BAR_PITCH_EXPERTS = ("interval | position", "degree | strength", "from_pulse_before | strength")
_PITCH_SHARPNESS = 1.45  # a geometric mean of experts is flatter than their joint opinion
_THREADS_PAY_FROM = 3000  # notes
_HELD_OUT_CELLS = 40_000  # pieces times classes; more would not change the weights


def pitch_viewpoints() -> dict[str, int]:
    """The viewpoints that `ViewpointComposer.expect_pitch` needs."""
    return {name: VIEWPOINTS[name] for name in _PITCH_EXPERTS + _BAR_PITCH_EXPERTS}


@cache
def _names(viewpoint: str) -> tuple[list[str], list[str]]:
    predicted, _, given = viewpoint.partition("|")
    return predicted.split(), given.split()


def _needs_metre(viewpoint: str) -> bool:
    return not NEEDS_METRE.isdisjoint(viewpoint.split())


def _symbols(melodies: Melodies, viewpoint: str) -> tuple[np.ndarray, np.ndarray]:
    predicted, given = _names(viewpoint)
    context = link(*map(melodies.view, given)) if given else np.zeros(len(melodies.pitch), np.int64)
    return context, link(*map(melodies.view, predicted))


@kernel
def _add_experts(
    total: np.ndarray,
    score: np.ndarray,
    kind: np.ndarray,
    weights: np.ndarray,
    pool_weights: np.ndarray,
    first: int,
) -> None:
    """Add one viewpoint's scores, by the weights of the experts from `first` on."""
    for segment, order, style in np.ndindex(len(total), score.shape[1], total.shape[1]):
        own = score[segment, order, style] * weights[kind[segment], style, first + order]
        pooled = score[segment, order, -1] * pool_weights[kind[segment], first + order]
        total[segment, style] += own + pooled


class ViewpointComposer(Composer):
    """A composer that hears the melody as written, in any key, with or without a metre.

    A *viewpoint* is one way of describing a note: by its interval, its scale degree, its place in
    the bar, and so on. For each viewpoint and each length of context, an *expert* counts what
    follows what, in one class and in all classes pooled. A note's surprise is a weighted mean over
    the experts. The weights are those that best tell the classes apart when each training tune and
    its duplicates are left out; pieces with no metre have weights of their own. The cost of
    naming the class, higher for a rare one, is spread over the notes.

    Parameters
    ----------
    viewpoints : names of viewpoints, each with the most earlier notes in its context, such as
        ``{"interval": 2, "degree": 1}``. By default, the 31 in this module's `VIEWPOINTS`.
    max_order : a cap on the earlier notes in any context.

    Examples
    --------
    >>> tunes = [Piece.from_abc("CDEFGABc"), Piece.from_abc("CEGcGECG,")]
    >>> composer = ViewpointComposer(viewpoints={"interval": 1}).fit(tunes, ["scale", "arpeggio"])
    >>> print(composer.classes_[composer.transform([Piece.from_abc("GABcdefg")]).argmin()])
    scale
    """

    old_scale_ = False  # True only in a model of format version 1
    signature_odds_: np.ndarray | None = None  # None only in such a model

    def __init__(self, *, viewpoints: dict[str, int] | None = None, max_order: int = 2) -> None:
        self.viewpoints = viewpoints
        self.max_order = max_order

    def _hashes(self, melodies: Melodies, viewpoint: str) -> np.ndarray:
        return ngrams.keys(*_symbols(melodies, viewpoint), melodies.index, self.orders_[viewpoint])

    def _learn(self, pieces: list[Piece], classes: np.ndarray, groups: np.ndarray) -> None:
        melodies, self.old_scale_ = Melodies(pieces), False
        self.orders_ = {
            viewpoint: min(context, self.max_order) + 1
            for viewpoint, context in (self.viewpoints or VIEWPOINTS).items()
            if melodies.has_metre.any() or not _needs_metre(viewpoint)
        }
        if all(map(_needs_metre, self.orders_)):
            raise InputError("at least one viewpoint must work without a metre")
        self.opening_ = opening_pitch(melodies)
        self.signature_odds_ = signature_odds(pieces, melodies)

        groups = work_groups(pieces, groups)
        rank = np.zeros(groups.max() + 1, int)
        np.maximum.at(rank, groups, [*map(fingerprint, pieces)])
        held = np.lexsort((groups, rank[groups]))
        ends = np.flatnonzero(np.diff(groups[held], append=-1)) + 1
        ends = ends[: np.searchsorted(ends, max(_HELD_OUT_CELLS // len(self.classes_), 300)) + 1]
        held = held[: ends[-1]]
        spans, cuts = np.c_[melodies.bounds[held], melodies.bounds[held + 1]], np.r_[0, ends]

        def learn(viewpoint: str) -> tuple[ngrams.Counts, np.ndarray]:
            counted = (melodies.has_metre | (not _needs_metre(viewpoint)))[melodies.owner]
            hashes, style = self._hashes(melodies, viewpoint), classes[melodies.owner]
            return ngrams.Counts.learn(hashes, melodies.owner, style, counted, spans, cuts)

        light = len(melodies.pitch) < _THREADS_PAY_FROM
        counts, scores = zip(*in_threads(learn, self.orders_, light=light))
        self.counts_ = dict(zip(self.orders_, counts))
        notes, has_metre = melodies.lengths[held], melodies.has_metre[held]
        experts = np.concatenate(scores, axis=1)
        # Weighed experts would suit any labels a little, so this asks them before the weighing.
        alike = experts[..., :-1].mean(axis=1) / np.sqrt(notes)[:, None]
        self.learnable_ = can_be_learned(alike, classes[held], groups[held])
        self._weigh(experts, notes, has_metre, classes[held])
        self.held_out_ = np.full((len(pieces), len(self.classes_)), np.nan)
        self.held_out_[held] = self._mix(scores, notes, notes, has_metre)
        self.transform(pieces[:1])  # so that a saved model's first use finds its kernels compiled

    def _weigh(
        self, scores: np.ndarray, notes: np.ndarray, has_metre: np.ndarray, classes: np.ndarray
    ) -> None:
        """Set the weights and priors: first for pieces without a metre, then for those with."""
        evidence = scores[..., :-1] / np.sqrt(notes)[:, None, None]
        free = ~np.repeat([*map(_needs_metre, self.orders_)], [*self.orders_.values()])
        weights = np.zeros((2, len(self.classes_), len(free)))
        priors = np.zeros(weights.shape[:2])
        weights[:, :, free], priors[:] = weigh_experts(evidence[:, free], classes)
        if not free.all() and len(set(classes[has_metre])) == len(set(classes)):
            # A quarter of the say stays with the first fit, which steadies the second.
            for values, fitted in zip(
                (weights, priors), weigh_experts(evidence[has_metre], classes[has_metre])
            ):
                values[1] += 0.75 * (fitted - values[0])
        shares = weights.max(axis=1) + 1e-9 * free
        total = shares.sum(axis=1).max()
        self.weights_ = weights / total
        self.pool_weights_ = shares / shares.sum(axis=1, keepdims=True)
        self.naming_ = (priors.max(axis=1, keepdims=True) - priors) / total

    def _mix(
        self, scores: Iterable[np.ndarray], sizes: np.ndarray, notes: np.ndarray, metre: np.ndarray
    ) -> np.ndarray:
        """Bits per note of segments of `sizes` notes, in melodies of `notes` notes."""
        kind, total = metre.astype(int), np.zeros((len(sizes), len(self.classes_)))
        start = 0
        for score in scores:
            _add_experts(total, score, kind, self.weights_, self.pool_weights_, start)
            start += score.shape[1]
        return self.naming_[kind] / np.sqrt(notes)[:, None] - total / sizes[:, None]

    def _bits(self, melodies: Melodies, cuts: np.ndarray) -> np.ndarray:
        owner = melodies.owner[cuts[:-1]]

        def score(name: str) -> np.ndarray:
            return self.counts_[name].score(self._hashes(melodies, name), melodies.owner, cuts)

        scores = in_threads(score, self.counts_, light=len(melodies.pitch) < _THREADS_PAY_FROM)
        return self._mix(scores, np.diff(cuts), melodies.lengths[owner], melodies.has_metre[owner])

    def _surprise(self, pieces: list[Piece]) -> list[np.ndarray]:
        melodies = Melodies(pieces, old_scale=self.old_scale_)
        return melodies.split(self._bits(melodies, np.arange(len(melodies.pitch) + 1)))

    def transform(self, pieces: Iterable[Piece]) -> np.ndarray:
        """Mean bits per note, shape (pieces, classes)."""
        check_fitted(self, "held_out_")
        pieces = as_pieces(pieces)
        starts = range(0, len(pieces), 1000)
        batches = (Melodies(pieces[at : at + 1000], old_scale=self.old_scale_) for at in starts)
        return np.vstack([self.held_out_[:0], *(self._bits(m, m.bounds) for m in batches)])

    def expect_pitch(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """See `Composer.expect_pitch`. Keys are treated as in `NoteComposer.expect_pitch`."""
        in_key = partial(self.expect_in_key, style=style)
        return over_scales(in_key, pieces, self.signature_odds_, last_only=last_only)

    def expect_in_key(
        self, pieces: Sequence[Piece], style: int, *, last_only: bool = False
    ) -> list[np.ndarray]:
        """`expect_pitch` for written keys taken at their word. The experts have equal weight.

        >>> tune = Piece.from_abc("K:G\\nGABcdefg")
        >>> ViewpointComposer().fit([tune]).expect_in_key([tune], 0)[0].shape
        (8, 128)
        """
        melodies = Melodies(pieces, written_key=True, old_scale=self.old_scale_)
        rows = melodies.last if last_only else np.arange(len(melodies.pitch))
        candidates = interval_origin(melodies)[rows, None] + INTERVALS
        has_metre = melodies.has_metre[melodies.owner[rows], None]
        usable = _PITCH_EXPERTS + (_BAR_PITCH_EXPERTS if has_metre.any() else ())
        experts = [viewpoint for viewpoint in usable if viewpoint in self.counts_]
        if "degree" not in experts:
            raise InputError("predicting pitch needs the viewpoint 'degree'")
        logs = {}
        for viewpoint in experts:
            names = _names(viewpoint)[0]
            symbols = link(*(melodies.view(name, rows[:, None], candidates) for name in names))
            hashes = ngrams.candidate_keys(self._hashes(melodies, viewpoint)[rows, :, 0], symbols)
            cuts = np.arange(len(hashes) + 1)  # each candidate stands alone, as its own tune
            scores = self.counts_[viewpoint].score(hashes, cuts[:-1], cuts)[:, -1]
            logs[viewpoint] = (scores[:, style] + scores[:, -1]).reshape(candidates.shape)
        heard = np.array([has_metre | (name in _PITCH_EXPERTS) for name in logs])
        near = 2 ** (_PITCH_SHARPNESS * np.mean(list(logs.values()), axis=0, where=heard))
        first = melodies.index[rows] == 0
        near[first] = 2 ** logs["degree"][first]
        chances = spread_pitches(melodies, rows, near, self.opening_)
        return list(chances[:, None]) if last_only else melodies.split(chances)
