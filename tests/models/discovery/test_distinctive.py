"""Distinctive patterns."""

from itertools import pairwise, product

import pytest
from conftest import melody_of
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

import musiclib as ml

short_tunes = st.lists(
    st.lists(st.tuples(st.integers(60, 62), st.sampled_from([1, 2])), min_size=1, max_size=7),
    min_size=2,
    max_size=5,
)


@given(short_tunes, short_tunes)
def test_distinctive_patterns_against_brute_force(own, others):
    def patterns_in(tune):
        events = [
            (
                f"{pitch - before:+}".replace("+0", "0"),
                ("equal", "longer", "shorter")[length - last],
            )
            for (before, last), (pitch, length) in pairwise(tune)
        ]
        choices = [[(step,), (rhythm,), (step, rhythm)] for step, rhythm in events]
        return {
            p
            for n in (1, 2, 3)
            for at in range(len(events) - n + 1)
            for p in product(*choices[at : at + n])
        }

    def holds(pattern, other):
        parts = (pattern[at : at + len(other)] for at in range(len(pattern) - len(other) + 1))
        return other != pattern and any(
            all(set(a) >= set(b) for a, b in zip(p, other)) for p in parts
        )

    inside, outside = ([*map(patterns_in, tunes)] for tunes in (own, others))
    counts = {
        p: [sum(p in s for s in side) for side in (inside, outside)] for p in set().union(*inside)
    }
    distinct = [p for p, (a, b) in counts.items() if a >= 2 and a * len(others) >= 2 * b * len(own)]
    general = [p for p in distinct if not any(holds(p, other) for other in distinct)]
    expected = {" ".join(f"[{', '.join(event)}]" for event in p): counts[p] for p in general}
    corpora = ([melody_of(*zip(*tune)) for tune in tunes] for tunes in (own, others))
    found = ml.distinctive_patterns(*corpora, min_support=0.1, min_distinctiveness=2, max_length=3)
    assert dict(zip(found.pattern, found[["count", "anti_count"]].values.tolist())) == expected
    for (a, b), p_value in zip(found[["count", "anti_count"]].values, found.p_value):
        test = fisher_exact([[a, len(own) - a], [b, len(others) - b]], alternative="greater")
        assert p_value == pytest.approx(test.pvalue)


def test_planted_distinctive_patterns_in_notes_and_chords():
    own = [ml.Piece.from_abc(f'"C"{a} "Am"CA, "F"{b}F "G"G') for a, b in product("EGc", "DAB")]
    others = [ml.Piece.from_abc(f'"C"{a} "F"CB, "G"{b}F "C"G') for a, b in product("EGc", "DAB")]
    best = ml.distinctive_patterns(own, others, viewpoints=["interval"], min_support=0.9).iloc[0]
    assert (best.pattern, best.support, best.anti_support) == (
        "[-3]",
        1,
        0,
    ) and best.p_adjusted < 0.01
    chords = ml.distinctive_patterns(own, others, viewpoints=["root_movement", "chord_quality"])
    assert {"[minor]", "[root -3]"} <= set(chords.pattern)
