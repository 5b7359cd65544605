"""Keras's LSTM layer with less work inside its loop: the same weights, outputs and gradients.

Training with Keras's takes six small matrix products at each step. Only two of them must wait for
the step before. The others are done here once, for all steps together.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from musiclib.models.neural.backend import libraries


def _forward(gates: Any, old_cell: Any) -> list[Any]:
    """One step's output and cell, and then what `_backward` needs."""
    tf, _ = libraries()
    admit, keep, news, emit = tf.split(gates, 4, axis=1)
    admit, keep, emit, news = *map(tf.sigmoid, (admit, keep, emit)), tf.tanh(news)
    cell = keep * old_cell + admit * news
    content = tf.tanh(cell)
    return [emit * content, cell, old_cell, admit, keep, news, emit, content]


def _backward(of_output: Any, of_cell: Any, kept: list[Any]) -> list[Any]:
    """From the gradients of one step's output and cell, those of its gates and the cell before."""
    tf, _ = libraries()
    old_cell, admit, keep, news, emit, content = kept
    of_cell += tf.raw_ops.TanhGrad(y=content, dy=of_output * emit)
    of_gates = [
        tf.raw_ops.SigmoidGrad(y=admit, dy=of_cell * news),
        tf.raw_ops.SigmoidGrad(y=keep, dy=of_cell * old_cell),
        tf.raw_ops.TanhGrad(y=news, dy=of_cell * admit),
        tf.raw_ops.SigmoidGrad(y=emit, dy=of_output * content),
    ]
    return [tf.concat(of_gates, axis=1), of_cell * keep]


def _scan(step: Callable[[Any, list[Any]], list[Any]], first: list[Any], count: Any) -> list[Any]:
    """Each value at every step. Unlike `tf.scan`, it does not copy them all into tensors."""
    tf, _ = libraries()

    def body(at: Any, before: list[Any], tracks: list[Any]) -> tuple[Any, ...]:
        now = step(at, before)
        return at + 1, now, [track.write(at, value) for track, value in zip(tracks, now)]

    tracks = [tf.TensorArray(value.dtype, count).write(0, value) for value in first]
    return tf.while_loop(lambda at, *_: at < count, body, (1, first, tracks))[2]


def _steps(inflow: Any, recurrent: Any) -> tuple[Any, Callable[[Any], tuple[Any, Any]]]:
    """The outputs, from the inputs' share of the gates (steps, sequences, 4 units); and the
    function that carries a gradient back through them."""
    tf, _ = libraries()
    count, zeros = tf.shape(inflow)[0], tf.zeros((tf.shape(inflow)[1], recurrent.shape[0]))
    outputs, _, *kept = _scan(
        lambda at, before: _forward(inflow[at] + before[0] @ recurrent, before[1]),
        _forward(inflow[0], zeros),
        count,
    )
    outputs = outputs.stack()

    def gradients(of_outputs: Any) -> tuple[Any, Any]:
        returning = tf.transpose(recurrent)

        def back(steps: Any, of_output: Any, of_cell: Any) -> list[Any]:
            at = count - 1 - steps
            return _backward(of_outputs[at] + of_output, of_cell, [own.read(at) for own in kept])

        of_gates = _scan(
            lambda steps, after: back(steps, after[0] @ returning, after[1]),
            back(0, zeros, zeros),
            count,
        )[0].gather(tf.range(count)[::-1])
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
