"""The four networks. Each shape builds a Keras model that gives logits, and its optimizer."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from musiclib.models.neural.lstm_layer import lstm
from musiclib.models.neural.network import Shape


@dataclass(frozen=True)
class StepComposing(Shape):
    """Duarte's: from one column of her matrix to the next column's note and chord."""

    sizes: tuple[int, int]
    layers: int
    units: int
    keep_input: float
    keep_hidden: float
    learning_rate: float
    rho: float

    def build(self, keras: Any) -> tuple[Any, Any]:
        columns = keras.Input((None, sum(self.sizes)))
        hidden = keras.layers.Dropout(1 - self.keep_input)(columns)
        for _ in range(self.layers):
            hidden = keras.layers.Dropout(1 - self.keep_hidden)(lstm(hidden, self.units))
        model = keras.Model(columns, [keras.layers.Dense(size)(hidden) for size in self.sizes])
        return model, keras.optimizers.RMSprop(self.learning_rate, self.rho, global_clipnorm=5.0)


@dataclass(frozen=True)
class NoteComposing(Shape):
    """From a note's context to its rhythm, and from both to its interval.

    A note's symbols are its `context`, then its own rhythm, then the degree of the note before.
    """

    styles: int
    units: int
    dropout: float
    context: int
    rhythms: int
    reach: int  # the widest interval
    cues: int
    embeddings: ClassVar[int] = 1024  # rows of the one table that all of the context shares

    def build(self, keras: Any) -> tuple[Any, Any]:
        layers, ops, units, dropout = keras.layers, keras.ops, self.units, self.dropout
        intervals = np.arange(-self.reach, self.reach + 1, dtype="int32")
        symbols = keras.Input((None, self.context + 2), dtype="int32")
        cues = keras.Input((None, len(intervals), self.cues))
        summary = keras.Input((None, 2 * self.cues))
        style = keras.Input((1,), dtype="int32")
        heard = layers.Embedding(self.embeddings, units)(symbols[..., : self.context])
        heard = layers.Dropout(dropout / 2)(ops.sum(heard, axis=2) + layers.Dense(units)(summary))
        memory = layers.Dropout(dropout)(layers.GRU(units, return_sequences=True)(heard))
        state = layers.Dense(2 * units)(ops.concatenate([memory, heard], -1))
        state = state * (1 + layers.Embedding(self.styles, 2 * units)(style))
        state = state + layers.Embedding(self.styles, 2 * units)(style)
        rhythm = layers.Dense(self.rhythms)(layers.Dropout(dropout)(ops.relu(state)))
        own_rhythm = layers.Embedding(self.rhythms, 2 * units)(symbols[..., self.context])
        state = layers.Dropout(dropout)(ops.relu(state + own_rhythm))
        degrees = ops.mod(symbols[..., self.context + 1, None] + intervals, 12)
        pitch = layers.Dense(len(intervals))(state)
        pitch = pitch + ops.take_along_axis(layers.Dense(12)(state), degrees, axis=-1)
        pitch = pitch + ops.einsum("btic,btc->bti", cues, layers.Dense(self.cues)(state))
        model = keras.Model([symbols, cues, summary, style], [rhythm, pitch])
        return model, keras.optimizers.Adam(global_clipnorm=1.0)


@dataclass(frozen=True)
class SlotTagging(Shape):
    """Scerri's: two LSTM layers from each slot's symbol to its label."""

    symbols: int
    classes: int
    units: int
    optimizer: str
    learning_rate: float
    momentum: float
    shares: int

    def build(self, keras: Any) -> tuple[Any, Any]:
        slots = keras.Input((None,), dtype="int32")
        hidden = lstm(lstm(slots, self.units, symbols=self.symbols), self.units)
        model = keras.Model(slots, keras.layers.Dense(self.classes)(hidden))
        if self.optimizer == "adam":
            return model, keras.optimizers.Adam(self.learning_rate)
        clip = 1.0 if self.momentum else None  # the thesis's plain SGD has neither
        return model, keras.optimizers.SGD(self.learning_rate, self.momentum, global_clipnorm=clip)


@dataclass(frozen=True)
class NoteTagging(Shape):
    """A convolution and a bidirectional LSTM, to each note's class and whether it starts one."""

    viewpoints: int
    values: int
    classes: int
    units: int

    def build(self, keras: Any) -> tuple[Any, Any]:
        layers, ops, units = keras.layers, keras.ops, self.units
        symbols = keras.Input((None, self.viewpoints), dtype="int32")
        real = keras.Input((None,), dtype="bool")
        notes = ops.sum(layers.Embedding(self.viewpoints * self.values, units)(symbols), axis=2)
        inside = ops.cast(real, "float32")[..., None]
        near = layers.Conv1D(2 * units, 5, padding="same", activation="relu")(notes * inside)
        near = layers.Dropout(0.2)(near)
        far = [lstm(near * inside, units, backwards=backwards) for backwards in (False, True)]
        hidden = layers.Dropout(0.3)(ops.concatenate([near, *far], -1))
        heads = [layers.Dense(self.classes)(hidden), layers.Dense(2)(hidden)]
        return keras.Model([symbols, real], heads), keras.optimizers.Adam(global_clipnorm=1.0)
