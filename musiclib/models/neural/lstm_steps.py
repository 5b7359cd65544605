"""The part of an LSTM that must go step by step, compiled. All arrays hold 32-bit numbers.

A step's four gates lie side by side, in Keras's order: admit, keep, news, emit.
"""

import numpy as np

from musiclib.encoding.kernels import kernel

# Sums may be regrouped, so that they run on vectors; a NaN stays a NaN.
_vectors = kernel(fastmath={"reassoc", "contract", "nsz"}, error_model="numpy")
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_FLAT = np.float32(8)  # past this, tanh is 1 to six decimals


def _lambert(terms: int) -> list[tuple[np.float32, ...]]:
    """tanh(x) / x by Lambert's continued fraction: two polynomials in x², highest power first."""
    below, above = np.poly1d([2.0 * terms + 1]), np.poly1d([1.0])
    for term in reversed(range(terms)):
        below, above = below * (2 * term + 1) + np.poly1d([1, 0]) * above, below
    return [tuple((part.coeffs / below[0]).astype(np.float32)) for part in (above, below)]


_ABOVE, _BELOW = _lambert(14)


@_vectors
def _tanh(value: np.float32) -> np.float32:
    """Unlike the C library's, this one runs on vectors."""
    value = _FLAT if value > _FLAT else -_FLAT if value < -_FLAT else value
    square, above, below = value * value, _ABOVE[0], _BELOW[0]
    for power in range(1, len(_ABOVE)):
        above, below = above * square + _ABOVE[power], below * square + _BELOW[power]
    return value * above / below


@_vectors
def _sigmoid(value: np.float32) -> np.float32:
    return _HALF + _HALF * _tanh(_HALF * value)


@_vectors
def _product(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """``out = left @ right.T``, in tiles of four by two.

    For a few rows this is twice as fast as BLAS, which repacks `right` at every call.
    """
    last = len(left) - 1
    if not last:  # a tile would do the one row four times
        for one in range(len(right)):
            total = _ZERO
            for at in range(right.shape[1]):
                total += left[0, at] * right[one, at]
            out[0, one] = total
        return
    for one in range(0, len(right), 2):
        two = min(one + 1, len(right) - 1)
        first, second = right[one], right[two]
        for a in range(0, len(left), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
            a1 = a2 = b1 = b2 = c1 = c2 = d1 = d2 = _ZERO
            for at in range(len(first)):
                a1, a2 = a1 + left[a, at] * first[at], a2 + left[a, at] * second[at]
                b1, b2 = b1 + left[b, at] * first[at], b2 + left[b, at] * second[at]
                c1, c2 = c1 + left[c, at] * first[at], c2 + left[c, at] * second[at]
                d1, d2 = d1 + left[d, at] * first[at], d2 + left[d, at] * second[at]
            out[a, one], out[b, one], out[c, one], out[d, one] = a1, b1, c1, d1
            out[a, two], out[b, two], out[c, two], out[d, two] = a2, b2, c2, d2


@_vectors
def _open(gates: np.ndarray, inflow: np.ndarray) -> None:
    """Add the inputs' share to one sequence's gates, shape (4, units), and squash them."""
    for gate in (0, 1, 3):
        for unit in range(gates.shape[1]):
            gates[gate, unit] = _sigmoid(gates[gate, unit] + inflow[gate, unit])
    for unit in range(gates.shape[1]):
        gates[2, unit] = _tanh(gates[2, unit] + inflow[2, unit])


@_vectors
def forward(inflow: np.ndarray, recurrent: np.ndarray) -> tuple[np.ndarray, ...]:
    """The outputs, from the inputs' share of the gates, shape (steps, sequences, 4 units).

    The gates and the cells follow, for `backward`. `recurrent` has the shape (4 units, units).
    """
    steps, sequences, units = len(inflow), inflow.shape[1], recurrent.shape[1]
    given, gates = inflow.reshape(steps, sequences, 4, units), np.empty_like(inflow)
    opened = gates.reshape(given.shape)
    outputs = np.empty((steps, sequences, units), np.float32)
    cells = np.empty((steps + 1, sequences, units), np.float32)
    gates[0], cells[0] = 0, 0
    for step in range(steps):
        if step:
            _product(outputs[step - 1], recurrent, gates[step])
        for row in range(sequences):
            own, old, cell = opened[step, row], cells[step, row], cells[step + 1, row]
            _open(own, given[step, row])
            for unit in range(units):
                cell[unit] = own[1, unit] * old[unit] + own[0, unit] * own[2, unit]
            for unit in range(units):
                outputs[step, row, unit] = own[3, unit] * _tanh(cell[unit])
    return outputs, gates, cells


@_vectors
def backward(
    of_outputs: np.ndarray, gates: np.ndarray, cells: np.ndarray, recurrent: np.ndarray
) -> np.ndarray:
    """From the outputs' gradient, the inflow's. `recurrent` has the shape (units, 4 units)."""
    steps, sequences, units = of_outputs.shape
    opened, of_inflow = gates.reshape(steps, sequences, 4, units), np.empty_like(gates)
    of_gates = of_inflow.reshape(opened.shape)
    returned, of_cells = np.zeros_like(cells[0]), np.zeros_like(cells[0])
    for step in range(steps - 1, -1, -1):
        for row in range(sequences):
            own, of_own, of_cell = opened[step, row], of_gates[step, row], of_cells[row]
            admit, keep, news, emit = own[0], own[1], own[2], own[3]
            for unit in range(units):
                content = _tanh(cells[step + 1, row, unit])
                of_output = (of_outputs[step, row, unit] + returned[row, unit]) * emit[unit]
                of_own[3, unit] = of_output * content * (_ONE - emit[unit])
                of_cell[unit] += of_output * (_ONE - content * content)
            for unit in range(units):
                admitted = of_cell[unit] * admit[unit]
                of_own[0, unit] = admitted * news[unit] * (_ONE - admit[unit])
                of_own[2, unit] = admitted * (_ONE - news[unit] * news[unit])
            for unit in range(units):
                of_cell[unit] *= keep[unit]
                of_own[1, unit] = of_cell[unit] * cells[step, row, unit] * (_ONE - keep[unit])
        if step:
            _product(of_inflow[step], recurrent, returned)
    return of_inflow
