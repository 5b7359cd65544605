"""Duarte's two rules for several composers a class (her sections 5.1 and 6.2)."""

import numpy as np

from musiclib.music.errors import InputError


def vote(bits: np.ndarray, rule: str = "mean") -> np.ndarray:
    """The winning class of each piece, from bits of shape (composers, pieces, classes).

    ``"mean"``: the class whose composers are least surprised on average. ``"majority"``: with n
    composers a class, the class with most of the n least surprised; the mean breaks a tie.
    """
    mean = bits.mean(axis=0)
    if rule == "mean":
        return mean.argmin(axis=1)
    if rule != "majority":
        raise InputError(f"the voting rule {rule!r} is not 'mean' or 'majority'")
    cutoff = np.sort(np.hstack(list(bits)), axis=1)[:, [len(bits) - 1]]
    votes = (bits <= cutoff).sum(axis=0)
    return np.where(votes == votes.max(axis=1, keepdims=True), mean, np.inf).argmin(axis=1)
