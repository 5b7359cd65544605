"""Scores for found motifs, rankings and composed tunes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import musiclib as ml
from musiclib.metrics.retrieval import average_precision
from musiclib.metrics.tagging import matched, occurrence_f1
from musiclib.metrics.tunes import describe


def test_repeated_bars_are_counted_after_a_short_pickup_and_among_triplets():
    tune = ml.Piece.from_abc("M:2/4\nL:1/16\nK:C\nG|" + "(3C2D2E2 F4|" * 4)
    assert describe([tune])["repeated bars (%)"][0] == pytest.approx(100 * 3 / 5)


def table(*rows):
    return pd.DataFrame(rows, columns=["piece", "motif", "start", "end"])


def test_occurrences_match_one_to_one():
    answers = table(("a", "x", 0, 3), ("a", "y", 10, 13))
    found = table(
        ("a", "x", 0, 1), ("a", "x", 0, 3), ("a", "x", 10, 13), ("a", "y", 12, 15), ("b", "x", 0, 3)
    )
    assert matched(answers, found).sum() == 1
    assert matched(answers, found, overlap=1).tolist() == [False, True, False, False, False]
    assert occurrence_f1(answers, found) == pytest.approx(2 / 7)
    assert occurrence_f1(answers, found[:0]) == 0 and occurrence_f1(answers, answers) == 1


def test_average_precision_is_scikit_learns():
    relevant = np.random.default_rng(0).random((5, 30)) < 0.4
    expected = [average_precision_score(row, -np.arange(30)) for row in relevant]
    np.testing.assert_allclose(average_precision(relevant), expected)
