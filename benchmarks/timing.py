"""Timing a job, and a row of the table."""

import resource
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass
class Row:
    """One job's time, with its peer's where one runs here."""

    job: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""

    def __str__(self) -> str:
        peer = ratio = ""
        if self.peer_seconds:
            peer = f"{self.peer}, {_text(self.peer_seconds)}"
            ratio = f"{self.peer_seconds / self.seconds:.1f}×"
        return f"| {self.job} | {_text(self.seconds)} | {peer} | {ratio} | {self.note} |"


def _text(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def timed(job: Callable[[], object], repeats: int = 3, *, cpu: bool = False) -> float:
    """The least time of some runs, on the clock or in this process's CPU seconds."""
    clock, times = time.process_time if cpu else time.perf_counter, []
    for _ in range(repeats):
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def peak() -> str:
    """This process's peak memory so far."""
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"
