import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from musiclib.models.neural.lstm_steps import backward, forward

sizes = st.integers(1, 9)


def plain_outputs(inflow, recurrent):
    output = cell = np.zeros((inflow.shape[1], len(recurrent)))
    outputs = []
    for own in inflow:
        admit, keep, news, emit = np.split(own + output @ recurrent, 4, axis=1)
        cell = expit(keep) * cell + expit(admit) * np.tanh(news)
        outputs.append(output := expit(emit) * np.tanh(cell))
    return np.array(outputs)


@given(sizes, sizes, st.integers(1, 19), st.sampled_from([0.5, 3, 100]), st.integers(0, 99))
def test_outputs_and_gradients_follow_the_definition(steps, sequences, units, scale, seed):
    rng = np.random.default_rng(seed)
    inflow = rng.normal(0, scale, (steps, sequences, 4 * units)).astype("f4")
    recurrent = rng.normal(0, 0.3, (units, 4 * units)).astype("f4")
    outputs, *kept = forward(inflow, recurrent.T.copy())
    np.testing.assert_allclose(outputs, plain_outputs(inflow, recurrent), atol=2e-5)

    weights, nudge = rng.normal(size=outputs.shape).astype("f4"), rng.normal(size=inflow.shape)
    above, below = (plain_outputs(inflow + by * nudge, recurrent) for by in (1e-6, -1e-6))
    slope = ((above - below) * weights).sum() / 2e-6
    assert abs((backward(weights, *kept, recurrent) * nudge).sum() - slope) < 1e-3


def test_a_diverged_network_stays_visible():
    inflow = np.full((2, 1, 64), np.nan, "f4")
    assert np.isnan(forward(inflow, np.zeros((64, 16), "f4"))[0]).all()
