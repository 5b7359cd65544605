"""Whether more of a corpus's pieces have a pattern than chance, length and kinship explain.

The test is Fisher's exact one with two allowances, neither of which can make a pattern look
better. Where the corpus's pieces are longer, the odds that length alone gives become the null
hypothesis. Where pieces of a group agree, all counts shrink by the design effect (Rao and Scott,
"A Simple Method for the Analysis of Clustered Binary Data", 1992).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

_FEW_GROUPS = 4


def _odds_by_length(totals: np.ndarray, inside: int, material: np.ndarray) -> np.ndarray:
    """The log odds ratio that a pattern in `totals` pieces has if it falls anywhere at one rate."""
    rates = np.geomspace(0.1 / material.sum(), 10 / material.min(), 200)
    chances = -np.expm1(-rates[:, None] * material)
    own, other = (side.mean(axis=1).clip(0, 1 - 1e-9) for side in np.hsplit(chances, [inside]))
    log_odds = np.log(own / (1 - own)) - np.log(other / (1 - other))
    return np.interp(totals, chances.sum(axis=1), log_odds).clip(0)


def _design_effect(pieces: np.ndarray, inside: int, groups: np.ndarray, counts: list[int]) -> float:
    """How many pieces give the evidence of one independent piece; `counts` are of groups a side."""
    has, is_own = np.zeros(len(groups)), np.arange(len(groups)) < inside
    has[pieces] = 1
    usual = np.empty(len(groups))
    for side, count in zip((is_own, ~is_own), counts):
        # A side of few groups cannot show its own usual share, so that leans to the common one.
        usual[side] = np.average([has[side].mean(), has.mean()], weights=[count, _FEW_GROUPS])
    evidence = (has - usual) * (is_own - is_own.mean())
    together = (np.bincount(groups, evidence) ** 2).sum()
    return max(together / max((evidence**2).sum(), 1e-12), 1)


def _upper_tail(cells: np.ndarray, log_odds: float) -> float:
    """Fisher's noncentral test of the counts: own with, own without, other with, other without."""
    shifts = np.arange(-int(cells[[0, 3]].min() + 1e-9), int(cells[[1, 2]].min() + 1e-9) + 1)
    tables = cells + shifts[:, None] * np.array([1, -1, -1, 1])
    weights = shifts * log_odds - gammaln(tables + 1).sum(axis=1)
    chances = np.exp(weights - weights.max())
    return float(chances[shifts >= 0].sum() / chances.sum())


def p_values(
    holders: Sequence[np.ndarray], inside: int, material: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """A one-sided p-value for each pattern, from the positions of the pieces that hold it.

    The first `inside` pieces are the corpus. `material` is the number of places at which each
    piece could have a pattern, and `groups` numbers their groups.

    >>> equal, alone = np.full(6, 100), np.arange(6)
    >>> p_values([np.array([0, 1, 2])], 3, equal, alone).round(2).tolist()
    [0.05]
    """
    log_odds = _odds_by_length(np.array([len(pieces) for pieces in holders]), inside, material)
    outside, is_grouped = len(groups) - inside, len(set(groups.tolist())) < len(groups)
    counts = [len(np.unique(side)) for side in np.split(groups, [inside])]
    known: dict[tuple[int, int, float], float] = {}
    chances = []
    for pieces, odds in zip(holders, log_odds):
        own = int((pieces < inside).sum())
        other = len(pieces) - own
        effect = _design_effect(pieces, inside, groups, counts) if is_grouped else 1
        if (own, other, effect) not in known:
            cells = np.array([own, inside - own, other, outside - other]) / effect
            known[own, other, effect] = _upper_tail(cells, odds)
        chances.append(known[own, other, effect])
    return np.array(chances)
