"""Alignment against its definition."""

from functools import cache

import numpy as np
import pytest
from conftest import melodies
from hypothesis import given

from musiclib.models.relatives.alignment import EXTEND, OPEN, Tunes, align, note_gain, shifted


def gap_cost(size):
    return float(OPEN + EXTEND * (size - 1)) if size else 0.0


@given(melodies(most=9), melodies(most=9))
def test_alignment_matches_its_definition(first, second):
    tunes = Tunes.of([first, second])
    (score,), (shift,) = tunes.compare(tunes[0], np.array([1]))
    query, other = tunes[0], shifted(tunes[1], shift)

    @cache
    def best(row, column):
        options = [best(row - size, column) - gap_cost(size) for size in range(1, row + 1)]
        options += [best(row, column - size) - gap_cost(size) for size in range(1, column + 1)]
        if row and column:
            options.append(best(row - 1, column - 1) + note_gain(query, row - 1, other, column - 1))
        return max(options, default=0)

    total = best(len(query), len(other))
    assert score == pytest.approx(total / np.sqrt(len(query) * len(other)), abs=1e-4)
    pairs = [(row, column) for column, row in enumerate(align(query, other)) if row >= 0]
    gaps = np.diff([(-1, -1), *pairs, (len(query), len(other))], axis=0).ravel() - 1
    traced = sum(note_gain(query, a, other, b) for a, b in pairs) - sum(map(gap_cost, gaps))
    assert traced == pytest.approx(total, abs=1e-3)
