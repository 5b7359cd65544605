"""Running a notebook's code in this process, so that a later notebook's trial has its input."""

import atexit
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from IPython.utils.capture import capture_output

from musiclib.io.store.corpus_file import save_corpus
from musiclib.pipeline.code import NOTEBOOKS
from musiclib.pipeline.inputs import open_corpus


def run_code(notebook: str, **parameters: Any) -> None:
    """Run a notebook's code cells, with some of its parameters changed."""
    names: dict[str, Any] = {"__name__": "__main__"}
    for cell in json.loads((NOTEBOOKS / f"{notebook}.ipynb").read_bytes())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
        if "parameters" in cell["metadata"].get("tags", []):
            names |= parameters


def _scratch() -> Path:
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def earlier_output(folder: str | None, notebook: str) -> Path:
    """The folder that an earlier stage wrote; without one, that of its notebook's small trial."""
    if not folder:
        run_code(notebook, output=(folder := str(_scratch())))
    return Path(folder)


def report_inputs() -> tuple[Path, Path]:
    """The folders of data and of tables for a report on a few bundled songs."""
    folder = _scratch()
    save_corpus(open_corpus("variants")[::4], source := str(folder / "corpus.parquet"))
    with capture_output():
        for notebook in ("10_corpus", "11_catalogue"):
            run_code(notebook, source=source, reports=folder)
        run_code("18_engraving", source=source, views_path=folder / "views.json")
        plt.close("all")
    return folder, folder / "tables/trial"
