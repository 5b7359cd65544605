"""The tonic and the scale of pieces, from their notes alone.

`notebooks/29_tonic.ipynb` fits the weights, and measures how often they are right.
"""

import io
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from musiclib.encoding.key_cues import CUE, CUES, Notes, key_cues
from musiclib.encoding.pulse import is_performed
from musiclib.music.errors import InputError
from musiclib.music.piece import NOTE, Piece

WEIGHTS_FILE = Path(__file__).with_name("key_weights.npz")
ABOVE = (np.arange(12)[:, None] + np.arange(12)) % 12  # the pitch classes from each one up
# Commonest first: where the notes leave a choice, the earlier mode is taken.
MODES = ("maj", "min", "mix", "dor", "phr", "lyd")
MAJOR_ABOVE = np.array([0, 3, 5, 10, 8, 7])  # from each mode's tonic to that of its major scale
SCALES = np.isin((np.arange(12) - MAJOR_ABOVE[:, None]) % 12, (0, 2, 4, 5, 7, 9, 11))
_ROTATIONS = (12 * np.arange(len(CUES))[:, None] + ABOVE[:, None]).reshape(12, -1)
_BATCH = 32  # pieces


class Weights(NamedTuple):
    """A network with one hidden layer, which judges each candidate tonic by the cues above it."""

    hidden: np.ndarray  # (cues times 12, units)
    bias: np.ndarray
    output: np.ndarray

    def states(self, seen: np.ndarray) -> np.ndarray:
        """The hidden layer (pieces, 12, units), for what `from_each_tonic` gives."""
        sums = seen.reshape(-1, seen.shape[-1]) @ self.hidden + self.bias
        return np.maximum(sums, 0).reshape(len(seen), 12, -1)

    def dumps(self) -> bytes:
        """The contents of an ``.npz`` file, with the names of the cues."""
        sink = io.BytesIO()
        np.savez_compressed(sink, allow_pickle=False, names=CUES, **self._asdict())
        return sink.getvalue()

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Weights":
        """Read what `dumps` gave, if its cues are those of today."""
        with np.load(path, allow_pickle=False) as file:
            if tuple(file["names"].tolist()) != CUES:
                raise InputError(f"{path}: these weights were fitted to other cues; fit them again")
            return cls(*(file[name] for name in cls._fields))


class Keys(NamedTuple):
    """A value a piece."""

    tonic: np.ndarray  # a pitch class
    confidence: np.ndarray  # the network's own odds for it, from 0 to 1
    mode: np.ndarray  # a position in `MODES`
    shares: np.ndarray  # (pieces, 12): how much is heard of each semitone above the tonic

    @property
    def major(self) -> np.ndarray:
        """The tonic of the major key with the same scale: G for A dorian."""
        return (self.tonic + MAJOR_ABOVE[self.mode]) % 12


@cache
def shipped_weights() -> Weights:
    """The weights that come with the library."""
    return Weights.load(WEIGHTS_FILE)


def as_inputs(cues: np.ndarray) -> np.ndarray:
    """The roots of shares, which let a rare note be heard."""
    return np.sqrt(cues, dtype=np.float32, order="C")


def from_each_tonic(inputs: np.ndarray) -> np.ndarray:
    """The inputs as seen from each pitch class: (pieces, 12, cues times 12)."""
    return inputs.reshape(len(inputs), -1).take(_ROTATIONS, axis=1)


def chances(scores: np.ndarray) -> np.ndarray:
    """Each row of log-odds as probabilities."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def keys_of(notes: Notes, weights: Weights | None = None) -> Keys:
    """The keys of pieces that are given as arrays. A transposed piece gets the transposed key."""
    weights = weights or shipped_weights()
    firsts = notes.pitch[np.searchsorted(notes.owner, np.arange(notes.owner[-1] + 1))]
    cues = key_cues(notes._replace(pitch=notes.pitch - firsts[notes.owner]))  # so ties fall alike
    inputs = as_inputs(cues)
    batches = (from_each_tonic(inputs[at : at + _BATCH]) for at in range(0, len(inputs), _BATCH))
    likely = chances(np.vstack([weights.states(seen) @ weights.output for seen in batches]))
    tonic = likely.argmax(axis=1)
    shares = np.take_along_axis(cues[:, CUE.notes], ABOVE[tonic], axis=1)
    return Keys((firsts + tonic) % 12, likely.max(axis=1), _modes(shares), shares)


def _modes(shares: np.ndarray) -> np.ndarray:
    """The mode that holds most of the notes. A leading note makes a minor third minor."""
    held = shares @ SCALES.T
    held[:, MODES.index("min")] += shares[:, 11] * (shares[:, 3] > shares[:, 4])
    return held.round(6).argmax(axis=1)


def notes_of(pieces: Sequence[Piece]) -> Notes:
    """All the notes of some pieces, and their bars. A player's bars are not to be trusted."""
    notes = np.frombuffer(b"".join(piece.array.tobytes() for piece in pieces), NOTE)
    owner = np.repeat(np.arange(len(pieces)), [len(piece.array) for piece in pieces])
    grids = [() if is_performed(piece.array["onset"]) else piece.grid for piece in pieces]
    return Notes(notes["onset"], notes["duration"], notes["pitch"], owner, grids)


def find_keys(pieces: Sequence[Piece], weights: Weights | None = None) -> Keys:
    """The keys of one or more pieces. The written key is not consulted.

    >>> keys = find_keys([Piece.from_abc("K:G\\nA2eA cAeA | G2dG BGdB | A2ef gedB | c2BG A4")])
    >>> int(keys.tonic[0]), MODES[keys.mode[0]]
    (9, 'dor')
    """
    return keys_of(notes_of(pieces), weights)
