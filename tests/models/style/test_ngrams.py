"""The n-gram models against their definition."""

from collections import Counter, defaultdict

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from musiclib.models.style import ngrams


def plain_chances(tunes, styles, asked, orders):
    """The formula in the docstring of `ngrams`, with dictionaries."""
    counts = defaultdict(Counter)

    def context(tune, at, order):
        return tuple(tune[at - n] if at >= n else None for n in range(1, order + 1))

    for tune, style in zip(tunes, styles):
        grams = {(context(tune, at, n), tune[at]) for at in range(len(tune)) for n in range(orders)}
        for before, symbol in grams:
            counts[style, before][symbol] += 1
            counts["pool", before][symbol] += 1

    def estimate(seen, symbol, guess):
        escape = ngrams.ESCAPE * (len(seen) + 1)
        return (seen[symbol] + escape * guess) / (seen.total() + escape)

    logs, heard = np.zeros((orders, 3)), set()
    for at, symbol in enumerate(asked):
        pool, own = ngrams.UNSEEN, [ngrams.UNSEEN] * 2
        for order in range(orders):
            before, shorter = context(asked, at, order), pool
            pool = estimate(counts["pool", before], symbol, pool)
            own = [
                estimate(counts[s, before], symbol, own[s] * (pool / shorter) ** 0.5)
                for s in (0, 1)
            ]
            logs[order, 2] += np.log2(pool)
            logs[order, :2] += np.log2(np.minimum(own, 1) / pool) * ((before, symbol) not in heard)
            heard.add((before, symbol))
    return logs


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=25), min_size=4, max_size=4))
def test_ngrams_match_their_definition_held_out_or_not(tunes):
    styles, sizes = np.array([0, 0, 1, 1]), [len(tune) for tune in tunes]
    symbols, owner, ends = np.concatenate(tunes), np.repeat(range(4), sizes), np.cumsum([0, *sizes])
    hashes = ngrams.keys(0 * symbols, symbols, np.arange(len(owner)) - ends[owner], 3)
    spans, groups = np.c_[ends[:-1], ends[1:]], np.array([0, 1, 3, 4])
    counts, held_out = ngrams.Counts.learn(hashes, owner, styles[owner], owner >= 0, spans, groups)
    for row, kept in enumerate([[1, 2, 3], [0, 3], [0, 3], [0, 1, 2]]):
        expected = plain_chances([tunes[k] for k in kept], styles[kept], tunes[row], 3)
        np.testing.assert_allclose(held_out[row], expected, atol=1e-9)
        whole = plain_chances(tunes, styles, tunes[row], 3)
        np.testing.assert_allclose(counts.score(hashes, owner, ends)[row], whole, atol=1e-9)
