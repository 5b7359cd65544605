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


def folds_for_any_classes(
    labels: Any, groups: Any, n_folds: int = 5, *, random_state: int = 0
) -> list[tuple[np.ndarray, np.ndarray]]:
    """`folds`; but where a class has fewer groups than folds, the groups are dealt out in turn,
    class by class. There may then be fewer folds, and none for a single group.

    >>> [test.tolist() for _, test in folds_for_any_classes(["a", "b", "b"], [0, 1, 1])]
    [[0], [1, 2]]
    """
    classes = np.unique(labels, return_inverse=True)[1]
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    if np.bincount(classes[first], minlength=classes.max() + 1).min() >= n_folds:
        return folds(labels, groups, n_folds, random_state=random_state)
    shuffled = np.random.default_rng(random_state).permutation(len(first))
    fold = np.argsort(np.lexsort((shuffled, classes[first])))[group] % n_folds
    used = np.unique(fold).tolist() if len(first) > 1 else []
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in used]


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
