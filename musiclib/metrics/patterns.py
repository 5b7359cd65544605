"""The MIREX scores for discovered patterns (Collins 2013), equal to mir_eval's but sparse.

A pattern is a `Pattern` or a list of occurrences of ``(onset, pitch)``. Points must be equal to
match. Each score comes as F1, precision and recall.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from musiclib.music.pattern import as_points

Score = tuple[float, float, float]


@dataclass
class Occurrences:
    """The occurrences of some patterns: the points that each has, its size, and its pattern."""

    points: sparse.csr_array
    sizes: np.ndarray
    pattern: np.ndarray

    @classmethod
    def of(cls, patterns: Sequence[Any], columns: dict[tuple[float, float], int]) -> "Occurrences":
        """Number the points by `columns`, which takes in any new ones."""
        lists = [as_points(pattern) for pattern in patterns]
        every = [[*map(tuple, points.tolist())] for own in lists for points in own]
        rows = [{columns.setdefault(point, len(columns)) for point in own} for own in every]
        indices, ends = [at for row in rows for at in row], np.cumsum([0, *map(len, rows)])
        points = sparse.csr_array(
            (np.ones(len(indices)), indices, ends), (len(rows), len(columns) + 1)
        )
        pattern = np.repeat(np.arange(len(lists)), [len(own) for own in lists])
        return cls(points, np.array([len(own) for own in every]), pattern)

    @classmethod
    def joined(cls, parts: Sequence["Occurrences"]) -> "Occurrences":
        """Several sets of patterns over the same points, as one."""
        firsts = np.cumsum([0, *(part.pattern.max(initial=-1) + 1 for part in parts)])
        return cls(
            sparse.vstack([part.points for part in parts], "csr"),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.pattern + first for part, first in zip(parts, firsts)]),
        )


def matches(reference: Occurrences, found: Occurrences, measure: str = "f1") -> sparse.coo_array:
    """The score of each found occurrence (a row) against each true one (a column)."""
    width = min(reference.points.shape[1], found.points.shape[1])
    shared = (found.points[:, :width] @ reference.points[:, :width].T).tocoo()
    own, true = found.sizes[shared.row], reference.sizes[shared.col]
    shared.data = shared.data / ((own + true) / 2 if measure == "f1" else np.maximum(own, true))
    return shared


def _best(reference: Occurrences, found: Occurrences, measure: str) -> list[np.ndarray]:
    """For each pair of patterns: precision and recall over occurrences, and the best match."""
    shared = matches(reference, found, measure)
    answers, guesses = np.bincount(reference.pattern), np.bincount(found.pattern)
    of_found = np.zeros((len(found.sizes), len(answers)))
    of_true = np.zeros((len(reference.sizes), len(guesses)))
    np.maximum.at(of_found, (shared.row, reference.pattern[shared.col]), shared.data)
    np.maximum.at(of_true, (shared.col, found.pattern[shared.row]), shared.data)
    first_true, first_found = np.cumsum(answers) - answers, np.cumsum(guesses) - guesses
    return [
        np.add.reduceat(of_found, first_found).T / guesses,
        np.add.reduceat(of_true, first_true) / answers[:, None],
        np.maximum.reduceat(of_true, first_true),
    ]


def _f1(precision: Any, recall: Any) -> Any:
    return 2 * precision * recall / np.maximum(precision + recall, 1e-300)


def _score(of_found: np.ndarray, of_true: np.ndarray) -> Score:
    if not of_found.size:
        return 0.0, 0.0, 0.0
    precision, recall = float(of_found.max(axis=0).mean()), float(of_true.max(axis=1).mean())
    return float(_f1(precision, recall)), precision, recall


def pattern_f1(reference: Occurrences, found: Occurrences) -> np.ndarray:
    """The second of the three layers: F1 of each reference pattern with each found one."""
    return _f1(*_best(reference, found, "f1")[:2])


def mirex_scores(reference: Sequence[Any], found: Sequence[Any]) -> dict[str, Score]:
    """Establishment, occurrence at 0.5 and at 0.75, and three-layer scores."""
    columns: dict[tuple[float, float], int] = {}
    both = [Occurrences.of(patterns, columns) for patterns in (reference, found)]
    precision = recall = best = layer = np.zeros((0, 0))
    if all(side.sizes.sum() for side in both):
        (precision, recall, best), layer = _best(both[0], both[1], "cardinality"), pattern_f1(*both)
    scores = {"establishment": _score(best, best)}
    for threshold in (0.5, 0.75):
        close = np.ix_(*np.nonzero(best >= threshold))
        kept = [(values * (best >= threshold))[close] for values in (precision, recall)]
        scores[f"occurrence_{threshold}"] = _score(*kept)
    return scores | {"three_layer": _score(layer, layer)}
