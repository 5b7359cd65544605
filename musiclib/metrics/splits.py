"""Folds and splits that keep the groups of `musiclib.duplicate_groups` together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from musiclib.music.errors import InputError


def folds(
    labels: Sequence[Any], groups: Sequence[int], n_folds: int = 5, *, random_state: int = 0
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and test positions of each fold, stratified by label, with groups kept whole."""
    from sklearn.model_selection import StratifiedGroupKFold

    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=random_state)
    try:
        return list(splitter.split(np.zeros(len(labels)), np.asarray(labels), np.asarray(groups)))
    except ValueError as error:
        raise InputError(f"too few pieces for {n_folds} folds: {error}") from None


def draw(
    candidates: np.ndarray, groups: np.ndarray, sizes: Sequence[int], *, random_state: int = 0
) -> list[np.ndarray]:
    """Draw sets of these sizes from `candidates`, whole groups at a time; the rest comes last."""
    rng = np.random.default_rng(random_state)
    sets: list[list[int]] = [[] for _ in range(len(sizes) + 1)]
    for group in rng.permutation(np.unique(groups[candidates])):
        members = candidates[groups[candidates] == group].tolist()
        room = (rows for rows, size in zip(sets, sizes) if len(rows) + len(members) <= size)
        next(room, sets[-1]).extend(members)
    return [np.array(sorted(rows), dtype=int) for rows in sets]


def predict_fold(
    model: Any, pieces: Sequence[Any], labels: np.ndarray, training: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Fit a copy of a classifier on one fold, and give its test pieces' chances of each label.

    The columns follow the sorted labels. A model with no probabilities gives 1 to its answer.
    """
    from sklearn.base import clone

    fitted = clone(model).fit([pieces[row] for row in training], labels[training])
    asked, classes = [pieces[row] for row in test], np.unique(labels)
    if not hasattr(fitted, "predict_proba"):
        return (fitted.predict(asked)[:, None] == classes).astype(float)
    chances = np.zeros((len(asked), len(classes)))
    chances[:, np.searchsorted(classes, fitted.classes_)] = fitted.predict_proba(asked)
    return chances
