"""Keras's LSTM layer with less work inside its loop: the same weights, outputs and gradients.

Training with Keras's takes six small matrix products at each step. Only two of them must wait for
the step before, and `lstm_steps` does those. The others are done here once, for all steps together.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from musiclib.models.neural.backend import libraries
from musiclib.models.neural.lstm_steps import backward, forward


def _compiled(function: Any, arguments: list[Any], results: int) -> Any:
    """A kernel as an operation of the graph."""
    tf, _ = libraries()

    def call(*arrays: np.ndarray) -> Any:
        return function(*arrays)

    return tf.numpy_function(call, arguments, [tf.float32] * results, stateful=False)


def _steps(inflow: Any, recurrent: Any) -> tuple[Any, Callable[[Any], tuple[Any, Any]]]:
    """The outputs, from the inputs' share of the gates (steps, sequences, 4 units); and the
    function that carries a gradient back through them."""
    tf, _ = libraries()
    outputs, *kept = _compiled(forward, [inflow, tf.transpose(recurrent)], 3)
    outputs.set_shape((None, None, recurrent.shape[0]))

    def gradients(of_outputs: Any) -> tuple[Any, Any]:
        (of_gates,) = _compiled(backward, [of_outputs, *kept, recurrent], 1)
        of_gates.set_shape(inflow.shape)
        earlier, later = (tf.reshape(x, (-1, x.shape[2])) for x in (outputs[:-1], of_gates[1:]))
        return of_gates, tf.matmul(earlier, later, transpose_a=True)

    return outputs, gradients


@cache
def _layer() -> type:
    tf, keras = libraries()

    class LSTM(keras.layers.Layer):  # type: ignore[name-defined]
        def __init__(self, units: int, symbols: int, backwards: bool) -> None:
            super().__init__()
            self.cell, self.symbols = keras.layers.LSTMCell(units), symbols
            self.facing = partial(tf.reverse, axis=[0]) if backwards else tf.identity

        def build(self, shape: tuple[int, ...]) -> None:
            self.cell.build((None, self.symbols or shape[-1]))

        def compute_output_spec(self, inputs: Any) -> Any:
            return keras.KerasTensor((*inputs.shape[:2], self.cell.units))

        def call(self, inputs: Any) -> Any:
            kernel, recurrent, bias = map(tf.convert_to_tensor, self.weights)
            steps = self.facing(keras.ops.swapaxes(inputs, 0, 1))
            if self.symbols:  # reshaping makes the gradient dense, as clipping by its norm needs
                inflow = tf.gather(tf.reshape(kernel + bias, kernel.shape), steps)
            else:
                inflow = tf.nn.bias_add(tf.reshape(steps, (-1, steps.shape[2])) @ kernel, bias)
                inflow = tf.reshape(inflow, (*tf.unstack(tf.shape(steps)[:2]), bias.shape[0]))
            outputs = tf.custom_gradient(_steps)(inflow, recurrent)
            return keras.ops.swapaxes(self.facing(outputs), 0, 1)

    return LSTM


def lstm(inputs: Any, units: int, *, symbols: int = 0, backwards: bool = False) -> Any:
    """A new layer's output at each step of `inputs`, shape (sequences, steps, units).

    With `symbols`, the inputs are whole numbers, each standing for a one-hot vector of that size.
    """
    return _layer()(units, symbols, backwards)(inputs)
