"""Our stored trees against scikit-learn's."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from musiclib.models.learning.boosted_trees import Forest


def test_the_forest_is_scikit_learns():
    rows = np.random.default_rng(0).normal(size=(500, 4))
    answers = rows[:, 0] * rows[:, 1] > 0
    theirs = HistGradientBoostingClassifier(max_iter=20, random_state=0).fit(rows, answers)
    ours = Forest.learn(rows, answers, max_iter=20)
    np.testing.assert_allclose(ours.predict(rows + 0.1), theirs.decision_function(rows + 0.1))
