"""Small networks that predict an example's F1 from its cues.

A few analyses hold few patterns, so trees alone learn them by heart. A network that is shown
only some of the cues at each step errs in other ways, and the mean of the two does better on
other music than either.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from musiclib.models.discovery.scorer import Examples, scale_of, standard

Network = dict[str, Any]  # features, with a centre and spread each; and its members' `layers`
Layers = Sequence[np.ndarray]  # weights and biases of the hidden units, and of the outputs
_MEMBERS, _UNITS = 4, 32
_STEPS, _BATCH, _RATE, _DECAY = 600, 192, 0.015, 0.2
_DROPOUTS, _SHARES_OF_CUES = (0.2, 0.4, 0.6), (0.5, 0.75, 1)  # chosen from, on pieces left out


def _forward(layers: Layers, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hidden units, and each member's F1."""
    hidden = np.maximum(rows @ layers[0] + layers[1], 0)
    return hidden, expit(hidden @ layers[2] + layers[3])


def _gradients(layers: Layers, rows: np.ndarray, f1: np.ndarray) -> Layers:
    """Of a single member's mean cross-entropy."""
    hidden, guess = _forward(layers, rows)
    error = (guess - f1[:, None]) / len(f1)
    back = error * layers[2].T * (hidden > 0)
    return rows.T @ back, back.sum(axis=0), hidden.T @ error, error.sum(axis=0)


def _member(examples: Examples, dropout: float, seed: int = 0) -> Layers:
    """One network, by Adam with weight decay, from standardized cues."""
    (rows, f1, weight), rng = examples, np.random.default_rng(seed)
    cues, f1 = rows.shape[1], f1.astype(np.float32)
    first, last = rng.normal(0, 0.5 / cues**0.5, (cues, _UNITS)), rng.normal(0, 0.1, (_UNITS, 1))
    layers = [np.array(part, np.float32) for part in (first, np.zeros(_UNITS), last, [-1.5])]
    means, squares = ([np.zeros_like(part) for part in layers] for _ in range(2))
    shown = ((rng.random((20 * _BATCH, cues)) > dropout) / (1 - dropout)).astype(np.float32)
    steps = min(max(len(f1) // 10, _STEPS // 4), _STEPS)  # a few examples are soon learned
    for step, batch in enumerate(rng.choice(len(f1), (steps, _BATCH), p=weight / weight.sum())):
        masks = shown[rng.integers(len(shown) - _BATCH) :][:_BATCH]
        slopes = _gradients(layers, rows[batch] * masks, f1[batch])
        rate = _RATE * min((step + 1) / 50, 1 - step / steps)
        for part, slope, mean, square in zip(layers, slopes, means, squares):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            part -= rate * (mean / (np.sqrt(square) + 1e-8) + _DECAY * (part.ndim > 1) * part)
    return layers


def _joined(examples: Sequence[Examples], columns: Any = slice(None)) -> Examples:
    rows, f1, weight = (np.concatenate(part) for part in zip(*examples))
    return rows[:, columns], f1, weight


def _strongest(examples: Examples, dropout: float, share: float) -> np.ndarray:
    """The share of the columns that a network given all of them leans on most."""
    columns = np.arange(examples[0].shape[1])
    if share == 1:
        return columns
    first, _, last, _ = _member(examples, dropout)
    strength = np.linalg.norm(first * last.T, axis=1) * examples[0].std(axis=0)
    return np.sort(np.argsort(-strength)[: round(share * len(columns))])


def _errors(examples: Sequence[Examples], dropout: float, share: float) -> np.ndarray:
    """Each piece's squared error, when each half of the pieces is tried on the other."""
    errors = []
    for learned, tried in (examples[::2], examples[1::2]), (examples[1::2], examples[::2]):
        columns = _strongest(_joined(learned), dropout, share)
        layers = _member(_joined(learned, columns), dropout)
        for rows, f1, weight in tried:
            errors.append(weight @ (_forward(layers, rows[:, columns])[1][:, 0] - f1) ** 2)
    return np.array(errors)


def first_as_good(scores: np.ndarray) -> int:
    """The first choice (a row) within a standard error of the best, over some pieces (columns).

    >>> first_as_good(np.array([[1.0, 1.0, 1.0], [4.0, 6.0, 5.0], [6.0, 5.0, 5.0]]))
    1
    """
    behind = scores[scores.mean(axis=1).argmax()] - scores
    return int(np.argmax(behind.mean(axis=1) <= behind.std(axis=1) / scores.shape[1] ** 0.5))


def _settings(examples: Sequence[Examples]) -> tuple[float, float]:
    """The dropout, and then the least share of the cues, that suit pieces that are left out."""
    if len(examples) < 2:
        return _DROPOUTS[1], 1
    dropout = min(_DROPOUTS, key=lambda dropout: _errors(examples, dropout, 1).sum())
    errors = np.array([_errors(examples, dropout, share) for share in _SHARES_OF_CUES])
    return dropout, _SHARES_OF_CUES[first_as_good(-errors)]


def learn_network(
    features: Sequence[str], examples: Sequence[Examples], like: Network | None = None
) -> Network:
    """A few networks as one. It chooses its dropout and number of cues, unless `like` another."""
    scale = scale_of(examples)
    examples = [(standard(rows, scale), f1, weight) for rows, f1, weight in examples]
    if like:
        dropout, share = like["dropout"], len(like["features"]) / len(features)
    else:
        dropout, share = _settings(examples)
    columns = _strongest(_joined(examples), dropout, share)
    own = _joined(examples, columns)
    first, bias, last, base = zip(*(_member(own, dropout, seed) for seed in range(_MEMBERS)))
    to_own_member = np.repeat(np.eye(_MEMBERS, dtype=np.float32), _UNITS, axis=0)
    return {name: values[columns] for name, values in scale.items()} | {
        "features": tuple(features[column] for column in columns),
        "layers": [
            np.hstack(first),
            np.hstack(bias),
            np.vstack(last) * to_own_member,
            np.hstack(base),
        ],
        "dropout": dropout,
    }


def predict_network(network: Network, features: Sequence[str], rows: np.ndarray) -> np.ndarray:
    """The members' mean F1 for each row. Columns are found by name."""
    places = {name: column for column, name in enumerate(features)}
    own = standard(rows[:, [places[name] for name in network["features"]]], network)
    return _forward(network["layers"], own)[1].mean(axis=1)
