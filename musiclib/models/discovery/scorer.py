"""A straight-line model of an example's F1, and the choice of the cues that it needs.

A few analyses hold few patterns, so trees alone learn them by heart. The mean of trees and a
line does better on other music than either.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from musiclib.models.learning.boosted_trees import Forest

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]  # of a piece: evidence, F1 and weight
Line = dict[str, Any]  # features; and for each, a centre, a spread and a weight; and a base
_RIDGE, _REACH = 0.015, 4  # the penalty on weights, and the spreads from its centre that a cue has
_BINS = 63
_TREES = {"max_depth": 7, "max_leaf_nodes": 40, "max_features": 0.2, "min_samples_leaf": 40}


def _squashed(values: np.ndarray) -> np.ndarray:
    return np.copysign(np.log1p(np.abs(values)), values)


def _standard(values: np.ndarray, line: Line) -> np.ndarray:
    return ((_squashed(values) - line["centre"]) / line["spread"]).clip(-_REACH, _REACH)


def _moments(examples: Sequence[Examples]) -> tuple[Line, np.ndarray]:
    """Each cue's centre and spread; and for each piece, the mean products of cues, 1 and F1."""
    values = _squashed(np.concatenate([evidence for evidence, _, _ in examples]))
    line = {"centre": values.mean(axis=0), "spread": values.std(axis=0) + 1e-3}
    tables = [(np.c_[_standard(x, line), np.ones(len(f1)), f1], w) for x, f1, w in examples]
    return line, np.array([table.T @ (table * weight[:, None]) for table, weight in tables])


def _weights(products: np.ndarray, columns: list[int]) -> np.ndarray:
    """Ridge regression from mean products, on the constant and some cues."""
    own = np.array([-2, *columns])
    penalty = np.diag(np.where(own < 0, 0, _RIDGE))
    return np.linalg.solve(products[..., own[:, None], own] + penalty, products[..., own, -1:])


def best_cues(examples: Sequence[Examples], count: int) -> list[int]:
    """Columns in the order in which each most helps a line on pieces that it has not learned."""
    _, products = _moments(examples)
    others = (products.sum(axis=0) - products * (len(products) > 1)) / max(len(products) - 1, 1)

    def error(columns: list[int]) -> float:
        weights, own = _weights(others, columns), np.array([-2, *columns])
        fitted = products[:, own[:, None], own] @ weights
        return float((weights * (fitted - 2 * products[:, own, -1:])).sum())

    chosen, left = list[int](), list(range(products.shape[1] - 2))
    while left and len(chosen) < count:
        chosen.append(left.pop(int(np.argmin([error([*chosen, cue]) for cue in left]))))
    return chosen


def learn_line(features: Sequence[str], examples: Sequence[Examples], columns: list[int]) -> Line:
    """A line through some columns of the examples."""
    line, products = _moments([(x[:, columns], f1, weight) for x, f1, weight in examples])
    base, *weights = _weights(products.mean(axis=0), [*range(len(columns))])[:, 0].tolist()
    names = tuple(features[column] for column in columns)
    return line | {"features": names, "weights": np.array(weights), "base": base}


def predict_line(line: Line, features: Sequence[str], rows: np.ndarray) -> np.ndarray:
    """The line's F1 for each row. Columns are found by name."""
    places = {name: column for column, name in enumerate(features)}
    own = rows[:, [places[name] for name in line["features"]]]
    return _standard(own, line) @ line["weights"] + line["base"]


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
