"""The line and the choice of cues."""

import numpy as np
from sklearn.linear_model import Ridge

from musiclib.models.discovery.scorer import best_cues, learn_line, predict_line

NAMES = ("noise", "weak", "of one piece", "strong")


def examples():
    rng, pieces = np.random.default_rng(0), []
    for piece in range(4):
        cues = rng.uniform(-1, 1, (500, 4))
        f1 = cues @ [0, 0.1, 0.6 * (piece == 0), 0.3] + rng.normal(0, 0.05, 500)
        pieces.append((cues, f1, np.full(500, 1 / 500)))
    return pieces


def test_a_cue_that_helps_in_one_piece_alone_is_passed_over():
    assert [NAMES[at] for at in best_cues(examples(), 2)] == ["strong", "weak"]


def test_the_line_is_ridge_regression_and_finds_its_columns_by_name():
    cues, f1, _ = (np.concatenate(part) for part in zip(*examples()))
    squashed = (np.sign(cues) * np.log1p(np.abs(cues)))[:, [3, 1]]
    standard = (squashed - squashed.mean(axis=0)) / (squashed.std(axis=0) + 1e-3)
    peer = Ridge(0.015 * len(f1)).fit(standard, f1).predict(standard)
    line = learn_line(NAMES, examples(), [3, 1])
    np.testing.assert_allclose(predict_line(line, NAMES[::-1], cues[:, ::-1]), peer, atol=1e-9)
