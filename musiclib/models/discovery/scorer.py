"""Boosted trees that predict an example's F1, and the choice of the cues that they need."""

from collections.abc import Sequence

import numpy as np

from musiclib.models.learning.boosted_trees import Forest

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]  # of a piece: evidence, F1 and weight
Scale = dict[str, np.ndarray]
_RIDGE, _REACH = 0.015, 4  # the penalty on weights, and the spreads from its centre that a cue has
_BINS = 63
_TREES = {"max_depth": 7, "max_leaf_nodes": 40, "max_features": 0.2, "min_samples_leaf": 40}


def _squashed(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.log1p(np.abs(values)), values)


def scale_of(examples: Sequence[Examples]) -> Scale:
    """The centre and spread of each cue."""
    values = _squashed(np.concatenate([evidence for evidence, _, _ in examples]))
    return {"centre": values.mean(axis=0), "spread": values.std(axis=0) + 1e-3}


def standard(values: np.ndarray, scale: Scale) -> np.ndarray:
    """Cues on one scale, with their long tails drawn in."""
    return ((_squashed(values) - scale["centre"]) / scale["spread"]).clip(-_REACH, _REACH)


def _moments(examples: Sequence[Examples]) -> np.ndarray:
    """For each piece, the mean products of cues, 1 and F1."""
    scale = scale_of(examples)
    tables = [(np.c_[standard(x, scale), np.ones(len(f1)), f1], w) for x, f1, w in examples]
    return np.array([table.T @ (table * weight[:, None]) for table, weight in tables])


def _weights(products: np.ndarray, columns: list[int]) -> np.ndarray:
    """Ridge regression from mean products, on the constant and some cues."""
    own = np.array([-2, *columns])
    penalty = np.diag(np.where(own < 0, 0, _RIDGE))
    return np.linalg.solve(products[..., own[:, None], own] + penalty, products[..., own, -1:])


def best_cues(examples: Sequence[Examples], count: int) -> list[int]:
    """Columns in the order in which each most helps a line on pieces that it has not learned."""
    products = _moments(examples)
    others = (products.sum(axis=0) - products * (len(products) > 1)) / max(len(products) - 1, 1)

    def error(columns: list[int]) -> float:
        weights, own = _weights(others, columns), np.array([-2, *columns])
        fitted = products[:, own[:, None], own] @ weights
        return float((weights * (fitted - 2 * products[:, own, -1:])).sum())

    chosen, left = list[int](), list(range(products.shape[1] - 2))
    while left and len(chosen) < count:
        chosen.append(left.pop(int(np.argmin([error([*chosen, cue]) for cue in left]))))
    return chosen


def learn_trees(
    features: Sequence[str], examples: Sequence[Examples], columns: list[int], trees: int
) -> Forest:
    """Boosted trees on some columns of the examples; fewer trees take larger steps."""
    evidence, f1, weight = (np.concatenate(part) for part in zip(*examples))
    evidence = evidence[:, columns]
    for values in evidence.T:  # scikit-learn takes far longer to find bins for weighted rows
        marks = np.unique(np.quantile(values, np.linspace(0, 1, _BINS), method="nearest"))
        values[:] = marks[np.searchsorted((marks[1:] + marks[:-1]) / 2, values)]
    names, steps = (
        [features[at] for at in columns],
        {"max_iter": trees, "learning_rate": 12 / trees},
    )
    return Forest.learn(names, evidence, f1, weight / weight.mean(), **steps, **_TREES)
