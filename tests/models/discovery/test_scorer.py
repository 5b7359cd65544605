"""The network and the choice of cues."""

import numpy as np
import pytest

from musiclib.models.discovery import network
from musiclib.models.discovery.scorer import best_cues

NAMES = ("noise", "weak", "of one piece", "strong")


def examples(size=500):
    rng, pieces = np.random.default_rng(0), []
    for piece in range(4):
        cues = rng.uniform(-1, 1, (size, 4))
        f1 = cues @ [0, 0.1, 0.6 * (piece == 0), 0.3] + rng.normal(0, 0.05, size)
        pieces.append((cues, f1, np.full(size, 1 / size)))
    return pieces


def test_a_cue_that_helps_in_one_piece_alone_is_passed_over():
    assert [NAMES[at] for at in best_cues(examples(), 2)] == ["strong", "weak"]


def test_the_gradients_against_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=shape) for shape in ((3, 4), 4, (4, 1), 1)]
    rows, f1 = rng.normal(size=(9, 3)), rng.random(9)

    def loss():
        guess = network._forward(layers, rows)[1][:, 0]
        return -np.mean(f1 * np.log(guess) + (1 - f1) * np.log(1 - guess))

    for part, slopes in zip(layers, network._gradients(layers, rows, f1)):
        for at in np.ndindex(part.shape):
            before = loss()
            part[at] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slopes[at], abs=1e-5)


def test_a_network_keeps_every_cue_when_each_is_needed():
    pieces = [(x, 0.5 + x.sum(axis=1) / 8, weight) for x, _, weight in examples()]
    assert network.learn_network(NAMES, pieces)["features"] == NAMES


def test_a_network_learns_a_bend_drops_idle_cues_and_finds_its_columns_by_name():
    *learned, (cues, f1, _) = [(x, np.abs(x[:, 3]), weight) for x, _, weight in examples(2000)]
    model = network.learn_network(NAMES, learned, like={"dropout": 0.2, "features": NAMES[:2]})
    assert "strong" in model["features"] and len(model["features"]) == 2
    guess = network.predict_network(model, NAMES[::-1], cues[:, ::-1])
    assert np.corrcoef(guess, f1)[0, 1] > 0.9  # a line would give 0
