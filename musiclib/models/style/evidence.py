"""What each figure says for each class, with the experts weighed on pieces that they left out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from musiclib.models.style import experts
from musiclib.models.style.calibration import log_softmax
from musiclib.models.style.caution import can_be_learned
from musiclib.models.style.profiles import Profiles, find, products
from musiclib.models.style.works import group_counts, testable

MANY = 24  # classes; beyond it one contrast decides alone, and is stored piece by piece
USUAL_SAY = 6.0  # nats for a score of 1 from the contrast, where too few pieces can tell
SHRINK = 25.0  # of the composers' weights towards 0
FLOOR = 0.1  # of the usual spread, added to each composer's so that a constant one stays quiet
_MOST_FIGURES = 400_000  # beyond it, those that only one piece has are forgotten
_FOLDS = 5


@dataclass
class Evidence:
    """Log-odds as a sum over figures, less what the average piece scores in each kind heard.

    So a kind that a piece lacks, such as harmony in a bare tune, speaks for no class.

    Attributes
    ----------
    keys : of the known figures.
    weights : (figures, classes); or, with `pieces`, each of those pieces' say in each class.
    average : (kinds, classes).
    prior : the log-odds before a note is heard.
    pieces : profiles as the three arrays of a sparse matrix, by columns; or None.
    """

    keys: np.ndarray
    weights: np.ndarray
    average: np.ndarray
    prior: np.ndarray
    pieces: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None

    def _profiles(self, figures: np.ndarray) -> sparse.csc_array:
        return sparse.csc_array(self.pieces, (len(self.weights), len(self.keys)))[:, figures]

    def of_cells(self, profiles: Profiles, asked: np.ndarray) -> np.ndarray:
        """What each of `Profiles.cells` adds to the log-odds of its piece's `asked` classes.

        `asked` has a row of classes for each piece, and the result has one for each cell.
        """
        piece, figure = profiles.cells
        found, places = find(profiles.keys, self.keys)
        place = np.full(len(profiles.keys), -1)
        place[found] = places
        known = np.flatnonzero(place[figure] >= 0)
        weights = np.zeros((len(piece), asked.shape[1]))
        if not self.pieces:
            weights[known] = self.weights[place[figure[known], None], asked[piece[known]]]
        elif len(known):
            for own in experts.members(piece[known]):
                cells = known[own]
                says = self.weights[:, asked[piece[cells[0]]]]
                weights[cells] = self._profiles(place[figure[cells]]).T @ says
        values = profiles.values.data[:, None].astype(float)
        return values * (weights - values * self.average[profiles.kind[figure, None], asked[piece]])

    def log_odds(self, profiles: Profiles) -> np.ndarray:
        """Shape (pieces, classes)."""
        found, places = find(profiles.keys, self.keys)
        values = profiles.values[:, found]
        if self.pieces:
            scores = products(values, self._profiles(places)) @ self.weights
        else:
            scores = values @ self.weights[places].astype(float)
        return scores - profiles.has @ self.average + self.prior


class _Weighing(NamedTuple):
    """How experts' scores (pieces, classes, experts) become log-odds."""

    trust: np.ndarray  # in each expert
    prior: np.ndarray
    crosstalk: np.ndarray  # what the first contrast's score for each class adds to every class

    def odds(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.trust + scores[..., 0] @ self.crosstalk + self.prior


def _weigh(scores: np.ndarray, contrasts: int, classes: np.ndarray, free: np.ndarray) -> _Weighing:
    """A logistic regression on scores (pieces, classes, experts), so many `contrasts` first.

    Only the `free` classes get a prior and crosstalk.
    """
    from scipy.optimize import Bounds, minimize

    count, width = scores.shape[1:]
    flat, targets = scores.reshape(-1, width), np.eye(count)[classes]
    inputs = np.c_[np.ones(len(scores)), scores[..., 0]]  # of the prior and the crosstalk
    shrink = np.repeat([1, SHRINK, 0.5, 5], [contrasts, width - contrasts, count, count**2])
    usual = (np.arange(len(shrink)) == 0).astype(float)
    centre = np.diag(free) - np.outer(free, free) / max(free.sum(), 1)

    def loss(guess: np.ndarray) -> tuple[float, np.ndarray]:
        odds = (flat @ guess[:width].astype(np.float32)).reshape(-1, count)
        logs = log_softmax(odds + inputs @ (guess[width:].reshape(-1, count) @ centre), axis=1)
        errors = np.exp(logs) - targets
        slope = np.append(errors.ravel().astype(np.float32) @ flat, inputs.T @ errors @ centre)
        away = guess - usual
        return shrink @ away**2 - (targets * logs).sum(), slope + 2 * shrink * away

    lowest = np.repeat([0.05, 0, -np.inf], [1, width - 1, count + count**2])
    found = minimize(loss, usual, jac=True, bounds=Bounds(lowest), options={"maxiter": 100}).x
    by_class = found[width:].reshape(-1, count) @ centre
    return _Weighing(found[:width], by_class[0], by_class[1:])


def _combine(
    scores: np.ndarray, contrasts: int, classes: np.ndarray, groups: np.ndarray
) -> tuple[_Weighing, np.ndarray]:
    """The weighing of the experts' held-out scores, and log-odds from weighings that were fitted
    without each piece's group.

    Among so many composers, some suit any labels by chance. So they get a say only where a
    contrast alone shows that there is something to learn.
    """
    (count, width), known = scores.shape[1:], testable(classes, groups)
    if not any(
        can_be_learned(USUAL_SAY * scores[..., at], classes, groups, stricter=0.7 if at else 0)
        for at in range(contrasts)
    ):
        weights = USUAL_SAY * (np.arange(width) == 0)
        return _Weighing(weights, np.zeros(count), np.zeros((count, count))), scores @ weights
    scores = scores - scores.mean(axis=1, keepdims=True)
    spread = scores[known].std(axis=(0, 1))
    scale = 1 / (spread + FLOOR * np.median(spread[spread > 0]) if spread.any() else spread + 1)
    scale[:contrasts] = USUAL_SAY
    scores *= scale
    free = (group_counts(classes, groups) > 2).astype(float)
    odds = np.zeros(scores.shape[:2])
    for rows in experts.members(groups % _FOLDS):
        others = np.setdiff1d(np.flatnonzero(known), rows)
        odds[rows] = _weigh(scores[others], contrasts, classes[others], free).odds(scores[rows])
    trust, prior, crosstalk = _weigh(scores[known], contrasts, classes[known], free)
    return _Weighing(trust * scale, prior, USUAL_SAY * (crosstalk - crosstalk.mean(axis=0))), odds


def _of_many_classes(
    profiles: Profiles, classes: np.ndarray, groups: np.ndarray
) -> tuple[Evidence, np.ndarray]:
    says, intercepts, held_out = experts.contrasts([profiles], classes, groups)
    say, means = says[0, 0], profiles.means
    pieces = sparse.vstack([profiles.values, means.tocsc()], format="csc")
    weights = USUAL_SAY * np.vstack([say, -profiles.has.T @ say])
    average = (pieces @ means.T).T.toarray() @ weights
    stored = (pieces.data, pieces.indices, pieces.indptr)
    evidence = Evidence(profiles.keys, weights, average, USUAL_SAY * intercepts[0], stored)
    return evidence, USUAL_SAY * held_out[:, 0].astype(float)


def learn_evidence(
    profiles: Profiles, aspect: np.ndarray, classes: np.ndarray, groups: np.ndarray
) -> tuple[Evidence, np.ndarray]:
    """The evidence, and each piece's log-odds from evidence that had not learned its group.

    `aspect` numbers each kind's aspect from 0.
    """
    if classes.max() >= MANY:
        return _of_many_classes(profiles, classes, groups)
    aspects = [profiles.only(aspect == each) for each in range(aspect.max() + 1)]
    says, intercepts, contrasted = experts.contrasts(aspects, classes, groups)
    surplus, composed = experts.composers(profiles, classes, groups)
    usual = composed.sum(axis=0) / np.maximum(profiles.has.sum(axis=0), 1)[:, None]
    composed -= profiles.has[..., None] * usual
    scores = np.concatenate([contrasted, composed], axis=1).transpose(0, 2, 1)
    weighing, held_out = _combine(np.ascontiguousarray(scores), len(says), classes, groups)
    trust, prior, crosstalk = weighing

    in_contrasts, in_composers = np.split(trust.astype(np.float32), [len(says)])
    weights = np.zeros_like(surplus)
    by_aspect = np.tensordot(in_contrasts, says, 1) + says[0] @ crosstalk.astype(np.float32)
    for at, (own, say) in enumerate(zip(aspects, by_aspect)):
        weights[aspect[profiles.kind] == at] = own.values.T @ say - own.means.T @ (own.has.T @ say)
    average = (profiles.means @ weights + in_composers[:, None] * usual).astype(float)
    weights += in_composers[profiles.kind, None] * surplus
    kept = np.diff(profiles.values.indptr) > (1 if len(weights) > _MOST_FIGURES else 0)
    kept[0] = True
    prior = prior + in_contrasts @ intercepts + intercepts[0] @ crosstalk
    return Evidence(profiles.keys[kept], weights[kept], average, prior), held_out
