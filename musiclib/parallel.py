"""Running independent jobs side by side through joblib, with a progress bar.

Jobs use every core, unless the caller is inside ``joblib.parallel_config`` or the variable
``MUSICLIB_CLUSTER`` holds the address of a Dask scheduler. Results never depend on which.
"""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from tqdm.auto import tqdm

Result = TypeVar("Result")


@contextmanager
def _backend() -> Iterator[None]:
    import joblib

    if address := os.environ.get("MUSICLIB_CLUSTER"):
        from distributed import Client

        with Client(address), joblib.parallel_config(backend="dask"):
            yield
    else:
        yield


def run(
    job: Callable[..., Result],
    arguments: Sequence[tuple[Any, ...]],
    what: str,
    *,
    light: bool = False,
) -> list[Result]:
    """``[job(*each) for each in arguments]``. `light` work is not worth starting workers for."""
    progress = {"desc": what, "total": len(arguments), "delay": 2, "leave": False}
    if len(arguments) < 2 or (light and not os.environ.get("MUSICLIB_CLUSTER")):
        return [job(*each) for each in tqdm(arguments, **progress)]
    import joblib

    with _backend(), warnings.catch_warnings():
        # joblib takes TensorFlow's size for a leak, and replaces the worker; no job is lost.
        warnings.filterwarnings("ignore", "A worker stopped")
        backend, n_jobs = joblib.parallel.get_active_backend()
        calls = (joblib.delayed(job)(*each) for each in arguments)
        if not backend.supports_return_generator:
            return joblib.Parallel(n_jobs or -1)(tqdm(calls, **progress))
        return list(tqdm(joblib.Parallel(n_jobs or -1, return_as="generator")(calls), **progress))
