"""Scores for rankings."""

import numpy as np


def average_precision(relevant: np.ndarray) -> np.ndarray:
    """For each row of a ranking's True and False, the mean precision at its relevant places."""
    precision = relevant.cumsum(axis=1) / np.arange(1, relevant.shape[1] + 1)
    return (precision * relevant).sum(axis=1) / np.maximum(relevant.sum(axis=1), 1)
