"""Fitting a `Network` to cues and their answers, by gradient descent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse, special
from threadpoolctl import threadpool_limits

from musiclib.music.melody_cues import Cues
from musiclib.music.melody_network import Network

PASSAGE = 192  # the most items of one lesson in a batch
_FASTEST_RATE = 0.006
_DECAY = 0.05
_NOISE = 0.2  # added to the scaled cues, so that no piece is learned by heart


class Lesson(NamedTuple):
    """The voices or the notes of one piece."""

    cues: Cues
    is_tune: np.ndarray
    chance: float  # of being drawn, against the other lessons'


def gradients(
    network: Network, values: np.ndarray, links: np.ndarray, is_tune: np.ndarray
) -> list[np.ndarray]:
    """The gradient of the mean cross-entropy for each layer."""

    def gradient(given: np.ndarray, error: np.ndarray) -> np.ndarray:
        return np.vstack([given.T @ error, error.sum(axis=0)])

    given = list(network.inputs(values, links))
    count, width = given[-1].shape
    miss = (special.expit(network.answer(given[-1])) - is_tune)[:, None] / count
    found = [gradient(given[-1], miss)]
    blame = miss * network.layers[-1][:-1].T
    ones = np.ones(links.size, values.dtype)
    listeners = sparse.csc_array(
        (ones, links.ravel(), np.arange(links.size + 1)), (count, len(ones))
    )
    for at in range(len(given) - 2, 0, -1):
        layer = network.layers[at]
        error = blame * (given[at + 1][:, :width] > given[at][:, :width])
        found.append(gradient(given[at], error))
        heard = listeners @ (error @ layer[width:-1].T).reshape(links.size, -1)
        blame += error @ layer[:width].T
        blame[:, : heard.shape[1]] += heard
    found.append(gradient(values, blame * (given[1][:, :width] > 0)))
    return found[::-1]


def _batch(lessons: Sequence[Lesson], rng: np.random.Generator) -> list[np.ndarray]:
    """The values, links and answers of a passage from each lesson."""
    passages, size = [], 0
    for cues, is_tune, _ in lessons:
        start = int(rng.integers(-PASSAGE // 2, max(len(is_tune) - PASSAGE // 2, 0) + 1))
        start = max(min(start, len(is_tune) - PASSAGE), 0)
        rows = slice(start, start + PASSAGE)
        answers = is_tune[rows]
        links = np.clip(cues.links[rows] - start, 0, len(answers) - 1) + size
        passages.append((cues.values[rows], links, answers))
        size += len(answers)
    return [np.concatenate(column) for column in zip(*passages)]


def _untrained(cues: Cues, width: int, told: int, rounds: int, rng: np.random.Generator) -> Network:
    heard = width + told * cues.links.shape[1]
    shapes = [(cues.values.shape[1], width), *[(heard, width)] * rounds, (width, 1)]
    layers = [rng.normal(0, 0.7 / np.sqrt(rows), (rows + 1, columns)) for rows, columns in shapes]
    return Network(cues.names, [layer.astype(np.float32) for layer in layers])


def train(
    lessons: Sequence[Lesson],
    rng: np.random.Generator,
    *,
    steps: int,
    batch: int,
    width: int,
    told: int,
    rounds: int,
) -> Network:
    """Fit by AdamW. Each step draws `batch` lessons.

    A state has `width` numbers, of which linked items are `told` the first few, in each round.
    """
    network = _untrained(lessons[0].cues, width, told, rounds, rng)
    chances = np.array([lesson.chance for lesson in lessons])
    draws = rng.choice(len(lessons), (steps, batch), p=chances / chances.sum())
    sample = _batch([lessons[at] for at in draws.ravel()[:500]], rng)[0]
    centre, spread = sample.mean(axis=0), sample.std(axis=0) + np.float32(0.02)
    noise = _NOISE * rng.standard_normal((len(sample) + batch * PASSAGE, len(centre)), np.float32)
    means = [np.zeros_like(layer) for layer in network.layers]
    squares = [np.zeros_like(layer) for layer in network.layers]
    with threadpool_limits(1):  # sums in one order, so that a seed gives the same weights
        for step, drawn in enumerate(draws, 1):
            values, links, is_tune = _batch([lessons[at] for at in drawn], rng)
            values = (values - centre) / spread
            values += noise[rng.integers(len(noise) - len(values)) :][: len(values)]
            slopes = gradients(network, values, links, is_tune)
            rate = _FASTEST_RATE * min(20 * step / steps, 1 - (step - 1) / steps)
            for layer, slope, mean, square in zip(network.layers, slopes, means, squares):
                mean += 0.1 * (slope - mean)
                square += 0.01 * (slope**2 - square)
                size = np.sqrt(square / (1 - 0.99**step)) + 1e-8
                layer -= rate * (mean / size + _DECAY * layer)
    first = network.layers[0]  # it takes over the scaling of the cues
    first[:-1] /= spread[:, None]
    first[-1] -= centre @ first[:-1]
    return network
