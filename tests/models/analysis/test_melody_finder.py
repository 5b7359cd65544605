"""Fitting the melody's networks."""

import numpy as np
import pytest

import musiclib as ml
from musiclib.datasets.named import bundled_folder
from musiclib.metrics.melody_and_chords import melody_scores
from musiclib.models.analysis.arrangements import in_order, rearranged
from musiclib.models.analysis.melody_finder import accompanied, fit_notes, fit_voices, known_tune
from musiclib.models.analysis.melody_training import gradients
from musiclib.music import melody
from musiclib.music.melody_network import Network, Weights


@pytest.fixture(scope="module")
def basses():
    """Chorales whose bass is called the tune, which no rule of thumb would find."""
    chorales = ml.read(sorted(bundled_folder("bach").glob("bwv3??.mxl"))[:16])
    return accompanied(
        [
            ml.Piece.from_notes(p.notes.assign(voice=lambda n: n.voice.max() - n.voice))
            for p in chorales
        ]
    )


def test_gradients_are_the_slopes_of_the_loss():
    rng = np.random.default_rng(0)
    values, links = rng.normal(size=(9, 3)), rng.integers(9, size=(9, 2))
    is_tune = rng.random(9) < 0.5
    network = Network((), [rng.normal(size=shape) for shape in [(4, 5), (10, 5), (10, 5), (6, 1)]])

    def loss():
        odds = network.answer([*network.inputs(values, links)][-1])
        return np.mean(np.logaddexp(0, np.where(is_tune, -odds, odds)))

    for layer, slopes in zip(network.layers, gradients(network, values, links, is_tune)):
        for place in np.ndindex(layer.shape):
            before = loss()
            layer[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slopes[place], abs=1e-3)
            layer[place] -= 1e-7


def test_the_networks_learn_what_they_are_shown(basses):
    voices, notes = (fit([basses[:12]], [1], steps=80) for fit in (fit_voices, fit_notes))
    for piece in basses[12:]:
        merged = in_order(piece.array)
        assert melody.choose_voice(piece.array, network=voices) == 0
        found = melody.choose_notes(merged, notes)
        assert melody_scores(merged, known_tune(merged), found)["f1"] > 0.8


def test_a_seed_gives_the_same_file(basses):
    files = [
        Weights(*(fit([basses], [1], steps=5, random_state=s) for fit in (fit_voices, fit_notes)))
        for s in (0, 0, 1)
    ]
    assert files[0].dumps() == files[1].dumps() != files[2].dumps()


def test_rearranging_keeps_a_tune_and_leaves_the_piece_alone(basses):
    rng, before = np.random.default_rng(0), basses[0].array.copy()
    for _ in range(100):
        notes = rearranged(basses[0].array, rng)
        assert len(known_tune(notes)) and (np.diff(notes["onset"]) >= 0).all()
    np.testing.assert_array_equal(basses[0].array, before)


def test_lone_melodies_teach_nothing(ryans):
    with pytest.raises(ml.InputError, match="another voice"):
        fit_voices([ryans[:3]], [1])
