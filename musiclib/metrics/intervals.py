"""Uncertainty of a mean."""

from typing import Any

import numpy as np


def mean_interval(values: Any, groups: Any = None, *, name: str = "accuracy") -> dict[str, float]:
    """The mean and its 95% bootstrap interval, drawing whole `groups` (by default, values)."""
    values = np.asarray(values, dtype=float)
    group = np.arange(len(values)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sums, sizes = np.bincount(group, values), np.bincount(group)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(1000))
    low, high = np.percentile([sums[d].sum() / sizes[d].sum() for d in draws], [2.5, 97.5])
    return {name: float(values.mean()), "low": float(low), "high": float(high)}
