"""The MIREX scores for discovered patterns (Collins 2013), equal to mir_eval's but faster.

A pattern is a `Pattern` or a list of occurrences of ``(onset, pitch)``. Points must be equal to
match. Each score comes as F1, precision and recall.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.music.pattern import as_points

Score = tuple[float, float, float]


class Occurrences(NamedTuple):
    """The occurrences of some patterns, with their points as numbers.

    Occurrence `at` has ``points[ends[at]:ends[at + 1]]``, and pattern `at` has the occurrences
    from ``bounds[at]`` up to ``bounds[at + 1]``. `sizes` also count a point that is listed twice.
    """

    points: np.ndarray
    ends: np.ndarray
    sizes: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, patterns: Sequence[Any], columns: dict[tuple[float, float], int]) -> "Occurrences":
        """Number the points by `columns`, which takes in any new ones."""
        lists = [as_points(pattern) for pattern in patterns]
        every = [[*map(tuple, points.tolist())] for own in lists for points in own]
        rows = [{columns.setdefault(point, len(columns)) for point in own} for own in every]
        return cls(
            np.array([at for row in rows for at in row], np.int64),
            np.cumsum([0, *map(len, rows)]),
            np.array([*map(len, every)], np.int64),
            np.cumsum([0, *map(len, lists)]),
        )

    @classmethod
    def joined(cls, parts: Sequence["Occurrences"]) -> "Occurrences":
        """Several sets of patterns over the same points, as one."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.points for part in parts]),
            np.cumsum(np.concatenate([[0], *(np.diff(part.ends) for part in parts)])),
            np.concatenate([part.sizes for part in parts]),
            np.cumsum(np.concatenate([[0], *(np.diff(part.bounds) for part in parts)])),
        )

    def apart(self) -> "Occurrences":
        """Each occurrence as a pattern of its own."""
        return self._replace(bounds=np.arange(len(self.ends)))


@kernel
def _holders(own: Occurrences, width: int) -> tuple:
    """For each point, its first entry; and for each entry, its occurrence and the next entry."""
    first, holder = np.full(width, -1), np.empty(len(own.points), np.int64)
    following = np.empty_like(holder)
    for occurrence in range(len(own.sizes)):
        for entry in range(own.ends[occurrence], own.ends[occurrence + 1]):
            holder[entry], following[entry] = occurrence, first[own.points[entry]]
            first[own.points[entry]] = entry
    return first, holder, following


@kernel
def compare(reference: Occurrences, found: Occurrences, larger: float) -> np.ndarray:
    """Precision and recall over occurrences, and the best match, of each pair of patterns.

    Two occurrences match by the points that they share, over a mean of their sizes in which the
    larger has the weight `larger`: 0.5 gives their F1, and 1 the cardinality score.
    """
    answers, guesses = np.diff(reference.bounds), np.diff(found.bounds)
    out, answer_of = (
        np.zeros((3, len(answers), len(guesses))),
        np.repeat(np.arange(len(answers)), answers),
    )
    width = reference.points.max() + 1 if len(reference.points) else 0
    first, holder, following = _holders(reference, width)
    shared, met = np.zeros((2, len(answer_of)), np.int64)
    of_true, of_found = np.zeros(len(answer_of)), np.zeros(len(answers))
    for guess in range(len(guesses)):
        for own in range(found.bounds[guess], found.bounds[guess + 1]):
            count = 0
            for at in range(found.ends[own], found.ends[own + 1]):
                entry = first[found.points[at]] if found.points[at] < width else -1
                while entry >= 0:
                    if not shared[holder[entry]]:
                        met[count], count = holder[entry], count + 1
                    shared[holder[entry]] += 1
                    entry = following[entry]
            for at in range(count):
                true, answer = met[at], answer_of[met[at]]
                one, other = found.sizes[own], reference.sizes[true]
                match = shared[true] / (larger * max(one, other) + (1 - larger) * min(one, other))
                of_true[true] = max(of_true[true], match)
                of_found[answer] = max(of_found[answer], match)
                shared[true] = 0
            for at in range(count):
                answer = answer_of[met[at]]
                out[0, answer, guess] += of_found[answer] / guesses[guess]
                of_found[answer] = 0
        for true, answer in enumerate(answer_of):
            if of_true[true]:
                out[1, answer, guess] += of_true[true] / answers[answer]
                out[2, answer, guess] = max(out[2, answer, guess], of_true[true])
                of_true[true] = 0
    return out


def _f1(precision: Any, recall: Any) -> Any:
    return 2 * precision * recall / np.maximum(precision + recall, 1e-300)


def _score(of_found: np.ndarray, of_true: np.ndarray) -> Score:
    if not of_found.size:
        return 0.0, 0.0, 0.0
    precision, recall = float(of_found.max(axis=0).mean()), float(of_true.max(axis=1).mean())
    return float(_f1(precision, recall)), precision, recall


def pattern_f1(reference: Occurrences, found: Occurrences) -> np.ndarray:
    """The second of the three layers: F1 of each reference pattern with each found one."""
    return _f1(*compare(reference, found, 0.5)[:2])


def three_layer(reference: Occurrences, found: Occurrences) -> Score:
    """The third layer: how well the patterns of each list are matched in the other."""
    layer = pattern_f1(reference, found)
    return _score(layer, layer)


def mirex_scores(reference: Sequence[Any], found: Sequence[Any]) -> dict[str, Score]:
    """Score found patterns against an analyst's, by the measures of MIREX (Collins 2013).

    A pattern is a `Pattern`, or a list of occurrences of ``(onset, pitch)``. The scores are
    establishment, occurrence at 0.5 and at 0.75, and three-layer, each as F1, precision and recall.

    >>> marked = [[(0, 60), (1, 62)], [(4, 67), (5, 69)]]
    >>> mirex_scores([marked], [marked])["three_layer"]
    (1.0, 1.0, 1.0)
    """
    columns: dict[tuple[float, float], int] = {}
    both = [Occurrences.of(patterns, columns) for patterns in (reference, found)]
    precision = recall = best = np.zeros((0, 0))
    layered = 0.0, 0.0, 0.0
    if all(side.sizes.sum() for side in both):
        (precision, recall, best), layered = compare(*both, 1.0), three_layer(*both)
    scores = {"establishment": _score(best, best)}
    for threshold in (0.5, 0.75):
        close = np.ix_(*np.nonzero(best >= threshold))
        kept = [(values * (best >= threshold))[close] for values in (precision, recall)]
        scores[f"occurrence_{threshold}"] = _score(*kept)
    return scores | {"three_layer": layered}
