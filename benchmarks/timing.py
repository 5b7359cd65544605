"""What a job is, and how one side of it is timed."""

import json
import resource
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

Call = Callable[[], object]
Prepare = Callable[[int], Call]  # makes the input of a size, and gives the call to time on it
_PATIENCE = 1.0  # seconds after which a call is not run again


@dataclass
class Job:
    """A call, the sizes of its input, and its peer where one runs here."""

    name: str
    unit: str
    sizes: Sequence[int]
    ours: Prepare
    peer_name: str = ""
    peer: Prepare | None = None
    least_runs: int = 1  # of each side at each size, however long they take


def _seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def every_job() -> list[Job]:
    """The jobs, in the table's order."""
    modules = ("calls", "data_sets", "stages")
    return [job for name in modules for job in import_module(f"benchmarks.{name}").JOBS]


def measure(number: int, side: str) -> None:
    """Print one side of a job: its first call's time, its best at each size, and its peak MB."""
    warnings.simplefilter("ignore")
    job, first, best = every_job()[number], None, []
    for size in job.sizes:
        call = getattr(job, side)(size)
        first, times = first or _seconds(call), list[float]()
        while len(times) < job.least_runs or (sum(times) < _PATIENCE and len(times) < 30):
            times.append(_seconds(call))
        best.append(min(times))
    both = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(who).ru_maxrss for who in both) / 1024
    print(json.dumps({"first": first, "best": best, "peak": peak}))
