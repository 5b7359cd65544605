"""Loading TensorFlow, which is optional, and Keras on top of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch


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
    """TensorFlow and Keras, loaded on first use, whichever backend Keras is set to prefer."""
    if not (find_spec("tensorflow") and find_spec("keras")):
        raise ModuleNotFoundError(
            "musiclib's neural networks need TensorFlow, which is an optional part of it: "
            'run pip install ".[neural]" in your clone of musiclib.',
            name="tensorflow",
        )
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with _silence(), patch.dict(os.environ, KERAS_BACKEND="tensorflow"):
        import keras
        import tensorflow as tf

        with suppress(RuntimeError):  # the caller has started TensorFlow already
            tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.zeros(1)
    if (backend := keras.backend.backend()) != "tensorflow":
        raise RuntimeError(
            f"Keras is already running on {backend}, and musiclib's networks need TensorFlow: "
            "set KERAS_BACKEND=tensorflow before importing keras."
        )
    return tf, keras
