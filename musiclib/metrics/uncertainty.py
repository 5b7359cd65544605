"""Uncertainty: of a mean, and of a model's own confidence."""

from typing import Any

import numpy as np
import pandas as pd


def mean_interval(values: Any, groups: Any = None, *, name: str = "accuracy") -> dict[str, float]:
    """The mean and its 95% bootstrap interval, drawing whole `groups` (by default, values)."""
    values = np.asarray(values, dtype=float)
    group = np.arange(len(values)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sums, sizes = np.bincount(group, values), np.bincount(group)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(1000))
    low, high = np.percentile([sums[d].sum() / sizes[d].sum() for d in draws], [2.5, 97.5])
    return {name: float(values.mean()), "low": float(low), "high": float(high)}


def reliability(right: Any, confidence: Any) -> pd.DataFrame:
    """For each band of confidence: its answers, their mean confidence, and the share right."""
    answers = pd.DataFrame({"confidence": np.asarray(confidence), "right": np.asarray(right)})
    names = ["up to 60%", "60 to 80%", "80 to 95%", "over 95%"]
    band = pd.cut(answers["confidence"], [-1, 0.6, 0.8, 0.95, 2], labels=names).rename("band")
    return answers.groupby(band, observed=True).agg(
        answers=("right", "size"), confidence=("confidence", "mean"), right=("right", "mean")
    )
