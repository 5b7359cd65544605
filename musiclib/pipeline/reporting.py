"""``make tour`` and ``make report``: a corpus's notebooks, run without DVC.

They take the parameters that DVC's stages take, but change no tracked file.
"""

import os
import re
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL
from typing import Any

import joblib
import papermill
from jupyter_client import KernelManager

from musiclib.music.errors import InputError
from musiclib.pipeline.checking import check
from musiclib.pipeline.code import NOTEBOOKS
from musiclib.pipeline.loading import store_corpus
from musiclib.pipeline.parameters import corpus_stages
from musiclib.pipeline.settings import SECTIONS, Name, check_corpus, is_taken, read_settings

_TOUR = ("choral", "ryans")
_VARIABLES = ("labels", "motifs", "typed", "other")
_LONGEST_FIRST = ("classify", "engrave", "relatives", "compose")


class _Kernels:
    """Jupyter kernels that each run one notebook after another, and so import everything once."""

    def __init__(self, count: int) -> None:
        self.all = [KernelManager() for _ in range(count)]
        self.idle: SimpleQueue[KernelManager] = SimpleQueue()
        limits = ["LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]
        cores = dict.fromkeys(limits, str(joblib.cpu_count() // count))  # or their threads collide
        for kernel in self.all:
            kernel.start_kernel(env=os.environ | cores, stderr=DEVNULL)
            self.idle.put(kernel)

    def run(self, notebook: str, folder: str, parameters: dict[str, Any]) -> None:
        kernel, name = self.idle.get(), f"{notebook}.ipynb"
        Path(folder).mkdir(parents=True, exist_ok=True)
        quietly = {"progress_bar": False, "request_save_on_cell_execute": False}
        try:
            papermill.execute_notebook(
                NOTEBOOKS / name, Path(folder, name), parameters, km=kernel, **quietly
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(error.evalue) from None
            raise
        finally:
            self.idle.put(kernel)
        print(f"{Path(folder).name}: {notebook} is done", flush=True)


def _make(settings: dict[str, Any], corpora: dict[str, Any], reports: str) -> None:
    plans = [corpus_stages(settings, name, entry, reports) for name, entry in corpora.items()]
    notebooks = {"engrave": "18_engraving"} | {stage: own for stage, (own, _) in SECTIONS.items()}
    jobs = [
        (notebooks[stage], plan["report"]["folder"], plan[stage])
        for plan in plans  # one after another, or both kernels would compile the same functions
        for stage in dict.fromkeys([*_LONGEST_FIRST, *notebooks])
    ]
    kernels = _Kernels(min(joblib.cpu_count(), 3))
    pool = ThreadPoolExecutor(len(kernels.all))
    try:
        for plan in plans:
            with warnings.catch_warnings(record=True) as remarks:
                store_corpus(**plan["read"])
            for remark in remarks:
                print(re.sub(r"see corpus\.\w+", "see the report", str(remark.message)))
        list(pool.map(kernels.run, *zip(*jobs)))
        for plan in plans:
            kernels.run("19_report", plan["report"]["folder"], plan["report"])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for kernel in kernels.all:
            kernel.interrupt_kernel()
        pool.shutdown()  # a notebook whose kernel is taken away would wait for ever
        for kernel in kernels.all:
            kernel.shutdown_kernel(now=True)
    for name, plan in zip(corpora, plans):
        print(f"Open {plan['report']['page_path']}; its tables are in {reports}/tables/{name}/")


def tour() -> None:
    """Report on two bundled corpora. The published tables of those stay as they are."""
    settings = read_settings()
    _make(settings, {n: settings["corpora"].get(n, {"dataset": n}) for n in _TOUR}, "reports/tour")


def report() -> None:
    """Report on a user's folder. The Makefile hands over its variables as ``REPORT_…``."""
    given = {key: os.environ.get(f"REPORT_{key.upper()}") for key in _VARIABLES}
    path, name = os.environ.get("REPORT_CORPUS"), os.environ.get("REPORT_NAME")
    if not path:
        raise InputError('say where your music is, as in: make report CORPUS="my tunes"')
    if not name:
        stem = Path(os.path.abspath(os.path.expanduser(path))).stem
        name = re.sub(r"[^\w-]+", "-", stem).strip("-") or "mine"
        name = f"my-{name}" if is_taken(name) else name
    entry: dict[str, Any] = {"path": path} | {key: value for key, value in given.items() if value}
    if typed := given["typed"]:
        entry["typed"] = [motif.strip() for motif in typed.split(";") if motif.strip()]
    check_corpus(check(name, Name, "NAME"), entry)
    _make(read_settings(), {name: entry}, "reports")
