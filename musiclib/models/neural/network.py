"""Training and running Keras networks whose outputs are softmax heads, at each step of a sequence.

Tracing a network costs seconds, so each shape is traced once in a process and then reused with
fresh weights. Models keep only arrays. Each operation runs on one thread, and cores are filled with
whole networks or fixed shares of a batch. That is faster, and results do not depend on the cores.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, reduce
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np

from musiclib import parallel

# Inputs; the right answer of each head, shape (sequences, steps, heads); and each one's weight.
Batch = tuple[list[np.ndarray], np.ndarray, np.ndarray]
_BUILDING = threading.Lock()


@contextmanager
def _silence() -> Iterator[None]:
    """TensorFlow's C++ side greets on the process's standard error, whatever the log level."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@cache
def libraries() -> tuple[Any, Any]:
    """TensorFlow and Keras, loaded on first use."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with _silence():
        import keras
        import tensorflow as tf

        with suppress(RuntimeError):  # the caller has started TensorFlow already
            tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.zeros(1)
    return tf, keras


def _in_sequence(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a graph whose operations, too small to share out, run one after another."""
    tf, _ = libraries()
    part = tf.function(function, autograph=False, experimental_attributes={"_noinline": True})

    def run(*arguments: Any) -> Any:
        with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
            return part(*arguments)

    return run


def _graph(function: Callable[..., Any], *signature: Any) -> Callable[..., Any]:
    """A function of arrays that is traced on its first call."""
    tf, _ = libraries()
    traced = cache(lambda: tf.function(function, autograph=False).get_concrete_function(*signature))
    return lambda *arrays: traced()(*tf.nest.map_structure(tf.constant, arrays))


def _stacked(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Neighbouring batches of one shape, stacked so that a few of them take one call."""
    for _, alike in groupby(batches, lambda batch: batch[1].shape):
        while few := list(islice(alike, 16)):
            inputs, answers, weights = zip(*few)
            yield [np.stack(each) for each in zip(*inputs)], np.stack(answers), np.stack(weights)


class Network:
    """A Keras model that gives a list of logits, and its optimizer.

    Each batch is dealt into `shares`, whose gradients are worked out side by side and then added.
    """

    def __init__(self, model: Any, optimizer: Any, shares: int = 1) -> None:
        tf, _ = libraries()
        self.model, self.optimizer = model, optimizer
        optimizer.build(model.trainable_variables)
        self._start = [variable.numpy() for variable in [*model.variables, *optimizer.variables]]
        inputs = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in model.inputs]

        def heads(values: list[Any], training: bool) -> list[Any]:
            return tf.nest.flatten(
                model(values if len(values) > 1 else values[0], training=training)
            )

        @_in_sequence
        def loss_and_gradients(values: list[Any], answers: Any, weights: Any) -> list[Any]:
            with tf.GradientTape() as tape:
                losses = [
                    tf.nn.sparse_softmax_cross_entropy_with_logits(answers[..., head], logits)
                    for head, logits in enumerate(heads(values, True))
                ]
                loss = tf.reduce_sum(tf.stack(losses, -1) * weights)
            return [loss, *tape.gradient(loss, model.trainable_variables)]

        def step(batch: Any) -> Any:
            batch = (*batch[:2], batch[2] / tf.reduce_sum(batch[2]))
            found = [
                loss_and_gradients(*tf.nest.map_structure(itemgetter(np.s_[at::shares]), batch))
                for at in range(shares)
            ]
            loss, *gradients = (reduce(tf.add, terms) for terms in zip(*found))
            optimizer.apply(gradients)
            return loss

        def learn(*stack: Any) -> Any:
            return tf.map_fn(step, stack, fn_output_signature=tf.float32, parallel_iterations=1)

        @_in_sequence
        def infer(values: list[Any]) -> list[Any]:
            return [tf.nn.log_softmax(logits) for logits in heads(values, False)]

        stacks = [tf.TensorSpec([None, *spec.shape], spec.dtype) for spec in inputs]
        targets = [tf.TensorSpec([None] * 4, dtype) for dtype in (tf.int32, tf.float32)]
        self._learn, self._infer = _graph(learn, stacks, *targets), _graph(infer, inputs)

    def reset(self, rng: np.random.Generator) -> None:
        """Forget all training: draw new weights as Keras's defaults do, and new dropout seeds."""
        for variable, value in zip([*self.model.variables, *self.optimizer.variables], self._start):
            if variable.name == "recurrent_kernel":
                value = np.linalg.qr(rng.normal(size=value.shape[::-1]))[0].T
            elif variable.name == "kernel":
                value = rng.uniform(-1, 1, value.shape) * np.sqrt(6 / sum(value.shape[-2:]))
            elif variable.name == "embeddings":
                value = rng.uniform(-0.05, 0.05, value.shape)
            elif variable.name == "seed_generator_state":
                value = np.array([rng.integers(2**30), 0])
            variable.assign(value)

    def log_probabilities(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        """Each head's natural logarithms, shape (sequences, steps, answers)."""
        return [head.numpy() for head in self._infer(inputs)]

    def losses(self, batch: Batch) -> np.ndarray:
        """The loss of each right answer in nats, unweighted, shape (sequences, steps, heads)."""
        heads = enumerate(self.log_probabilities(batch[0]))
        return -np.concatenate(
            [np.take_along_axis(p, batch[1][..., [h]], -1) for h, p in heads], -1
        )

    def train(
        self,
        epoch: Callable[[], Iterable[Batch]],
        epochs: int,
        validation: Sequence[Batch] = (),
        *,
        patience: int | None = None,
        rates: Sequence[float] = (),
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """The trained weights, and each epoch's training and validation loss.

        With `patience`, training stops after that many epochs without a better validation
        loss, and the best weights are kept. `rates` gives each epoch's learning rate.
        """
        history, best, best_epoch, weights = [], np.inf, 0, None
        total = sum(float(batch[2].sum()) for batch in validation)
        for number in range(epochs):
            if len(rates):
                self.optimizer.learning_rate.assign(rates[number])
            trained: list[float] = []
            for stack in _stacked(epoch()):
                parallel.stop_if_abandoned()
                trained.extend(self._learn(*stack).numpy())
            checked = sum(float((self.losses(batch) * batch[2]).sum()) for batch in validation)
            history.append((np.mean(trained), checked / total if total else np.nan))
            if patience and total:
                if checked < best:
                    best, best_epoch, weights = checked, number, self.model.get_weights()
                elif number - best_epoch >= patience:
                    break
        if weights is not None:
            self.model.set_weights(weights)
        return self.model.get_weights(), np.array(history, dtype=float)


@lru_cache(8)
def _idle(*shape: Any) -> list[Network]:
    """The networks of one shape that no thread is using."""
    return []


@contextmanager
def network(
    build: Callable[..., tuple[Any, Any]],
    *settings: Any,
    weights: list[np.ndarray] | None = None,
    shares: int = 1,
) -> Iterator[Network]:
    """The loan of a network for ``build(keras, *settings)``, with `weights` if given."""
    with _BUILDING:
        idle = _idle(build, shares, *settings)
        lent = idle.pop() if idle else Network(*build(libraries()[1], *settings), shares)
    if weights is not None:
        lent.model.set_weights(weights)
    yield lent
    idle.append(lent)


def padded(sequences: Sequence[np.ndarray], fill: float = 0) -> np.ndarray:
    """Sequences stacked into one array, the shorter ones filled out at the end."""
    first = sequences[0]
    batch = np.full((len(sequences), max(map(len, sequences)), *first.shape[1:]), fill, first.dtype)
    for row, sequence in zip(batch, sequences):
        row[: len(sequence)] = sequence
    return batch


def similar_lengths(
    lengths: np.ndarray, size: int, rng: np.random.Generator | None = None
) -> list[np.ndarray]:
    """Batches of positions that need little padding; shuffled if there is a generator."""
    order = np.argsort(
        lengths * (rng.uniform(0.85, 1.15, len(lengths)) if rng else 1), kind="stable"
    )
    batches = np.array_split(order, -(-len(order) // size)) if len(order) else []
    return [batches[index] for index in rng.permutation(len(batches))] if rng else batches
