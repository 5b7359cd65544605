"""From held-out surprise to probabilities: two small multinomial logistic regressions.

Evidence is scaled by the root of a melody's length, since its notes are not independent.
"""

from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

USUAL_WEIGHT = 0.03  # what an expert counts for when there are too few tunes to tell
SHRINK, SHRINK_CLASSES = 10.0, 40.0
_STOP = {"maxiter": 60, "ftol": 1e-5}  # going on would move a probability by 0.002
_thread_pools = cache(ThreadpoolController)


def log_softmax(odds: np.ndarray, axis: int) -> np.ndarray:
    """Log-odds to log-probabilities. SciPy's is slow to import, and slow for each call."""
    odds = odds - odds.max(axis=axis, keepdims=True)
    return odds - np.log(np.exp(odds).sum(axis=axis, keepdims=True))


def sharpness(bits: np.ndarray, scales: np.ndarray, classes: np.ndarray) -> float:
    """The factor that turns ``-bits * scales`` into log-odds. Rows of NaN are passed over.

    As in Platt's scaling, the targets are softened, so that few tunes never give certainty.
    """
    from scipy.optimize import minimize_scalar

    known = np.isfinite(bits).all(axis=1)
    evidence = -(bits * scales[:, None])[known]
    count, kinds = evidence.shape
    if count == 0 or kinds < 2 or not np.ptp(evidence, axis=1).any():
        return 1.0
    scale = np.ptp(evidence, axis=1).mean()
    targets = np.full((count, kinds), 1 / (count + 2) / (kinds - 1))
    targets[np.arange(count), classes[known]] = (count + 1) / (count + 2)

    def loss(logarithm: float) -> float:
        return -(targets * log_softmax(np.exp(logarithm) * evidence / scale, axis=1)).sum()

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 7), method="bounded").x) / scale)


def weigh_experts(evidence: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights from 0 up (classes, experts), and each class's log prior odds.

    `evidence` has shape (pieces, experts, classes). The weights are drawn towards one usual
    value, and each class's towards the mean of all classes.
    """
    from scipy.optimize import Bounds, minimize

    count, experts, kinds = evidence.shape
    spread = np.sqrt((evidence.var(axis=2).sum(axis=0) + 1) / (count + 1))
    scale = np.sqrt(np.median(spread) * spread)
    values = np.ascontiguousarray((evidence / scale[:, None]).transpose(2, 0, 1), np.float32)
    targets = np.eye(kinds)[classes].T

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, prior = flat[kinds:].reshape(kinds, experts), flat[:kinds] * 5
        odds = (values @ weights.astype("f4")[..., None])[..., 0] + prior[:, None]
        logs = log_softmax(odds, axis=0)
        errors = np.exp(logs) - targets
        mean = weights.sum(axis=0) / kinds
        common, own = mean - USUAL_WEIGHT, weights - mean
        penalty = SHRINK * common @ common + SHRINK_CLASSES * (own**2).sum() + prior @ prior
        slope = (errors.astype("f4")[:, None] @ values)[:, 0]
        slope = slope + 2 * SHRINK * common / kinds + 2 * SHRINK_CLASSES * own
        prior_slope = 5 * (errors.sum(axis=1) + 2 * prior)
        return penalty - (targets * logs).sum(), np.concatenate([prior_slope, slope.ravel()])

    start = np.r_[np.zeros(kinds), np.full(kinds * experts, USUAL_WEIGHT)]
    limits = Bounds(np.where(start, 0, -np.inf), np.inf)
    with _thread_pools().limit(limits=1):  # threads only slow such small products
        found = minimize(loss, start, jac=True, bounds=limits, options=_STOP).x
    return found[kinds:].reshape(kinds, experts) / scale, found[:kinds] * 5
