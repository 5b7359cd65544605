"""Fitting the weights that find a tonic, to written keys that are not always the true ones."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from musiclib.encoding import keys
from musiclib.encoding.key_cues import CUES, key_cues
from musiclib.music import harmony
from musiclib.music.errors import InputError
from musiclib.music.piece import Piece

# How readily a piece is given a key that is not its own, against 1 for its own: the major key of
# its signature, another key of that signature, or any other.
_AS_MAJOR, _SAME_SIGNATURE, _SLIP = 0.3, 0.03, 0.003
_MODAL = 2.5
_VERSION_SHARES = (0.5, 0.2, 0.2, 0.1)
_BATCH, _RATE, _DECAY, _HIDDEN = 64, 0.01, 5e-4, 0.2


def written_evidence(piece: Piece) -> np.ndarray:
    """For each pitch class, how readily a piece on that tonic would get this written key.

    The bass of a closing chord overrules the key, unless it is the dominant: a dorian chorale is
    often filed under the minor key of its signature.

    >>> written_evidence(Piece.from_abc("K:G\\nAce"))[[7, 9, 10]].tolist()
    [1.0, 0.3, 0.003]
    """
    tonic, sharps = harmony.parse_key(str(piece.key))
    evidence = np.full(12, _SLIP)
    modal = (7 * sharps - keys.MAJOR_ABOVE[:4]) % 12
    evidence[modal] = _AS_MAJOR if tonic == modal[0] else _SAME_SIGNATURE
    evidence[tonic] = 1
    notes = piece.array
    chord = notes["pitch"][notes["onset"] + notes["duration"] > piece.end - 0.1]
    if len(np.unique(chord % 12)) >= 3 and (chord.min() - tonic) % 12 not in (0, 7):
        evidence[tonic], evidence[chord.min() % 12] = _SAME_SIGNATURE, 1
    return evidence


class Lessons(NamedTuple):
    """A row a piece with a written key."""

    inputs: np.ndarray  # (pieces, versions, cues, 12)
    evidence: np.ndarray  # from `written_evidence`
    emphasis: np.ndarray


def _versions(piece: Piece, rng: np.random.Generator) -> list[Piece]:
    """The piece whole and cut short, so that the last note is not all; each also with no bars."""
    notes = piece.array
    short = replace(piece, array=notes[: max(round(len(notes) * rng.uniform(0.3, 1)), 1)])
    return [piece, piece.without_metre(), short, short.without_metre()]


def lessons(pieces: Sequence[Piece], random_state: int = 0) -> Lessons:
    """What some pieces teach. A mode that was written out is the surer, and counts for more."""
    if not pieces or not all(piece.key for piece in pieces):
        raise InputError("the tonic is learned from pieces that have a written key")
    rng, parts = np.random.default_rng(random_state), []
    for at in range(0, len(pieces), 100):
        versions = [each for piece in pieces[at : at + 100] for each in _versions(piece, rng)]
        cues = key_cues(keys.notes_of(versions))
        parts.append(keys.as_inputs(cues).reshape(-1, len(_VERSION_SHARES), len(CUES), 12))
    evidence = np.array([*map(written_evidence, pieces)], np.float32)
    is_major = [harmony.mode_of(str(piece.key)) == "maj" for piece in pieces]
    return Lessons(np.concatenate(parts), evidence, np.where(is_major, 1, _MODAL))


def gradients(weights: keys.Weights, seen: np.ndarray, evidence: np.ndarray) -> list[np.ndarray]:
    """Of the mean negative log-likelihood of the written keys."""
    states = weights.states(seen)
    believed = keys.chances(states @ weights.output)
    told = believed * evidence
    error = ((believed - told / told.sum(axis=1, keepdims=True)) / len(seen)).reshape(-1)
    states = states.reshape(len(error), -1)
    inner = error[:, None] * weights.output * (states > 0)
    return [seen.reshape(len(error), -1).T @ inner, inner.sum(axis=0), error @ states]


def fit_tonic(
    taught: Lessons, shares: np.ndarray, *, steps: int, units: int = 32, random_state: int = 0
) -> keys.Weights:
    """Fit by Adam, with some cues hidden at each step. `shares` is how often a piece is drawn.

    >>> taught = lessons([Piece.from_abc("K:G\\nGBd G4"), Piece.from_abc("K:Em\\nEGB E4")])
    >>> weights = fit_tonic(taught, np.ones(2), steps=20)
    >>> keys.find_keys([Piece.from_abc("DFA D4")], weights).tonic.tolist()
    [2]
    """
    rng = np.random.default_rng(random_state)
    shapes = [(len(CUES) * 12, units), (units,), (units,)]
    layers = [rng.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    weights = keys.Weights(*layers)
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    drawn = shares * taught.emphasis
    for step, rows in enumerate(rng.choice(len(drawn), (steps, _BATCH), p=drawn / drawn.sum())):
        batch = taught.inputs[rows, rng.choice(len(_VERSION_SHARES), _BATCH, p=_VERSION_SHARES)]
        batch *= (rng.random((*batch.shape[:2], 1)) > _HIDDEN) / np.float32(1 - _HIDDEN)
        found = gradients(weights, keys.from_each_tonic(batch), taught.evidence[rows])
        for layer, gradient, mean, square in zip(layers, found, means, squares):
            gradient += _DECAY * layer
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= _RATE * (1 - step / steps) * mean / (np.sqrt(square) + 1e-6)
    return weights
