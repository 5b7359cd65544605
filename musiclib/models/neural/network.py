"""Training and running Keras networks whose outputs are softmax heads, at each step of a sequence.

Tracing a network costs seconds, so each shape is traced once in a process and then reused with
fresh weights. Models keep only arrays. Each operation runs on one thread, and cores are filled with
whole networks or fixed shares of a batch. That is faster, and results do not depend on the cores.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, reduce
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np

from musiclib import parallel
from musiclib.models.neural.backend import libraries
from musiclib.models.neural.batches import Batch

_BUILDING = threading.Lock()


def _in_sequence(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a graph whose operations, too small to share out, run one after another."""
    tf, _ = libraries()
    # Inlining would undo the choice of executor, and nothing public forbids it. So
    # pyproject.toml bounds TensorFlow's version.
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

    def end_to_end(
        self, batches: Iterable[tuple[np.ndarray, Batch]], lengths: Sequence[int]
    ) -> np.ndarray:
        """`log_probabilities` of all sequences in their own order, unpadded, heads side by side.

        Each batch comes with the positions of its sequences.
        """
        found = {}
        for rows, (inputs, _, _) in batches:
            for row, values in zip(rows, np.concatenate(self.log_probabilities(inputs), -1)):
                found[row] = values[: lengths[row]]
        return np.concatenate([found[row] for row in range(len(lengths))])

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
def _idle(shape: "Shape") -> list[Network]:
    """The networks of one shape that no thread is using."""
    return []


class Shape(ABC):
    """All that decides a network but its weights. Equal shapes share their traced networks."""

    shares: int = 1

    @abstractmethod
    def build(self, keras: Any) -> tuple[Any, Any]:
        """A model and its optimizer."""

    @contextmanager
    def network(self, weights: list[np.ndarray] | None = None) -> Iterator[Network]:
        """The loan of a network of this shape, with `weights` if given."""
        with _BUILDING:
            idle = _idle(self)
            lent = idle.pop() if idle else Network(*self.build(libraries()[1]), self.shares)
        if weights is not None:
            lent.model.set_weights(weights)
        yield lent
        idle.append(lent)
