"""The SIA family against its definitions."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from musiclib.models.discovery import sia

point = st.tuples(st.integers(0, 6), st.integers(60, 63))


point_sets = st.sets(point, min_size=1, max_size=14).map(
    lambda points: np.array(sorted(time * 1024 + pitch for time, pitch in points))
)


def copies(tec):
    return frozenset(tuple(tec.pattern + shift) for shift in tec.translators)


@given(point_sets)
def test_sia_and_siatec_against_brute_force(points):
    have = set(points.tolist())
    maximal = {
        b - a: tuple(p for p in points if p + b - a in have) for a, b in combinations(points, 2)
    }
    assert {tec.translators[1]: tuple(tec.pattern) for tec in sia.sia(points)} == maximal
    moved = ([tuple(np.array(p) - p[0] + start) for start in points] for p in maximal.values())
    classes = {frozenset(copy for copy in every if set(copy) <= have) for every in moved}
    found = sia.siatec(points)
    assert set(map(copies, found)) == classes and len(found) == len(classes)
    ratios = [tec.compression for tec in found]
    assert ratios == sorted(ratios, reverse=True)


@given(point_sets)
def test_the_compressors_against_their_definitions(points):
    left = points
    for tec in sia.cosiatec(points):
        assert tec.compression == max(other.compression for other in sia.siatec(left)) > 1
        assert np.isin(tec.covered, left).all()
        left = np.setdiff1d(left, tec.covered)
    assert all(tec.compression <= 1 for tec in sia.siatec(left))
    covered, expected = set(), []
    for tec in sia.siatec(points, conjugates=True):
        sizes = len(tec.pattern), len(tec.translators)
        if min(sizes) > 1 and len(set(tec.covered) - covered) >= sum(sizes) - 1:
            covered |= set(tec.covered)
            expected.append(copies(tec))
    assert [*map(copies, sia.siatec_compress(points))] == expected


@pytest.mark.parametrize("seed", range(4))
def test_cosiatec_is_siatec_run_afresh_on_what_is_left(seed):
    rng = np.random.default_rng(seed)
    left = np.unique(rng.integers(0, 60 << seed, 200) * 1024 + rng.integers(60, 66, 200))
    for tec in sia.cosiatec(left):
        (best,) = sia.siatec(left, 1, conjugates=True)
        np.testing.assert_equal(vars(tec), vars(best))
        left = np.setdiff1d(left, tec.covered)
    assert all(tec.compression <= 1 for tec in sia.siatec(left))
