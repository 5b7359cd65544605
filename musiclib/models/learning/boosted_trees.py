"""Boosted trees, trained by scikit-learn and kept as plain arrays so that they can be saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from musiclib.encoding.kernels import kernel
from musiclib.music.errors import InputError


@kernel
def _sum_of_leaves(
    rows: np.ndarray, roots: np.ndarray, links: np.ndarray, values: np.ndarray, depth: int
) -> np.ndarray:
    total = np.zeros(len(rows))
    for first in range(0, len(rows), 64):  # many rows at once keep the processor's queues full
        block = rows[first : first + 64]
        nodes = np.empty(len(block), np.uint32)
        for root in roots:
            nodes[:] = root
            for _ in range(depth):
                for row in range(len(block)):
                    node = nodes[row]
                    nodes[row] = links[node, 1 + (block[row, links[node, 0]] > values[node])]
            for row in range(len(block)):
                total[first + row] += values[nodes[row]]
    return total


@dataclass
class Forest:
    """`links` holds each node's feature and two children; a leaf is its own child."""

    roots: np.ndarray
    links: np.ndarray
    values: np.ndarray  # a split's threshold, or a leaf's value
    depth: int
    base: float
    features: tuple[str, ...] = ()  # the names of the columns that it learned from

    @classmethod
    def learn(
        cls,
        features: Sequence[str],
        rows: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray | None = None,
        **settings: Any,
    ) -> "Forest":
        """Fit log-odds to True and False, or else the mean of numbers."""
        if rows.shape[1] != len(features):
            raise ValueError(f"{rows.shape[1]} columns have {len(features)} names")
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
        from threadpoolctl import threadpool_limits

        kind = (
            HistGradientBoostingClassifier
            if targets.dtype == bool
            else HistGradientBoostingRegressor
        )
        with threadpool_limits(1):
            model = kind(early_stopping=False, random_state=0, **settings).fit(
                rows, targets, weights
            )
        # scikit-learn has no public way to these trees, so pyproject.toml bounds its version.
        trees = [stage[0].nodes for stage in model._predictors]
        sizes = [len(tree) for tree in trees]
        roots, nodes = np.cumsum([0, *sizes[:-1]]), np.concatenate(trees)
        leaf = nodes["is_leaf"].astype(bool)
        children = np.c_[nodes["left"], nodes["right"]] + np.repeat(roots, sizes)[:, None]
        children[leaf] = np.flatnonzero(leaf)[:, None]
        return cls(
            roots,
            np.c_[nodes["feature_idx"] * ~leaf, children].astype(np.uint32),
            np.where(leaf, nodes["value"], nodes["num_threshold"]),
            int(nodes["depth"].max()),
            float(model._baseline_prediction.item()),
            tuple(features),
        )

    def predict(self, features: Sequence[str], rows: np.ndarray) -> np.ndarray:
        """Log-odds or means, for finite rows. Their columns are found by name."""
        if tuple(features) != self.features:
            if gone := [name for name in self.features if name not in features]:
                raise InputError(f"the model needs the feature {gone[0]!r}; fit it again")
            rows = rows[:, [features.index(name) for name in self.features]]
        rows = np.ascontiguousarray(rows, dtype=np.float64)
        return self.base + _sum_of_leaves(rows, self.roots, self.links, self.values, self.depth)
