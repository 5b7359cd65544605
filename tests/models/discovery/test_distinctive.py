"""Distinctive patterns."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pandas as pd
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


def walks(count, size, seed):
    rng = np.random.default_rng(seed)
    steps = rng.choice([-3, -2, -1, 1, 2, 3], (count, size))
    return [melody_of((64 + own.cumsum() % 24).tolist(), [1] * size) for own in steps]


def significant(*arguments, **options):
    table = ml.distinctive_patterns(*arguments, viewpoints=["interval"], **options)
    return table[table.p_adjusted < 0.05]


def test_length_is_not_style():
    long, short = walks(60, 300, seed=0), walks(60, 30, seed=1)
    table = ml.distinctive_patterns(long, short, viewpoints=["interval"])
    best = table.loc[(table["count"] - table.anti_count).idxmax()]
    assert best["count"] > 4 * best.anti_count + 20  # what a count of pieces would call style
    assert table.p_adjusted.min() > 0.05


def test_a_real_difference_shows_in_longer_pieces_and_in_shorter():
    def signed(piece):
        pitches = [*piece.melody.pitch, 60, 71, 60]
        return melody_of(pitches, [1] * len(pitches))

    long, short = walks(40, 100, seed=0), walks(40, 50, seed=1)
    assert "[+11]" in set(significant([*map(signed, long)], short).pattern)
    assert "[+11]" in set(significant([*map(signed, short)], long).pattern)


def test_pieces_of_one_work_are_one_piece_of_evidence():
    works, others = walks(3, 60, seed=0), walks(40, 60, seed=1)
    copies = [work for work in works for _ in range(12)]
    groups = [number // 12 for number in range(36)]
    assert len(significant(copies, others)) > 5
    assert significant(copies, others, groups + [None] * 40).empty
    assert significant([replace(p, group=str(g)) for p, g in zip(copies, groups)], others).empty
    with pytest.raises(ml.InputError, match="groups needs 76 names"):
        significant(copies, others, groups)


def in_parts(alto, shift=0):
    voices = [[72, 74, 76, 77], alto, [48, 50, 52, 53]]
    notes = [(t, 1, p + shift, v) for v, line in enumerate(voices) for t, p in enumerate(line)]
    frame = pd.DataFrame(notes, columns=["onset", "duration", "pitch", "voice"])
    return ml.Piece.from_notes(frame, id=str(shift), metre="2/4", melody_voice=0)


def test_inner_voices_and_vertical_intervals():
    own = [in_parts([64, 65, 59, 65], shift) for shift in range(5)]
    others = [in_parts([64, 65, 67, 69], shift) for shift in range(5)]
    leap = ml.distinctive_patterns(own, others).set_index("pattern").loc["[-6]"]
    assert (leap.voice, leap.bar, leap.beat, leap.start) == (1, 2, 1, 2)
    assert own[0].notes.pitch[list(leap.rows)].tolist() == [59]
    assert ml.distinctive_patterns(own, others, voices="melody").empty
    vertical = ml.distinctive_patterns(own, others, viewpoints=["vertical"])
    assert vertical.pattern.tolist() == ["[P5 over bass]"]  # the alto's B over E


def test_a_search_that_grows_too_large_keeps_its_simpler_patterns(monkeypatch):
    sides = walks(10, 200, seed=0), walks(10, 100, seed=1)
    whole = ml.distinctive_patterns(*sides, viewpoints=["interval"])
    monkeypatch.setattr("musiclib.models.discovery.distinctive.MAX_PATTERNS", 100)
    part = ml.distinctive_patterns(*sides, viewpoints=["interval"])
    assert (whole.attrs["max_values"], part.attrs["max_values"]) == (None, 3)
    assert set(part.pattern) == set(whole.pattern[whole.length <= 3]) != set(whole.pattern)
