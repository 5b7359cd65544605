"""Scores for rankings, and titles as the answers to a search."""

import re
from collections.abc import Iterable

import numpy as np

_NO_NAME = {"the", "a", "an", "reel", "jig", "hornpipe", "strathspey", "clog"}


def average_precision(relevant: np.ndarray) -> np.ndarray:
    """For each row of a ranking's True and False, the mean precision at its relevant places."""
    precision = relevant.cumsum(axis=1) / np.arange(1, relevant.shape[1] + 1)
    return (precision * relevant).sum(axis=1) / np.maximum(relevant.sum(axis=1), 1)


def recall_at_precision(
    right: np.ndarray, confidence: np.ndarray, answerable: int, precision: float = 0.97
) -> float:
    """The most right answers that a cut-off on confidence keeps at that precision, as a share.

    >>> recall_at_precision(np.array([True, False, True]), np.array([0.9, 0.8, 0.7]), 4)
    0.25
    """
    order = np.argsort(-confidence, kind="stable")
    kept = right[order].cumsum()
    can_cut = np.diff(confidence[order], append=-np.inf) < 0
    is_precise = kept >= precision * np.arange(1, len(kept) + 1)
    return float(kept[can_cut & is_precise].max(initial=0) / answerable)


def tune_name(title: str) -> str:
    """A title without its kind of dance, articles, spaces or punctuation; "" if it names nothing.

    >>> tune_name("Soldier's Joy, The") == tune_name("THE SOLDIERS JOY -- Reel.")
    True
    """
    words = re.findall(r"\w+", re.sub(r"--.*|\(.*?\)|['’]", "", title.casefold()))
    name = "".join(word for word in words if word not in _NO_NAME)
    return "" if name in ("missingtitle", "untitled") else name


def namesakes(first: Iterable[str], second: Iterable[str]) -> np.ndarray:
    """Whether each of the first titles has the same `tune_name` as each of the second."""
    own, other = (np.array([*map(tune_name, titles)], str) for titles in (first, second))
    return (own[:, None] == other) & (other != "")
