"""The small network that weighs the cues of voices or notes, and its file."""

import io
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple

import numpy as np

from musiclib.music.errors import InputError
from musiclib.music.melody_cues import Cues, cue_names


@dataclass
class Network:
    """Each item has a state, made from its cues. In each round it hears the first few numbers of
    the states of the items that it is linked to, and adds to its own.

    Each layer is a matrix whose last row is the bias: one for the cues, one a round, and one for
    the answer.
    """

    names: tuple[str, ...]
    layers: list[np.ndarray]

    def inputs(self, values: np.ndarray, links: np.ndarray) -> Iterator[np.ndarray]:
        """What each layer is given. A round's input starts with the state so far."""
        first, *rounds, _ = self.layers
        state = np.maximum(values @ first[:-1] + first[-1], 0)
        yield values
        for layer in rounds:
            told = (len(layer) - 1 - state.shape[1]) // links.shape[1]
            heard = np.take(np.ascontiguousarray(state[:, :told]), links, axis=0)
            given = np.concatenate([state, heard.reshape(len(state), -1)], axis=1)
            yield given
            state = state + np.maximum(given @ layer[:-1] + layer[-1], 0)
        yield state

    def answer(self, state: np.ndarray) -> np.ndarray:
        """The log-odds that final states stand for."""
        return (state @ self.layers[-1][:-1] + self.layers[-1][-1])[:, 0]

    def log_odds(self, cues: Cues) -> np.ndarray:
        """How likely each item is to be the tune."""
        (state,) = deque(self.inputs(cues.values, cues.links), maxlen=1)
        return self.answer(state)


class Weights(NamedTuple):
    """One network for voices, and one for the notes within a voice."""

    voices: Network
    notes: Network

    def dumps(self) -> bytes:
        """The contents of an ``.npz`` file, with the names of the cues."""
        arrays = {}
        for kind, network in self._asdict().items():
            arrays[f"{kind}.names"] = np.array(network.names)
            arrays |= {f"{kind}.layer{at}": layer for at, layer in enumerate(network.layers)}
        sink = io.BytesIO()
        np.savez_compressed(sink, allow_pickle=False, **arrays)
        return sink.getvalue()

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Weights":
        """Read what `dumps` gave, if its cues are those of today."""
        with np.load(path, allow_pickle=False) as file:
            networks = [
                Network(
                    tuple(file[f"{kind}.names"].tolist()),
                    [file[name] for name in file.files if name.startswith(f"{kind}.layer")],
                )
                for kind in cls._fields
            ]
        if tuple(network.names for network in networks) != cue_names():
            raise InputError(f"{path}: these weights were fitted to other cues; fit them again")
        return cls(*networks)
