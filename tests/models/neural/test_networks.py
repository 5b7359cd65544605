"""Our LSTM layer and training loop against Keras's own."""

import os
import signal
from itertools import count

import numpy as np
import pytest

import musiclib as ml
from musiclib import parallel
from musiclib.models.neural.backend import libraries
from musiclib.models.neural.lstm_layer import lstm
from musiclib.models.neural.network import Network

SYMBOLS, UNITS, CLASSES = 7, 5, 3
TUNES = [ml.Piece.from_abc(notes * n) for notes in ("CDEF", "GBdB", "A2c2") for n in (5, 7, 9)]
LABELS = np.repeat([0, 1, 2], 3)


def twins(symbols, backwards):
    """Two layers of ours and two of Keras's, with the same weights."""
    _, keras = libraries()
    columns = keras.Input((None, SYMBOLS))
    given = keras.Input((None,), dtype="int32") if symbols else columns
    hidden = lstm(lstm(given, UNITS, symbols=SYMBOLS * symbols), UNITS, backwards=backwards)
    ours = keras.Model(given, keras.layers.Dense(CLASSES)(hidden))
    hidden = keras.layers.LSTM(UNITS, return_sequences=True)(columns)
    hidden = keras.layers.LSTM(UNITS, return_sequences=True, go_backwards=backwards)(hidden)
    hidden = keras.ops.flip(hidden, 1) if backwards else hidden
    plain = keras.Model(columns, keras.layers.Dense(CLASSES)(hidden))
    rng = np.random.default_rng(0)
    weights = [rng.normal(0, 0.7, own.shape) for own in plain.get_weights()]
    for model in ours, plain:
        model.set_weights(weights)
    return ours, plain


@pytest.mark.parametrize(("symbols", "backwards", "shares"), [(True, False, 2), (False, True, 1)])
def test_training_gives_the_weights_that_keras_gives(symbols, backwards, shares):
    _, keras = libraries()
    ours, plain = twins(symbols, backwards)
    before, rng, batches, losses = plain.get_weights(), np.random.default_rng(1), [], []
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    plain.compile(keras.optimizers.SGD(0.5, 0.5, global_clipnorm=0.2), loss, run_eagerly=True)
    for shape in [(5, 4)] * 3 + [(1, 6), (4, 1)]:  # one sequence leaves a share empty
        inputs, answers = (rng.integers(n, size=shape, dtype="i4") for n in (SYMBOLS, CLASSES))
        columns = np.eye(SYMBOLS, dtype="f4")[inputs]
        losses.append(float(loss(answers, plain(columns))))
        plain.train_on_batch(columns, answers)
        weights = np.ones((*shape, 1), "f4")
        batches.append(([inputs if symbols else columns], answers[..., None], weights))
    net = Network(ours, keras.optimizers.SGD(0.5, 0.5, global_clipnorm=0.2), shares)
    trained, history = net.train(lambda: batches, 1)
    assert history[0, 0] == pytest.approx(np.mean(losses), abs=1e-5)
    for found, expected, start in zip(trained, plain.get_weights(), before, strict=True):
        assert np.abs(expected - start).max() > 1e-3
        np.testing.assert_allclose(found, expected, atol=1e-5)


def test_classes_trained_side_by_side_get_the_weights_that_they_get_in_turn(monkeypatch):
    composer = ml.LSTMComposer(units=6, epochs=3, window=8)
    together = composer.fit(TUNES, LABELS).weights_
    monkeypatch.setattr(parallel, "in_threads", lambda job, items, light: map(job, items))
    np.testing.assert_equal(together, composer.fit(TUNES, LABELS).weights_)
    assert not np.array_equal(together[0][0], together[1][0])


def test_an_interruption_stops_every_class_that_is_training(monkeypatch):
    checks, check = count(), parallel.stop_if_abandoned

    def interrupt_once():
        if next(checks) == 5:
            os.kill(os.getpid(), signal.SIGINT)
        check()

    monkeypatch.setattr(parallel, "stop_if_abandoned", interrupt_once)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    with pytest.raises(KeyboardInterrupt):
        ml.LSTMComposer(units=6, epochs=3000, window=8, validation=0).fit(TUNES, LABELS)
    signal.signal(signal.SIGINT, before)
    assert next(checks) < 3000
