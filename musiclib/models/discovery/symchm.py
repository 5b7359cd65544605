"""SymCHM, the symbolic compositional hierarchical model of Pesek, Leonardis and Marolt (2017).

The input events are the notes of each voice's top line, as pitches in order. A *part* joins two
parts of the layer below, the second at an offset in pitch and in notes from the first, so it
is found in any key. Layer 1 joins two single notes.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
import pandas as pd

from musiclib.encoding.streams import layers
from musiclib.models.learning.estimator import Estimator, check_fitted
from musiclib.music.corpus import as_pieces
from musiclib.music.errors import InputError
from musiclib.music.pattern import Pattern
from musiclib.music.piece import Piece

Shape = tuple[int, ...]  # a part's pitches, relative to its first
Activation = tuple[int, int, float]  # part, first event, magnitude


def _events(pieces: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """The pitches of all lines end to end, and each one's line."""
    tops = [layers(piece)[0] for piece in pieces]
    streams = np.concatenate([top.stream + (number << 20) for number, top in enumerate(tops)])
    return np.concatenate([top.pitch for top in tops]), streams


class SymCHM(Estimator):
    """Learns a hierarchy of parts from one piece or a corpus, and finds them in a piece.

    Parameters
    ----------
    n_layers, max_parts : the hierarchy's height, and the most parts in a layer.
    min_gain : a part must cover this share of the events that the layer has not covered yet.
    hallucination : the share of a part's notes that must be there for it to activate; with 1,
        inference is exact.
    inhibition : an activation is dropped if stronger ones of its layer cover this share of it.

    Attributes
    ----------
    parts_ : for each layer, its parts as ``(first subpart, second subpart, offset in pitch,
        offset in notes)``.
    shapes_ : for each layer, its parts' relative pitches.

    Examples
    --------
    >>> tune = Piece.from_abc("L:1/8\\nK:C\\nCEDG CEDG")
    >>> SymCHM(n_layers=2).fit([tune]).shapes_[1]
    [(0, 4, 2, 7)]
    """

    def __init__(
        self,
        *,
        n_layers: int = 5,
        max_parts: int = 120,
        min_gain: float = 0.001,
        hallucination: float = 0.8,
        inhibition: float = 0.6,
    ) -> None:
        self.n_layers = n_layers
        self.max_parts = max_parts
        self.min_gain = min_gain
        self.hallucination = hallucination
        self.inhibition = inhibition

    def fit(self, pieces: Iterable[Piece], labels: object = None) -> Self:
        """Learn each layer as a small set of compositions that covers most events.

        >>> tune = Piece.from_abc("L:1/8\\nK:C\\nCEDG CEDG DF^CA")
        >>> len(SymCHM(n_layers=2).fit([tune]).parts_)
        2
        """
        pieces = as_pieces(pieces)
        if not pieces:
            raise InputError("there are no pieces to learn from")
        pitch, stream = (values.tolist() for values in _events(pieces))
        shapes: list[Shape] = [(0,)]
        active = [[0] for _ in pitch]  # the parts of the layer below that start at each event
        self.parts_, self.shapes_ = [], []
        for _ in range(self.n_layers):
            places: dict[Shape, set[int]] = defaultdict(set)
            recipes: dict[Shape, tuple[int, int, int, int]] = {}
            for start, firsts in enumerate(active):
                for first in firsts:
                    size = len(shapes[first])
                    for step in range(max(size // 2, 1), min(size + 1, len(pitch) - start)):
                        offset = pitch[start + step] - pitch[start]
                        for second in active[start + step] * (
                            stream[start] == stream[start + step]
                        ):
                            shape = shapes[first][:step] + tuple(offset + p for p in shapes[second])
                            if len(shape) > size:
                                places[shape].add(start)
                                recipes.setdefault(shape, (first, second, offset, step))
            if not (shapes := self._cover(places, len(pitch))):
                break
            self.parts_.append([recipes[shape] for shape in shapes])
            self.shapes_.append(shapes)
            active = [[] for _ in pitch]
            for part, shape in enumerate(shapes):
                for start in places[shape]:
                    active[start].append(part)
        return self

    def _cover(self, places: dict[Shape, set[int]], events: int) -> list[Shape]:
        """Greedy set cover; a part's gain can only fall, so it is worked out again only on top."""
        heap = [(-len(at) * len(shape), shape) for shape, at in places.items() if len(at) > 1]
        heapq.heapify(heap)
        covered, chosen = np.zeros(events, bool), list[Shape]()
        while heap and len(chosen) < self.max_parts:
            _, shape = heapq.heappop(heap)
            own = np.unique(np.add.outer(list(places[shape]), range(len(shape))))
            gain = int((~covered[own]).sum())
            if heap and gain < -heap[0][0]:
                heapq.heappush(heap, (-gain, shape))
            elif gain > self.min_gain * events:
                covered[own] = True
                chosen.append(shape)
            else:
                break
        return chosen

    def _infer(
        self, shapes: list[Shape], pitch: np.ndarray, stream: np.ndarray
    ) -> list[Activation]:
        """A layer's activations, hallucinated and then inhibited."""
        found = []
        for part, shape in enumerate(shapes):
            if len(shape) > len(pitch):
                continue
            apart = np.lib.stride_tricks.sliding_window_view(pitch, len(shape)) - np.array(shape)
            location = np.sort(apart, axis=1)[:, [len(shape) // 2]]
            magnitude = (apart == location).mean(axis=1)
            magnitude *= stream[: len(apart)] == stream[len(shape) - 1 :]
            starts = np.flatnonzero(magnitude >= self.hallucination).tolist()
            found += [(part, start, float(magnitude[start])) for start in starts]
        taken, kept = np.zeros(len(pitch), bool), []
        for part, start, strength in sorted(found, key=lambda each: (-each[2], each[0], each[1])):
            own = taken[start : start + len(shapes[part])]
            if own.mean() < self.inhibition:
                own[:] = True
                kept.append((part, start, strength))
        return kept

    def activations(self, piece: Piece) -> pd.DataFrame:
        """Where parts are found: layer, part, onset, location (a pitch), magnitude, rows.

        >>> tune = Piece.from_abc("L:1/8\\nK:C\\nCEDG CEDG")
        >>> SymCHM(n_layers=2).fit([tune]).activations(tune).query("layer == 2").onset.tolist()
        [0.0, 2.0]
        """
        check_fitted(self, "shapes_")
        top = layers(piece)[0]
        return pd.DataFrame(
            [
                (
                    layer,
                    part,
                    top.onset[at],
                    top.pitch[at],
                    magnitude,
                    top.rows(at, len(shapes[part])),
                )
                for layer, shapes in enumerate(self.shapes_, 1)
                for part, at, magnitude in self._infer(shapes, top.pitch, top.stream)
            ],
            columns=["layer", "part", "onset", "location", "magnitude", "rows"],
        )

    def discover(
        self, piece: Piece, max_patterns: int = 12, *, least_occurrences: int = 2
    ) -> list[Pattern]:
        """Parts of four or more notes that are found often enough, by how much they explain.

        >>> tune = Piece.from_abc("L:1/8\\nK:C\\nCEDG CEDG")
        >>> [rows.tolist() for rows in SymCHM(n_layers=2).fit([tune]).discover(tune)[0].rows]
        [[0, 1, 2, 3], [4, 5, 6, 7]]
        """
        patterns = [
            Pattern(piece, own["rows"].tolist(), float(own["magnitude"].sum() - 0.5) * (size - 3))
            for _, own in self.activations(piece).sort_values("onset").groupby(["layer", "part"])
            if len(own) >= least_occurrences and (size := len(own["rows"].iloc[0])) > 3
        ]
        return sorted(patterns, key=lambda pattern: -pattern.score)[:max_patterns]
