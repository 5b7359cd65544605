"""Prints the table as Markdown. Words on the command line keep only the jobs that have one."""

import json
import subprocess
import sys
from typing import Any

from benchmarks.timing import every_job


def _apart(number: int, side: str) -> dict[str, Any]:
    """Each side of each job has a new process, so its first call and its memory are its own."""
    code = f"from benchmarks.timing import measure; measure({number}, {side!r})"
    return json.loads(subprocess.check_output([sys.executable, "-c", code]))


def _text(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def _main() -> None:
    print("| Job | Input | Times | First call | Peak MB | Peer | Its times | Its first | As fast |")
    print("|---" * 9 + "|")
    peers: dict[object, dict[str, Any]] = {None: {"best": []}}  # jobs may share a peer
    for number, job in enumerate(every_job()):
        if any(word in job.name for word in sys.argv[1:] or [""]):
            ours = _apart(number, "ours")
            if job.peer not in peers:
                peers[job.peer] = _apart(number, "peer")
            theirs = peers[job.peer]["best"]
            cells = [
                job.name,
                " / ".join(f"{size:,}" for size in job.sizes if size) + f" {job.unit}",
                " / ".join(map(_text, ours["best"])),
                _text(ours["first"]),
                f"{ours['peak']:.0f}",
                job.peer_name,
                " / ".join(map(_text, theirs)),
                _text(peers[job.peer]["first"]) if theirs else "",
                " / ".join(
                    f"{b / a:.{0 if b > 20 * a else 1}f}×" for a, b in zip(ours["best"], theirs)
                ),
            ]
            print(f"| {' | '.join(cell.strip() for cell in cells)} |", flush=True)


_main()
