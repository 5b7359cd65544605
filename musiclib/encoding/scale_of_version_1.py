"""The scale as models of format version 1 found it. Their stored counts and weights expect it."""

import numpy as np

_MAJOR = np.array([2, 0, 1.5, 0, 1.5, 1, 0, 2, 0, 1.5, 0, 1])
_MAJORS = np.transpose([np.roll(_MAJOR, shift) for shift in range(12)])


def scale_above(
    finals: np.ndarray, pitch: np.ndarray, weights: np.ndarray, owner: np.ndarray
) -> np.ndarray:
    """For each piece, the semitones from its final up to the major scale that fits its notes."""
    cell = owner * 12 + (pitch - finals[owner]) % 12
    time = np.bincount(cell, weights, 12 * len(finals)).reshape(-1, 12)
    fit = time @ _MAJORS
    fit[:, 0] += 0.1 * time.sum(axis=1)
    return fit.round(6).argmax(axis=1)
