"""Two sorts of expert that weigh figures, each with its opinion of pieces that it has not learned.

A *composer* counts one kind of figure in each class, and takes each as evidence by how much more
often a class has it than chance would give. A *contrast* is a ridge regression, which finds the
weights that best set the classes apart; there is one over all figures, and one for each aspect.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from musiclib.models.style.profiles import Profiles, products

RIDGE = 0.3  # against a piece's likeness to itself
SMOOTHING = 0.3  # hearings added to each class's count of a figure, and to its fair share
_AT_ONCE = 4500  # pieces in one regression, whose cost grows as their cube; more are averaged


def members(groups: np.ndarray) -> list[np.ndarray]:
    """The positions of each group's pieces."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def _likeness(profiles: Profiles, rows: np.ndarray) -> np.ndarray:
    """Products of the pieces' departures from the mean, in the kinds that both have."""
    whole = len(rows) == len(profiles.has)
    values, has = profiles.values if whole else profiles.values[rows], profiles.has[rows]
    towards_mean = (values @ profiles.means.T).toarray()
    half = towards_mean - has * profiles.means.power(2).sum(axis=1) / 2
    likeness = products(values, values)
    likeness -= np.hstack([half, has]) @ np.hstack([has, half]).T
    return likeness


def ridge(
    likeness: np.ndarray, targets: np.ndarray, slack: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Kernel ridge regression: each piece's say, and its prediction with its group left out.

    The second comes in closed form (An, Liu and Venkatesh, Pattern Recognition 40, 2007).
    """
    from scipy.linalg import cho_factor, get_lapack_funcs

    factor, _ = cho_factor(likeness + np.diag(slack.astype(likeness.dtype)), overwrite_a=True)
    upper = np.triu(get_lapack_funcs("potri", (factor,))(factor, overwrite_c=True)[0])
    inverse = upper + np.triu(upper, 1).T
    say = (sparse.csr_array(targets.T) @ inverse).T
    misses = say / np.diag(inverse)[:, None]
    for rows in members(groups):
        if len(rows) > 1:
            misses[rows] = np.linalg.solve(inverse[np.ix_(rows, rows)], say[rows])
    return say, targets - misses


class Contrasts(NamedTuple):
    """The contrast over all aspects, and then, if there are several, one for each.

    A class's weights in an aspect are the pieces' departures from the mean profile, summed by
    their say.
    """

    says: np.ndarray  # (contrasts, aspects, pieces, classes)
    intercepts: np.ndarray  # (contrasts, classes)
    held_out: np.ndarray  # (pieces, contrasts, classes)


def contrasts(aspects: list[Profiles], classes: np.ndarray, groups: np.ndarray) -> Contrasts:
    """Fit the contrasts."""
    sizes, count = np.bincount(classes), len(aspects) + (len(aspects) > 1)
    slack = RIDGE * np.sqrt(sizes / sizes.mean())[classes]  # small classes count for more
    says = np.zeros((count, len(aspects), len(classes), len(sizes)), np.float32)
    held_out = np.zeros((len(classes), count, len(sizes)), np.float32)
    intercepts = np.zeros((count, len(sizes)))
    parts = members(groups % -(-len(classes) // _AT_ONCE))

    def fit(number: int, rows: np.ndarray, likeness: np.ndarray, heard: slice) -> None:
        scale = max(float(np.diag(likeness).mean()), 1.0)
        targets = (classes[rows, None] == np.arange(len(sizes))).astype(np.float32)
        say, held_out[rows, number] = ridge(
            likeness / scale + 1, targets, slack[rows], groups[rows]
        )
        says[number, heard][:, rows] = say / scale / len(parts)
        intercepts[number] += say.sum(axis=0) / len(parts)

    for rows in parts:
        total = np.zeros((len(rows), len(rows)), np.float32)
        for at, aspect in enumerate(aspects):
            likeness = _likeness(aspect, rows)
            total += likeness
            if count > 1:
                fit(1 + at, rows, likeness, slice(at, at + 1))
        fit(0, rows, total, slice(None))
    return Contrasts(says, intercepts, held_out)


def _surplus(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Log of each class's count over its fair share, which goes by its total in that kind."""
    ones = np.ones((counts.shape[1], 1), np.float32)  # a product sums short rows fastest
    fair = totals * ((counts @ ones) / np.maximum(totals @ ones, 1e-3))
    return np.log((counts + SMOOTHING) / (fair + SMOOTHING))


def composers(
    profiles: Profiles, classes: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each figure's evidence (figures, classes), and held-out scores (pieces, kinds, classes)."""
    by_piece = profiles.values.tocsr()
    kind_of = profiles.kind.astype(np.int32)
    pieces = []
    counts = np.zeros((len(profiles.keys), classes.max() + 1), np.float32)
    for row, style in enumerate(classes):
        span = slice(*by_piece.indptr[row : row + 2])
        figures, values = by_piece.indices[span], by_piece.data[span]
        pieces.append((figures, values))
        counts[figures, style] += values * profiles.lengths[row][kind_of[figures]]
    totals = profiles.by_kind(np.ones(len(counts))) @ counts

    held_out = np.zeros((len(classes), *totals.shape), np.float32)
    own = np.zeros_like(counts)  # of the group that is left out
    for rows in members(groups):
        left = totals.copy()
        for row in rows:
            figures, values = pieces[row]
            heard = values * profiles.lengths[row][kind_of[figures]]
            own[figures, classes[row]] += heard
            left[:, classes[row]] -= np.bincount(kind_of[figures], heard, len(left))
        for row in rows:
            figures, values = pieces[row]
            kinds = kind_of[figures]
            others = np.maximum(counts.take(figures, axis=0) - own.take(figures, axis=0), 0)
            evidence = _surplus(others, np.maximum(left, 0).take(kinds, axis=0)) * values[:, None]
            present = np.flatnonzero(profiles.has[row])
            held_out[row, present] = np.add.reduceat(evidence, np.searchsorted(kinds, present))
        for row in rows:
            own[pieces[row][0], classes[row]] = 0
    return _surplus(counts, totals[kind_of]), held_out
