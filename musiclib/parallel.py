"""Running independent jobs side by side through joblib, with a progress bar.

Jobs use every core, unless the caller is inside ``joblib.parallel_config`` or the variable
``MUSICLIB_CLUSTER`` holds the address of a Dask scheduler. Results never depend on which.
"""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from tqdm.auto import tqdm

Result = TypeVar("Result")
_thread = threading.local()


def progress(items: Iterable[Result], what: str, total: int | None = None) -> Iterable[Result]:
    """The items, with a bar once they take a while. tqdm's notebook bar ignores TQDM_DISABLE."""
    hidden = bool(os.environ.get("TQDM_DISABLE"))
    return tqdm(items, desc=what, total=total, delay=2, leave=False, disable=hidden)


def in_threads(
    job: Callable[[Any], Result], items: Iterable[Any], *, light: bool
) -> Iterator[Result]:
    """``map(job, items)``, in threads unless the work is `light`; for kernels that free the GIL."""
    if light:
        yield from map(job, items)
    else:
        from joblib import cpu_count

        left = threading.Event()
        with ThreadPoolExecutor(min(cpu_count(), 8), "", setattr, (_thread, "left", left)) as pool:
            try:
                yield from pool.map(job, items)
            finally:
                left.set()


def stop_if_abandoned() -> None:
    """End a long job of `in_threads` whose caller has been interrupted, and is waiting for it."""
    if hasattr(_thread, "left") and _thread.left.is_set():
        raise CancelledError


@contextmanager
def _backend() -> Iterator[None]:
    import joblib

    if address := os.environ.get("MUSICLIB_CLUSTER"):
        from distributed import Client

        with Client(address), joblib.parallel_config(backend="dask"):
            yield
    else:
        yield


def _in_folder(folder: str, job: Callable[..., Result], arguments: tuple[Any, ...]) -> Result:
    """Workers outlive a call, and would take relative paths from the folder where they began."""
    with suppress(OSError):  # another machine may not have the folder
        os.chdir(folder)
    return job(*arguments)


def run(
    job: Callable[..., Result],
    arguments: Sequence[tuple[Any, ...]],
    what: str,
    *,
    light: bool = False,
) -> list[Result]:
    """``[job(*each) for each in arguments]``, each in the caller's working directory.

    `light` work is not worth starting workers for.
    """
    if len(arguments) < 2 or (light and not os.environ.get("MUSICLIB_CLUSTER")):
        return [job(*each) for each in progress(arguments, what)]
    import joblib

    with _backend(), warnings.catch_warnings():
        # joblib takes TensorFlow's size for a leak, and replaces the worker; no job is lost.
        warnings.filterwarnings("ignore", "A worker stopped")
        backend, n_jobs = joblib.parallel.get_active_backend()
        calls = (joblib.delayed(_in_folder)(os.getcwd(), job, each) for each in arguments)
        if not backend.supports_return_generator:
            return joblib.Parallel(n_jobs or -1)(progress(calls, what, len(arguments)))
        results = joblib.Parallel(n_jobs or -1, return_as="generator")(calls)
        return list(progress(results, what, len(arguments)))
