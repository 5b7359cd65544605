"""Scores for rankings, and matching titles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from musiclib.metrics.retrieval import namesakes, recall_at_precision


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 4)), min_size=1, max_size=12))
def test_recall_at_a_precision_is_the_best_of_every_cut_off(answers):
    right, confidence = map(np.array, zip(*answers))
    kept = [right[confidence >= cut] for cut in confidence]
    best = max((each.sum() for each in kept if each.mean() >= 0.75), default=0)
    assert recall_at_precision(right, confidence, 12, 0.75) == pytest.approx(best / 12)


def test_titles_that_name_nothing_have_no_namesake():
    titles = ["A Jig.", "Missing title !", "", "The Kesh (2nd setting)", "KESH -- JIG"]
    assert namesakes(titles, titles).sum(axis=1).tolist() == [0, 0, 0, 2, 2]
