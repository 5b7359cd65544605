"""Our stored trees against scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import musiclib as ml
from musiclib.models.learning.boosted_trees import Forest


def test_the_forest_is_scikit_learns():
    rows = np.random.default_rng(0).normal(size=(500, 4))
    answers = rows[:, 0] * rows[:, 1] > 0
    theirs = HistGradientBoostingClassifier(max_iter=20, random_state=0).fit(rows, answers)
    ours = Forest.learn("abcd", rows, answers, max_iter=20)
    np.testing.assert_allclose(
        ours.predict("abcd", rows + 0.1), theirs.decision_function(rows + 0.1)
    )
    np.testing.assert_array_equal(ours.predict("dcba", rows[:, ::-1]), ours.predict("abcd", rows))
    with pytest.raises(ml.InputError, match="needs the feature 'd'"):
        ours.predict("abce", rows)
