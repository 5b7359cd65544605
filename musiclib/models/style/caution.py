"""How far a classifier's odds can be trusted, and what it says where they cannot."""

import numpy as np

from musiclib.models.style.calibration import log_softmax
from musiclib.models.style.works import group_counts, testable

UNLEARNED = 0.05  # the trust left where the labels cannot be learned: enough to keep the order


def can_be_learned(
    odds: np.ndarray, classes: np.ndarray, groups: np.ndarray, *, stricter: float = 0
) -> bool:
    """Whether held-out log-odds go with the labels clearly better than with shuffled ones.

    A group is one witness. The test asks for 4.2 standard errors, which are really three, since
    each pair of pieces vouches both ways. It asks for fewer from a few groups, and for `stricter`
    more where it is one of several tries.
    """
    known = np.isfinite(odds).all(axis=1) & testable(classes, groups)
    classes, groups = classes[known], np.unique(groups[known], return_inverse=True)[1]
    if len(set(classes)) < 2:
        return False
    chances = np.exp(log_softmax(odds[known], axis=1))
    shares = np.bincount(classes, minlength=odds.shape[1]) / len(classes)
    chances -= chances.mean(axis=0)
    chances -= (chances @ shares)[:, None]
    votes = np.zeros((groups.max() + 1, len(shares)))
    np.add.at(votes, groups, chances)
    error = np.sqrt((votes**2 @ shares).sum())
    needed = np.clip(np.log(len(votes)), 1.9, 4.2) + stricter
    return bool(chances[np.arange(len(classes)), classes].sum() > needed * error + 1e-9)


def doubt(classes: np.ndarray, groups: np.ndarray) -> float:
    """The share of belief held back because a class has too few works to be ruled out."""
    works = group_counts(classes, groups)
    return float(min((2 / len(works)) ** 2, 1) / (1 + works.min() ** 2 / 2))


def fall_back(logs: np.ndarray, trust: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Log-probabilities mixed with the priors, as far as each piece's `trust` falls short of 1.

    No class gets a higher prior than the likeliest one, so that one stays the likeliest.

    >>> np.exp(fall_back(np.log([[0.99, 0.01]]), np.array([0.0]), np.array([0.6, 0.4]))).round(2)
    array([[0.6, 0.4]])
    """
    trust = np.maximum(trust, 1e-6)[:, None]
    priors = np.minimum(priors, priors[logs.argmax(axis=1), None])
    with np.errstate(divide="ignore"):
        rest = np.log((1 - trust) * priors / priors.sum(axis=1, keepdims=True))
    return np.logaddexp(np.log(trust) + logs, rest)
